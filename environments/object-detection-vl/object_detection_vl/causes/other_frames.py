"""Tells whether the numbers of a reply would be right in another frame, or with their axes in another order."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from object_detection_vl.frames import GRID, to_grid
from object_detection_vl.pointing.matching import lie_in_each
from visgeo.matching import Floats, pairwise_iou
from visgeo.rollouts import Rollout

HIGHEST_F1 = 0.7  # a reply with more hits than this is in the right frame

_LEAST_F1 = 0.5
_LEAST_GAIN = 1 - HIGHEST_F1
_MOST_TRIED = 500  # boxes or points of a reply
_FAR_OUTSIDE = 1e9
# Each takes a box's four numbers to x1, y1, x2, y2.
_ORDERS = np.array([to_grid(np.eye(4), f"{order}_1000", None) for order in ("xyxy", "yxyx", "xywh", "cxcywh")])


def _scales(rollout: Rollout) -> Floats:
    """What takes x and y to the grid from each frame: the grid, 0 to 1, percent, and pixels as sent and as stored."""
    extents = [(GRID, GRID), (1, 1), (100, 100)]
    for size in (rollout.score_options.get("image_size"), rollout.facts.get("original_size")):
        if size is not None:
            extents.append(size)
    return GRID / np.array(extents, float)


def _fits_better(readings: Floats, finds: Callable[[Floats], NDArray[np.bool_]], own_f1: float) -> bool:
    """Whether one of the `readings` of a reply finds at least half of the objects, and far more than it did."""
    frames, count, width = readings.shape
    found = finds(readings.reshape(-1, width)).reshape(frames, count, -1)
    hits = np.minimum(found.any(axis=1).sum(axis=1), found.any(axis=2).sum(axis=1)).max()
    return bool(2 * hits / (count + found.shape[2]) >= max(_LEAST_F1, own_f1 + _LEAST_GAIN))


def _tamed(written: list[list[float]]) -> Floats:
    return np.array(written[:_MOST_TRIED]).clip(-_FAR_OUTSIDE, _FAR_OUTSIDE)


def boxes_fit_another(written: list[list[float]], true: Floats, own_f1: float, rollout: Rollout) -> bool:
    """Whether the boxes as `written` are near the `true` ones in some frame. As they were read, they had `own_f1`."""
    if not written or not len(true):
        return False
    scales = np.tile(_scales(rollout), 2)
    readings = ((_tamed(written) @ _ORDERS) * scales[:, None, None, :]).reshape(len(scales) * len(_ORDERS), -1, 4)
    readings[..., 2:] = np.maximum(readings[..., :2], readings[..., 2:])  # an inside-out box has no area
    return _fits_better(readings, lambda boxes: pairwise_iou(boxes, true) >= 0.5, own_f1)


def points_fit_another(written: list[list[float]], true: Floats, own_f1: float, rollout: Rollout) -> bool:
    """The same for points, which must lie in the `true` boxes."""
    if not written or not len(true):
        return False
    places = _tamed(written)
    readings = np.array([places, places[:, ::-1]]) * _scales(rollout)[:, None, None, :]
    return _fits_better(readings.reshape(-1, len(places), 2), lambda read: lie_in_each(read, true), own_f1)
