"""The calls of a worked episode, from which a model can learn to use its tools."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from visgeo.episodes.arguments import ToolConfig
from visgeo.episodes.calls import Asked
from visgeo.episodes.canvas import Window
from visgeo.episodes.zoom import Zoom
from visgeo.examples import Example
from visgeo.images import read_header

_MARGIN = 0.03  # around what a zoom is to show
_SMALLEST = 0.12  # a zoom's side, so that it shows some surroundings
_LARGEST = 0.7  # past this, a zoom enlarges too little to be worth a call
_QUARTERS = {
    "top left": (0.0, 0.0, 0.55, 0.55),
    "top right": (0.45, 0.0, 1.0, 0.55),
    "bottom left": (0.0, 0.45, 0.55, 1.0),
    "bottom right": (0.45, 0.45, 1.0, 1.0),
}


class Step(NamedTuple):
    """One turn of a worked episode: a sentence that says why, and the call."""

    thought: str
    call: Asked


# Gives the steps for an example with these tools, the most useful first. Those past the limit are dropped.
Plan = Callable[[Example, ToolConfig], list[Step]]


def _range_around(low: float, high: float) -> tuple[float, float]:
    reach = max((high - low) / 2 + _MARGIN, _SMALLEST / 2)
    middle = (low + high) / 2
    return max(0.0, middle - reach), min(1.0, middle + reach)


def window_around(boxes: Sequence[Sequence[float]]) -> Window:
    """The part of a picture that holds all `boxes`, with a margin. Both are in fractions of the picture."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    (left, right), (top, bottom) = _range_around(min(lefts), max(rights)), _range_around(min(tops), max(bottoms))
    return left, top, right, bottom


def zoom_on(window: Window, thought: str, example: Example, config: ToolConfig) -> Step:
    """The step that zooms in on `window` of the picture of `example`."""
    size = read_header(example.image_bytes or b"").size
    return Step(thought, Asked(Zoom.function, {"bbox_2d": config.tool_frame.write(window, size)}))


def _is_worth_a_zoom(window: Window) -> bool:
    return max(window[2] - window[0], window[3] - window[1]) <= _LARGEST


def _by_quarter(boxes: Sequence[Sequence[float]]) -> dict[str, Window]:
    """A window around the boxes whose middle is in each quarter, the fullest first. Large ones leave the quarter."""
    held = defaultdict(list)
    for left, top, right, bottom in boxes:
        quarter = list(_QUARTERS)[2 * (top + bottom > 1) + (left + right > 1)]
        held[quarter].append((left, top, right, bottom))
    windows = {}
    for quarter in sorted(held, key=lambda quarter: -len(held[quarter])):
        window = window_around(held[quarter])
        windows[quarter] = window if _is_worth_a_zoom(window) else _QUARTERS[quarter]
    return windows


def zooms_over(boxes: Sequence[Sequence[float]], what: str, example: Example, config: ToolConfig) -> list[Step]:
    """Up to four zooms that show the `boxes` of `what`, such as "the objects". With no box, they show everything."""
    if boxes and _is_worth_a_zoom(window_around(boxes)):
        return [zoom_on(window_around(boxes), f"I will take a closer look at {what}.", example, config)]
    windows = _by_quarter(boxes) or _QUARTERS
    kept = list(windows)[: config.max_tool_calls]
    steps = []
    for quarter in _QUARTERS:
        if quarter in kept:
            steps.append(zoom_on(windows[quarter], f"I will look for {what} at the {quarter}.", example, config))
    return steps


def plain_plan(example: Example, config: ToolConfig) -> list[Step]:
    """For a question with no plan of its own: a zoom on each quarter or, without zoom, one call of the first tool."""
    if Zoom.function in config.offered_tools:
        return zooms_over([], "details", example, config)
    name, tool = next(iter(config.offered_tools.items()))
    size = read_header(example.image_bytes or b"").size
    return [Step("I will look again.", Asked(name, tool.trial_arguments(config.tool_frame, size)))]
