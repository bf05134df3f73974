"""Paints cells or points on a map of the region that they lie in."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy import ndimage

from blind_cartographer.config import Bounds
from blind_cartographer.grid import GLOBE, Floats, cells_along, width_of
from blind_cartographer.mask import is_land

LAND, WATER, UNASKED = "#f0d48a", "#1f5c99", "#b9bcc2"

_LONGEST_SIDE = 1080
_POINT_RADIUS = 5
_COAST = "#3a3f46"
_FAINT_COAST = "#7d828b"
_STRIPE = "#cfd2d8"
# The colours of pixels that show no place. They follow the places' colours, so they have negative indices.
_BACKDROP = (_FAINT_COAST, _COAST, _STRIPE, UNASKED)
_ON_FAINT_COAST, _ON_COAST, _ON_STRIPE, _ON_NOTHING = range(-len(_BACKDROP), 0)
_DOT_RADII = ((300, 5), (1500, 3.5), (math.inf, 2.3))  # in pixels, for up to so many points
_TICK_STEPS = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60)
_MOST_TICKS = 7

Colours = NDArray[np.uint8]


def rgb(colour: str) -> Colours:
    """Turns a colour such as "#f0d48a" into its red, green and blue bytes."""
    return np.array(ImageColor.getrgb(colour), dtype=np.uint8)


def shades(land_share: Floats) -> Colours:
    """Gives a colour for each share of land, from that of water at 0 to that of land at 1."""
    return np.rint(rgb(WATER) + land_share[:, None] * (rgb(LAND).astype(float) - rgb(WATER))).astype(np.uint8)


def bounds_around(lats: Floats, lons: Floats, pad: float) -> Bounds:
    """The smallest frame that holds the places; the globe, if that is not much larger."""
    around = np.sort(lons)
    gaps = np.diff(around, append=around[0] + 360)
    widest = int(gaps.argmax())
    width, height = 360 - gaps[widest], np.ptp(lats)
    if width > 150 or height > 100:
        return GLOBE
    pad = max(pad, 0.05 * max(width, height), 0.05)
    west = around[(widest + 1) % len(around)] - pad
    return west, max(-90, lats.min() - pad), west + width + 2 * pad, min(90, lats.max() + pad)


@lru_cache(maxsize=4)
def _coastlines(bounds: Bounds, size: tuple[int, int]) -> NDArray[np.bool_]:
    land = is_land(*_pixel_places(bounds, size))
    coast = np.zeros_like(land)
    coast[:-1, :-1] = (land[1:, :-1] != land[:-1, :-1]) | (land[:-1, 1:] != land[:-1, :-1])
    return coast


def _pixel_places(bounds: Bounds, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """The latitude of each row of pixels, as a column, and the longitude of each column."""
    (west, south, _, north), (width, height) = bounds, size
    lats = north - (np.arange(height)[:, None] + 0.5) / height * (north - south)
    return lats, (west + (np.arange(width) + 0.5) / width * width_of(bounds) + 180) % 360 - 180


def _round_degrees(start: float, length: float, step: float) -> list[float]:
    first = math.ceil(start / step - 1e-9)
    last = math.floor((start + length) / step + 1e-9)
    return [step * multiple for multiple in range(first, last + 1)]


def _written(degrees: float, hemispheres: str) -> str:
    degrees = round(degrees, 6)
    side = "" if abs(degrees) in (0, 180) else " " + hemispheres[degrees < 0]
    return f"{abs(degrees):g}°{side}"


class Map:
    """A map that knows which place, if any, each pixel shows. Without a resolution, places are points."""

    def __init__(self, lats: Floats, lons: Floats, resolution: float | None, bounds: Bounds) -> None:
        west, south, _, north = bounds
        across = width_of(bounds)
        scale = _LONGEST_SIDE / max(across, north - south)
        self.size = width, height = max(1, round(across * scale)), max(1, round((north - south) * scale))
        self._bounds: Bounds = (west, south, bounds[2], north)
        self._scale = scale
        self.reach = max(_POINT_RADIUS if resolution is None else 1, (resolution or 0) * scale / 2)
        pixel_lats, pixel_lons = _pixel_places(self._bounds, self.size)
        self._place = np.full((height, width), _ON_NOTHING)
        if resolution is not None and resolution * scale >= 1:
            columns = cells_along(360, resolution)

            def cell(lat: Floats, lon: Floats) -> NDArray[np.int64]:
                return ((90 - lat) // resolution * columns + (lon + 180) // resolution).astype(np.int64)

            cells, shown = cell(lats, lons), cell(pixel_lats, pixel_lons)
            order = np.argsort(cells)
            nearest = order[np.minimum(np.searchsorted(cells[order], shown), len(cells) - 1)]
            self._place = np.where(cells[nearest] == shown, nearest, _ON_NOTHING)
        else:
            xs, ys = self.position(lats, lons)
            columns_at, rows = xs.astype(int), ys.astype(int)
            radius = _POINT_RADIUS if len(lats) < 3000 else 1
            for down, right in np.argwhere(np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius):
                at = (np.clip(rows + down - radius, 0, height - 1), np.clip(columns_at + right - radius, 0, width - 1))
                self._place[at] = np.arange(len(lats))
        # Stripes keep unasked places apart from any shade between land and water.
        is_stripe = np.add.outer(np.arange(height), np.arange(width)) % 8 < 2
        self._place[is_stripe & (self._place == _ON_NOTHING)] = _ON_STRIPE
        self._place[_coastlines(self._bounds, self.size)] = _ON_COAST

    def position(self, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
        """The x and y of each place, in pixels."""
        west, _, _, north = self._bounds
        return (lons - west) % 360 * self._scale, (north - lats) * self._scale

    def ticks(self) -> tuple[list[tuple[float, str]], list[tuple[float, str]]]:
        """The positions and labels of round longitudes along the lower edge, and of round latitudes on the left."""
        west, south, _, north = self._bounds
        across = width_of(self._bounds)
        step = next(step for step in _TICK_STEPS if max(across, north - south) / step < _MOST_TICKS)
        lons, lats = _round_degrees(west, across, step), _round_degrees(south, north - south, min(step, 30))
        x_ticks = [((lon - west) * self._scale, _written((lon + 180) % 360 - 180, "EW")) for lon in lons]
        y_ticks = [((north - lat) * self._scale, _written(lat, "NS")) for lat in lats]
        return x_ticks, y_ticks

    def paint(self, colours: Colours) -> Image.Image:
        """The map with each place in its colour, and the coastlines."""
        palette = np.vstack([colours, *map(rgb, _BACKDROP)])
        return Image.fromarray(palette.take(self._place, axis=0))


class ShoreMap(Map):
    """A map of the globe for points that crowd along shores. Dots cover the coastlines, and not each other."""

    def __init__(self, lats: Floats, lons: Floats) -> None:
        super().__init__(lats, lons, None, GLOBE)
        xs, ys = self.position(lats, lons)
        centres = np.full(self._place.shape, -1)
        centres[ys.astype(int), xs.astype(int)] = np.arange(len(lats))
        distances, nearest = ndimage.distance_transform_edt(centres < 0, return_indices=True)
        radius = next(radius for most, radius in _DOT_RADII if len(lats) <= most)
        backdrop = np.where(_coastlines(self._bounds, self.size), _ON_FAINT_COAST, _ON_NOTHING)
        self._place = np.where(distances < radius, centres[tuple(nearest)], backdrop)
