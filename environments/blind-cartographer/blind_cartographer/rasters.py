"""Samples any raster at latitudes and longitudes, a window at a time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from visgeo.errors import VisgeoError, first_line

Floats = NDArray[np.float64]

_WINDOW_SIDE = 1024
_CACHE_BYTES = 32 * 2**20  # GDAL would otherwise keep every block, up to 5% of the machine's memory
_POINTS_AT_ONCE = 500_000
_ON_EDGE = 1e-7  # pixels; a point on the line between two pixels takes the one to its north and west


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with rasterio.open(path) as raster:
                if not raster.count and raster.subdatasets:
                    names = ", ".join(name.rpartition(":")[2] for name in raster.subdatasets)
                    raise VisgeoError(f"{path} holds several rasters ({names}). Save the land mask by itself.")
                if not raster.count or (raster.transform.is_identity and raster.crs is None) or _is_unplaced(raster):
                    raise VisgeoError(f"{path} has no band with a place on the globe. Save it as a GeoTIFF with a CRS.")
                if raster.crs is None and max(map(abs, raster.bounds)) > 361:
                    raise VisgeoError(f"{path} has no CRS, and its coordinates are not degrees. Give it a CRS.")
                yield raster
    except RasterioError as error:
        raise VisgeoError(
            f"{path} can't be read as a raster ({first_line(error.__cause__ or error)}). Save it as GeoTIFF or CSV."
        ) from None


def _is_unplaced(raster: Any) -> bool:
    return bool(raster.gcps[0]) or (raster.transform.is_identity and raster.crs.is_geographic)


def _projected(crs: Any, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """Infinite where the projection does not reach."""
    from rasterio.warp import transform

    try:
        xs, ys = transform("EPSG:4326", crs, lons, lats)
    except Exception:  # GDAL's error classes are private; one bad point can fail a whole call
        if len(lats) == 1:
            return np.array([np.inf]), np.array([np.inf])
        halves = [_projected(crs, *half) for half in zip(np.array_split(lats, 2), np.array_split(lons, 2), strict=True)]
        return np.concatenate([half[0] for half in halves]), np.concatenate([half[1] for half in halves])
    return np.asarray(xs), np.asarray(ys)


def _pixels(raster: Any, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """The row and column of each point, as floats that may lie outside the raster."""
    xs, ys = lons, lats
    if raster.crs is not None and raster.crs != "EPSG:4326":
        xs, ys = _projected(raster.crs, lats, lons)
    inverse = ~raster.transform
    with np.errstate(invalid="ignore"):
        if raster.crs is None or raster.crs.is_geographic:
            west = min(raster.bounds.left, raster.bounds.right)
            xs = (xs - west) % 360 + west
        columns, rows = (row[0] * xs + row[1] * ys + row[2] for row in (inverse[:3], inverse[3:6]))

        def whole(position: Floats, lean: float, count: int) -> Floats:
            on_rim = np.abs(position - count / 2) <= count / 2 + _ON_EDGE
            return np.where(on_rim, np.clip(np.floor(position + lean * _ON_EDGE), 0, count - 1), -1)

        return whole(rows, np.sign(inverse.e), raster.height), whole(columns, -np.sign(inverse.a), raster.width)


def sample(path: Path, lats: Floats, lons: Floats) -> Floats:
    """The first band at each point; NaN outside the raster and on nodata."""
    values = np.full(len(lats), np.nan)
    with _opened(path) as raster:
        masked = MaskFlags.all_valid not in raster.mask_flag_enums[0]
        # A window follows the file's own blocks, so that none is unpacked twice.
        width = min(raster.width, max(_WINDOW_SIDE, raster.block_shapes[0][1]))
        height = max(1, _WINDOW_SIDE**2 // width)
        for start in range(0, len(lats), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            rows, columns = (axis.astype(np.int64) for axis in _pixels(raster, lats[part], lons[part]))
            inside = np.flatnonzero((rows >= 0) & (columns >= 0))
            windows = rows[inside] // height * raster.width + columns[inside] // width
            order = np.argsort(windows, kind="stable")
            for points in np.split(inside[order], np.flatnonzero(np.diff(windows[order])) + 1) if len(order) else ():
                row, column = rows[points] - rows[points].min(), columns[points] - columns[points].min()
                window = Window(columns[points].min(), rows[points].min(), column.max() + 1, row.max() + 1)
                found = raster.read(1, window=window, masked=masked)[row, column]
                values[start + points] = np.ma.filled(found.astype(float), np.nan)
    return values
