"""Tables and rasters as other programs write them."""

import numpy as np
import pytest
import rasterio
from rasterio.shutil import copy

from blind_cartographer import examples, is_land, load_environment
from blind_cartographer.grid import cell_centres
from tests.support.data import write, write_parquet, write_raster

STRIP = {"bbox": [0, 2, 16, 6], "resolution": 4, "evaluate_on": "all"}


def points(path, **arguments):
    found = examples(source=path, evaluate_on="all", **arguments)
    return sorted((one.info["lat"], one.info["lon"], one.truth) for one in found)


def strip(tmp_path, values, dtype=np.float32):
    return write_raster(tmp_path / "land.tif", np.array([values] * 2, dtype), (0, -2, 16, 6))


def labels(path, **arguments):
    return [label for _, _, label in points(path, bbox=STRIP["bbox"], **arguments)]


@pytest.mark.parametrize("column", ["label", "land", "is_water"])
def test_a_bad_first_label_does_not_move_the_label_to_another_column(tmp_path, column):
    path = write(tmp_path / "a.csv", f"lat,lon,{column},value\n10,10,lake,1\n20,20,land,0\n")
    with pytest.raises(ValueError, match=r"a\.csv:2: label 'lake'"):
        points(path)


@pytest.mark.parametrize(
    "text",
    [
        "Latitude (°S),Longitude (°W),label\n33 S,73 W,1\n5 N,20 E,0\n",
        "Latitude (degrees south),Longitude [deg W],label\n33,73,1\n-5,-20,0\n",
        "Latitude (N/S),Longitude (E+/W-),label\n-33,-73,1\n5,20,0\n",
        "lat,lon,label\nS33,W 73,1\nN5,E 20,0\n",
        "lat,lat_hem,lon,lon_hem,label\n33,S,73,W,1\n5,N,20,E,0\n",
        "lat,hemisphere,lon,hemisphere,label\n33,south,73,west,1\n5,North,20,East,0\n",
        "lat,lon,label,N/S,E/W\n33,73,1,s,w\n5,20,0,n,e\n",
        "lat,,lon,,label\n33,S,73,W,1\n5,N,20,E,0\n",
        "lat,checked,lon,label,wind\n-33,Y,-73,1,E\n5,N,20,0,W\n",
    ],
)
def test_hemispheres_give_the_sign_once(tmp_path, text):
    assert points(write(tmp_path / "a.csv", text)) == [(-33, -73, 1), (5, 20, 0)]


def test_hemispheres_in_parquet_and_wrong_ones(tmp_path):
    row = {"lat": 33.0, "LatitudeRef": "S", "lon": 73.0, "LongitudeRef": "W", "label": 1}
    assert points(write_parquet(tmp_path / "a.parquet", [row]), source_format="points") == [(-33, -73, 1)]
    with pytest.raises(ValueError, match="a.csv:2: .*Write N or S"):
        points(write(tmp_path / "a.csv", "lat,lat_dir,lon,label\n33,W,73,1\n"))


@pytest.mark.parametrize(("driver", "name"), [("GTiff", "b.tif"), ("netCDF", "b.nc"), ("Zarr", "b.zarr")])
def test_packed_values_are_unpacked(tmp_path, driver, name):
    path = strip(tmp_path, [-32766, 32767, 32767, -32766], np.int16)
    with rasterio.open(path, "r+") as raster:
        raster.scales, raster.offsets = [1.5259487586e-05], [0.499992370256]
    copy(path, tmp_path / name, driver=driver)
    assert labels(tmp_path / name) == labels(tmp_path / name, land_values=[1]) == [0, 1, 1, 0]


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_of_land_meet_a_threshold(tmp_path, caplog, whole):
    path = strip(tmp_path, np.array([0, 0.03, 0.97, 1]) * whole)
    assert labels(path) == labels(path, land_values=[whole]) == [0, 0, 1, 1]
    assert "land_threshold=0.5" in caplog.text
    assert labels(path, land_threshold=0.02) == labels(path, land_threshold=2) == [0, 1, 1, 1]
    assert labels(path, land_values=[0]) == [1, 1, 0, 0]
    assert examples(source=path, **STRIP).info["variant"]["land_threshold"] == 0.5


def test_classes_are_not_taken_for_percentages(tmp_path):
    with pytest.raises(ValueError, match="land_values"):
        labels(strip(tmp_path, [0, 10, 80, 100], np.uint8))
    assert points(write(tmp_path / "a.csv", "lat,lon,land\n1,1,0.2\n2,2,0.8\n"), land_threshold=0.5) == [
        (1, 1, 0),
        (2, 2, 1),
    ]


def test_water_as_one_is_warned_of(tmp_path, caplog):
    water = ~is_land(*cell_centres(4, None)).reshape(45, 90)
    path = write_raster(tmp_path / "water.tif", water.astype(np.uint8), (-180, -90, 180, 90))
    examples(source=path, land_values=[0])
    assert not caplog.text
    examples(source=path)
    assert "0% agreement" in caplog.text and "land_values=[0]" in caplog.text


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_few_rows_of_a_large_grid_are_made_alone(shuffle):
    arguments = {"source": "builtin", "resolution": 1.5, "evaluate_on": "all"}
    lazy, built = load_environment(**arguments), load_environment(**arguments)
    built.get_eval_dataset()
    assert lazy._get_eval_inputs(5, 2, shuffle, 7) == built._get_eval_inputs(5, 2, shuffle, 7)
    assert lazy.eval_dataset is None


def test_well_known_places():
    land = [(48.86, 2.35), (-1.29, 36.82), (39.74, -104.99), (-23.7, 133.88), (72, -40), (-15.8, -47.9), (27.99, 86.93)]
    water = [(0, -140), (35, 18), (43.4, 34), (-20, 80), (60, -86), (25, -90), (56, 3)]
    assert is_land(*np.array(land).T).all() and not is_land(*np.array(water).T).any()
