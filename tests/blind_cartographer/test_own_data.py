import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint
from rasterio.warp import transform_bounds

from blind_cartographer import examples, is_land
from tests.support import data
from tests.support.commands import figures, vf_eval, visgeo

CSV = "name,lat,lon,label\nSão Paulo,-23.5,-46.6,1\nPacific,0.25,-150,0\n"
POINTS = {(-23.5, -46.6): 1, (0.25, -150): 0}


def places(source, **arguments):
    return {
        (one.info["lat"], one.info["lon"]): one.truth for one in examples(source=source, evaluate_on="all", **arguments)
    }


@pytest.mark.parametrize("names", [("lat", "lon", "is_land"), ("Latitude", "LONGITUDE", "label"), ("y", "x", "land")])
def test_a_table_like_the_hubs(tmp_path, names):
    source = data.write_parquet(tmp_path / "grid.parquet", data.grid_rows(10, names))
    assert places(source, resolution=10) == places("builtin", resolution=10)


def test_a_cell_takes_the_nearest_point_and_ties_go_north_then_west(tmp_path):
    source = data.write_parquet(tmp_path / "grid.parquet", data.grid_rows(10))
    found = places(source, resolution=20)
    lats, lons = np.array(list(found)).T
    assert list(found.values()) == is_land(lats + 5, lons - 5).tolist()


