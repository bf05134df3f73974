"""Models by entries. Only runs on the same data are ranked together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from visgeo.analysis.compare import entry_details
from visgeo.analysis.labels import label_parts, with_detail
from visgeo.analysis.lineups import Lineup, extra_entries, lineups_by_model
from visgeo.analysis.overall import Gain, gain_on, overall
from visgeo.analysis.ranking import Ranking, Standing, by_entry, rank
from visgeo.analysis.summary import Summary
from visgeo.files import natural_key
from visgeo.stats.estimates import Estimate, Floats

_NO_ROOM = 1 - 1e-9  # above this floor, guessing is perfect and there is nothing to gain
_UNRANKED = 1e6  # sorts a run without a rank after all ranked ones, and before a missing one


@dataclass(frozen=True)
class Entry:
    """A column of the leaderboard: the ranked runs on one set of examples, and the blind floor there."""

    name: str
    ranking: Ranking
    floor: float | None
    is_extra: bool = False  # one model ran it on top of the others, so it is no part of the overall figure

    @property
    def environment(self) -> str:
        """The name of the environment that the entry's runs are of."""
        return self.ranking.standings[0].summary.benchmark.name


@dataclass(frozen=True)
class Score:
    """A cell of the leaderboard: how one run did on one entry."""

    ranking: Ranking
    standing: Standing
    rank: int | None  # within its entry; an unfinished run has none


@dataclass
class Row:
    """A row of the leaderboard: one model, run in one way, with its score on each entry."""

    model: str
    label: str
    scores: dict[str, Score] = field(default_factory=dict)  # by entry
    overall: Estimate | None = None  # the mean of (reward - floor) / (1 - floor), if it ran every entry
    rank: int | None = None

    @property
    def cost(self) -> float | None:
        """The dollars that the row's runs cost together, if that is known for each of them."""
        total = 0.0
        for score in self.scores.values():
            cost = score.standing.summary.cost
            if cost is None:
                return None
            total += cost
        return total


@dataclass(frozen=True)
class Leaderboard:
    """A table of models by entries, with the best model first."""

    entries: list[Entry]
    rows: list[Row]

    @property
    def note_on_extras(self) -> str:
        """A sentence that names the entries which the overall figure leaves out, if there are any."""
        names = [entry.name for entry in self.entries if entry.is_extra]
        if not names:
            return ""
        return f"Overall leaves out what only one model ran: {'; '.join(names)}."

    @property
    def has_costs(self) -> bool:
        """Whether the cost of any row is known."""
        return any(row.cost is not None for row in self.rows)

    def labels_on(self, entry: Entry) -> dict[Summary, str]:
        """The label of each run on `entry`."""
        labels = {}
        for row in self.rows:
            if entry.name in row.scores:
                labels[row.scores[entry.name].standing.summary] = row.label
        return labels


def _rows_of(groups: Sequence[Sequence[Summary]], lineups: Sequence[Lineup]) -> dict[Summary, Row]:
    """The row of each run. It is named by all that tells its runs from the others on their entries."""
    parts: dict[Summary, list[str]] = {}
    for group in groups:
        parts |= label_parts(group)
    rows: dict[Summary, Row] = {}
    for lineup in lineups:
        details: dict[str, None] = {}
        for summary in lineup:
            details |= dict.fromkeys(parts[summary])
        model = lineup[0].run.model
        rows |= dict.fromkeys(lineup, Row(model, with_detail(model, ", ".join(details))))
    return rows


def _scores(ranking: Ranking) -> list[Score]:
    ranked = []
    for standing in ranking.standings:
        if standing.reward and not standing.summary.caveats.is_unfinished:
            ranked.append(standing)
    scores = []
    for standing in ranking.standings:
        place = None
        if any(other is standing for other in ranked):
            place = 1 + sum(other.rank < standing.rank for other in ranked)
        scores.append(Score(ranking, standing, place))
    return scores


