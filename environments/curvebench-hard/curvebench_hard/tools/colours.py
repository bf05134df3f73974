"""Picks the colour of a fill."""

from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from curvebench_hard.marks.painting import Colour

# A model is told the name, since the number in a narrow region is small.
PALETTE: dict[Colour, str] = {
    (255, 200, 0): "yellow",
    (0, 170, 255): "sky blue",
    (0, 190, 60): "green",
    (255, 60, 170): "pink",
    (130, 70, 255): "violet",
    (255, 100, 0): "orange",
    (0, 225, 200): "turquoise",
    (120, 80, 30): "brown",
    (170, 240, 0): "lime",
    (20, 60, 150): "slate blue",
}
_LEVELS = range(0, 256, 32)
# Greys would look like paper or ink.
_SPARE = np.array([colour for colour in product(_LEVELS, repeat=3) if max(colour) - min(colour) >= 96])


def next_colour(used: Sequence[Colour], neighbours: Collection[Colour]) -> Colour:
    """The least `used` colour that none of a region's `neighbours` has, or else the one farthest from theirs."""
    free = [colour for colour in PALETTE if colour not in neighbours]
    if free:
        return min(free, key=used.count)
    distances = np.abs(_SPARE[:, None] - np.array(list(neighbours))).sum(axis=2)
    red, green, blue = _SPARE[distances.min(axis=1).argmax()].tolist()
    return red, green, blue
