"""Models by entries. Only runs on the same data are ranked together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from visgeo.estimates import Estimate
from visgeo.runs import conclusions
from visgeo.runs.compare import entry_details
from visgeo.runs.labels import label_parts, with_detail
from visgeo.runs.ranking import LOW_COVERAGE, Ranking, Standing, by_entry, grouped, rank
from visgeo.runs.summary import Summary


@dataclass(frozen=True)
class Entry:
    name: str
    ranking: Ranking
    floor: float | None
    sentence: str

    @property
    def environment(self) -> str:
        return self.ranking.standings[0].summary.benchmark.name


@dataclass(frozen=True)
class Score:
    standing: Standing
    rank: int | None  # within its entry; an unfinished run has none
    marks: list[str]


@dataclass
class Row:
    model: str
    label: str
    scores: dict[str, Score] = field(default_factory=dict)  # by entry
    overall: Estimate | None = None  # the mean of (reward - floor) / (1 - floor), if it ran every entry
    rank: int | None = None


@dataclass(frozen=True)
class Leaderboard:
    entries: list[Entry]
    rows: list[Row]


def _rows_of(groups: Sequence[Sequence[Summary]]) -> dict[Summary, Row]:
    """A model has one row or, if it ran an entry in several ways, one for each."""
    members: dict[tuple[str, ...], list[Summary]] = {}
    parts: dict[Summary, list[str]] = {}
    for group in groups:
        parts |= label_parts(group)
        for of_model in grouped(group, lambda summary: summary.run.model):
            for summary, own_parts in label_parts(of_model).items():
                members.setdefault((summary.run.model, *own_parts), []).append(summary)
    rows: dict[Summary, Row] = {}
    for (model, *_), summaries in members.items():
        details = dict.fromkeys(part for summary in summaries for part in parts[summary])
        rows |= dict.fromkeys(summaries, Row(model, with_detail(model, ", ".join(details))))
    return rows


def _scores(ranking: Ranking) -> list[Score]:
    ranked = [one for one in ranking.standings if one.reward and not one.summary.is_unfinished]
    scores = []
    for standing in ranking.standings:
        marks = conclusions.marks_of(standing.summary)
        asked = sum(example in standing.summary.outcomes for example in ranking.examples)
        if asked < LOW_COVERAGE * len(ranking.examples) and not standing.summary.is_unfinished:
            marks.append(f"only {asked:,} of {len(ranking.examples):,} examples")
        place = 1 + sum(other.rank < standing.rank for other in ranked)
        scores.append(Score(standing, place if any(one is standing for one in ranked) else None, marks))
    return scores


def _floor(ranking: Ranking) -> float | None:
    best_covered = max(ranking.standings, key=lambda one: (one.floor is not None, one.coverage))
    return best_covered.floor.mean if best_covered.floor else None


def _overall(row: Row, entries: Sequence[Entry]) -> tuple[Estimate, float] | None:
    """The row's figure, and the one that it is ranked by, in which a run of low coverage loses what it lacks."""
    gains, cautious, below, above, examples = [], [], [], [], 0
    for entry in entries:
        score = row.scores.get(entry.name)
        if score is None or score.rank is None or entry.floor is None or entry.floor >= 1:
            return None
        reward, coverage, room = score.standing.reward, score.standing.coverage, 1 - entry.floor
        assert reward is not None and reward.low is not None and reward.high is not None
        gains.append((reward.mean - entry.floor) / room)
        cautious.append((reward.mean * coverage - entry.floor) / room if coverage < LOW_COVERAGE else gains[-1])
        below.append((reward.mean - reward.low) / room)
        above.append((reward.high - reward.mean) / room)
        examples += reward.n
    # Entries are independent, so their distances to the interval's ends add as squares.
    mean, count = fmean(gains), len(entries)
    return Estimate(mean, mean - math.hypot(*below) / count, mean + math.hypot(*above) / count, examples), fmean(
        cautious
    )


def _in_order(rows: list[Row], entries: Sequence[Entry]) -> list[Row]:
    ranked = []
    for row in rows:
        if found := _overall(row, entries):
            row.overall = found[0]
            ranked.append((round(found[1], 9), row))
    for value, row in ranked:
        row.rank = 1 + sum(other > value for other, _ in ranked)
    if len(entries) == 1 and not ranked:  # there is no floor to measure from
        for row in rows:
            row.rank = row.scores[entries[0].name].rank

    def place(row: Row) -> tuple[float, ...]:
        by_entry = [(row.scores[one.name].rank or 1e6) if one.name in row.scores else math.inf for one in entries]
        return row.rank or math.inf, -len(row.scores), *by_entry

    return sorted(rows, key=place)


def leaderboard(summaries: Sequence[Summary]) -> Leaderboard:
    """The leaderboard of `summaries`, with a column for each set of examples that any of them was asked."""
    groups = by_entry(summaries)
    rows = _rows_of(groups)
    names = {summary: row.label for summary, row in rows.items()}
    entries = []
    for group, detail in zip(groups, entry_details(groups), strict=True):
        ranking = rank(group)
        name = with_detail(group[0].benchmark.name, detail)
        entries.append(Entry(name, ranking, _floor(ranking), conclusions.sentence(ranking, names)))
        for score in _scores(ranking):
            rows[score.standing.summary].scores[name] = score
    entries.sort(key=lambda entry: entry.name)
    distinct_rows = list({id(row): row for row in rows.values()}.values())
    return Leaderboard(entries, _in_order(distinct_rows, entries))
