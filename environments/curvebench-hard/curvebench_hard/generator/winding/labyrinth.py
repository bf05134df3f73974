"""Winding corridors of one width that fill the page, like the ridges of a fingerprint.

Stripes grow out of noise that is filtered to one wavelength and squashed, over and over. Left alone they hardly nest.
So some closed corridors are laid first, one inside another, and held in place while the rest grows around them.
"""

import random

import numpy as np
from scipy import fft, ndimage

from curvebench_hard.generator.canvas import MARGIN, SIDE, Curves
from curvebench_hard.generator.winding.fields import Field, filtered, inland, noise, passband
from curvebench_hard.generator.winding.levels import Level
from curvebench_hard.generator.winding.tracing import area, contours

_CORRIDOR = 3.5  # cells
_STEPS = 22


def _rings(rng: random.Random, shore: Field, count: int) -> Field:
    """Closed corridors inside the `shore`, of 1 and -1 in turn from the outside in, with 0 between them."""
    cells = len(shore)
    rings = np.zeros_like(shore)
    room = shore > 0
    # The rings crowd to one side, or depth could be read from the distance to the page's middle.
    across = np.linspace(-1, 1, cells)
    lean = rng.uniform(-3, 3) * across + rng.uniform(-3, 3) * across[:, None]
    sign = 1
    for left in range(count, 0, -1):
        depth = ndimage.distance_transform_edt(room)
        spare = max(0, depth.max() / left - 1.5 * _CORRIDOR)
        bays = (1 + np.tanh(lean + 1.5 * noise(rng, cells, max(9 * _CORRIDOR, cells / 4.5)))) / 2
        inside = ndimage.gaussian_filter(depth - 1.9 * spare * bays, 0.8 * _CORRIDOR) > 0.6 * _CORRIDOR
        within = ndimage.distance_transform_edt(inside)
        room = within > 0.8 * _CORRIDOR
        rings[inside & ~room] = sign
        sign = -sign
    return rings


def lay_out(rng: random.Random, level: Level) -> Curves:
    """The walls of a random labyrinth, in pixels."""
    cell = level.grain / _CORRIDOR
    page = round((SIDE - 2 * MARGIN) / cell)
    cells = fft.next_fast_len(page + 8, real=True)
    shore = np.pad(inland(rng, page, bays=0.05), (4, cells - page - 4), constant_values=-4)
    rings = _rings(rng, shore, level.least_depth - rng.randint(0, 1))
    band = passband(cells, 2 * _CORRIDOR, 0.3)
    stripes = noise(rng, cells, 2 * _CORRIDOR, 0.15)
    is_held = rings != 0
    for _ in range(_STEPS):
        stripes = np.tanh(2.5 * stripes)
        stripes[is_held] = rings[is_held]
        stripes = filtered(stripes, band)
    stripes = ndimage.gaussian_filter(np.minimum(np.tanh(2 * stripes), np.tanh(shore)), 0.8)
    curves = [curve * cell for curve in contours(stripes, 0)]
    return [curve for curve in curves if area(curve) > 0.8 * level.grain**2]
