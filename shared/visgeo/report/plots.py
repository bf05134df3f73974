"""Draws charts and maps with matplotlib, fit to print."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Plot
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from visgeo.analysis.leaderboard import Leaderboard, Score
from visgeo.analysis.names import short_names
from visgeo.errors import printable
from visgeo.images import as_seen
from visgeo.report.charts import Chart
from visgeo.report.notes import marks_beside
from visgeo.stats.estimates import Estimate
from visgeo.view import Drawing, Figure

# Okabe and Ito's colours. Markers and dashes differ too, for print in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv<>PXh"
_DASHES = ("-", "--", "-.")
_FLOOR_LINE: dict[str, Any] = {"color": "#666666", "linestyle": ":", "linewidth": 1.4}
_DOTS_PER_INCH = 300
_LONGEST_NAME = 60
_TICK_WIDTH, _LEGEND_WIDTH = 24, 60  # characters on a line
_LETTER, _LINE = 0.075, 0.16  # inches
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # names stay text
    "svg.hashsalt": "visgeo",
}


def _labels(names: Iterable[str], width: int) -> list[str]:
    """`names` on lines of `width` characters. A very long one is shortened, and keeps what tells it from the others."""
    texts = list(map(printable, names))
    short = short_names(texts, _LONGEST_NAME)
    return [textwrap.fill(short[text], width) for text in texts]


def _room_for_ticks(labels: Sequence[str]) -> tuple[float, float]:
    """The width and the height, in inches, that `labels` need along a y axis."""
    widest = max(map(len, "\n".join(labels).split("\n")))
    lines = 1 + max(label.count("\n") for label in labels)
    return _LETTER * widest, len(labels) * (0.08 + _LINE * lines)


def _title(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)


def _error_bars(rewards: Sequence[Estimate]) -> list[list[float]]:
    below, above = [], []
    for reward in rewards:
        below.append(reward.mean - (reward.low or 0.0))
        above.append((reward.high or 0.0) - reward.mean)
    return [below, above]


def _set_ticks(axis: Any, ticks: Sequence[tuple[float, str]]) -> None:
    positions, labels = [], []
    for position, label in ticks:
        positions.append(position)
        labels.append(label)
    axis.set_ticks(positions, labels)


def _runs_plot(chart: Chart) -> Plot:
    """Plots a row for each run, with no line between them, since they need not be of one training."""
    labels = _labels(chart.x_names, _TICK_WIDTH)
    plot = Plot((5.2, max(2.4, 1.1 + _room_for_ticks(labels)[1])), layout="constrained")
    axes = plot.subplots()
    (points,) = chart.series.values()
    places, rewards = zip(*points, strict=True)
    means = [reward.mean for reward in rewards]
    axes.errorbar(means, places, xerr=_error_bars(rewards), fmt="o", color=_COLOURS[0], capsize=2)
    caption = "Reward with 95% interval."
    if chart.floor is not None:
        axes.axvline(chart.floor, **_FLOOR_LINE)
        caption += " Dotted: the blind floor."
    axes.set(ylabel=chart.x_label, xlim=(-0.04, 1.04), ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(places, labels)
    axes.grid(axis="y", color="#e4e4e4")
    plot.suptitle(_title(chart.title, 60), fontsize=10)
    plot.supxlabel(caption, fontsize=9)
    return plot


def chart_plot(chart: Chart) -> Plot:
    """Plots the rewards of each series of `chart` with their intervals, and the blind floor as a dotted line."""
    if chart.x_names:
        return _runs_plot(chart)
    labels = _labels(chart.series, _LEGEND_WIDTH)
    lines = 1 + len("\n".join(labels).split("\n"))
    plot = Plot((5.2, 3.0 + 1.2 * _LINE * lines), layout="constrained")
    axes = plot.subplots()
    handles: list[Any] = []
    styles = zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES))
    for points, (colour, marker, dash) in zip(chart.series.values(), styles, strict=False):
        xs, rewards = zip(*points, strict=True)
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "linestyle": dash if len(points) > 1 else "none",
            "markersize": 4.5,
        }
        means = [reward.mean for reward in rewards]
        handles.append(axes.errorbar(xs, means, _error_bars(rewards), capsize=2, elinewidth=0.8, **look))
    if chart.floor is not None:
        handles.append(axes.axhline(chart.floor, **_FLOOR_LINE))
        labels.append("blind floor")
    axes.set(xlabel=chart.x_label, ylabel="reward, with 95% interval", ylim=(-0.02, 1.02))
    axes.set_title(_title(chart.title, 60), fontsize=10)
    axes.grid(axis="y", color="#e4e4e4")
    if chart.kind == "tokens":
        axes.set_xlim(0, 1.08 * max(points[0].x for points in chart.series.values()))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    columns = 1 if max(map(len, labels)) > 26 else 2
    legend = plot.legend(handles, ["-"] * len(handles), loc="outside lower center", ncols=columns, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # a legend would leave out a name that starts with an underscore
    return plot


def leaderboard_plot(board: Leaderboard) -> Plot:
    """Plots a panel for each entry of `board`, with each model's reward and its interval on a row."""
    across = min(3, len(board.entries))
    down = math.ceil(len(board.entries) / across)
    labels = _labels([row.label for row in board.rows], _TICK_WIDTH)
    width, height = _room_for_ticks(labels)
    plot = Plot((max(1.8, width + 0.4) + 2.0 * across, 0.3 + down * (0.9 + height)), layout="constrained")
    panels = plot.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, entry in zip(panels, board.entries, strict=False):
        for place, row in enumerate(board.rows):
            score = row.scores.get(entry.name)
            if not score or not score.standing.reward:
                continue
            reward = score.standing.reward
            face = "white" if marks_beside(score) else _COLOURS[0]
            bars = _error_bars([reward])
            axes.errorbar(reward.mean, place, xerr=bars, fmt="o", color=_COLOURS[0], mfc=face, capsize=2)
        if entry.floor is not None:
            axes.axvline(entry.floor, **_FLOOR_LINE)
        axes.set(xlim=(-0.04, 1.04), ylim=(len(board.rows) - 0.5, -0.5))
        axes.set_title(_title(entry.name, 26), fontsize=9)
        axes.set_yticks(range(len(board.rows)), labels)
        axes.grid(axis="y", color="#e4e4e4")
    for axes in panels[len(board.entries) :]:
        axes.set_visible(False)
    scores: list[Score] = []
    for row in board.rows:
        scores += row.scores.values()
    caption = "Reward with 95% interval. Dotted: the blind floor."
    if any(map(marks_beside, scores)):
        caption += " Hollow: marked in the table."
    plot.supxlabel(_title(caption, 30 + 30 * across), fontsize=9)
    return plot


def map_plot(figure: Figure, drawing: Drawing, title: str) -> Plot:
    """Plots one `drawing` of `figure` as a map, with its ticks, its legend and `title`."""
    assert drawing.image is not None
    width, height = drawing.size
    plot = Plot((6.5, 1.3 + 6 * min(height / width, 1.2)), layout="constrained")
    axes = plot.subplots()
    image = as_seen(drawing.image)
    axes.imshow(image, extent=(0, width, height, 0), interpolation="none")
    _set_ticks(axes.xaxis, drawing.x_ticks)
    _set_ticks(axes.yaxis, drawing.y_ticks)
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
