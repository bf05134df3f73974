"""Finds the closed lines along which a field crosses a height, and how they nest."""

import numpy as np
import shapely
from numpy.typing import NDArray

from curvebench_hard.generator.canvas import Curve, Curves
from curvebench_hard.generator.winding.fields import Field
from visgeo.trees import Tree


def _crossings(is_above: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The grid's edges by which lines enter its cells, and those by which they leave them (marching squares).

    The edge to the right of point `p` of the flattened grid has the number `2p`, and the one below it `2p + 1`.
    """
    width = is_above.shape[1]
    top_left = is_above[:-1, :-1]
    is_crossed = (top_left != is_above[:-1, 1:]) | (top_left != is_above[1:, 1:]) | (top_left != is_above[1:, :-1])
    rows, columns = np.nonzero(is_crossed)
    cells = (rows * width + columns)[:, None]
    # Both go clockwise round a cell, and each side starts at the corner of the same index.
    corners = is_above.ravel()[cells + np.array([0, 1, width + 1, width])]
    sides = 2 * cells + np.array([0, 3, 2 * width, 1])
    cell, way_in = np.nonzero(~corners & np.roll(corners, -1, axis=1))
    way_out = (way_in + 1) % 4
    for _ in range(2):
        way_out = (way_out + corners[cell, (way_out + 1) % 4]) % 4
    return sides[cell, way_in], sides[cell, way_out]


def contours(field: Field, height: float) -> Curves:
    """The lines at `height`, in cells. They are closed, for which the rim of `field` must lie below that."""
    ways_in, ways_out = _crossings(field > height)
    following = dict(zip(ways_in.tolist(), ways_out.tolist(), strict=True))
    curves = []
    for first in ways_in.tolist():
        loop, edge = [], first
        while edge in following:
            loop.append(edge)
            edge = following.pop(edge)
        if loop:
            curves.append(_points_on(np.array(loop), field, height))
    return curves


def _points_on(edges: NDArray[np.intp], field: Field, height: float) -> Curve:
    starts, is_down = np.divmod(edges, 2)
    rows, columns = np.divmod(starts, field.shape[1])
    here, there = field[rows, columns], field[rows + is_down, columns + 1 - is_down]
    share = (height - here) / (there - here)
    return np.column_stack([columns + share * (1 - is_down), rows + share * is_down])


def area(curve: Curve) -> float:
    """The area that `curve` encloses."""
    x, y = curve.T
    return abs(float(np.sum(x * np.roll(y, 1) - y * np.roll(x, 1)))) / 2


def nesting(curves: Curves) -> Tree:
    """The tree of `curves`, which must not cross. Its nodes are numbered from the largest curve to the smallest."""
    curves = sorted(curves, key=area, reverse=True)
    x, y = np.array([curve[0] for curve in curves]).T
    parents = np.zeros(len(curves), int)
    for node, curve in enumerate(curves, start=1):
        is_inside = shapely.contains_xy(shapely.Polygon(curve), x[node:], y[node:])
        parents[node:][is_inside] = node
    return [-1, *parents.tolist()]
