"""The leaderboard as a table, and the charts and maps as files, for a paper."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError
from visgeo.estimates import Estimate
from visgeo.files import file_name_for, write_file
from visgeo.report import escaping
from visgeo.report.charts import charts_of
from visgeo.report.figures import cell_text
from visgeo.runs.labels import labels
from visgeo.runs.leaderboard import Leaderboard, Row
from visgeo.runs.summary import Summary
from visgeo.view import Figure

_CAPTION = (
    "Mean reward with its 95% interval. The blind floor is what the best constant answer earns. "
    "Overall is the mean of (reward - floor) / (1 - floor) over all entries."
)


def _marks(row: Row) -> list[str]:
    return [f"{entry}: {mark}" for entry, score in row.scores.items() for mark in score.marks]


def _rewards(board: Leaderboard, row: Row) -> list[Estimate | None]:
    scores = (row.scores.get(entry.name) for entry in board.entries)
    return [row.overall, *(score.standing.reward if score else None for score in scores)]


def as_text(board: Leaderboard) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of `board` as plain text, with the floor last."""
    headings = ["rank", "model", "overall", *(entry.name for entry in board.entries)]
    rows = [[cell_text(row.rank), row.label, *map(cell_text, _rewards(board, row))] for row in board.rows]
    return headings, [*rows, ["", "blind floor", "0.000", *(cell_text(entry.floor) for entry in board.entries)]]


def _footnotes(board: Leaderboard, rows: list[list[str]]) -> list[str]:
    """Adds a number to each of the text `rows` that has marks, and returns the notes."""
    notes: list[str] = []
    for row, cells in zip(board.rows, rows, strict=False):
        if marks := _marks(row):
            notes.append(f"({len(notes) + 1}) {'; '.join(marks)}.")
            cells[1] += f" (note {len(notes)})"
    return notes


def _markdown(board: Leaderboard) -> str:
    headings, rows = as_text(board)
    notes = [escaping.markdown(note) for note in _footnotes(board, rows)]
    return "\n".join([escaping.markdown_table(headings, rows), *(f"{line}\n" for line in (_CAPTION, *notes))])


def _latex_row(cells: Sequence[str]) -> str:
    texts = [escaping.latex(cell.replace("–", "-")) for cell in cells[:2]]
    for cell in cells[2:]:
        mean, _, interval = cell.partition(" ")
        interval = interval.replace(", ", r",\,")
        texts.append("--" if cell == "–" else f"${mean}$" + (rf" {{\scriptsize ${interval}$}}" if interval else ""))
    return " & ".join(texts) + r" \\"


def _latex(board: Leaderboard) -> str:
    headings, rows = as_text(board)
    notes = _footnotes(board, rows)
    span = rf"\multicolumn{{{len(headings)}}}{{p{{0.9\linewidth}}}}"
    lines = [
        r"% Needs \usepackage{booktabs}. " + _CAPTION,
        rf"\begin{{tabular}}{{rl{'c' * (len(headings) - 2)}}}",
        r"\toprule",
        " & ".join(map(escaping.latex, headings)) + r" \\",
        r"\midrule",
        *map(_latex_row, rows[:-1]),
        r"\midrule",
        _latex_row(rows[-1]),
        r"\bottomrule",
        *(rf"{span}{{\scriptsize {escaping.latex(note)}}} \\" for note in notes),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _csv(board: Leaderboard) -> str:
    names = ["overall", *(entry.name for entry in board.entries)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = [escaping.csv_cell(name + end) for name in names for end in ("", " low", " high")]
    writer.writerow(["rank", "model", *columns, "notes"])
    for row in board.rows:
        numbers: list[Any] = []
        for reward in _rewards(board, row):
            numbers += [f"{value:.6f}" for value in (reward.mean, reward.low, reward.high)] if reward else [""] * 3
        writer.writerow([row.rank, escaping.csv_cell(row.label), *numbers, escaping.csv_cell("; ".join(_marks(row)))])
    floors = [0.0, *(entry.floor for entry in board.entries)]
    cells = [cell for floor in floors for cell in ("" if floor is None else f"{floor:.6f}", "", "")]
    writer.writerow(["", "blind floor", *cells, ""])
    return text.getvalue()


def table_writer(path: Path) -> Callable[[Leaderboard], str]:
    """The function that writes a leaderboard in the format that the end of `path` names."""
    writers = {".md": _markdown, ".csv": _csv, ".tex": _latex}
    if path.suffix.lower() not in writers:
        raise VisgeoError(f"{path} does not end in .md, .csv or .tex. Name such a file.")
    return writers[path.suffix.lower()]


def _plots(board: Leaderboard, summaries: Sequence[Summary]) -> Iterator[tuple[str, Callable[[], Any]]]:
    from visgeo.report import plots

    yield "leaderboard", partial(plots.leaderboard_plot, board)
    for chart in charts_of(board):
        yield f"{chart.kind}-{chart.subject}", partial(plots.chart_plot, chart)
    for summary, label in labels(summaries).items():
        for figure in (block for block in summary.blocks if isinstance(block, Figure)):
            for drawing in (one for one in figure.drawings if one.image):
                name = f"{figure.title}-{label}-{drawing.caption}".lower().replace("'", "")
                yield name, partial(plots.map_plot, figure, drawing, f"{label}: {drawing.caption}")


def write_figures(board: Leaderboard, summaries: Sequence[Summary], folder: Path) -> int:
    """Writes each chart and map into `folder` as SVG and PNG, and returns how many there are."""
    from visgeo.report.plots import rendered

    taken: set[str] = set()
    for title, make in _plots(board, summaries):
        name = file_name_for(title)
        name = f"{name}-{len(taken)}" if name.lower() in taken else name
        taken.add(name.lower())
        for suffix, content in zip(("svg", "png"), rendered(make, "svg", "png"), strict=True):
            write_file(folder / f"{name}.{suffix}", content)
    return len(taken)
