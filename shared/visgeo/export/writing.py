"""Exports a benchmark. Each shard appears whole or not at all, so a second run finishes what a killed one left."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, LoadedBenchmark
from visgeo.benchmark.shots import refuse_shots
from visgeo.episodes.arguments import with_tools
from visgeo.errors import VisgeoError
from visgeo.examples import Examples
from visgeo.export import shards
from visgeo.export.card import write_card
from visgeo.export.lengths import Lengths, lengths_of
from visgeo.export.trainer_tools import check_style, write_verl_tools
from visgeo.files import list_files, remove_leftovers, write_file
from visgeo.inputs.export_files import FORMAT_VERSION, MANIFEST, is_export, read_manifest, row_ids, shard_paths
from visgeo.inputs.tables import ParquetTable
from visgeo.sampling import digest
from visgeo.workers import usable_cores

# Small sets get small shards, so that all cores have work; large ones get few files.
_WANTED_SHARDS = 64
_IMAGE_ROWS = (8, 500)
_TEXT_ROWS = (2000, 50_000)


def rows_per_shard(count: int, has_images: bool) -> int:
    """How many of `count` rows go into each shard."""
    fewest, most = _IMAGE_ROWS if has_images else _TEXT_ROWS
    return min(most, max(fewest, count // _WANTED_SHARDS))


@dataclass(frozen=True)
class Part:
    """What goes into one subset of an export: all of `examples`, or the `picks` among them."""

    examples: Examples
    picks: Sequence[shards.Pick] | None = None

    def __len__(self) -> int:
        return len(self.examples if self.picks is None else self.picks)

    @property
    def shard_rows(self) -> int:
        """How many rows go into each shard of this part."""
        return rows_per_shard(len(self), self.examples[0].question.picture is not None)


@dataclass(frozen=True)
class Layout:
    """The format of an export, and how the work of writing it is shared out."""

    format: str = "hf"
    reasoning: bool = False
    workers: int | None = None
    ray: bool = False


def manifest_of(loaded: LoadedBenchmark, parts: dict[str, Part], layout: Layout) -> dict[str, Any]:
    """What an export of these `parts` says of itself."""
    described = {}
    chosen: list[Any] = [loaded.config.ids]
    for name, part in parts.items():
        described[name] = {
            "rows": len(part),
            "shards": math.ceil(len(part) / part.shard_rows),
            "origin": asdict(part.examples.split.origin),
        }
        chosen.append(part.picks)
    manifest = {
        "format_version": FORMAT_VERSION,
        "format": layout.format,
        "environment": loaded.benchmark.name,
        "scoring_version": loaded.benchmark.scoring_version,
        # An export that is read back must serve all its rows, whichever examples they were.
        "arguments": {name: value for name, value in loaded.arguments.items() if name not in ("subset", "ids")},
        "labels": list(loaded.data.labels),
        "fallback": loaded.data.fallback,
        # Fitted now, because the exported rows may be a skewed part of train, or none of it.
        "blind_reply": loaded.blind.reply if layout.format == "hf" else None,
        "subsets": described,
        "reasoning": layout.reasoning or None,
        "selection": digest(chosen) if any(chosen) else None,
    }
    return json.loads(json.dumps(manifest))


def _difference(held: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    """What sets the export with the manifest `held` apart from the one `wanted`, in words."""
    if ("entries" in held) != ("entries" in wanted):
        return "it is a mix" if "entries" in held else f"it is one of {held.get('environment')} alone"
    for key, value in wanted.items():
        if held.get(key) == value:
            continue
        if key != "entries":
            verb = "are" if key.endswith("s") else "is"
            return f"its {key} {verb} {json.dumps(held.get(key))[:200]}"
        if held[key].keys() != value.keys():
            return f"its entries are {', '.join(held[key])}"
        name = next(name for name in value if held[key][name] != value[name])
        return f"in the entry {name}, {_difference(held[key][name], value[name])}"
    return None


def claim(folder: Path, manifest: dict[str, Any]) -> None:
    """Writes `manifest` into `folder`. Raises if that holds anything but the start of the same export."""
    if is_export(folder):
        difference = _difference(read_manifest(folder), manifest)
        if difference:
            raise VisgeoError(
                f"{folder} holds a different export: {difference}. Name another folder, or delete this one."
            )
    elif folder.exists() and (not folder.is_dir() or list_files(folder)):
        raise VisgeoError(f"{folder} holds other files, which are never overwritten. Name a new or empty folder.")
    else:
        write_file(folder / MANIFEST, json.dumps(manifest, indent=2))
    remove_leftovers(folder)
    remove_leftovers(folder / "data")


def is_whole(path: Path, rows: int) -> bool:
    """Whether the shard at `path` has all its `rows`. A copy or a full disk can cut off its end, with its index."""
    try:
        return pq.read_metadata(path).num_rows == rows
    except (OSError, pa.ArrowException):
        return False


def _refuse_other_rows(path: Path, shard: shards.Shard, examples: Examples) -> None:
    """A release may put examples in another order, and finishing an older export would then repeat some."""
    positions: Sequence[int] = range(shard.start, shard.stop)
    if shard.picks:
        positions = [pick.position for pick in shard.picks]
    if row_ids(ParquetTable([path], str(path))) != list(map(examples.split.id_at, positions)):
        raise VisgeoError(f"{path} holds other examples than these arguments give now. Name another folder.")


def _shards(loaded: LoadedBenchmark, part: Part, layout: Layout) -> list[shards.Shard]:
    job = loaded.benchmark.name, loaded.address, layout.format, part.examples.info["subset"]
    planned, size = [], part.shard_rows
    for start in range(0, len(part), size):
        stop = min(len(part), start + size)
        picks = tuple(part.picks[start:stop]) if part.picks else None
        planned.append(shards.Shard(*job, start, stop, layout.reasoning, picks))
    return planned


def refuse_unfit(loaded: LoadedBenchmark, layout: Layout) -> None:
    """Raises if the `loaded` data can't be written in this `layout`."""
    refuse_shots(loaded.config)
    if layout.reasoning and layout.format != "sft":
        raise VisgeoError(f"The {layout.format} format holds no replies. Use --reasoning with --format sft.")
    check_style(layout.format, loaded.config)
    if layout.format == "hf" and with_tools(loaded.config):
        raise VisgeoError(
            'The hf format holds no tools. Add --format sft, trl or verl, or set "tools": [] in the arguments.'
        )


