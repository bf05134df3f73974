"""The leaderboard as a table, and the charts and maps as files, for a paper."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from visgeo.analysis.labels import labels
from visgeo.analysis.leaderboard import Leaderboard, Row
from visgeo.analysis.names import short_names
from visgeo.analysis.summary import Summary
from visgeo.errors import VisgeoError
from visgeo.files import file_name_for, write_file
from visgeo.report import escaping
from visgeo.report.charts import charts_of
from visgeo.report.figures import cell_text, cost_text
from visgeo.report.notes import marks_beside
from visgeo.stats.estimates import Estimate

_CAPTION = (
    "Mean reward with its 95% interval. The blind floor is what the best constant answer earns. "
    "Overall is the mean of (reward - floor) / (1 - floor) over all entries. "
    "For the rank, a rollout that failed or is missing counts as 0."
)
_COST = "cost in dollars"
_LATEX_COLUMNS = 4  # of figures. More go into further blocks below, so that the table is never wider than the text.
_LATEX_RANK_WIDTH, _LATEX_FIGURE_WIDTH, _LATEX_GAP = 0.055, 0.155, 0.01  # as shares of the line
_LONGEST_LABEL_IN_FILE_NAMES = 56


def _marks(row: Row) -> list[str]:
    marks = []
    for entry, score in row.scores.items():
        for mark in marks_beside(score):
            marks.append(f"{entry}: {mark}")
    return marks


def _rewards(board: Leaderboard, row: Row) -> list[Estimate | None]:
    rewards = [row.overall]
    for entry in board.entries:
        score = row.scores.get(entry.name)
        rewards.append(score.standing.reward if score else None)
    return rewards


def as_text(board: Leaderboard) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of `board` as plain text, with the floor last."""
    headings = ["rank", "model", "overall"]
    floor_row = ["", "blind floor", "0.000"]
    for entry in board.entries:
        headings.append(entry.name)
        floor_row.append(cell_text(entry.floor))
    rows = []
    for row in board.rows:
        rows.append([cell_text(row.rank), row.label, *map(cell_text, _rewards(board, row))])
    if board.has_costs:
        headings.append(_COST)
        floor_row.append(cost_text(None))
        for row, cells in zip(board.rows, rows, strict=True):
            cells.append(cost_text(row.cost).replace("$", "").replace(",", ""))
    return headings, [*rows, floor_row]


def _footnotes(board: Leaderboard, rows: list[list[str]]) -> list[str]:
    """Adds a number to each of the text `rows` that has marks, and returns the notes."""
    notes: list[str] = []
    for row, cells in zip(board.rows, rows, strict=False):
        marks = _marks(row)
        if marks:
            notes.append(f"({len(notes) + 1}) {'; '.join(marks)}.")
            cells[1] += f" (note {len(notes)})"
    if board.note_on_extras:
        notes.append(board.note_on_extras)
    return notes


def _markdown(board: Leaderboard) -> str:
    headings, rows = as_text(board)
    notes = _footnotes(board, rows)
    paragraphs = [escaping.markdown_table(headings, rows), f"{_CAPTION}\n"]
    for note in notes:
        paragraphs.append(f"{escaping.markdown(note)}\n")
    return "\n".join(paragraphs)


def _latex_figure(cell: str) -> str:
    """The figure in `cell` as mathematics, with its interval below it in small print."""
    if cell == "–":
        return "--"
    mean, _, interval = cell.partition(" ")
    if not interval:
        return f"${mean}$"
    interval = interval.replace(", ", r",\allowbreak\,")
    return rf"${mean}$\newline{{\scriptsize ${interval}$}}"


def _latex_row(cells: Sequence[str]) -> str:
    texts = [escaping.latex_in_column(cell.replace("–", "-")) for cell in cells[:2]]
    texts += map(_latex_figure, cells[2:])
    return " & ".join(texts) + r" \tabularnewline"


