"""Turns drawn shapes into upright boxes, and the parts of an object into one box."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from object_detection_vl.formats.annotations import WrittenBox, number, written_box
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import fold

Corners = tuple[float, ...]

NOT_AN_AREA = "a shape that has no area, such as a point, a line or an empty mask, is skipped."
NO_LABEL = "a shape that has no label is skipped."
UNKNOWN_SHAPE = "a shape of a kind that is not read is skipped. Draw it as a box, a polygon or a mask."

NO_CLASSES = ("__ignore__", "_background_")  # LabelMe's, which its converters carry into other formats
_GROUPED_BOXES = "boxes that share a group and a label count as separate objects. If they are one, draw one box."


class Shape(NamedTuple):
    """A shape is one drawn figure, reduced to its upright box. It may be one part of an object, named by `group`."""

    corners: Corners
    label: Any
    group: str | None
    is_box: bool
    where: str


def _is_pair(point: Any) -> bool:
    return isinstance(point, list) and len(point) == 2


def hull_of(points: Any) -> Corners:
    """Returns the corners of the upright box around `points`, which are pairs of x and y."""
    if not isinstance(points, list) or not points or not all(map(_is_pair, points)):
        raise VisgeoError(f"{brief(points)} is not a list of x and y pairs. Fix or remove the shape.")
    xs = [number(x) for x, _ in points]
    ys = [number(y) for _, y in points]
    return min(xs), min(ys), max(xs), max(ys)


def hull_of_turned(corners: Sequence[float], degrees: Any) -> Corners:
    """Returns the upright box around one that is turned about its centre, as CVAT writes them."""
    x1, y1, x2, y2 = corners
    angle = math.radians(number(degrees))
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    wider = ((x2 - x1) * (cos - 1) + (y2 - y1) * sin) / 2
    taller = ((y2 - y1) * (cos - 1) + (x2 - x1) * sin) / 2
    return x1 - wider, y1 - taller, x2 + wider, y2 + taller


def hull_of_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: Any) -> Corners:
    """Returns the upright box that touches an ellipse, which is turned about its centre at `x` and `y`."""
    angle = math.radians(number(degrees))
    half_width = math.hypot(radius_x * math.cos(angle), radius_y * math.sin(angle))
    half_height = math.hypot(radius_x * math.sin(angle), radius_y * math.cos(angle))
    return x - half_width, y - half_height, x + half_width, y + half_height


def is_class(label: Any, where: str, problems: Problems) -> bool:
    """Tells whether `label` names something to find. If not, a warning says that its shape is skipped."""
    if label is None or not str(label).strip():
        problems.warn(where, NO_LABEL)
        return False
    if str(label).strip() in NO_CLASSES:
        problems.warn(where, f"{label} is no class, so its shape is skipped.")
        return False
    return True


def boxes_of(shapes: Sequence[Shape], problems: Problems) -> list[WrittenBox]:
    """Returns a box for each object.

    The parts of one, which something in front of it divides, share a group and a label.
    """
    objects: dict[object, list[WrittenBox]] = defaultdict(list)
    # Two boxes in a group are two objects, whatever else it holds.
    boxes_in = Counter(_group_of(shape) for shape in shapes if shape.is_box)
    groups_seen = set()
    for index, shape in enumerate(shapes):
        if not is_class(shape.label, shape.where, problems):
            continue
        key: object = index
        if shape.group is not None:
            group = _group_of(shape)
            if boxes_in[group] <= 1:
                key = group
            elif group in groups_seen:  # the tools' own exports for detection keep them apart too
                problems.warn(shape.where, _GROUPED_BOXES)
            groups_seen.add(group)
        with problems.at(shape.where):
            box = written_box(shape.corners, shape.label, False, shape.where)
            objects[key].append(box)
    return [_joined(parts) for parts in objects.values()]


def _group_of(shape: Shape) -> tuple[str | None, str]:
    return shape.group, fold(str(shape.label))


def _joined(parts: list[WrittenBox]) -> WrittenBox:
    if len(parts) == 1:
        return parts[0]
    points = []
    for part in parts:
        left, top, right, bottom = part.numbers
        points += [[left, top], [right, bottom]]
    return parts[0]._replace(numbers=hull_of(points))
