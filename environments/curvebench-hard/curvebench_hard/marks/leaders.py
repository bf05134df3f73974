"""Leads a line from a small dot, in a region that is too thin for its mark, to a place that has room for it."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from curvebench_hard.marks.painting import Disc, Point
from curvebench_hard.marks.room import NoRoom, Room, some_of

Points = NDArray[np.float64]

_MOST_ENDS = 3000
_ENDS_TRIED = (8, 60, 600)  # for each dot; more are tried only if all of the nearest are blocked
_CROSSING_COST = 150  # a leader would rather be so many pixels longer than cross another
_HIDDEN_COST = 4  # for each pixel of a leader that lies under a stroke
_LOOKS_ALONG_A_LEADER = 32


def _distances(points: Points, starts: Points, ends: Points) -> NDArray[np.float64]:
    """How far each of the `points` (columns) is from each line between `starts` and `ends` (rows)."""
    along = ends - starts
    across_x = points[:, 0] - starts[:, :1]
    across_y = points[:, 1] - starts[:, 1:]
    squared_lengths = np.maximum(np.sum(along**2, axis=1, keepdims=True), 1)
    share = np.clip((across_x * along[:, :1] + across_y * along[:, 1:]) / squared_lengths, 0, 1)
    return np.hypot(across_x - share * along[:, :1], across_y - share * along[:, 1:])


def _sides(points: Points, starts: Points, ends: Points) -> NDArray[np.bool_]:
    """Whether each of the `points` (columns) lies to the left of each line (rows)."""
    along = ends - starts
    return along[:, :1] * (points[:, 1] - starts[:, 1:]) > along[:, 1:] * (points[:, 0] - starts[:, :1])


class LeaderPlanner:
    """Chooses short leaders, one after another. None runs over a mark, and no mark is put on a leader.

    Args:
        end_radius: The size of the badge or arrowhead in which a leader ends.
        discs: The marks that are there already.
    """

    def __init__(self, room: Room, end_radius: int, discs: Sequence[Disc], rng: random.Random) -> None:
        self._room = room
        self._end_radius = end_radius
        self._gap = room.pixels(5, least=2)
        self._shortest = end_radius + room.pixels(24, least=8)
        roomy = np.flatnonzero(room.clearance >= end_radius + 2)
        self._free_ends = room.points[some_of(roomy, _MOST_ENDS, rng)].astype(float)
        self._centres = np.empty((0, 2))
        self._radii = np.empty(0)
        self._starts = np.empty((0, 2))
        self._ends = np.empty((0, 2))
        for disc in discs:
            self._occupy(np.array(disc.centre, float), disc.radius)

    def lead(self, dots: NDArray[np.intp], dot_radius: int) -> tuple[Point, Point]:
        """Picks one of the `dots`, given as rows of x and y, and the end of its leader. Raises if none can have one."""
        starts = dots.astype(float)
        if len(self._starts):
            starts = starts[_distances(starts, self._starts, self._ends).min(axis=0) > dot_radius + 2]
        if len(starts) and len(self._free_ends):
            lengths = np.hypot(self._free_ends[:, 0] - starts[:, :1], self._free_ends[:, 1] - starts[:, 1:])
            lengths[lengths < self._shortest] = np.inf
            for count in _ENDS_TRIED:
                leader = self._best_leader(starts, lengths, min(count, len(self._free_ends)))
                if leader is not None:
                    return self._take(*leader, dot_radius)
        raise NoRoom("there is no room for its marks")

    def _best_leader(self, dots: Points, lengths: NDArray[np.float64], count: int) -> tuple[Points, Points] | None:
        """The cheapest leader from any of the `dots` to one of its `count` nearest ends, unless all are blocked."""
        nearest = np.argpartition(lengths, count - 1, axis=1)[:, :count]
        costs = np.take_along_axis(lengths, nearest, axis=1).ravel()
        starts = np.repeat(dots, count, axis=0)
        ends = self._free_ends[nearest.ravel()]

        under_strokes = self._room.labels_along(starts, ends, _LOOKS_ALONG_A_LEADER) == 0
        costs *= 1 + _HIDDEN_COST * under_strokes.mean(axis=1)
        distances = _distances(self._centres, starts, ends)
        is_own_dot = np.all(self._centres == starts[:, None], axis=2)
        costs[np.any((distances < self._radii + self._gap) & ~is_own_dot, axis=1)] = np.inf

        parts_others = _sides(self._starts, starts, ends) != _sides(self._ends, starts, ends)
        is_parted = _sides(starts, self._starts, self._ends) != _sides(ends, self._starts, self._ends)
        costs += _CROSSING_COST * np.sum(parts_others & is_parted.T, axis=1)
        best = costs.argmin()
        if np.isinf(costs[best]):
            return None
        return starts[best], ends[best]

    def _occupy(self, centre: Points, radius: float) -> None:
        self._centres = np.vstack([self._centres, centre])
        self._radii = np.append(self._radii, radius)
        distances = np.hypot(*(self._free_ends - centre).T)
        self._free_ends = self._free_ends[distances > radius + self._end_radius + self._gap]

    def _take(self, dot: Points, end: Points, dot_radius: int) -> tuple[Point, Point]:
        self._occupy(dot, dot_radius)
        self._occupy(end, self._end_radius)
        self._starts = np.vstack([self._starts, dot])
        self._ends = np.vstack([self._ends, end])
        distances = _distances(self._free_ends, dot[None], end[None])[0]
        self._free_ends = self._free_ends[distances > self._end_radius + self._gap]
        return (int(dot[0]), int(dot[1])), (int(end[0]), int(end[1]))
