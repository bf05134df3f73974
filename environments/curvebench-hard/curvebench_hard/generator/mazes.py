"""Lays out a tree as a maze in which every region, inside or outside, is a corridor of one width.

Regions at odd depth are networks of paths on a lattice; those at even depth are the faces between the paths.
A network first gets a ring around each of its children. Then all networks grow dead ends until the lattice is
full, which adds no ring and so leaves the tree as it is.
"""

import math
import random

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from curvebench_hard.generator.canvas import Curves, rounded, waves
from visgeo.trees import Tree, children_of

Mask = NDArray[np.bool_]

_LATTICE_SIDES = (7, 12, 20, 27, 34)  # by difficulty, where the tree needs no more
_LARGEST_SIDE = 62


class _NoRoom(Exception):
    """The lattice is too small for the tree."""


def _largest_piece(mask: Mask) -> Mask:
    labels, count = ndimage.label(mask)
    if not count:
        raise _NoRoom
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def _needs(tree: Tree) -> list[float]:
    """About how many lattice points each subtree takes."""
    held = [0.0] * len(tree)
    needs = held.copy()
    for node in range(len(tree) - 1, -1, -1):
        needs[node] = (math.sqrt(held[node]) + 1.25) ** 2 if held[node] else 6.0
        if node:
            held[tree[node]] += needs[node]
    return needs


