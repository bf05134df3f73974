"""Strokes curves as a hand does, and scans the result."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from curvebench_hard.generator.canvas import Curve, Curves, stroke_scale, waves
from visgeo.images.scanning import random_paper, scanned

_OVERSAMPLING = 2
_SEGMENTS = 6  # that are drawn at one width
_NARROWEST_PAGE = 0.5
_INKS = (
    (10, 10, 10),
    (70, 70, 75),
    (20, 40, 150),
    (10, 70, 170),
    (170, 25, 30),
    (15, 100, 55),
    (95, 45, 120),
    (100, 60, 25),
)


def _page(rng: random.Random, extent: Curve, side: int, room: float) -> tuple[tuple[int, int], float, Curve]:
    """The picture's size, the scale, and where the drawing starts on it. `room` is how far it may shrink."""
    drawable_side = side * 0.96
    scale = drawable_side / extent.max() * rng.uniform(min(1.0, max(0.72, room)), 1)
    size = np.full(2, side)
    short = extent.argmin()
    size[short] = min(side, max(side * _NARROWEST_PAGE, (extent[short] * scale + 0.04 * side) * rng.uniform(1, 1.3)))
    slack = np.maximum(size - extent * scale - 0.04 * side, 0)
    return (int(size[0]), int(size[1])), scale, 0.02 * side + slack * [rng.random(), rng.random()]


def render(rng: random.Random, curves: Curves, side: int, room: float) -> Image.Image:
    """Draws `curves` off centre, in strokes whose width varies along each and between them."""
    points = np.concatenate(curves)
    size, scale, start = _page(rng, np.ptp(points, axis=0), side, room)
    widest = max(3.0, min(0.34 * scale * _OVERSAMPLING, 13 * stroke_scale(side)))
    usual = rng.uniform(4, 8) * stroke_scale(side)
    low = points.min(axis=0)
    return stroked(rng, [(curve - low) * scale + start for curve in curves], size, usual, (3, widest))


def stroked(
    rng: random.Random, curves: Curves, size: tuple[int, int], usual: float, limits: tuple[float, float]
) -> Image.Image:
    """Draws `curves`, which are in pixels. The strokes' `usual` width, and its `limits`, are in half pixels."""
    canvas = Image.new("L", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), 255)
    pen = ImageDraw.Draw(canvas)
    pressure = rng.uniform(0.2, 0.8)
    for curve in curves:
        path = np.rint(np.vstack([curve, curve[:1]]) * _OVERSAMPLING)
        widths = usual * rng.uniform(0.7, 1.45) * (1 + pressure * waves(rng, path[::_SEGMENTS], 300))
        for at, width in enumerate(np.rint(widths.clip(*limits)).astype(int).tolist()):
            stretch = path[max(0, at * _SEGMENTS - 1) : (at + 1) * _SEGMENTS + 1]
            pen.line(stretch.ravel().tolist(), fill=0, width=width, joint="curve")
    return canvas.reduce(_OVERSAMPLING)


def scan(rng: random.Random, image: Image.Image, steadiness: float) -> bytes:
    """Makes a blurred JPEG of `image`, in another ink on another paper."""
    harshness = 1 - steadiness
    inked = ImageOps.colorize(image, rng.choice(_INKS), "white")
    blur = rng.uniform(0.3, 1.3) * harshness * stroke_scale(max(image.size))
    quality = round(92 - rng.uniform(0, 50) * harshness)
    return scanned(rng, inked, random_paper(rng), blur, rng.uniform(0, 3) * harshness, quality, rng.uniform(0, 8))
