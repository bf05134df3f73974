"""Draws charts and maps with matplotlib, fit to print."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Plot
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from visgeo.errors import printable
from visgeo.estimates import Estimate
from visgeo.images import as_seen
from visgeo.report.charts import Chart
from visgeo.runs.leaderboard import Leaderboard
from visgeo.view import Drawing, Figure

# Okabe and Ito's colours. Markers and dashes differ too, for print in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv<>PXh"
_DASHES = ("-", "--", "-.")
_FLOOR_LINE: dict[str, Any] = {"color": "#666666", "linestyle": ":", "linewidth": 1.4}
_DOTS_PER_INCH = 300
_LONGEST_NAME = 44
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # names stay text
    "svg.hashsalt": "visgeo",
}


def _short(name: str) -> str:
    """Checkpoints differ at the end of their names, so the middle goes."""
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:14]}…{name[15 - _LONGEST_NAME :]}"


def _title(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)


def _error_bars(rewards: Sequence[Estimate]) -> list[list[float]]:
    below = [reward.mean - (reward.low or 0.0) for reward in rewards]
    return [below, [(reward.high or 0.0) - reward.mean for reward in rewards]]


def chart_plot(chart: Chart) -> Plot:
    names = len(chart.series) + 1
    plot = Plot((5.2, 3.0 + 0.16 * names + 0.8 * bool(chart.x_names)), layout="constrained")
    axes = plot.subplots()
    handles: dict[str, Any] = {}
    styles = zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES))
    for (name, points), (colour, marker, dash) in zip(chart.series.items(), styles, strict=False):
        xs, rewards = zip(*points, strict=True)
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "linestyle": dash if len(points) > 1 else "none",
            "markersize": 4.5,
        }
        means = [reward.mean for reward in rewards]
        handles[name] = axes.errorbar(xs, means, _error_bars(rewards), capsize=2, elinewidth=0.8, **look)
    if chart.floor is not None:
        handles["blind floor"] = axes.axhline(chart.floor, **_FLOOR_LINE)
    axes.set(xlabel=chart.x_label, ylabel="reward, with 95% interval", ylim=(-0.02, 1.02))
    axes.set_title(_title(chart.title, 60), fontsize=10)
    axes.grid(axis="y", color="#e4e4e4")
    if chart.x_names:
        axes.set_xticks(
            range(len(chart.x_names)), [_short(name)[-24:] for name in chart.x_names], rotation=30, ha="right"
        )
    elif chart.kind == "tokens":
        axes.set_xlim(0, 1.08 * max(points[0].x for points in chart.series.values()))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    columns = 1 if max(map(len, handles)) > 26 else 2
    legend = plot.legend(
        list(handles.values()), ["-"] * len(handles), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, name in zip(legend.get_texts(), handles, strict=True):
        text.set_text(_short(name))  # a legend would leave out a name that starts with an underscore
    return plot


def leaderboard_plot(board: Leaderboard) -> Plot:
    across = min(3, len(board.entries))
    down = -(-len(board.entries) // across)
    plot = Plot((1.8 + 2.0 * across, 0.3 + down * (0.9 + 0.24 * len(board.rows))), layout="constrained")
    panels = plot.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, entry in zip(panels, board.entries, strict=False):
        for place, row in enumerate(board.rows):
            score = row.scores.get(entry.name)
            if score and (reward := score.standing.reward):
                face = "white" if score.marks else _COLOURS[0]
                axes.errorbar(
                    reward.mean, place, xerr=_error_bars([reward]), fmt="o", color=_COLOURS[0], mfc=face, capsize=2
                )
        if entry.floor is not None:
            axes.axvline(entry.floor, **_FLOOR_LINE)
        axes.set(xlim=(-0.04, 1.04), ylim=(len(board.rows) - 0.5, -0.5))
        axes.set_title(_title(entry.name, 26), fontsize=9)
        axes.set_yticks(range(len(board.rows)), [_short(row.label) for row in board.rows])
        axes.grid(axis="y", color="#e4e4e4")
    for axes in panels[len(board.entries) :]:
        axes.set_visible(False)
    has_marks = any(score.marks for row in board.rows for score in row.scores.values())
    caption = "Reward with 95% interval. Dotted: the blind floor." + " Hollow: marked in the table." * has_marks
    plot.supxlabel(_title(caption, 30 + 30 * across), fontsize=9)
    return plot


def map_plot(figure: Figure, drawing: Drawing, title: str) -> Plot:
    assert drawing.image is not None
    width, height = drawing.size
    plot = Plot((6.5, 1.3 + 6 * min(height / width, 1.2)), layout="constrained")
    axes = plot.subplots()
    image = as_seen(drawing.image)
    axes.imshow(image, extent=(0, width, height, 0), interpolation="none")
    axes.set_xticks([at for at, _ in drawing.x_ticks], [label for _, label in drawing.x_ticks])
    axes.set_yticks([at for at, _ in drawing.y_ticks], [label for _, label in drawing.y_ticks])
    axes.spines[:].set_visible(True)
    axes.set_title(_title(title, 80), fontsize=10)
    legend = drawing.legend or figure.legend
    patches = [Patch(facecolor=colour, edgecolor="#666666", label=name) for name, colour in legend.items()]
    plot.legend(handles=patches, loc="outside lower center", ncols=4, frameon=False)
    return plot


def rendered(make: Callable[[], Plot], *file_formats: str) -> list[bytes]:
    """The plot that `make` draws, in each of `file_formats`, such as "svg" and "png"."""
    files = []
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plot = make()
        for file_format in file_formats:
            buffer = io.BytesIO()
            metadata = {"Date": None} if file_format == "svg" else {}
            plot.savefig(buffer, format=file_format, dpi=_DOTS_PER_INCH, metadata=metadata)
            files.append(buffer.getvalue())
    return files
