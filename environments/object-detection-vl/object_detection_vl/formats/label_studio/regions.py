"""The regions of a Label Studio annotation, whose numbers are in percent of the picture."""

import json
import math
from collections import defaultdict
from typing import Any

from object_detection_vl.formats import masks
from object_detection_vl.formats.annotations import Annotated, number, stated_size, written_box
from object_detection_vl.formats.shapes import (
    NOT_AN_AREA,
    UNKNOWN_SHAPE,
    Corners,
    hull_of,
    hull_of_ellipse,
    is_class,
)
from visgeo.errors import Problems
from visgeo.images import Size, read_header

Result = dict[str, Any]

_UNREAD_KEYS = ("sequence", "vertices", "imageDataURL")  # of video tracks, vectors and bitmasks
_SHAPE_KEYS = ("x", "y", "width", "height", "rotation", "radiusX", "radiusY", "points", "rle", *_UNREAD_KEYS)


def is_drawn(result: Result) -> bool:
    """Tells whether `result` holds a shape, and not only a choice, a text or a label."""
    return any(key in result for key in ("x", "points", "rle", *_UNREAD_KEYS))


def _labels_of(result: Result) -> list[Any]:
    labels = []
    for key, value in result.items():
        if key.endswith("labels") and isinstance(value, list):
            labels += value
    return labels


def _labelled_shapes(results: list[Result]) -> list[tuple[Result, list[Any]]]:
    """Returns each region once, with all its labels.

    Each control that describes a region writes a result of its own, with the region's id and mostly its shape.
    """
    labels_by_id: dict[str, list[Any]] = defaultdict(list)
    for result in results:
        if result.get("id") is not None and not is_drawn(result):
            labels_by_id[str(result["id"])] += _labels_of(result)
    regions: dict[str, tuple[Result, list[Any]]] = {}
    for result in filter(is_drawn, results):
        identity = json.dumps([result.get(key) for key in ("id", *_SHAPE_KEYS)])  # JSON-MIN has no ids
        _, labels = regions.setdefault(identity, (result, []))
        for label in _labels_of(result) + labels_by_id[str(result.get("id"))]:
            if label not in labels:
                labels.append(label)
    return list(regions.values())


def _rectangle(shape: Result, aspect: float) -> Corners:
    """Returns the box around a rectangle that turns about its first corner.

    The picture is `aspect` times as wide as it is high.
    """
    x, y, width, height = (number(shape.get(name)) for name in ("x", "y", "width", "height"))
    angle = math.radians(number(shape.get("rotation") or 0))
    cos, sin = math.cos(angle), math.sin(angle)
    points = []
    for across, down in ((0, 0), (width, 0), (0, height), (width, height)):
        points.append([x + across * cos - down * sin / aspect, y + across * sin * aspect + down * cos])
    return hull_of(points)


def _ellipse(shape: Result, aspect: float) -> Corners:
    """Returns the box around an ellipse.

    Its x and y are its centre, as the editor draws it, though Label Studio's manual calls them a corner.
    """
    x, y, radius_x, radius_y = (number(shape.get(name)) for name in ("x", "y", "radiusX", "radiusY"))
    left, top, right, bottom = hull_of_ellipse(x * aspect, y, radius_x * aspect, radius_y, shape.get("rotation") or 0)
    return left / aspect, top, right / aspect, bottom


def _brush(shape: Result, size: Size) -> Corners | None:
    pixels = masks.box_around(masks.from_brush(shape["rle"], size))
    if pixels is None:
        return None
    return tuple(100 * edge / side for edge, side in zip(pixels, size * 2, strict=True))


def _corners(shape: Result, size: Size) -> Corners | None:
    """Returns the box around `shape` in percent, or None for a key point or an empty mask."""
    if "rle" in shape:
        return _brush(shape, size)
    if "points" in shape:
        return hull_of(shape["points"])
    if "radiusX" in shape:
        return _ellipse(shape, size[0] / size[1])
    if "height" in shape:
        return _rectangle(shape, size[0] / size[1])
    return None


def add_boxes(image: Annotated, results: list[Result], problems: Problems) -> None:
    """Gives `image` a box, in fractions, for each label of each region in the `results` of one annotation."""
    for shape, labels in _labelled_shapes(results):
        if any(key in shape for key in _UNREAD_KEYS):
            problems.warn(image.where, UNKNOWN_SHAPE)
            continue
        image.stated_size = stated_size(shape.get("original_width"), shape.get("original_height")) or image.stated_size
        corners = _corners(shape, image.stated_size or read_header(image.source()).size)
        if corners is None:
            problems.warn(image.where, NOT_AN_AREA)
            continue
        fractions = [edge / 100 for edge in corners]
        for label in labels or [None]:
            if is_class(label, image.where, problems):
                image.boxes.append(written_box(fractions, label, False, image.where))
