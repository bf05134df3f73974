"""Paints cells or points on a map of the region that they lie in."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from blind_cartographer.config import Bounds
from blind_cartographer.grid import GLOBE, Floats, cells_along, width_of
from blind_cartographer.mask import is_land

LAND, WATER, UNASKED = "#f0d48a", "#1f5c99", "#b9bcc2"

_LONGEST_SIDE = 1080
_POINT_RADIUS = 5

Colours = NDArray[np.uint8]


def rgb(colour: str) -> Colours:
    return np.array(ImageColor.getrgb(colour), dtype=np.uint8)


def shades(land_share: Floats) -> Colours:
    """From the colour of water at 0 to that of land at 1."""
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


class Map:
    """Knows which place, if any, each pixel shows. Without a resolution, places are points."""

    def __init__(self, lats: Floats, lons: Floats, resolution: float | None, bounds: Bounds) -> None:
        west, south, _, north = bounds
        across = width_of(bounds)
        scale = _LONGEST_SIDE / max(across, north - south)
        self.size = width, height = max(1, round(across * scale)), max(1, round((north - south) * scale))
        pixel_lats = north - (np.arange(height)[:, None] + 0.5) / height * (north - south)
        pixel_lons = (west + (np.arange(width) + 0.5) / width * across + 180) % 360 - 180
        self._place = np.full((height, width), -1)
        if resolution is not None and resolution * scale >= 1:
            columns = cells_along(360, resolution)

            def cell(lat: Floats, lon: Floats) -> NDArray[np.int64]:
                return ((90 - lat) // resolution * columns + (lon + 180) // resolution).astype(np.int64)

            cells, shown = cell(lats, lons), cell(pixel_lats, pixel_lons)
            order = np.argsort(cells)
            nearest = order[np.minimum(np.searchsorted(cells[order], shown), len(cells) - 1)]
            self._place = np.where(cells[nearest] == shown, nearest, -1)
        else:
            rows, columns_at = ((north - lats) * scale).astype(int), ((lons - west) % 360 * scale).astype(int)
            radius = _POINT_RADIUS if len(lats) < 3000 else 1
            for down, right in np.argwhere(np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius):
                at = (np.clip(rows + down - radius, 0, height - 1), np.clip(columns_at + right - radius, 0, width - 1))
                self._place[at] = np.arange(len(lats))
        self._background = np.broadcast_to(rgb(UNASKED), (height, width, 3)).copy()
        if (self._place < 0).any():
            # Stripes keep unasked places apart from any shade between land and water.
            self._background[np.add.outer(np.arange(height), np.arange(width)) % 8 < 2] += 22
            land = is_land(pixel_lats, pixel_lons)
            self._background[:-1, :-1][(land[1:, :-1] != land[:-1, :-1]) | (land[:-1, 1:] != land[:-1, :-1])] -= 45

    def paint(self, colours: Colours) -> Image.Image:
        return Image.fromarray(np.where(self._place[..., None] >= 0, colours[self._place], self._background))
