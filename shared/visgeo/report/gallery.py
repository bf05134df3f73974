"""Chooses the rollouts that a page shows."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from visgeo.errors import VisgeoError
from visgeo.rollouts import STATUSES, Rollout
from visgeo.runs.grading import missing_fact
from visgeo.runs.summary import Summary, usable
from visgeo.sampling import shuffled
from visgeo.view import Card


class Entry(NamedTuple):
    offset: int
    status: str
    reward: float


MAX_CARDS = 300


def _most_telling_first(entries: Sequence[Entry]) -> list[Entry]:
    """The worst answers, each kind of failure and a random draw take turns, so that any prefix has them all."""
    drawn = [entries[index] for index in shuffled(len(entries), seed=0)]
    answered, *failures = ([entry for entry in drawn if entry.status == status] for status in STATUSES)
    worst = sorted(answered, key=lambda entry: entry.reward)
    turns = zip_longest(*(queue[:MAX_CARDS] for queue in (worst, drawn, *failures)))
    return list(dict.fromkeys(entry for turn in turns for entry in turn if entry))[:MAX_CARDS]


def cards(summary: Summary) -> Iterator[tuple[Entry, Rollout, Card]]:
    rewards = iter(summary.rows["reward"].tolist() if summary.example_ids else ())
    statuses = [STATUSES[status] for status in summary.statuses]
    entries = [
        Entry(at, status, 0.0 if status == "api_error" else next(rewards))
        for at, status in zip(summary.positions, statuses, strict=True)
    ]
    for entry in _most_telling_first(entries):
        rollout = usable(summary.run, summary.run.rollout_at(entry.offset))
        try:
            # A rollout that timed out before its question was made has nothing to draw.
            card = Card() if rollout.truth is None or missing_fact(rollout) else summary.view.card(rollout)
        except VisgeoError as error:
            card = Card(text=f"This rollout can't be drawn: {error}")
        yield entry, rollout, card
