"""Samples any raster at latitudes and longitudes, a window at a time."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.windows import Window

from blind_cartographer.formats.raster_files import Layer, opened

Floats = NDArray[np.float64]

_WINDOW_SIDE = 1024
_POINTS_AT_ONCE = 500_000
_MOST_ROUNDING = 0.003
_CYLINDRICAL = ("merc", "webmerc", "eqc", "cea", "mill")
_ON_EDGE = 1e-7  # pixels; a point on the line between two pixels takes the one to its north and west


def _projected(crs: Any, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """The x and y of each point in `crs`. They are infinite where the projection does not reach."""
    from rasterio.warp import transform

    try:
        xs, ys = transform("EPSG:4326", crs, lons, lats)
    except Exception:  # GDAL's error classes are private; one bad point can fail a whole call
        if len(lats) == 1:
            return np.array([np.inf]), np.array([np.inf])
        middle = (len(lats) + 1) // 2
        first_xs, first_ys = _projected(crs, lats[:middle], lons[:middle])
        last_xs, last_ys = _projected(crs, lats[middle:], lons[middle:])
        return np.concatenate([first_xs, last_xs]), np.concatenate([first_ys, last_ys])
    return np.asarray(xs), np.asarray(ys)


def _width_of_world(crs: Any) -> float | None:
    """The distance after which x repeats, if it does."""
    if crs is None or crs.is_geographic:
        return 360
    parameters = crs.to_dict()
    if parameters.get("proj") not in _CYLINDRICAL:
        return None
    xs, _ = _projected(crs, np.zeros(2), np.array([-90.0, 90.0]))
    return 2 * float(abs(xs[1] - xs[0]))


def _pixels(raster: Any, lats: Floats, lons: Floats) -> tuple[Floats, Floats]:
    """The row and column of each point, as floats that may lie outside the raster."""
    xs, ys = lons, lats
    if raster.crs is not None and raster.crs != "EPSG:4326":
        xs, ys = _projected(raster.crs, lats, lons)
    inverse = ~raster.transform
    with np.errstate(invalid="ignore"):
        width = _width_of_world(raster.crs)
        if width:
            west = min(raster.bounds.left, raster.bounds.right)
            xs = (xs - west) % width + west
        columns = inverse.a * xs + inverse.b * ys + inverse.c
        rows = inverse.d * xs + inverse.e * ys + inverse.f

        def whole(position: Floats, lean: float, count: int) -> Floats:
            on_rim = np.abs(position - count / 2) <= count / 2 + _ON_EDGE
            return np.where(on_rim, np.clip(np.floor(position + lean * _ON_EDGE), 0, count - 1), -1)

        return whole(rows, np.sign(inverse.e), raster.height), whole(columns, -np.sign(inverse.a), raster.width)


def _unpacked(stored: Floats, scale: float, offset: float) -> Floats:
    if (scale, offset) == (1, 0):
        return stored
    values = stored * scale + offset
    # Packing rounds, so that a 1 comes back as 0.99999.
    whole = values.round()
    return np.where(np.abs(values - whole) <= min(abs(scale) * 0.6, _MOST_ROUNDING), whole, values)


def sample(path: Path, lats: Floats, lons: Floats, layer: Layer = None) -> Floats:
    """Reads the raster's value at each point. It is NaN outside the raster and on nodata."""
    values = np.full(len(lats), np.nan)
    with opened(path, layer) as (raster, band, packing):
        masked = MaskFlags.all_valid not in raster.mask_flag_enums[band - 1]
        # A window follows the file's own blocks, so that none is unpacked twice.
        width = min(raster.width, max(_WINDOW_SIDE, raster.block_shapes[band - 1][1]))
        height = max(1, _WINDOW_SIDE**2 // width)
        for start in range(0, len(lats), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            rows, columns = (axis.astype(np.int64) for axis in _pixels(raster, lats[part], lons[part]))
            inside = np.flatnonzero((rows >= 0) & (columns >= 0))
            if not len(inside):
                continue
            windows = rows[inside] // height * raster.width + columns[inside] // width
            order = np.argsort(windows, kind="stable")
            window_starts = np.flatnonzero(np.diff(windows[order])) + 1
            for points in np.split(inside[order], window_starts):
                row, column = rows[points] - rows[points].min(), columns[points] - columns[points].min()
                window = Window(columns[points].min(), rows[points].min(), column.max() + 1, row.max() + 1)
                stored = raster.read(band, window=window, masked=masked)[row, column]
                values[start + points] = _unpacked(np.ma.filled(stored.astype(float), np.nan), *packing)
    return values
