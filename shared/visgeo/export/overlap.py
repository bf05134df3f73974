"""Finds the eval examples whose scene is also in an export's train set, under whichever question."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visgeo.errors import VisgeoError
from visgeo.examples import Example, Examples
from visgeo.export.scenes import Thumbnail, linework, scene_thumbnail, stored_scenes, thumbnail
from visgeo.images import as_seen
from visgeo.inputs.export_files import entries_in, is_export, read_manifest, read_subset, row_examples, shard_paths
from visgeo.inputs.tables import ParquetTable
from visgeo.looks import LookConfig, id_part

_LEAST_CORRELATION = 0.99  # a copy that is resized or compressed stays above this
_LEAST_LINE_CORRELATION = 0.6  # most scenes that are drawn again stay above this, and different ones below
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


def _without_look(example_id: str, examples: Examples) -> str:
    if isinstance(examples.config, LookConfig):
        for look in examples.config.LOOKS:
            example_id = example_id.replace(id_part(look), "", 1)
    return example_id


def _redrawn(examples: Examples, table: ParquetTable, ids: Mapping[int, str], known: Collection[int]) -> set[int]:
    """The positions of the generated `examples` that `table` shows in another look or size, less those `known`.

    `ids` are those of its generated rows. Only some generators keep a scene's layout in every look, so the two
    pictures of one seed are compared.
    """
    positions = {_without_look(examples.split.id_at(at), examples): at for at in range(len(examples))}
    redrawn = set()
    for row, example_id in ids.items():
        position = positions.get(_without_look(example_id, examples))
        if position is None or position in known or position in redrawn:
            continue
        asked, trained = as_seen(examples[position].image_bytes or b""), as_seen(_picture(table, row))
        if linework(asked) @ linework(trained) > _LEAST_LINE_CORRELATION:
            redrawn.add(position)
    return redrawn


def _scenes_named_by(origin: Mapping[str, Any]) -> tuple[Any, ...]:
    """Where this is equal, an id stands for one scene."""
    variant = {name: value for name, value in origin["variant"].items() if name != "question"}
    return origin["source"], origin["dataset"], origin["revision"], variant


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
    for row, (name, example_id) in trained.items():
        # A generated picture's id holds its seed, so only pictures with one id can be copies.
        if not is_generated[name]:
            rows.add(row)
        elif example_id in with_same_id:
            if _scenes_named_by(origins[name]) == _scenes_named_by(examples.info):
                shared.add(with_same_id[example_id])
            else:
                rows.add(row)
                positions.add(with_same_id[example_id])
    if not all(is_generated.values()):
        positions = set(range(len(examples)))
    if positions - shared:
        shards = shard_paths(export, "train", manifest["subsets"]["train"]["shards"])
        shared.update(_shared_pictures(examples, sorted(positions - shared), _trained_thumbnails(table, shards, rows)))
    generated = {row: named.id for row, named in trained.items() if is_generated[named.entry]}
    shared |= _redrawn(examples, table, generated, shared)
    return [examples.split.id_at(position) for position in sorted(shared)]
