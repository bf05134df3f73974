"""Finds the places and their labels: from the built-in mask, a table, a raster or the user's points."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from blind_cartographer import splits
from blind_cartographer.config import DEFAULT_REPO, CartographerConfig
from blind_cartographer.formats import gridding, labelling, points, raster_files, rasters
from blind_cartographer.grid import Places, cell_centres, place_id, within
from blind_cartographer.mask import MASK_VERSION, is_land
from blind_cartographer.questions.land import ask
from blind_cartographer.shores import sample
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Data, Origin, Question, Split
from visgeo.files import content_hash, list_files
from visgeo.inputs.sources import holds_tables, load_tables

_FINEST_USEFUL = 0.5
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
_RASTER_SUFFIXES = (".tif", ".tiff", ".vrt", ".nc", ".asc", ".img", ".jp2")


def load(config: CartographerConfig, problems: Problems) -> Data:
    """Loads the places that `config` names, with their labels, and divides them into eval and train."""
    if config.shore_level is not None:
        return sample.load(config, problems)
    path = _only_file(config.path, config.source_format) if config.path else None
    if config.source == "builtin":
        form = "land mask"
    elif path is None:
        form = "grid"
    else:
        form = config.source_format or _guess_format(path)
    if config.layer is not None and form != "raster":
        raise VisgeoError(f"layer picks a part of a raster, and this source is read as {form}. Leave layer out.")
    if form == "points":
        assert path is not None
        places, origin = _points(config, path, problems)
    else:
        places, origin = _cells(config, form, path, problems)
        if path is None and config.dataset_repo_id == DEFAULT_REPO and config.resolution < _FINEST_USEFUL:
            problems.warn(
                "",
                f"resolution={config.resolution} is below {_FINEST_USEFUL}°, where the default data's labels near "
                "coasts are less sure and the grid is very large.",
            )
    if not len(places):
        raise VisgeoError(
            f"{origin.dataset} has no place to ask about. Check bbox; a small raster needs one, and a finer resolution."
        )
    variant: dict[str, Any] = {
        "resolution": None if form == "points" else config.resolution,
        "land_values": config.land_values,
    }
    if config.layer is not None:
        variant["layer"] = config.layer
    if config.land_threshold is not None:
        variant["land_threshold"] = config.land_threshold
    origin = replace(origin, variant=variant | origin.variant)
    region = {"bbox": list(config.bbox)} if config.bbox else {}

    def id_at(index: int) -> str:
        return place_id(places.lats[index], places.lons[index])

    def question_at(index: int) -> Question:
        return ask(float(places.lats[index]), float(places.lons[index]), places.land[index], **region)

    everything = Split(origin, len(places), id_at, question_at)
    evaluation, train = splits.split(places, config)
    labels = [f"land ({places.land.sum():,})", f"water ({(~places.land).sum():,})"]
    return Data(form, everything.select(evaluation), lambda: everything.select(train), labels)


def _only_file(path: Path, form: str | None) -> Path:
    """What to read: a folder's one raster or CSV file, unless it holds parquet or is a raster, as Zarr is."""
    if not path.is_dir() or holds_tables(path) or path.suffix.lower() == ".zarr":
        return path
    files = [file for file in list_files(path) if file.suffix.lower() in (".csv", ".tsv", *_RASTER_SUFFIXES)]
    if not files and form == "raster":
        return path
    if len(files) != 1:
        raise VisgeoError(f"{path} holds {len(files)} raster or CSV files, and no parquet. Name the file to use.")
    return files[0]


def _guess_format(path: Path) -> str:
    if holds_tables(path):
        return "grid"
    return "points" if path.suffix.lower() in _TEXT_SUFFIXES else "raster"


def _file_origin(path: Path, files: list[Path]) -> Origin:
    return Origin("local", str(path), content_hash(files))


def _table(config: CartographerConfig, path: Path | None, problems: Problems) -> tuple[Places, Origin]:
    if path is not None and not holds_tables(path):
        return points.from_csv(path, config.land_values, problems, config.land_threshold), _file_origin(path, [path])
    tables = load_tables(config)
    split = config.dataset_split
    if len(tables.splits) == 1 and "dataset_split" not in config.model_fields_set:
        split = next(iter(tables.splits))
    table = tables.get(split)
    return points.from_table(table, config.land_values, problems, config.land_threshold), tables.origin


def _points(config: CartographerConfig, path: Path, problems: Problems) -> tuple[Places, Origin]:
    places, origin = _table(config, path, problems)
    if config.bbox:
        places = places.where(within(config.bbox, places.lats, places.lons))
    labelling.warn_if_flipped(path, places, problems)
    # A repeat could land in both train and eval.
    _, first, same = np.unique(places.lats + 1j * places.lons, return_index=True, return_inverse=True)
    for index in np.flatnonzero(places.land != places.land[first][same]):
        problems.error(path, f"{places.lats[index]}, {places.lons[index]} is both land and water. Keep one row.")
    if len(first) < len(places):
        problems.warn(path, f"{len(places) - len(first):,} repeated points are asked once.")
    return Places(places.lats[first], places.lons[first], places.land[first]), origin


def _cells(config: CartographerConfig, form: str, path: Path | None, problems: Problems) -> tuple[Places, Origin]:
    lats, lons = cell_centres(config.resolution, config.bbox)
    if form == "land mask":
        origin = Origin("builtin", "Natural Earth land mask", MASK_VERSION, licence="cc0-1.0")
        return Places(lats, lons, is_land(lats, lons)), origin
    if form == "grid":
        table, origin = _table(config, path, problems)
        gridding.cross_check(table, origin.dataset)
        return gridding.nearest(table, lats, lons, config.resolution, problems), origin
    assert path is not None
    values = rasters.sample(path, lats, lons, config.layer)
    known = ~np.isnan(values)
    land, threshold = labelling.land_in(path, values, config, problems)
    places = Places(lats, lons, land).where(known)
    if len(np.unique(places.land)) == 1:
        surface = "land" if places.land.any() else "water"
        problems.warn(path, f"every cell is {surface}. Check land_values and the nodata value.")
    labelling.warn_if_flipped(path, places, problems)
    origin = _file_origin(path, raster_files.files_of(path))
    return places, replace(origin, variant={"land_threshold": threshold} if threshold else {})
