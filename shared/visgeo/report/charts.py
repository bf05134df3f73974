"""The numbers of each chart. `plots` draws them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from visgeo.analysis.labels import task_parts, with_detail
from visgeo.analysis.leaderboard import Entry, Leaderboard, Row
from visgeo.analysis.names import is_release, step_in
from visgeo.analysis.summary import Summary
from visgeo.models.baselines import BASELINES
from visgeo.stats.estimates import Estimate


class Point(NamedTuple):
    """A reward with its interval, at one place on a chart's x axis."""

    x: float
    reward: Estimate


@dataclass(frozen=True)
class Chart:
    """The numbers of one chart: a series of rewards for each model, and the blind floor."""

    kind: str  # "difficulty", "tokens" or "checkpoints"
    subject: str  # an entry or an environment
    x_label: str
    series: dict[str, list[Point]]
    floor: float | None = None
    x_names: list[str] = field(default_factory=list)  # of the places 0, 1, …, where x is not a quantity

    @property
    def title(self) -> str:
        """The heading of the chart, which names its subject and what reward is plotted against."""
        if self.x_names:
            return f"{self.subject}: reward of each run"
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
    identity.pop(summary.benchmark.config.LEVEL_ARGUMENT, None)
    return repr(sorted((name, repr(value)) for name, value in identity.items()))


def _without_level(name: str, argument: str) -> str:
    """An entry's `name`, less the setting of `argument`, which is a level or a list or a mix of levels."""
    name = re.sub(argument + r" (?:\d|\[.*?\]|\{.*?\})(?:, )?", "", name)
    return name.replace(", )", ")").removesuffix(" ()")


def level_families(board: Leaderboard) -> dict[str, list[Entry]]:
    """The entries that differ in nothing but their levels, under a name for each such family."""
    families = defaultdict(list)
    for entry in board.entries:
        families[_but_for_level(entry.ranking.standings[0].summary)].append(entry)
    environments = [entries[0].environment for entries in families.values()]
    named = {}
    for entries in families.values():
        first = entries[0]
        summary = first.ranking.standings[0].summary
        name = first.name
        if environments.count(first.environment) == 1:
            name = with_detail(first.environment, ", ".join(task_parts(summary, unless_in="")))
        named[_without_level(name, summary.benchmark.config.LEVEL_ARGUMENT)] = entries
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
        series = {}
        for label, rewards in levels.items():
            series[label] = [Point(level, reward) for level, reward in sorted(rewards.items())]
        all_levels = set().union(*levels.values())
        if len(all_levels) > 1:
            yield Chart("difficulty", subject, "difficulty level", series)


def _by_tokens(board: Leaderboard, entry: Entry) -> Iterator[Chart]:
    series = {}
    for row, summary, reward in _runs_on(board, entry):
        tokens = summary.per_rollout["output_tokens"]
        if tokens:
            series[row.label] = [Point(tokens, reward)]
    if series:
        yield Chart("tokens", entry.name, "mean output tokens of a rollout", series, entry.floor)


def _over_checkpoints(board: Leaderboard, entry: Entry) -> Iterator[Chart]:
    """Lines over the steps of each training. Without any, the runs in order of time, as points."""
    runs = [run for run in _runs_on(board, entry) if run[0].model not in BASELINES]
    by_training = defaultdict(list)
    for row, _, reward in runs:
        step = step_in(row.model, row.label)
        if step:
            by_training[step.series].append(Point(step.number, reward))
    series = {}
    for name, points in sorted(by_training.items()):
        if len(points) > 1:
            series[name] = sorted(points, key=lambda point: point.x)
    own_models = [row.model for row, _, _ in runs if not is_release(row.model)]
    if series:
        yield Chart("checkpoints", entry.name, "training step", series, entry.floor)
    elif len(own_models) > 1:
        runs.sort(key=lambda run: run[1].run.started)
        points, names = [], []
        for place, (row, _, reward) in enumerate(runs):
            points.append(Point(place, reward))
            names.append(row.label)
        yield Chart("checkpoints", entry.name, "runs, oldest first", {"reward": points}, entry.floor, names)


def charts_of(board: Leaderboard) -> list[Chart]:
    """Every chart for which the finished runs of `board` give enough points."""
    charts = list(_by_difficulty(board))
    for make in (_over_checkpoints, _by_tokens):
        for entry in board.entries:
            charts += make(board, entry)
    return charts
