"""Overlap of boxes, and Hungarian matching. Boxes are rows of x1, y1, x2, y2."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Floats = NDArray[np.float64]


def areas(boxes: Floats) -> Floats:
    """The area of each box, as its width times its height."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def _shared_length(first: Floats, second: Floats, axis: int) -> Floats:
    length = np.minimum(first[:, axis + 2, None], second[:, axis + 2])
    length -= np.maximum(first[:, axis, None], second[:, axis])
    return np.maximum(length, 0, out=length)


def intersections(one: Floats, other: Floats) -> Floats:
    """The area that each box of `one` shares with each of `other`."""
    shared = _shared_length(one, other, 0)
    shared *= _shared_length(one, other, 1)
    return shared


def pairwise_iou(one: Floats, other: Floats) -> Floats:
    """Intersection over union of every pair. The boxes of one side, at least, must have area."""
    shared = intersections(one, other)
    union = areas(one)[:, None] + areas(other)
    union -= shared
    shared /= union
    return shared


def best_pairs(value: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs rows with columns, each used at most once, for the greatest total `value`."""
    return linear_sum_assignment(value, maximize=True)
