"""Strokes curves that lie close together in each look, and checks that enough white is left between them."""

import random

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from curvebench_hard import faults
from curvebench_hard.generator import canvas, pens
from curvebench_hard.generator.canvas import SIDE, Curves, rounded, stroke_scale, waves
from curvebench_hard.generator.winding.spacing import spread
from curvebench_hard.regions import ink_of

_WHITE = 7  # pixels that the widest strokes leave of a gap; rounding and blur may take 2 of them
_THINNEST, _WIDEST = 4, 11  # half pixels


def _scaled(curves: Curves, side: int) -> Curves:
    return [curve * (side / SIDE) for curve in curves]


def printed(rng: random.Random, curves: Curves, gap: float, side: int) -> Image.Image:
    """Draws `curves`, which keep `gap` apart, in strokes of one width."""
    width = min(rng.choice((5, 7)), 2 * (gap - _WHITE)) * stroke_scale(side)
    smooth = [rounded(curve, 2) for curve in curves]
    return canvas.stroked(_scaled(smooth, side), side, max(3, round(width)))


def _shaken(rng: random.Random, curves: Curves, gap: float, shakiness: float) -> Curves:
    """Makes `curves` waver as a hand does. They still keep `gap` apart."""
    points = np.concatenate(curves)
    for wavelength, reach in ((350, 9), (5 * gap, 0.3 * gap)):
        shift = np.column_stack([waves(rng, points, wavelength), waves(rng, points, wavelength)])
        points = points + shift * reach * shakiness
    shaken = np.split(points, np.cumsum([len(curve) for curve in curves])[:-1])
    return spread(shaken, gap) or curves


def by_hand(rng: random.Random, curves: Curves, gap: float, side: int, steadiness: float) -> Image.Image:
    """Draws `curves`, which keep `gap` apart, in wavering strokes of uneven width."""
    shaken = _shaken(rng, curves, gap, rng.uniform(0.5, 1) * (1 - steadiness))
    smooth = [rounded(curve, 1) for curve in shaken]
    widest = min(_WIDEST, 2 * (gap - _WHITE))
    usual = rng.uniform(0.55, 0.75) * widest * stroke_scale(side)
    limits = max(3, _THINNEST * stroke_scale(side)), max(3, widest * stroke_scale(side))
    image = pens.stroked(rng, _scaled(smooth, side), (side, side), usual, limits)
    return Image.fromarray(ndimage.grey_opening(np.asarray(image), size=2))  # wide strokes get pinholes at their joints


def _fattened(ink: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`ink` with all that lies within 2.5 pixels of it. A square and then a cross reach just that far."""
    fat = ink.copy()
    for view in (fat, fat.T):
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    square = fat.copy()
    for view, source in ((fat, square), (fat.T, square.T)):
        view[1:] |= source[:-1]
        view[:-1] |= source[1:]
    return fat


def is_roomy(image: Image.Image, curve_count: int) -> bool:
    """Whether strokes have no pinhole and, 2.5 pixels fatter on each side, would still not meet or close a neck."""
    ink = ink_of(image)
    _, regions_as_drawn = faults.labelled(~ink)
    fat = _fattened(ink)
    _, strokes = faults.labelled(fat, np.ones((3, 3)))
    _, regions = faults.labelled(~fat)
    return strokes == curve_count and regions == regions_as_drawn == curve_count + 1
