"""The land mask that ships with the package: Natural Earth at one arc-minute."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blind_cartographer.formats.rasters import sample
from visgeo.errors import VisgeoError

MASK_PATH = Path(__file__).with_name("land_mask.tif")
MASK_VERSION = "mask-1"


def is_land(lat: ArrayLike, lon: ArrayLike) -> Any:
    """Whether each point is land: a bool for scalars, else an array. Lakes are water; ice shelves are land."""
    lats, lons = np.broadcast_arrays(np.asarray(lat, dtype=float), np.asarray(lon, dtype=float))
    if not (np.all(np.abs(lats) <= 90) and np.all(np.isfinite(lons))):
        raise VisgeoError("Latitudes must lie in [-90, 90] and longitudes be finite. The order is lat, lon.")
    land = sample(MASK_PATH, lats.ravel(), lons.ravel()).reshape(lats.shape) == 1
    return bool(land) if land.ndim == 0 else land
