"""Finds the eval examples whose scene is also in an export's train set, under whichever question."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visgeo.config import Config
from visgeo.errors import VisgeoError
from visgeo.examples import Example, Examples
from visgeo.export.scenes import Thumbnail, scene_thumbnail, stored_scenes, thumbnail
from visgeo.images import as_seen
from visgeo.inputs.export_files import entries_in, is_export, read_manifest, read_subset, row_examples, shard_paths
from visgeo.inputs.tables import ParquetTable

_LEAST_CORRELATION = 0.99  # a copy that is resized or compressed stays above this
_BATCH = 512


def _unit_vectors(thumbnails: Iterable[Thumbnail]) -> NDArray[np.float32]:
    """The dot product of two of these is the correlation of their thumbnails.

    A trace of the mean brightness is kept, which tells blank pictures apart.
    """
    rows = []
    for pixels in thumbnails:
        row = np.append(pixels - pixels.mean(), [pixels.mean() / 255, 1 - pixels.mean() / 255])
        rows.append(row / np.linalg.norm(row))
    return np.array(rows, np.float32)


def _asked_thumbnail(example: Example) -> Thumbnail:
    unmarked = scene_thumbnail(example)
    return thumbnail(as_seen(example.image_bytes or b"")) if unmarked is None else unmarked


def _picture(table: ParquetTable, row: int) -> bytes:
    if "image" in table.columns:
        return table.cell("image", row)["bytes"]
    return table.cell("images", row)[0]["bytes"]


def _trained_thumbnails(table: ParquetTable, shards: list[Path], rows: Collection[int]) -> Iterator[Thumbnail]:
    """Those of the pictures in `rows`, and of the marked ones among them without their marks."""
    for row in sorted(rows):
        yield thumbnail(as_seen(_picture(table, row)))
    for row, scene in stored_scenes(shards):
        if row in rows:
            yield scene


def _shared_pictures(examples: Examples, positions: list[int], trained: Iterator[Thumbnail]) -> list[int]:
    asked = _unit_vectors(_asked_thumbnail(examples[position]) for position in positions)
    is_shared = np.zeros(len(positions), bool)
    while batch := list(islice(trained, _BATCH)):
        is_shared |= (asked @ _unit_vectors(batch).T > _LEAST_CORRELATION).any(axis=1)
    return [positions[at] for at in np.flatnonzero(is_shared)]


def _scene_of(example_id: str, origin: Mapping[str, Any], config: Config) -> tuple[Any, ...]:
    """Generated examples for which this is equal show one scene."""
    return origin["dataset"], origin["revision"], config.scene_key(example_id, origin["variant"])


def environments_in(export: Path) -> list[str]:
    """The environments that `export` has rows of. Raises if it is no export."""
    if not is_export(export):
        raise VisgeoError(f"{export} is not an export. Name a folder that `visgeo export` wrote.")
    return sorted({entry["environment"] for entry in entries_in(read_manifest(export)).values()})


def shared_with(examples: Examples, export: Path) -> list[str]:
    """The ids of those `examples` whose cell or scene is in the train set of `export`, whatever its format."""
    manifest = read_manifest(export)
    origins = {}
    for name, entry in entries_in(manifest).items():
        if entry["environment"] == examples.info["environment"] and "train" in entry["subsets"]:
            origins[name] = entry["subsets"]["train"]["origin"]
    if not origins:
        return []
    table = read_subset(export, "train", manifest["subsets"]["train"])
    trained = {row: named for row, named in enumerate(row_examples(table)) if named.entry in origins}
    with_same_id = examples.split.positions([named.id for named in trained.values()])
    if examples[0].question.picture is None:
        return list(with_same_id)

    shared, rows, positions = set(), set(), set()
    is_generated = {name: examples.info["source"] == origin["source"] == "builtin" for name, origin in origins.items()}
    position_of_scene = {}
    for position in range(len(examples)):
        position_of_scene[_scene_of(examples.split.id_at(position), examples.info, examples.config)] = position
    for row, (name, example_id) in trained.items():
        if not is_generated[name]:
            rows.add(row)
        elif (scene := _scene_of(example_id, origins[name], examples.config)) in position_of_scene:
            shared.add(position_of_scene[scene])
        elif example_id in with_same_id:  # an id holds its seed, so no other generated picture can be the same
            rows.add(row)
            positions.add(with_same_id[example_id])
    if not all(is_generated.values()):
        positions = set(range(len(examples)))
    if positions - shared:
        shards = shard_paths(export, "train", manifest["subsets"]["train"]["shards"])
        shared.update(_shared_pictures(examples, sorted(positions - shared), _trained_thumbnails(table, shards, rows)))
    return [examples.split.id_at(position) for position in sorted(shared)]
