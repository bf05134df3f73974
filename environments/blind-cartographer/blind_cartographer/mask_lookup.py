"""Looks up one place at a time in the built-in mask. `mask.is_land` opens the file for each call, and suits arrays."""

import math
from functools import cache

import numpy as np
import rasterio
from rasterio.windows import Window

from blind_cartographer.mask import MASK_PATH

_PIXELS_PER_DEGREE = 60
_ROWS, _COLUMNS = 180 * _PIXELS_PER_DEGREE + 1, 360 * _PIXELS_PER_DEGREE + 1
_ROWS_PER_STRIP = 36
_BYTES_PER_ROW = math.ceil(_COLUMNS / 8)
_HALF = 0.5 - 1e-7  # a place on the line between two pixels takes the one to its north and west


@cache
def _strip(number: int) -> bytes:
    """Some rows of the mask, with a bit for each pixel. All strips together take 29 MB."""
    top = number * _ROWS_PER_STRIP
    with rasterio.open(MASK_PATH) as raster:
        pixels = raster.read(1, window=Window(0, top, _COLUMNS, min(_ROWS_PER_STRIP, _ROWS - top)))
    return np.packbits(pixels, axis=1, bitorder="little").tobytes()


def land_at(lat: float, lon: float) -> int:
    """1 if the place is land, and 0 if it is water. The latitude must lie in [-90, 90]."""
    strip, row = divmod(int((90 - lat) * _PIXELS_PER_DEGREE + _HALF), _ROWS_PER_STRIP)
    column = int((lon + 180) % 360 * _PIXELS_PER_DEGREE + _HALF) % (_COLUMNS - 1)
    return _strip(strip)[row * _BYTES_PER_ROW + column // 8] >> column % 8 & 1


def is_on_a_coast(lat: float, lon: float, reach: float) -> bool:
    """Whether there are both land and water among the place and the eight places `reach` degrees around it."""
    own = land_at(lat, lon)
    for near_lat in (max(lat - reach, -90), lat, min(lat + reach, 90)):
        for near_lon in (lon - reach, lon, lon + reach):
            if land_at(near_lat, near_lon) != own:
                return True
    return False