def write_shards(paths: dict[Any, Path], todo: Sequence[Any], layout: Layout, encode: shards.Encoder[Any]) -> None:
    """Makes the shards `todo` with `encode`, and writes each to its place among the `paths` of all shards."""
    total = sum(shard.stop - shard.start for shard in paths)
    done = total - sum(shard.stop - shard.start for shard in todo)
    workers = layout.workers or usable_cores()
    finished = shards.on_ray(todo, encode) if layout.ray and todo else shards.on_processes(todo, workers, encode)
    with tqdm(desc="Exporting", total=total, initial=done, unit=" rows", disable=None) as progress:
        for shard, encoded in finished:
            write_file(paths[shard], encoded)
            progress.update(shard.stop - shard.start)


def finish(folder: Path, paths: Iterable[Path], layout: Layout) -> Lengths | None:
    """Writes what a trainer needs beside the shards at `paths`, and returns the limits that it must be given."""
    if layout.format == "verl":
        write_file(folder / "reward.py", "from visgeo.adapters.verl import compute_score  # noqa: F401\n")
        write_verl_tools(folder)
    return None if layout.format == "hf" else lengths_of(paths)


def write_parts(loaded: LoadedBenchmark, parts: dict[str, Part], folder: Path, layout: Layout) -> dict[str, int]:
    """Writes `parts` of the `loaded` data as the subsets of an export in `folder`. Returns the rows of each."""
    refuse_unfit(loaded, layout)
    manifest = manifest_of(loaded, parts, layout)
    claim(folder, manifest)
    paths: dict[shards.Shard, Path] = {}
    for name, part in parts.items():
        planned = _shards(loaded, part, layout)
        paths |= zip(planned, shard_paths(folder, name, len(planned)), strict=True)

    examples_of = {part.examples.info["subset"]: part.examples for part in parts.values()}
    todo = []
    for shard, path in paths.items():
        if is_whole(path, shard.stop - shard.start):
            _refuse_other_rows(path, shard, examples_of[shard.subset])
        else:
            todo.append(shard)
    write_shards(paths, todo, layout, shards.encode)
    lengths = finish(folder, paths.values(), layout)
    # Last, so that a card marks a finished export.
    write_file(folder / "README.md", write_card(manifest, loaded.question.summary, lengths))
    return {name: len(part) for name, part in parts.items()}


def export(
    benchmark: Benchmark,
    arguments: dict[str, Any],
    folder: Path,
    export_format: str,
    workers: int | None = None,
    ray: bool = False,
    reasoning: bool = False,
) -> dict[str, int]:
    """Exports `benchmark` into `folder`, and returns the number of rows of each subset.

    If `arguments` name a `subset` or `ids`, only those are written.
    """
    loaded = benchmark.open(arguments)
    if loaded.config.model_fields_set & {"subset", "ids"}:
        parts = {str(loaded.config.subset): Part(loaded.nonempty(loaded.config.subset))}
    else:
        parts = {}
        for subset in SUBSETS:
            examples = loaded.examples(subset)
            if examples:
                parts[subset] = Part(examples)
    return write_parts(loaded, parts, folder, Layout(export_format, reasoning, workers, ray))