def _floors(ranking: Ranking) -> dict[str, float]:
    """What the blind reply earns on each ranked example, as the run that scored most of them tells it."""
    summary = max(ranking.standings, key=lambda standing: (standing.floor is not None, standing.coverage)).summary
    rewards = summary.examples.floors
    if rewards is None:
        return {}
    return _of_ranked_examples(ranking, summary, rewards)


def _of_ranked_examples(ranking: Ranking, summary: Summary, values: Floats) -> dict[str, float]:
    """`values` has one number for each scored example of `summary`. This gives those of the ranked ones, by id."""
    numbers, by_id = values.tolist(), {}
    for example in ranking.examples:
        if example in summary.examples.numbers:
            by_id[example] = numbers[summary.examples.numbers[example]]
    return by_id


def gain_of(row: Row, entry: Entry) -> Gain | None:
    """How far `row` gets from the floor of `entry` towards 1. None if it has no rank there, or there is no room."""
    score = row.scores.get(entry.name)
    if score is None or score.rank is None or entry.floor is None or entry.floor > _NO_ROOM:
        return None
    summary = score.standing.summary
    rewards = _of_ranked_examples(entry.ranking, summary, summary.rewards)
    # A smaller run is measured against the floor of the examples that it was asked.
    floors = {example: floor for example, floor in _floors(entry.ranking).items() if example in summary.outcomes}
    if not floors or fmean(floors.values()) > _NO_ROOM:
        return None
    return gain_on(entry.environment, rewards, floors)


def _overall(row: Row, entries: Sequence[Entry]) -> tuple[Estimate, float] | None:
    """The row's figure, and the one that it is ranked by, in which a rollout that failed or is missing counts as 0."""
    gains, ranked_by = [], []
    for entry in entries:
        gain = gain_of(row, entry)
        if gain is None or entry.floor is None:
            return None
        gains.append(gain)
        ranked_by.append((row.scores[entry.name].standing.ranked_by - entry.floor) / (1 - entry.floor))
    return overall(gains), fmean(ranked_by)


def _in_order(rows: list[Row], entries: Sequence[Entry]) -> list[Row]:
    counted = [entry for entry in entries if not entry.is_extra]
    ranked = []
    for row in rows:
        figures = _overall(row, counted)
        if figures:
            row.overall, ranked_by = figures
            ranked.append((round(ranked_by, 9), row))
    for value, row in ranked:
        row.rank = 1 + sum(other > value for other, _ in ranked)
    if len(counted) == 1 and not ranked:  # there is no floor to measure from
        for row in rows:
            if counted[0].name in row.scores:
                row.rank = row.scores[counted[0].name].rank

    def place(row: Row) -> tuple[float, ...]:
        entry_ranks = []
        for entry in entries:
            if entry.name in row.scores:
                entry_ranks.append(row.scores[entry.name].rank or _UNRANKED)
            else:
                entry_ranks.append(math.inf)
        return row.rank or math.inf, -len(row.scores), *entry_ranks

    return sorted(rows, key=place)


def leaderboard(summaries: Sequence[Summary]) -> Leaderboard:
    """The leaderboard of `summaries`, with a column for each set of examples that any of them was asked."""
    groups = by_entry(summaries)
    lineups: list[Lineup] = []
    extra_runs: set[Summary] = set()
    for of_model in lineups_by_model(groups):
        lineups += of_model
        extra_runs.update(*(lineup for lineup in of_model if len(lineup) < len(of_model[0])))
    rows, extra_groups = _rows_of(groups, lineups), extra_entries(groups)
    entries = []
    for group, detail in zip(groups, entry_details(groups), strict=True):
        ranking = rank(group, extras=extra_runs)
        name = with_detail(group[0].benchmark.name, detail)
        floors = _floors(ranking)
        floor = fmean(floors.values()) if floors else None
        entries.append(Entry(name, ranking, floor, group in extra_groups))
        for score in _scores(ranking):
            rows[score.standing.summary].scores[name] = score
    entries.sort(key=lambda entry: natural_key(entry.name))
    distinct_rows = list({id(row): row for row in rows.values()}.values())
    return Leaderboard(entries, _in_order(distinct_rows, entries))
