"""Prints tables. Text from runs and files is never read as markup or as escape codes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from visgeo.errors import printable
from visgeo.report.advice import advice_of
from visgeo.report.figures import cell_text, heading, signed
from visgeo.runs.compare import Change, Comparison
from visgeo.runs.conclusions import marks_of
from visgeo.runs.labels import labels
from visgeo.runs.leaderboard import Leaderboard
from visgeo.runs.summary import Summary
from visgeo.view import Cell

_CHANGES_SHOWN = 4
_WIDTH_IN_A_PIPE = 200


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name in headings:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell_text(cell))) for cell in row))
    Console(width=None if Console().is_terminal else _WIDTH_IN_A_PIPE).print(table)


def _print_scores(summaries: Sequence[Summary]) -> None:
    named = labels(summaries)
    rows: list[list[Cell]] = []
    for one in sorted(summaries, key=lambda summary: summary.benchmark.name):
        counts, floor = one.counts, one.blind_floor
        failures = f"{counts['api_error']} / {counts['cut_off']} / {counts['unreadable']}"
        size = f"{counts['examples']:,} / {counts['rollouts']:,}"
        figures: list[Cell] = [size, one.reward, floor and floor.mean, failures, "; ".join(marks_of(one))]
        rows.append([one.benchmark.name, named[one], one.provenance.source, *figures])
    failures = "API errors / cut\noff / unreadable"
    print_table(
        ("environment", "model", "data", "examples /\nrollouts", "reward [95%]", "blind\nfloor", failures, ""), rows
    )
    for summary in summaries:
        for message in summary.notes:
            print(printable(f"{summary.benchmark.name}, {named[summary]}: {message}"))


def print_runs(summaries: Sequence[Summary], board: Leaderboard) -> None:
    """Prints the scores of `summaries`, and what their `board` concludes."""
    _print_scores(summaries)
    ranked = [row for row in board.rows if row.overall]
    if len(board.entries) > 1 and len(ranked) > 1:
        print()
        print_table(
            ("rank", "model", "mean of (reward - floor) / (1 - floor)"),
            ([one.rank, one.label, one.overall] for one in ranked),
        )
    print()
    for entry in board.entries:
        print(printable(f"{entry.name}: {entry.sentence}"))
    for advice in advice_of(board):
        print(printable(f"{advice.subject}, {advice.model}: {advice.sentence}"))


def _print_changes(label: str, changes: Sequence[Change]) -> None:
    gains = [change for change in changes if change.first > change.second]
    for words, found in (("gains", gains), ("loses", changes[len(gains) :])):
        if found:
            shown = "; ".join(f"{one.id} ({one.first - one.second:+.2f})" for one in found[:_CHANGES_SHOWN])
            print(printable(f"{label}, the first {words} most on: {shown}"))


def print_comparison(comparison: Comparison) -> None:
    """Prints the tables of `comparison`, the examples that changed most, and its notes."""
    print(printable(comparison.title))
    for table in comparison.tables:
        print(f"\n{table.title}. {table.note}")
        rows = []
        for row in table.rows.values():
            rows.append([signed(cell) if name == "difference" else cell for name, cell in row.items()])
        print_table(["" if name == "label" else heading(name) for name in next(iter(table.rows.values()))], rows)
    print()
    for key, changes in comparison.changes.items():
        _print_changes(str(comparison.tables[-1].rows[key]["label"]), changes)
    for note in comparison.notes:
        print(printable(note))
    print()
