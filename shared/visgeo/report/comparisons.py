"""Puts a comparison into tables and notes."""

from dataclasses import dataclass

from visgeo.analysis.compare import Comparison
from visgeo.analysis.labels import with_detail
from visgeo.analysis.pairs import NO_VERDICT
from visgeo.analysis.ranking import LOW_COVERAGE
from visgeo.report.notes import data_of, marks_of, notes_of
from visgeo.view import Cell, Table

_DIFFERENCES_NOTE = (
    "Each pair is judged on the examples that both scored. An example passes if most of its rollouts do. "
    '"p adjusted" allows for the number of pairs, by Holm\'s method. '
    f'"{NO_VERDICT}" means that the requests that failed could change the answer.'
)


@dataclass(frozen=True)
class Description:
    """What the page, the terminal and `--json` say of a comparison."""

    title: str
    data: str
    notes: list[str]
    tables: list[Table]


def _leaderboard(comparison: Comparison) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for standing in comparison.ranking.standings:
        summary = standing.summary
        rows[comparison.keys[summary]] = {
            "label": comparison.labels[summary],
            "rank": standing.rank,
            "reward": standing.reward,
            "pass@1": standing.passed,
            "api_errors": summary.counts["api_error"],
            "coverage": standing.coverage,
            "marks": "; ".join(marks_of(summary)),
        }
    count = len(comparison.ranking.examples)
    note = f"On {count:,} examples. For the rank, a rollout that failed or is missing counts as 0."
    return Table("leaderboard", "Leaderboard", rows, note)


def _differences(comparison: Comparison) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for (first, second), (pair, judgement) in comparison.ranking.pairs.items():
        key = comparison.key_of(first, second)
        label = f"{comparison.labels[first]} vs {comparison.labels[second]}"
        rows[key] = {"label": label, "difference": pair.difference, **vars(judgement)}
        for side, examples in comparison.flipped[key].items():
            rows[key][side] = len(examples)
    return Table("differences", "Differences in reward", rows, _DIFFERENCES_NOTE)


def _notes(comparison: Comparison) -> list[str]:
    notes = []
    for summary in comparison.keys:
        notes += [f"{comparison.labels[summary]}: {note}" for note in notes_of(summary)]
    for standing in comparison.ranking.standings:
        if standing.coverage < LOW_COVERAGE:
            label = comparison.labels[standing.summary]
            notes.append(f"{label}: Low coverage. It scored only {standing.coverage:.0%} of the examples.")
    return notes


def describe(comparison: Comparison) -> Description:
    """The title, the notes and the tables of `comparison`."""
    first = next(iter(comparison.keys))
    data = f"{first.benchmark.name}, {data_of(first)}"
    tables = [_leaderboard(comparison), _differences(comparison)]
    return Description(with_detail(data, comparison.detail), data, _notes(comparison), tables)
