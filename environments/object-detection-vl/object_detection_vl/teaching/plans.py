"""Where a worked episode on objects zooms in."""

from collections.abc import Iterable, Sequence

from object_detection_vl.frames import GRID
from visgeo.episodes.arguments import ToolConfig
from visgeo.episodes.plans import Step, window_around, zoom_on, zooms_over
from visgeo.examples import Example


def _in_fractions(boxes: Iterable[Sequence[float]]) -> list[list[float]]:
    fractions = []
    for box in boxes:
        fractions.append([edge / GRID for edge in box])
    return fractions


def objects(example: Example, config: ToolConfig) -> list[Step]:
    """Zooms in on the objects that are asked for. If there are none, it searches the whole picture."""
    boxes = _in_fractions(item["bbox_2d"] for item in example.truth if not item.get("ignore"))
    what = "what the phrase names" if "phrase" in example.question.facts else "the objects"
    return zooms_over(boxes, what, example, config)


def counted_objects(example: Example, config: ToolConfig) -> list[Step]:
    """Zooms in on the objects that are to be counted."""
    return zooms_over(_in_fractions(example.facts["counted_boxes"]), "the objects to count", example, config)


def marked_and_others(example: Example, config: ToolConfig) -> list[Step]:
    """Zooms in on the marked window, and then on each quarter, since any window could be of its type."""
    marked = _in_fractions(item["bbox_2d"] for item in example.truth if item.get("ignore"))
    first = zoom_on(window_around(marked), "First I need the type of the marked window.", example, config)
    return [first, *zooms_over([], "windows of that type", example, config)]