def test_cells_far_from_a_regional_table_are_left_out(tmp_path, caplog):
    rows = [row for row in data.grid_rows(10) if row["lat"] > 0]
    assert min(lat for lat, _ in places(data.write_parquet(tmp_path / "north.parquet", rows), resolution=10)) > -30
    assert "left out" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row | {"is_land": not row["is_land"]}, "flipped"),
        (lambda row: row | {"lat": -row["lat"]}, "swapped or mirrored"),
        (lambda row: row | {"lat": row["lon"], "lon": row["lat"]}, "swapped"),
        (lambda row: {"a": row["lat"], "b": row["lon"], "c": 1}, r"found \['a', 'b', 'c'\]"),
        (lambda row: row | {"is_land": None}, "row 0: label None"),
    ],
)
def test_a_wrong_table_stops_the_run(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        places(data.write_parquet(tmp_path / "grid.parquet", [change(row) for row in data.grid_rows(10)]))


@pytest.mark.parametrize(
    "content",
    [
        *(resave(CSV) for resave in data.RESAVED.values()),
        "My points;;\n\nLatitude;Longitude;Label\n-23,5;-46,6;Land\n;;\n0,25;-150;WATER\n",
        'LAT\tLNG\tis land\n"−23.5"\t313.4\tTRUE\n0.25\t-150\tfalse\n',
        'sep=,\nlat (deg), lon (deg), is_water\n23.5° S, "46,6 W", 0\n0.25N, 150W, 1.0\n',
        "Land;Lat;Lon (°W);Class\nBrasilien;-23,5;46,6;WAHR\n;0,25;150;FALSCH\n",
    ],
    ids=[*data.RESAVED, "semicolons", "tabs", "hemispheres", "german"],
)
def test_points_as_people_save_them(tmp_path, content):
    assert places(data.write(tmp_path / "my points.CSV", content)) == POINTS


def test_points_are_asked_as_they_are(tmp_path):
    source = data.write_parquet(tmp_path / "points.parquet", [{"lat": 22.81, "lon": 5.5, "label": 0}] * 2)
    assert places(source, source_format="points") == {(22.81, 5.5): 0}
    assert places(data.write(tmp_path / "points.csv", CSV), bbox=[-50, -30, -40, -20]) == {(-23.5, -46.6): 1}


def test_an_open_quote_swallows_no_rows(tmp_path):
    with pytest.raises(ValueError, match=r"csv:2: .*quote"):
        places(data.write(tmp_path / "points.csv", 'lat,lon,label,note\n1,2,1,"5 inch\n3,4,0,\n'))


def test_class_names_say_which_label_is_land(tmp_path):
    import datasets

    rows = datasets.Dataset.from_dict({"lat": [1.0], "lon": [2.0], "label": [0]})
    rows.cast_column("label", datasets.ClassLabel(names=["land", "water"])).to_parquet(tmp_path / "points.parquet")
    assert places(tmp_path, source_format="points") == {(1, 2): 1}


def test_check_lists_every_bad_line(tmp_path):
    source = data.write(tmp_path / "points.csv", "title\nlat,lon,label\n95,0,1\n1,2,1\n1,x,1\n1,5,2,5,1\n3,3,maybe\n")
    printed = visgeo("check", "blind-cartographer", "-a", {"source": source}, status=1)
    assert [line.split(": ")[1] for line in printed.splitlines()[:-1]] == [f"{source}:{line}" for line in (3, 5, 6, 7)]
    with pytest.raises(ValueError, match="both land and water"):
        places(data.write(source, "lat,lon,label\n1,2,1\n1,2,0\n"))


QUARTERS = np.array([[1, 0], [0, 0]], np.uint8)  # land in the north-west
NORTH_WEST = {(45, -135): 1, (45, -45): 1, (45, 45): 0, (45, 135): 0} | {(-45, lon): 0 for lon in (-135, -45, 45, 135)}


@pytest.mark.parametrize(
    ("values", "bounds", "crs"),
    [
        (QUARTERS, (-180, -90, 180, 90), "EPSG:4326"),
        (QUARTERS, (-180, -90, 180, 90), None),
        (QUARTERS[:, ::-1], (0, -90, 360, 90), "EPSG:4326"),
        (QUARTERS[::-1], (-180, 90, 180, -90), "EPSG:4326"),
        (QUARTERS, transform_bounds("EPSG:4326", "EPSG:3857", -180, -80, 180, 80), "EPSG:3857"),
        (QUARTERS[:, ::-1], (0, -1.5e7, 40075016.7, 1.5e7), "EPSG:3857"),
    ],
    ids=["plain", "no crs", "0 to 360", "south up", "mercator", "mercator past 180"],
)
def test_rasters(tmp_path, values, bounds, crs):
    assert places(data.write_raster(tmp_path / "map.tif", values, bounds, crs), resolution=90) == NORTH_WEST


@pytest.fixture
def two_bands(tmp_path):
    with rasterio.open(data.write_raster(tmp_path / "one.tif", QUARTERS, (-180, -90, 180, 90))) as one:
        profile = one.profile | {"count": 2}
    with rasterio.open(tmp_path / "two.tif", "w", **profile) as raster:
        raster.write(np.stack([1 - QUARTERS, QUARTERS]))
    return tmp_path / "two.tif"


@pytest.mark.parametrize(("name", "driver"), [("map.nc", "netCDF"), ("map.zarr", "Zarr")])
def test_layer_picks_a_variable(two_bands, name, driver):
    source = two_bands.with_name(name)
    rasterio.shutil.copy(two_bands, source, driver=driver, **({"SINGLE_ARRAY": "NO"} if driver == "Zarr" else {}))
    assert places(source, resolution=90, layer="Band2") == NORTH_WEST
    with pytest.raises(ValueError, match="Band1, Band2.*layer"):
        places(source, resolution=90)
    with pytest.raises(ValueError, match="no layer 'band2'.*Band2"):
        places(source, resolution=90, layer="band2")


def test_layer_picks_a_band_and_is_recorded(two_bands):
    assert places(two_bands, resolution=90, layer=2) == NORTH_WEST != places(two_bands, resolution=90)
    assert examples(source=two_bands, layer=2)[0].info["variant"]["layer"] == 2
    with pytest.raises(ValueError, match="from 1 to 2"):
        places(two_bands, layer=3)
    with pytest.raises(ValueError, match="Leave layer out"):
        places("builtin", layer=2)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_control_points_place_a_raster(tmp_path):
    diamond = [(0, 0, 0, 32), (0, 200, 32, 0), (200, 200, 0, -32), (200, 0, -32, 0)]
    placed = {"gcps": [GroundControlPoint(*point) for point in diamond], "crs": "EPSG:4326"}
    with rasterio.open(tmp_path / "scan.tif", "w", "GTiff", 200, 200, 1, dtype="uint8", **placed) as raster:
        raster.write(np.repeat([1, 0], 100)[:, None].repeat(200, 1).astype(np.uint8), 1)
    found = places(tmp_path / "scan.tif", resolution=10)
    assert (found[15, 5], found[-15, -5]) == (1, 0) and (25, 25) not in found


def test_a_mosaics_revision_follows_its_tiles(tmp_path):
    revisions = set()
    for values in (QUARTERS, 1 - QUARTERS):
        tile = data.write_raster(tmp_path / "tile.tif", values, (-180, -90, 180, 90))
        rasterio.shutil.copy(tile, tmp_path / "all.vrt", driver="VRT")
        revisions.add(examples(source=tmp_path / "all.vrt")[0].info["revision"])
    assert len(revisions) == 2


def test_outside_and_nodata_are_left_out(tmp_path):
    source = data.write_raster(
        tmp_path / "cover.tif", np.array([[10, 80], [255, 20]], np.uint8), (0, 0, 20, 20), nodata=255
    )
    assert places(source, resolution=10, land_values=[10, 20]) == {(15, 5): 1, (15, 15): 0, (5, 15): 1}
    with pytest.raises(ValueError, match="10, 20, 80.*land_values"):
        places(source, resolution=10)


@pytest.mark.parametrize("crs", ["EPSG:32633", "+proj=ortho +lat_0=50 +lon_0=15", "EPSG:3035"])
def test_a_regional_projection_covers_only_its_region(tmp_path, crs):
    bounds = transform_bounds("EPSG:4326", crs, 12, 48, 18, 52)
    found = places(data.write_raster(tmp_path / "region.tif", np.ones((4, 4), np.uint8), bounds, crs), resolution=2)
    assert set(found) == {(lat, lon) for lat in (49, 51) for lon in (13, 15, 17)}


def test_each_format_runs_and_reports(tmp_path):
    sources = [
        data.write(tmp_path / "points.csv", CSV),
        data.write_raster(tmp_path / "map.tif", QUARTERS, (0, 0, 20, 20)),
        data.write_parquet(tmp_path / "grid.parquet", data.grid_rows()),
    ]
    for source in sources:
        folder = vf_eval(
            "blind-cartographer", tmp_path / "runs" / source.stem, {"source": source, "evaluate_on": "all"}, n=2
        )
        assert figures(folder)[0]["counts"]["answered"] == 2
    assert "Report:" in visgeo("report", tmp_path / "runs", "-o", tmp_path / "page.html")