class _Maze:
    def __init__(self, rng: random.Random, tree: Tree, side: int) -> None:
        self.rng = rng
        self.children = children_of(tree)
        self.needs = _needs(tree)
        self.side = side
        # Lattice point (r, c) is cell (2r + 1, 2c + 1). The cells between points are the paths.
        self.cells = np.zeros((2 * side + 1, 2 * side + 1), dtype=bool)

    def _need_of(self, nodes: list[int]) -> float:
        return sum(self.needs[node] for node in nodes)

    def _lowest(self, area: Mask, share: float, tilt: float) -> Mask:
        """A connected `share` of `area` with a winding border; with `tilt`, at one end of its longer side."""
        points = np.argwhere(area).astype(float)
        size = math.sqrt(len(points))
        direction = np.ptp(points, axis=0) ** 3 * [self.rng.choice((-1, 1)), self.rng.choice((-1, 1))]
        height = waves(self.rng, points, max(5.0, size * 0.7)) * size * 0.4
        if tilt:
            height += tilt * (points * direction).sum(axis=1) / max(1.0, math.hypot(*direction))
        else:
            height -= 1.2 * ndimage.distance_transform_edt(np.pad(area, 1))[1:-1, 1:-1][area]
        chosen = np.zeros_like(area)
        chosen[area] = height <= np.quantile(height, share)
        return _largest_piece(chosen)

    def _divide(self, area: Mask, nodes: list[int]) -> list[tuple[int, Mask]]:
        """All of `area` in connected parts, one for each of `nodes`."""
        if len(nodes) == 1:
            return [(nodes[0], area)]
        if area.sum() < len(nodes):
            raise _NoRoom
        nodes = sorted(nodes, key=lambda node: -self.needs[node])
        first, second = nodes[::2], nodes[1::2]
        share = self._need_of(first) / self._need_of(nodes)
        rest = _largest_piece(area & ~self._lowest(area, share, tilt=1))
        return self._divide(area & ~rest, first) + self._divide(rest, second)

    def fill_face(self, node: int, points: Mask) -> None:
        """Lays a network for each child of `node` on the lattice `points` of its face."""
        if self.children[node]:
            for child, part in self._divide(_largest_piece(points), self.children[node]):
                self._lay_network(child, part)

    def _lay_network(self, node: int, points: Mask) -> None:
        if not self.children[node]:
            self._wander(points)
            return
        faces = _largest_piece(_all_four(points))
        spare = 1.7 * self._need_of(self.children[node]) / faces.sum()
        if spare < 1:
            faces = self._lowest(faces, max(spare, 0.7), tilt=0)
        for child, part in self._divide(faces, self.children[node]):
            solid = np.zeros_like(self.cells)
            solid[2:-2:2, 2:-2:2] = part
            solid = ndimage.binary_dilation(solid, np.ones((3, 3)))
            self.cells |= solid & ~ndimage.binary_erosion(solid, np.ones((3, 3)))
            self.fill_face(child, _all_four(np.pad(part, 1)))

    def _wander(self, points: Mask) -> None:
        """Starts a network that holds nothing with a path of its own, so that its neighbours can't smother it."""
        allowed = _cells_of(points)
        start = self.rng.choice(allowed)
        self.cells[start] = True
        self._grow([[start]], set(allowed) - {start}, steps=max(1, len(allowed) // 3))

    def _grow(self, trails: list[list[tuple[int, int]]], free: set[tuple[int, int]], steps: int) -> None:
        """Depth-first growth along all `trails` in turn, which makes long, winding dead ends."""
        while trails and steps > 0:
            for trail in trails:
                row, column = trail[-1]
                around = ((row - 2, column), (row + 2, column), (row, column - 2), (row, column + 2))
                ways = [point for point in around if point in free]
                if ways:
                    point = self.rng.choice(ways)
                    free.remove(point)
                    self.cells[point] = self.cells[(row + point[0]) // 2, (column + point[1]) // 2] = True
                    trail.append(point)
                    steps -= 1
                else:
                    trail.pop()
            trails = [trail for trail in trails if trail]

    def grow_dead_ends(self) -> None:
        """Fills the rest of the lattice with dead ends, which leave the tree as it is."""
        taken = self.cells[1::2, 1::2]
        used, free = _cells_of(taken), _cells_of(~taken)
        self.rng.shuffle(used)
        count = max(2, len(used) // 40)
        trails = [used[start::count] for start in range(min(count, len(used)))]
        self._grow(trails, set(free), len(free))


def _cells_of(points: Mask) -> list[tuple[int, int]]:
    """The cell of each lattice point that is set in `points`."""
    return [(2 * row + 1, 2 * column + 1) for row, column in np.argwhere(points).tolist()]


def _all_four(mask: Mask) -> Mask:
    return mask[:-1, :-1] & mask[1:, :-1] & mask[:-1, 1:] & mask[1:, 1:]


def _borders(cells: Mask) -> Curves:
    """The closed lines between set and unset cells, with a point at every cell's corner."""
    following: dict[tuple[int, int], tuple[int, int]] = {}
    for step, axis, start, end in (
        (1, 0, (0, 0), (0, 1)),
        (-1, 1, (0, 1), (1, 1)),
        (-1, 0, (1, 1), (1, 0)),
        (1, 1, (1, 0), (0, 0)),
    ):
        exposed = np.argwhere(cells & ~np.roll(cells, step, axis))
        following.update(zip(map(tuple, (exposed + start).tolist()), map(tuple, (exposed + end).tolist()), strict=True))
    curves = []
    while following:
        loop = [next(iter(following))]
        point = following.pop(loop[0])
        while point != loop[0]:
            loop.append(point)
            point = following.pop(point)
        curves.append(np.array(loop, dtype=float))
    return curves


def lay_out(rng: random.Random, tree: Tree, difficulty: int, attempt: int) -> Curves | None:
    """Lays out the curves of `tree` as a maze, or gives None if this attempt's lattice has no room for them."""
    side = max(_LATTICE_SIDES[difficulty - 1] + rng.randint(0, 3), round(1.3 * math.sqrt(_needs(tree)[0])))
    maze = _Maze(rng, tree, min(side + attempt, _LARGEST_SIDE))
    try:
        maze.fill_face(0, np.ones((maze.side, maze.side), dtype=bool))
    except _NoRoom:
        return None
    maze.grow_dead_ends()
    curves = _borders(maze.cells)
    if len(curves) != len(tree) - 1:
        return None
    if rng.random() < 0.5:
        return [rounded(curve, 2) for curve in curves]
    return curves
