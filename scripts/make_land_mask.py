# /// script
# dependencies = ["numpy", "pyshp", "rasterio"]
# ///
"""Makes blind-cartographer's land mask from Natural Earth (public domain, naturalearthdata.com).

    uv run scripts/make_land_mask.py FOLDER

FOLDER holds the 10m shapefiles `land`, `lakes` and `antarctic_ice_shelves_polys`.
"""

import sys
from pathlib import Path

import numpy as np
import rasterio
import shapefile
from rasterio.features import rasterize
from rasterio.transform import from_origin

TARGET = Path(__file__).parents[1] / "environments/blind-cartographer/blind_cartographer/land_mask.tif"
PER_DEGREE = 60
LAYERS = (("land", 1), ("lakes", 0), ("antarctic_ice_shelves_polys", 1))


def main(folder: Path) -> None:
    # Pixel centres lie on whole arc-minutes, where the centres of the usual grids' cells lie too.
    step = 1 / PER_DEGREE
    transform = from_origin(-180 - step / 2, 90 + step / 2, step, step)
    mask = np.zeros((180 * PER_DEGREE + 1, 360 * PER_DEGREE + 1), dtype=np.uint8)
    for layer, value in LAYERS:
        with shapefile.Reader(folder / f"ne_10m_{layer}.shp") as reader:
            shapes = [(shape.__geo_interface__, value) for shape in reader.iterShapes() if shape.points]
        rasterize(shapes, out=mask, transform=transform)
    # The South Pole and the antimeridian lie on the polygons' edges, which rasterize as outside.
    mask[-1] = mask[-2]
    mask[:, 0] = mask[:, -1] = mask[:, 1] | mask[:, -2]

    partial = TARGET.with_suffix(".partial")
    # In strips, a grid unpacks only the rows that it asks about; in tiles it would unpack the globe.
    layout = {"nbits": 1, "blockysize": 12, "compress": "deflate", "zlevel": 12}
    height, width = mask.shape
    with rasterio.open(partial, "w", "GTiff", width, height, 1, "EPSG:4326", transform, "uint8", **layout) as raster:
        raster.write(mask, 1)
    partial.replace(TARGET)
    print(f"{TARGET}: {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
