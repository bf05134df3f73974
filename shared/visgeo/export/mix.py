"""Exports several entries as one shuffled set, in which rows with and without a picture have the same columns."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visgeo.benchmark import SUBSETS, LoadedBenchmark, find
from visgeo.errors import VisgeoError
from visgeo.export import mixed_rows
from visgeo.export.card import write_mix_card
from visgeo.export.mixed_rows import MixedShard
from visgeo.export.shards import Pick, Shard
from visgeo.export.writing import (
    Layout,
    Part,
    claim,
    finish,
    is_whole,
    manifest_of,
    refuse_unfit,
    rows_per_shard,
    write_shards,
)
from visgeo.files import file_name_for, write_file
from visgeo.inputs.export_files import MIX_FORMAT_VERSION, row_ids, shard_paths
from visgeo.inputs.tables import ParquetTable
from visgeo.runner.mixes import distinct_entries, examples_of, has_ramp, mixed_id, mixed_order, subsets_of

_OF_THE_WHOLE_MIX = ("format_version", "format", "reasoning", "blind_reply")


@dataclass(frozen=True)
class Ingredient:
    """What one entry adds to a mix: its data, and its part of each subset that it has rows for."""

    loaded: LoadedBenchmark
    parts: dict[str, Part]


def _row_ids(entry: str, part: Part) -> list[str]:
    """An example that has several rows, as with a model's own replies, gets a number from the second on."""
    positions = range(len(part)) if part.picks is None else [pick.position for pick in part.picks]
    ids = []
    seen: Counter[str] = Counter()
    for position in positions:
        name = mixed_id(entry, part.examples.split.id_at(position))
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}~{seen[name]}")
    return ids


def _shards(ingredients: dict[str, Ingredient], subset: str, layout: Layout, schema: Any) -> list[MixedShard]:
    parts = {entry: one.parts[subset] for entry, one in ingredients.items() if subset in one.parts}
    entries = list(parts)
    ids = {entry: _row_ids(entry, part) for entry, part in parts.items()}
    order = mixed_order([len(part) for part in parts.values()], [has_ramp(part.examples) for part in parts.values()])
    size = rows_per_shard(len(order), "images" in schema.names)
    planned = []
    for start in range(0, len(order), size):
        stop = min(len(order), start + size)
        picks: dict[str, list[Pick]] = {}
        rows = []
        for number, position in zip(order.entries[start:stop], order.positions[start:stop].tolist(), strict=True):
            entry = entries[number]
            chosen = parts[entry].picks
            picks.setdefault(entry, []).append(chosen[position] if chosen else Pick(position))
            rows.append((entry, ids[entry][position]))
        sources = []
        for entry, own in picks.items():
            loaded = ingredients[entry].loaded
            job = loaded.benchmark.name, loaded.address, layout.format, parts[entry].examples.info["subset"]
            sources.append((entry, Shard(*job, 0, len(own), layout.reasoning, tuple(own))))
        planned.append(MixedShard(start, stop, subset, tuple(rows), tuple(sources), schema))
    return planned


def _manifest(name: str, ingredients: dict[str, Ingredient], layout: Layout, has_images: bool) -> dict[str, Any]:
    entries = {}
    totals: Counter[str] = Counter()
    for entry, ingredient in ingredients.items():
        alone = manifest_of(ingredient.loaded, ingredient.parts, layout)
        entries[entry] = {key: value for key, value in alone.items() if key not in _OF_THE_WHOLE_MIX}
        for subset, described in alone["subsets"].items():
            del described["shards"]
            totals[subset] += described["rows"]
    subsets = {}
    for subset in SUBSETS:
        if totals[subset]:
            shard_count = math.ceil(totals[subset] / rows_per_shard(totals[subset], has_images))
            subsets[subset] = {"rows": totals[subset], "shards": shard_count}
    return {
        "format_version": MIX_FORMAT_VERSION,
        "format": layout.format,
        "reasoning": layout.reasoning or None,
        "mix": name,
        "entries": entries,
        "subsets": subsets,
    }


def write_mix(name: str, ingredients: dict[str, Ingredient], folder: Path, layout: Layout) -> dict[str, int]:
    """Writes `ingredients`, by the names of their entries, as the mix `name`. Returns the rows of each subset."""
    firsts = []
    for ingredient in ingredients.values():
        refuse_unfit(ingredient.loaded, layout)
        firsts += [part.examples[0] for part in ingredient.parts.values()]
    schema = mixed_rows.schema(layout.format, firsts)
    manifest = _manifest(name, ingredients, layout, "images" in schema.names)
    claim(folder, manifest)
    paths: dict[MixedShard, Path] = {}
    for subset in manifest["subsets"]:
        planned = _shards(ingredients, subset, layout, schema)
        paths |= zip(planned, shard_paths(folder, subset, len(planned)), strict=True)

    todo = []
    for shard, path in paths.items():
        if not is_whole(path, shard.stop - shard.start):
            todo.append(shard)
        elif row_ids(ParquetTable([path], str(path))) != [row_id for _, row_id in shard.rows]:
            raise VisgeoError(f"{path} holds other examples than these arguments give now. Name another folder.")
    write_shards(paths, todo, layout, mixed_rows.encode)
    lengths = finish(folder, paths.values(), layout)
    summaries = {entry: ingredient.loaded.question.summary for entry, ingredient in ingredients.items()}
    write_file(folder / "README.md", write_mix_card(manifest, summaries, lengths))
    return {subset: described["rows"] for subset, described in manifest["subsets"].items()}


def export_suite(suite: str, arguments: Mapping[str, Any], folder: Path, layout: Layout) -> dict[str, int]:
    """Exports the entries of a suite or TOML file as one mix, and returns the number of rows of each subset.

    Of an entry whose arguments name a `subset` or `ids`, only those are written.
    """
    entries = distinct_entries(suite, arguments)
    if layout.format == "hf":
        raise VisgeoError(
            f"{suite} is a suite, and the hf format holds one environment's data. "
            "Add --format sft, trl or verl, or name an environment."
        )
    ingredients = {}
    for entry in entries:
        loaded = find(entry.environment).open(entry.arguments)
        parts = {subset: Part(examples_of(entry, loaded, subset)) for subset in subsets_of(loaded)}
        if any(parts.values()):
            ingredients[entry.name] = Ingredient(loaded, {subset: part for subset, part in parts.items() if part})
    if not ingredients:
        raise VisgeoError(f"No entry of {suite} has examples with these arguments. Check subset and train_size.")
    return write_mix(file_name_for(Path(suite).stem), ingredients, folder, layout)
