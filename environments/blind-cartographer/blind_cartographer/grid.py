"""The cells of the globe, and the places that are asked about."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blind_cartographer.config import Bounds
from visgeo.errors import VisgeoError

MAX_CELLS = 10_000_000
GLOBE: Bounds = (-180, -90, 180, 90)

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Places:
    """Places on the globe as parallel arrays: their latitudes, their longitudes, and whether each is land."""

    lats: Floats
    lons: Floats
    land: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.lats)

    def where(self, chosen: NDArray[np.bool_]) -> "Places":
        """Keeps the places for which `chosen` is true."""
        return Places(self.lats[chosen], self.lons[chosen], self.land[chosen])


def place_id(lat: float, lon: float) -> str:
    """The id of the example that asks about a place."""
    return f"{lat + 0.0:.12g},{lon + 0.0:.12g}"


def wrapped(lons: Floats) -> Floats:
    """Brings longitudes into [-180, 180]."""
    return np.where(np.abs(lons) > 180, np.round((lons + 180) % 360 - 180, 9), lons)


def width_of(bounds: Bounds) -> float:
    """The degrees of longitude that `bounds` span eastwards, across the date line if need be."""
    west, _, east, _ = bounds
    if east > west:
        return min(360, east - west)
    return (east - west) % 360 or 360


def within(bounds: Bounds, lats: Floats, lons: Floats) -> NDArray[np.bool_]:
    """Whether each place lies inside `bounds` or on their edge."""
    return (bounds[1] <= lats) & (lats <= bounds[3]) & ((lons - bounds[0]) % 360 <= width_of(bounds) + 1e-9)


def cells_along(length: float, resolution: float) -> int:
    """How many cells cover `length` degrees, counting a last one that is cut short."""
    return math.ceil(length / resolution - 1e-9)


def _centres(length: float, resolution: float, low: float, high: float) -> Floats:
    """The centres in [low, high] of the cells along an axis that starts at 0. The last is clipped to `length`."""
    last = min(cells_along(length, resolution), math.floor(high / resolution) + 1)
    starts = np.arange(max(0, math.floor(low / resolution)), last) * resolution
    centres = (starts + np.minimum(starts + resolution, length)) / 2
    return centres[(low - 1e-9 <= centres) & (centres <= high + 1e-9)]


def cell_centres(resolution: float, bounds: Bounds | None) -> tuple[Floats, Floats]:
    """The latitude and longitude of each cell whose centre is in `bounds`, row by row from 90°N, 180°W."""
    west, south, _, north = bounds = bounds or GLOBE
    width = width_of(bounds)
    _refuse_too_many(resolution, max(1, (north - south) / resolution - 1) * max(1, width / resolution - 1))
    start = (west + 180) % 360
    lats = 90 - _centres(180, resolution, 90 - north, 90 - south)
    laps = [_centres(360, resolution, start - lap, start + width - lap) for lap in (0, 360)]
    lons = np.unique(np.concatenate(laps)) - 180
    _refuse_too_many(resolution, len(lats) * len(lons))
    if not len(lats) or not len(lons):
        raise VisgeoError(f"No cell centre lies in bbox={list(bounds)} at resolution={resolution}. Make it finer.")
    return np.repeat(lats.round(9), len(lons)), np.tile(lons.round(9), len(lats))


def _refuse_too_many(resolution: float, cells: float) -> None:
    if cells > MAX_CELLS:
        raise VisgeoError(
            f"resolution={resolution} makes about {cells:.3g} cells, over the limit of 10 million "
            f"({MAX_CELLS:,}). Use a coarser resolution or a smaller bbox."
        )
