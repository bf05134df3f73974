"""Finds the eval examples that are also in an export's train set."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from visgeo.errors import VisgeoError
from visgeo.examples import Examples
from visgeo.images import as_seen
from visgeo.inputs.exports import is_export, read_manifest, read_subset
from visgeo.inputs.tables import ParquetTable

_THUMBNAIL = (32, 32)
_LEAST_CORRELATION = 0.99  # a copy that is resized or compressed stays above this
_BATCH = 512


def _thumbnails(pictures: Iterable[bytes | None]) -> NDArray[np.float32]:
    """Rows whose products are correlations. The mean is kept faintly, which tells blank pictures apart."""
    rows = []
    for picture in pictures:
        small = as_seen(picture or b"").convert("F").resize(_THUMBNAIL, Image.Resampling.BICUBIC)
        pixels = np.asarray(small).ravel()
        row = np.append(pixels - pixels.mean(), [pixels.mean() / 255, 1 - pixels.mean() / 255])
        rows.append(row / np.linalg.norm(row))
    return np.array(rows, np.float32).reshape(-1, np.prod(_THUMBNAIL) + 2)


def _ids(table: ParquetTable) -> list[str]:
    if "id" in table.columns:
        return table.column("id").to_pylist()
    return [info["id"] for info in table.column("extra_info").to_pylist()]


def _picture(table: ParquetTable, row: int) -> bytes:
    return table.cell("image", row)["bytes"] if "image" in table.columns else table.cell("images", row)[0]["bytes"]


def _shared_pictures(examples: Examples, positions: list[int], table: ParquetTable, rows: Iterable[int]) -> list[str]:
    asked = _thumbnails(examples[position].image_bytes for position in positions)
    is_shared = np.zeros(len(positions), bool)
    waiting = iter(rows)
    while batch := list(islice(waiting, _BATCH)):
        trained = _thumbnails(_picture(table, row) for row in batch)
        is_shared |= (asked @ trained.T > _LEAST_CORRELATION).any(axis=1)
    return [examples[positions[at]].id for at in np.flatnonzero(is_shared)]


def shared_with(examples: Examples, export: Path) -> list[str]:
    """The ids of those `examples` whose cell or picture is in the train set of `export`, whatever its format."""
    if not is_export(export):
        raise VisgeoError(f"{export} is not an export. Name a folder that `visgeo export` wrote.")
    manifest, environment = read_manifest(export), examples.info["environment"]
    if manifest["environment"] != environment:
        raise VisgeoError(f"{export} is an export of {manifest['environment']}. Name one of {environment}.")
    if "train" not in manifest["subsets"]:
        return []
    table = read_subset(export, "train", manifest["subsets"]["train"])
    train_ids = _ids(table)
    with_same_id = examples.split.positions(train_ids)
    if examples[0].question.picture is None:
        return list(with_same_id)
    if examples.info["source"] == manifest["subsets"]["train"]["origin"]["source"] == "builtin":
        # A generated picture's id holds its seed, so only pictures with one id can be the same.
        rows = [row for row, name in enumerate(train_ids) if name in with_same_id]
        return _shared_pictures(examples, list(with_same_id.values()), table, rows)
    return _shared_pictures(examples, list(range(len(examples))), table, range(len(table)))
