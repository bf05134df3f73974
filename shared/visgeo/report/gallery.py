"""Chooses the rollouts that a page shows."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from visgeo.errors import VisgeoError
from visgeo.report.view import Card
from visgeo.runs.rollout import Rollout
from visgeo.runs.summary import STATUSES, Entry, Summary
from visgeo.sampling import shuffled

MAX_CARDS = 300


def _most_telling_first(entries: Sequence[Entry]) -> list[Entry]:
    """The worst answers, each kind of failure and a random draw take turns, so that any prefix has them all."""
    drawn = [entries[index] for index in shuffled(len(entries), seed=0)]
    answered, *failures = ([entry for entry in drawn if entry.status == status] for status in STATUSES)
    worst = sorted(answered, key=lambda entry: entry.reward)
    turns = zip_longest(*(queue[:MAX_CARDS] for queue in (worst, drawn, *failures)))
    return list(dict.fromkeys(entry for turn in turns for entry in turn if entry))[:MAX_CARDS]


def cards(summary: Summary) -> Iterator[tuple[Entry, Rollout, Card]]:
    for entry in _most_telling_first(summary.entries):
        rollout = summary.run.rollout_at(entry.offset)
        try:
            with summary.run.explaining_damage(entry.offset):
                # A rollout that timed out before its question was made has nothing to draw.
                card = summary.view.card(rollout) if "score_options" in rollout.info else Card()
        except VisgeoError as error:
            card = Card(text=f"This rollout can't be drawn: {error}")
        yield entry, rollout, card
