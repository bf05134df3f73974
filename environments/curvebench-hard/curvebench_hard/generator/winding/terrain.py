"""Contour maps of an island with ridges, saddles and basins."""

import math
import random

import numpy as np
from scipy import ndimage

from curvebench_hard.generator.canvas import MARGIN, SIDE, Curves
from curvebench_hard.generator.winding.fields import Field, inland, noise
from curvebench_hard.generator.winding.levels import Level
from curvebench_hard.generator.winding.tracing import area, contours

_CELLS = 180
_CELL = (SIDE - 2 * MARGIN) / _CELLS  # pixels
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))
_SCALINGS = 4


def _relief(rng: random.Random, hill: float) -> Field:
    """Ups and downs with mean 0 and standard deviation 1. Hills and basins lie about `hill` cells apart."""
    ranges = -np.hypot(noise(rng, _CELLS, 3.2 * hill), 0.2)  # folding the noise makes ridges
    spurs = np.hypot(noise(rng, _CELLS, 1.7 * hill), 0.3)
    hills = noise(rng, _CELLS, hill, 0.25)
    relief = rng.uniform(0.8, 1.4) * ranges + 0.7 * spurs + hills
    return (relief - relief.mean()) / relief.std()


def _cut_down(heights: Field, slope: float) -> Field:
    """The highest ground under `heights` that rises by at most `slope` from a cell to the next."""
    heights = heights.copy()
    for down, right in _DIRECTIONS:
        view = heights
        if right < 0:
            view = heights[:, ::-1]
        for stride in (1, 2, 4, 8):
            rows, columns = down * stride, abs(right) * stride
            near, far = view[: _CELLS - rows, : _CELLS - columns], view[rows:, columns:]
            rise = slope * math.hypot(rows, columns)
            np.minimum(near, far + rise, out=near)
            np.minimum(far, near + rise, out=far)
    return heights


def _weathered(heights: Field, gap: float) -> Field:
    """Lowers cliffs and fills their feet, until lines at whole heights keep `gap` apart."""
    slope = _CELL / (1.15 * gap)
    heights = (_cut_down(heights, slope) - _cut_down(-heights, slope)) / 2
    heights[[0, -1], :] = heights[:, [0, -1]] = -0.5
    return ndimage.gaussian_filter(_cut_down(heights, slope), 0.9)


def _lines(heights: Field, gap: float) -> Curves:
    heights = np.pad(heights, 1, constant_values=-1)
    curves = []
    for height in range(math.ceil(heights.max())):
        for curve in contours(heights, height):
            if area(curve) * _CELL**2 > 3 * gap**2:  # smaller summits and pits would be specks
                curves.append(curve * _CELL)
    return curves


def lay_out(rng: random.Random, level: Level) -> Curves:
    """The contour lines of a random island, in pixels. Their interval is chosen to give about the level's number."""
    relief = _relief(rng, level.grain / _CELL)
    rise = np.tanh(inland(rng, _CELLS, bays=0.13) / (0.08 * _CELLS))
    plateau = level.least_depth * rng.uniform(0.45, 0.8)  # in contour intervals, as is `ruggedness`
    wanted = rng.randint(level.fewest, level.most)
    ruggedness = wanted * level.grain**2 / 1.9e6
    for _ in range(_SCALINGS):
        land = np.logaddexp(plateau + ruggedness * relief, 0)  # the deepest basins level out at the sea's height
        curves = _lines(_weathered(land * rise.clip(0) - 0.5, level.gap), level.gap)
        if level.fewest <= len(curves) <= level.most:
            break
        ruggedness *= wanted / max(len(curves), wanted / 2)
    return curves
