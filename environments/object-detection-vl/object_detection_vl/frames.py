"""Box conventions by name. Inside the package every box is x1, y1, x2, y2 on a 0-1000 grid."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from visgeo.matching import Floats

GRID = 1000
LARGEST_SIDE = 10_000  # of an image as sent, in pixels

BoxFormat = Literal["xyxy_1000", "yxyx_1000", "xyxy_unit", "xyxy_pixels"]
TruthFormat = Literal[BoxFormat, "xywh_pixels", "xywh_1000", "xywh_unit", "cxcywh_unit"]
BOX_FORMATS: tuple[str, ...] = get_args(BoxFormat)
TRUTH_FORMATS: tuple[str, ...] = get_args(TruthFormat)

_HUGE = 1e100  # past every image, yet safe to multiply


def _extent(frame: str, size: Sequence[float] | None) -> Floats:
    if frame != "pixels":
        return np.ones(4)
    assert size is not None
    return np.array([*size, *size], dtype=float)


def to_grid(boxes: Floats, convention: str, size: Sequence[float] | None) -> Floats:
    """Converts `boxes` from `convention` to corners on the grid, without ordering or clipping them."""
    if convention == "xyxy_1000":
        return boxes
    order, frame = convention.split("_")
    boxes = np.clip(boxes, -_HUGE, _HUGE)
    if order == "yxyx":
        boxes = boxes[:, [1, 0, 3, 2]]
    elif order != "xyxy":
        start = boxes[:, :2]
        if order == "cxcywh":
            start = start - boxes[:, 2:] / 2
        boxes = np.hstack([start, start + boxes[:, 2:]])
    return boxes if frame == "1000" else boxes * GRID / _extent(frame, size)


def from_grid(boxes: Floats, box_format: str, size: Sequence[float] | None) -> Floats:
    """Converts `boxes` from the grid to `box_format`. Only a format in pixels needs the image's `size`."""
    order, frame = box_format.split("_")
    if frame != "1000":
        boxes = boxes * _extent(frame, size) / GRID
    if order == "yxyx":
        return boxes[:, [1, 0, 3, 2]]
    return boxes


def points_to_grid(points: Floats, box_format: str, size: Sequence[float] | None) -> Floats:
    """Converts `points` from the frame and the order of the axes that `box_format` has to x and y on the grid."""
    return to_grid(np.tile(points, 2), box_format, size)[:, :2]


def points_from_grid(points: Floats, box_format: str, size: Sequence[float] | None) -> Floats:
    """Converts `points` from x and y on the grid to the frame and the order of the axes that `box_format` has."""
    return from_grid(np.tile(points, 2), box_format, size)[:, :2]


def tidied(boxes: Floats) -> Floats:
    """Returns `boxes` with their corners in order, clipped to the image."""
    ordered = np.empty_like(boxes)
    np.minimum(boxes[:, :2], boxes[:, 2:], out=ordered[:, :2])
    np.maximum(boxes[:, :2], boxes[:, 2:], out=ordered[:, 2:])
    return np.minimum(np.maximum(ordered, 0, out=ordered), GRID, out=ordered)


def turned_upright(boxes: Floats, orientation: int) -> Floats:
    """Moves boxes that lie over the stored pixels in the way that an EXIF `orientation` moves those pixels."""
    if orientation >= 5:
        boxes = boxes[:, [1, 0, 3, 2]]
    mirror_x, mirror_y = orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)
    return np.where([mirror_x, mirror_y] * 2, GRID - boxes, boxes)
