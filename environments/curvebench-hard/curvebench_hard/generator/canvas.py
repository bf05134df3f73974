"""Strokes curves in black on white."""

import random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

SIDE = 1344
MARGIN = 40

Curve = NDArray[np.float64]  # its points, without the first one repeated
Curves = list[Curve]

_OVERSAMPLING = 2
_SHARP_TURN = 0.9  # cosine; past it, two strokes leave a notch unless their joint is filled


def stroke_scale(side: int) -> float:
    """The factor for stroke widths at `side` pixels. Strokes thin more slowly than the picture, to stay closed."""
    return max(0.42, side / SIDE) ** 0.9


def render(rng: random.Random, curves: Curves, side: int = SIDE) -> Image.Image:
    """Draws `curves`, in any unit, scaled to fill a square picture of `side` pixels."""
    points = np.concatenate(curves)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = (side - 2 * MARGIN * side / SIDE) / (high - low).max()
    width = max(3, round(rng.choice((5, 7)) * stroke_scale(side)))
    return stroked([(curve - (low + high) / 2) * scale + side / 2 for curve in curves], side, width)


def stroked(curves: Curves, side: int, width: int) -> Image.Image:
    """Draws `curves`, which are in pixels, on a square picture. The strokes' `width` is in half pixels."""
    canvas = Image.new("L", (side * _OVERSAMPLING,) * 2, 255)
    pen = ImageDraw.Draw(canvas)
    radius = width // 2
    for curve in curves:
        path = np.rint(curve * _OVERSAMPLING)
        pen.line([*path.ravel().tolist(), *path[0].tolist()], fill=0, width=width)
        ahead = np.roll(path, -1, axis=0) - path
        ahead /= np.maximum(np.hypot(*ahead.T), 1)[:, None]
        for x, y in path[np.sum(ahead * np.roll(ahead, 1, axis=0), axis=1) < _SHARP_TURN].tolist():
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=0)
    return canvas.reduce(_OVERSAMPLING)


def rounded(curve: Curve, passes: int) -> Curve:
    """Cuts every corner `passes` times (Chaikin)."""
    for _ in range(passes):
        following = np.roll(curve, -1, axis=0)
        curve = np.stack([0.75 * curve + 0.25 * following, 0.25 * curve + 0.75 * following], axis=1).reshape(-1, 2)
    return curve


def waves(rng: random.Random, points: NDArray[np.float64], wavelength: float) -> NDArray[np.float64]:
    """Samples smooth random noise, in [-1, 1], at `points`."""
    total = np.zeros(len(points))
    for _ in range(4):
        angle, phase = rng.uniform(0, 2 * np.pi), rng.uniform(0, 2 * np.pi)
        along = points[:, 0] * np.cos(angle) + points[:, 1] * np.sin(angle)
        total += np.sin(along * (2 * np.pi / (wavelength * rng.uniform(0.7, 1.4))) + phase)
    return total / 4
