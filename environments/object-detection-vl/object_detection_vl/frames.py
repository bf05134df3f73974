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
    """Neither ordered nor clipped."""
    if convention == "xyxy_1000":
        return boxes
    order, frame = convention.split("_")
    boxes = np.clip(boxes, -_HUGE, _HUGE)
    if order == "yxyx":
        boxes = boxes[:, [1, 0, 3, 2]]
    elif order != "xyxy":
        start = boxes[:, :2] - (boxes[:, 2:] / 2 if order == "cxcywh" else 0)
        boxes = np.hstack([start, start + boxes[:, 2:]])
    return boxes if frame == "1000" else boxes * GRID / _extent(frame, size)


def from_grid(boxes: Floats, box_format: str, size: Sequence[float] | None) -> Floats:
    order, frame = box_format.split("_")
    boxes = boxes if frame == "1000" else boxes * _extent(frame, size) / GRID
    return boxes[:, [1, 0, 3, 2]] if order == "yxyx" else boxes


def tidied(boxes: Floats) -> Floats:
    """With corners in order, and clipped to the image."""
    ordered = np.empty_like(boxes)
    np.minimum(boxes[:, :2], boxes[:, 2:], out=ordered[:, :2])
    np.maximum(boxes[:, :2], boxes[:, 2:], out=ordered[:, 2:])
    return np.minimum(np.maximum(ordered, 0, out=ordered), GRID, out=ordered)


def turned_upright(boxes: Floats, orientation: int) -> Floats:
    """Boxes over the stored pixels, moved as an EXIF `orientation` moves those pixels."""
    if orientation >= 5:
        boxes = boxes[:, [1, 0, 3, 2]]
    mirror_x, mirror_y = orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)
    return np.where([mirror_x, mirror_y] * 2, GRID - boxes, boxes)
