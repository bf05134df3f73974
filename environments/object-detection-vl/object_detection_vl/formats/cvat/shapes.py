"""The shapes of CVAT, which are written alike under an image and in a track."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from object_detection_vl.formats import masks
from object_detection_vl.formats.annotations import WrittenBox, is_set, number
from object_detection_vl.formats.shapes import (
    NOT_AN_AREA,
    UNKNOWN_SHAPE,
    Corners,
    Shape,
    boxes_of,
    hull_of,
    hull_of_ellipse,
    hull_of_turned,
)
from object_detection_vl.formats.xml_files import tag_of
from visgeo.errors import Problems

_WITH_AREA = ("box", "polygon", "ellipse", "mask", "cuboid")
_WITHOUT_AREA = ("points", "polyline", "skeleton")
_CUBOID_CORNERS = ("tl1", "bl1", "tr1", "br1", "tl2", "bl2", "tr2", "br2")


def _numbers(element: Any, *names: str) -> list[float]:
    return [number(element.get(name)) for name in names]


def _mask_corners(element: Any, where: str, problems: Problems) -> Corners | None:
    left, top, width, height = _numbers(element, "left", "top", "width", "height")
    runs = [round(number(run)) for run in element.get("rle", "").replace(",", " ").split()]
    if not runs or min(width, height) < 1 or sum(runs) != width * height:
        problems.warn(where, "a mask's rle does not fill its width and height, so all of that is taken as its box.")
        return left, top, left + width, top + height
    return masks.box_around(masks.from_runs(runs, round(width), round(height)), left, top)


def _corners(element: Any, where: str, problems: Problems) -> Corners | None:
    kind = tag_of(element)
    rotation = element.get("rotation") or 0
    if kind == "box":
        return hull_of_turned(_numbers(element, "xtl", "ytl", "xbr", "ybr"), rotation)
    if kind == "polygon":
        points = element.get("points", "").strip("; ").split(";")
        return hull_of([point.split(",") for point in points])
    if kind == "ellipse":
        x, y, radius_x, radius_y = _numbers(element, "cx", "cy", "rx", "ry")
        return hull_of_ellipse(x, y, radius_x, radius_y, rotation)
    if kind == "cuboid":
        return hull_of([_numbers(element, f"x{corner}", f"y{corner}") for corner in _CUBOID_CORNERS])
    if kind == "mask":
        return _mask_corners(element, where, problems)
    return None


def is_visible(element: Any) -> bool:
    """Tells whether `element` is a shape on its picture.

    A track ends with a copy of its shape that is marked as outside.
    """
    return tag_of(element) not in ("", "tag", "attribute") and not is_set(element.get("outside"))


def read_boxes(elements: Iterable[Any], path: Path, problems: Problems) -> list[WrittenBox]:
    """Returns a box for each object that the `elements` of one picture draw, in the file `path`."""
    shapes = []
    for element in filter(is_visible, elements):
        where = f"{path}:{element.sourceline}"
        if tag_of(element) not in _WITH_AREA + _WITHOUT_AREA:
            problems.warn(where, UNKNOWN_SHAPE)
            continue
        with problems.at(where):
            corners = _corners(element, where, problems)
            if corners is None:
                problems.warn(where, NOT_AN_AREA)
                continue
            owner = element.getparent() if tag_of(element.getparent()) == "track" else element
            group = owner.get("group_id")
            if group in ("", "0"):  # the group of all that have none
                group = None
            shapes.append(Shape(corners, owner.get("label"), group, tag_of(element) == "box", where))
    return boxes_of(shapes, problems)
