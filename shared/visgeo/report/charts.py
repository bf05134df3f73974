"""The numbers of each chart. `plots` draws them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from visgeo.estimates import Estimate
from visgeo.models.baselines import BASELINES
from visgeo.runs.leaderboard import Entry, Leaderboard, Row
from visgeo.runs.summary import Summary

_STEP = re.compile(r"(?:checkpoint|ckpt|step|iter(?:ation)?|epoch)s?[-_ =]?(\d{1,12})", re.I)
_LAST_NUMBER = re.compile(r"(?<=[-_/ @])(\d{1,7})/?$")


class Point(NamedTuple):
    x: float
    reward: Estimate


@dataclass(frozen=True)
class Chart:
    kind: str  # "difficulty", "tokens" or "checkpoints"
    subject: str  # an entry or an environment
    x_label: str
    series: dict[str, list[Point]]
    floor: float | None = None
    x_names: list[str] = field(default_factory=list)  # of the places 0, 1, …, where x is not a quantity

    @property
    def title(self) -> str:
        against = {"difficulty": "by difficulty", "tokens": "against output tokens", "checkpoints": "over checkpoints"}
        return f"{self.subject}: reward {against[self.kind]}"


def _runs_on(board: Leaderboard, entry: Entry) -> list[tuple[Row, Summary, Estimate]]:
    runs = []
    for row in board.rows:
        score = row.scores.get(entry.name)
        if score and score.rank is not None and score.standing.reward:
            runs.append((row, score.standing.summary, score.standing.reward))
    return runs


def _but_for_level(summary: Summary) -> str:
    identity = summary.data_identity | summary.selection | summary.scoring_identity
    return repr(sorted((name, repr(value)) for name, value in identity.items() if name != "difficulty"))


def level_families(board: Leaderboard) -> dict[str, list[Entry]]:
    """The entries that differ in nothing but their levels, under a name for each such family."""
    families = defaultdict(list)
    for entry in board.entries:
        families[_but_for_level(entry.ranking.standings[0].summary)].append(entry)
    environments = [entries[0].environment for entries in families.values()]
    named = {}
    for entries in families.values():
        is_alone = environments.count(entries[0].environment) == 1
        name = re.sub(r"difficulty (?:\d|\[.*?\]|\{.*?\})(?:, )?", "", entries[0].name).replace(", )", ")")
        named[entries[0].environment if is_alone else name] = entries
    return named


def _by_difficulty(board: Leaderboard) -> Iterator[Chart]:
    for subject, entries in level_families(board).items():
        levels: dict[str, dict[int, Estimate]] = defaultdict(dict)
        for entry in entries:
            for row, summary, _ in _runs_on(board, entry):
                for level, group in summary.by_fact["difficulty"].items():
                    if not level.isdecimal() or group.reward is None:
                        continue
                    known = levels[row.label].get(int(level))
                    if known is None or group.reward.n > known.n:
                        levels[row.label][int(level)] = group.reward
        series = {name: [Point(*point) for point in sorted(points.items())] for name, points in levels.items()}
        if len({point.x for points in series.values() for point in points}) > 1:
            yield Chart("difficulty", subject, "difficulty level", series)


def _by_tokens(board: Leaderboard, entry: Entry) -> Iterator[Chart]:
    series = {}
    for row, summary, reward in _runs_on(board, entry):
        if tokens := summary.per_rollout["output_tokens"]:
            series[row.label] = [Point(tokens, reward)]
    if series:
        yield Chart("tokens", entry.name, "mean output tokens of a rollout", series, entry.floor)


def _step_in(row: Row) -> tuple[str, int] | None:
    """The row's label less its step number, and that number."""
    found = [*_STEP.finditer(row.model)][-1:] or [*_LAST_NUMBER.finditer(row.model)]
    if not found:
        return None
    start, end = found[0].span(1)
    return f"{row.label[:start]}N{row.label[end:]}", int(found[0][1])


def _over_checkpoints(board: Leaderboard, entry: Entry) -> Iterator[Chart]:
    runs = [run for run in _runs_on(board, entry) if run[0].model not in BASELINES]
    series = defaultdict(list)
    for row, _, reward in runs:
        if step := _step_in(row):
            series[step[0]].append(Point(step[1], reward))
    if any(len(points) > 1 for points in series.values()):
        in_order = {name: sorted(points, key=lambda point: point.x) for name, points in sorted(series.items())}
        yield Chart("checkpoints", entry.name, "training step", in_order, entry.floor)
    elif len(runs) > 1:
        runs.sort(key=lambda run: run[1].run.started)
        points = [Point(place, reward) for place, (_, _, reward) in enumerate(runs)]
        names = [row.label for row, _, _ in runs]
        yield Chart("checkpoints", entry.name, "runs, oldest first", {"reward": points}, entry.floor, names)


def charts_of(board: Leaderboard) -> list[Chart]:
    """Every chart for which the finished runs of `board` give enough points."""
    charts = list(_by_difficulty(board))
    for make in (_over_checkpoints, _by_tokens):
        for entry in board.entries:
            charts += make(board, entry)
    return charts
