"""Prints tables. Text from runs and files is never read as markup or as escape codes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from visgeo.errors import printable
from visgeo.report.figures import cell_text, heading, signed
from visgeo.runs.compare import Comparison
from visgeo.runs.labels import labels
from visgeo.runs.summary import Summary
from visgeo.view import Cell

_FLIPS_SHOWN = 8
_WIDTH_IN_A_PIPE = 200


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name in headings:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell_text(cell))) for cell in row))
    Console(width=None if Console().is_terminal else _WIDTH_IN_A_PIPE).print(table)


def print_runs(summaries: Sequence[Summary]) -> None:
    named = labels(summaries)

    def row(one: Summary) -> list[Cell]:
        counts, floor = one.counts, one.blind_floor
        failures = f"{counts['api_error']} / {counts['cut_off']} / {counts['unreadable']}"
        size = f"{counts['examples']:,} / {counts['rollouts']:,}"
        return [one.benchmark.name, named[one], one.provenance.source, size, one.reward, floor and floor.mean, failures]

    headings = (
        "environment",
        "model",
        "data",
        "examples /\nrollouts",
        "reward [95%]",
        "blind\nfloor",
        "API errors / cut\noff / unreadable",
    )
    print_table(headings, map(row, summaries))
    for summary in summaries:
        for message in summary.notes:
            print(printable(f"{summary.benchmark.name}, {named[summary]}: {message}"))


def print_comparison(comparison: Comparison) -> None:
    print(printable(comparison.title))
    for table in comparison.tables:
        print(f"\n{table.title}. {table.note}")
        columns = next(iter(table.rows.values()))
        rows = [
            [signed(cell) if name == "difference" else cell for name, cell in row.items()]
            for row in table.rows.values()
        ]
        print_table(["" if name == "label" else heading(name) for name in columns], rows)
    print()
    for key, sides in comparison.flipped.items():
        pair = comparison.tables[-1].rows[key]["label"]
        for side, examples in sides.items():
            if examples:
                more = f" and {len(examples) - _FLIPS_SHOWN:,} more" if len(examples) > _FLIPS_SHOWN else ""
                print(printable(f"{pair}, {heading(side)}: {'; '.join(examples[:_FLIPS_SHOWN])}{more}"))
    for note in comparison.notes:
        print(printable(note))