def _latex_block(headings: Sequence[str], rows: Sequence[Sequence[str]], most_figures: int) -> list[str]:
    """The lines of one `tabular`. Its columns are as wide as those of a block with `most_figures`."""
    other_widths = _LATEX_RANK_WIDTH + _LATEX_GAP + most_figures * (_LATEX_GAP + _LATEX_FIGURE_WIDTH)
    name_width = min(0.5, 0.995 - other_widths)
    widths = [_LATEX_RANK_WIDTH, name_width, *[_LATEX_FIGURE_WIDTH] * (len(headings) - 2)]
    gap = rf"@{{\hspace{{{_LATEX_GAP}\linewidth}}}}"
    columns = gap.join(rf"p{{{width:.3f}\linewidth}}" for width in widths)
    return [
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        " & ".join(map(escaping.latex_in_column, headings)) + r" \tabularnewline",
        r"\midrule",
        *map(_latex_row, rows[:-1]),
        r"\midrule",
        _latex_row(rows[-1]),
        r"\bottomrule",
        r"\end{tabular}\par\smallskip",
    ]


def _latex(board: Leaderboard) -> str:
    headings, rows = as_text(board)
    notes = _footnotes(board, rows)
    figures = len(headings) - 2
    per_block = math.ceil(figures / math.ceil(figures / _LATEX_COLUMNS))
    lines = [
        r"% Needs \usepackage{booktabs}. " + _CAPTION,
        "% A page may break between blocks. In a box, they stay one above the other.",
        r"\ifhmode\ifinner\vbox\fi\fi{\par\footnotesize\raggedright",
    ]
    for start in range(2, len(headings), per_block):
        block = [cells[:2] + cells[start : start + per_block] for cells in (headings, *rows)]
        lines += _latex_block(block[0], block[1:], per_block)
    for note in notes:
        lines.append(rf"{{\scriptsize {escaping.latex(note)}\par}}")
    lines.append("}%")
    return "\n".join(lines) + "\n"


def _csv_numbers(reward: Estimate | None) -> list[str]:
    if not reward:
        return ["", "", ""]
    return [f"{reward.mean:.6f}", f"{reward.low:.6f}", f"{reward.high:.6f}"]


def _csv(board: Leaderboard) -> str:
    names = ["overall", *(entry.name for entry in board.entries)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns: list[str] = []
    for name in names:
        columns += map(escaping.csv_cell, (name, f"{name} low", f"{name} high"))
    if board.has_costs:
        columns.append(_COST)
    writer.writerow(["rank", "model", *columns, "notes"])
    for row in board.rows:
        numbers: list[Any] = []
        for reward in _rewards(board, row):
            numbers += _csv_numbers(reward)
        if board.has_costs:
            numbers.append("" if row.cost is None else f"{row.cost:.6f}")
        writer.writerow([row.rank, escaping.csv_cell(row.label), *numbers, escaping.csv_cell("; ".join(_marks(row)))])
    floors = [0.0, *(entry.floor for entry in board.entries)]
    cells = []
    for floor in floors:
        mean = "" if floor is None else f"{floor:.6f}"
        cells += [mean, "", ""]
    if board.has_costs:
        cells.append("")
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
    named = labels(summaries)
    short = short_names(named.values(), _LONGEST_LABEL_IN_FILE_NAMES)
    for summary, label in named.items():
        for figure in summary.view_figures:
            for drawing in figure.drawings:
                if drawing.image:
                    name = f"{figure.title}-{short[label]}-{drawing.caption}".lower().replace("'", "")
                    yield name, partial(plots.map_plot, figure, drawing, f"{label}: {drawing.caption}")


def write_figures(board: Leaderboard, summaries: Sequence[Summary], folder: Path) -> int:
    """Writes each chart and map into `folder` as SVG and PNG, and returns how many there are."""
    from visgeo.report.plots import rendered

    taken: set[str] = set()
    for title, make in _plots(board, summaries):
        name = file_name_for(title)
        if name.lower() in taken:
            name = f"{name}-{len(taken)}"
        taken.add(name.lower())
        for suffix, content in zip(("svg", "png"), rendered(make, "svg", "png"), strict=True):
            write_file(folder / f"{name}.{suffix}", content)
    return len(taken)
