"""Opens the part of a raster file that holds the land, placed on the globe."""

import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT

from visgeo.errors import VisgeoError, first_line, suggestion
from visgeo.files import list_files

Layer = str | int | None  # a variable's name, or a band's number

_CACHE_BYTES = 32 * 2**20  # GDAL would otherwise keep every block, up to 5% of the machine's memory
_CACHE_SUFFIXES = (".aux.xml", ".ovr")  # a GIS leaves these beside a file that it has only shown


def _variable(path: Path, subdatasets: list[str], layer: Layer) -> str:
    by_name = {address.rpartition(":")[2].lstrip("/"): address for address in subdatasets}
    if not isinstance(layer, str):
        raise VisgeoError(f"{path} holds several rasters ({', '.join(by_name)}). Name the one to use in layer.")
    if layer not in by_name:
        raise VisgeoError(f"{path} has no layer {layer!r}. {suggestion(layer, by_name)}")
    return by_name[layer]


def _band(path: Path, raster: Any, layer: Layer) -> int:
    for band in raster.indexes:
        if layer in (None, band, str(band), raster.descriptions[band - 1], raster.tags(band).get("NETCDF_VARNAME")):
            return band
    raise VisgeoError(f"{path} has no layer {layer!r}. Give a band's number, from 1 to {raster.count}.")


def _check_placed(path: Path, raster: Any) -> None:
    if raster.transform.is_identity and (raster.crs is None or raster.crs.is_geographic):
        raise VisgeoError(f"{path} has no band with a place on the globe. Save it as a GeoTIFF with a CRS.")
    if raster.crs is None and max(map(abs, raster.bounds)) > 361:
        raise VisgeoError(f"{path} has no CRS, and its coordinates are not degrees. Give it a CRS.")


def _packing(raster: Any, band: int) -> tuple[float, float]:
    """The scale and the offset. A file that was converted from NetCDF may keep them only as tags."""
    packing = raster.scales[band - 1], raster.offsets[band - 1]
    if packing != (1, 0):
        return packing
    tags = raster.tags() | raster.tags(band)
    try:
        return float(tags.get("scale_factor", 1)), float(tags.get("add_offset", 0))
    except ValueError:
        return packing


@contextmanager
def opened(path: Path, layer: Layer) -> Iterator[tuple[Any, int, tuple[float, float]]]:
    """Opens a raster, and yields it with the band to read and the scale and offset that unpack its values."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES), warnings.catch_warnings(), ExitStack() as stack:
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            raster = stack.enter_context(rasterio.open(path))
            if not raster.count and raster.subdatasets:
                raster, layer = stack.enter_context(rasterio.open(_variable(path, raster.subdatasets, layer))), None
            band = _band(path, raster, layer)
            packing = _packing(raster, band)
            if raster.transform.is_identity and (control_crs := raster.gcps[1]):
                # NaN marks the corners that the warp adds.
                raster = stack.enter_context(WarpedVRT(raster, src_crs=control_crs, dtype="float64", nodata=math.nan))
            _check_placed(path, raster)
            yield raster, band, packing
    except RasterioError as error:
        raise VisgeoError(
            f"{path} can't be read as a raster ({first_line(error.__cause__ or error)}). Save it as GeoTIFF or CSV."
        ) from None


def files_of(path: Path) -> list[Path]:
    """Lists the files that a raster's values come from, with a mosaic's tiles and the files that place an image."""
    if path.is_dir():
        return list_files(path)
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as raster:
        others = [Path(name) for name in raster.files if not name.endswith(_CACHE_SUFFIXES)]
    return list(dict.fromkeys([path, *filter(Path.is_file, others)]))
