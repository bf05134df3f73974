"""Moves lines apart where they come too close, so that no neck or near touch decides a picture."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from curvebench_hard.generator.canvas import Curve, Curves
from curvebench_hard.generator.outlines import evenly

_ROUNDS = 12
_PUSHES = 6  # in a round

# These are in gaps.
_STEP = 0.4  # between a curve's points
_AIM = 1.12  # pushing a little too far ends the work in few rounds
_TURN = 1.9  # points that are nearer along their curve are not the two sides of a neck

# These are cosines of a curve's turn at one point.
_KINK = 0.55  # is smoothed along the way
_SPIKE = 0.3  # must go; smoothing until no kink is left would wear narrow tips away


class _Beads:
    """All curves as one array of evenly spaced points."""

    def __init__(self, curves: Curves, gap: float) -> None:
        curves = [evenly(curve, _STEP * gap) for curve in curves]
        self.gap = gap
        self.points = np.concatenate(curves)
        self.sizes = np.array([len(curve) for curve in curves])
        self.ends = np.cumsum(self.sizes)
        self.after = np.arange(len(self.points)) + 1
        self.after[self.ends - 1] -= self.sizes
        self.before = np.arange(len(self.points)) - 1
        self.before[self.ends - self.sizes] += self.sizes

    def curves(self) -> Curves:
        return np.split(self.points, self.ends[:-1])

    def facing_pairs(self) -> NDArray[np.intp]:
        """The pairs of points that are near each other, but not along their curve."""
        tree = KDTree(self.points, balanced_tree=False, compact_nodes=False)
        pairs = tree.query_pairs(_AIM * self.gap, output_type="ndarray")
        curve_of = np.repeat(np.arange(len(self.sizes)), self.sizes)
        first, second = pairs.T
        steps = np.minimum(second - first, self.sizes[curve_of[first]] - (second - first))
        return pairs[(curve_of[first] != curve_of[second]) | (steps * _STEP > _TURN)]

    def spans(self, pairs: NDArray[np.intp]) -> tuple[Curve, NDArray[np.float64]]:
        """The vector from the first point of each pair to the second, and its length."""
        vectors = self.points[pairs[:, 1]] - self.points[pairs[:, 0]]
        return vectors, np.hypot(*vectors.T)

    def turns(self) -> NDArray[np.float64]:
        """The cosine of the angle by which its curve turns at each point."""
        ahead = self.points[self.after] - self.points
        ahead /= np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]
        return np.sum(ahead * ahead[self.before], axis=1)

    def with_neighbours(self, chosen: NDArray[np.intp]) -> NDArray[np.intp]:
        """The `chosen` points, and the two on either side of each."""
        for _ in range(2):
            chosen = np.unique(np.concatenate([chosen, self.before[chosen], self.after[chosen]]))
        return chosen

    def push_apart(self, pairs: NDArray[np.intp]) -> None:
        vectors, lengths = self.spans(pairs)
        shortfall = np.clip(_AIM * self.gap - lengths, 0, _STEP * self.gap)
        pushes = vectors * (0.2 * shortfall / np.maximum(lengths, 1e-9))[:, None]
        np.add.at(self.points, pairs[:, 1], pushes)
        np.subtract.at(self.points, pairs[:, 0], pushes)

    def smooth(self, chosen: NDArray[np.intp]) -> None:
        """Irons out kinks at the `chosen` points. The second, backward step keeps a bend from shrinking (Taubin)."""
        for strength in (0.5, -0.4):
            middles = (self.points[self.before[chosen]] + self.points[self.after[chosen]]) / 2
            self.points[chosen] += strength * (middles - self.points[chosen])


def spread(curves: Curves, gap: float) -> Curves | None:
    """Bends `curves` until they keep `gap` from each other and from themselves, or gives None if they can't."""
    for _ in range(_ROUNDS):
        beads = _Beads(curves, gap)
        pairs, turns = beads.facing_pairs(), beads.turns()
        _, lengths = beads.spans(pairs)
        if turns.min() > _SPIKE and np.all(lengths >= gap):
            return beads.curves()
        moving = beads.with_neighbours(np.concatenate([pairs.ravel(), np.flatnonzero(turns < _KINK)]))
        for _ in range(_PUSHES):
            beads.push_apart(pairs)
            beads.smooth(moving)
        curves = beads.curves()
    return None
