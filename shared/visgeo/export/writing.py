"""Exports a benchmark. Each shard appears whole or not at all, so a second run finishes what a killed one left."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, Loaded
from visgeo.errors import VisgeoError
from visgeo.examples import Examples
from visgeo.export import shards
from visgeo.export.card import write_card
from visgeo.export.prompt_limit import prompt_limit
from visgeo.files import list_files, remove_leftovers, write_file
from visgeo.inputs.exports import FORMAT_VERSION, MANIFEST, is_export, read_manifest, shard_paths
from visgeo.sampling import digest
from visgeo.workers import usable_cores

# Small sets get small shards, so that all cores have work; large ones get few files.
_WANTED_SHARDS = 64
_IMAGE_ROWS = (8, 500)
_TEXT_ROWS = (2000, 50_000)


@dataclass(frozen=True)
class Part:
    """What goes into one subset of an export: all of `examples`, or the `picks` among them."""

    examples: Examples
    picks: Sequence[shards.Pick] | None = None

    def __len__(self) -> int:
        return len(self.examples if self.picks is None else self.picks)

    @property
    def shard_rows(self) -> int:
        fewest, most = _IMAGE_ROWS if self.examples[0].question.picture else _TEXT_ROWS
        return min(most, max(fewest, len(self) // _WANTED_SHARDS))


@dataclass(frozen=True)
class Layout:
    """How an export is written."""

    format: str = "hf"
    reasoning: bool = False
    workers: int | None = None
    ray: bool = False


def _manifest(loaded: Loaded, parts: dict[str, Part], layout: Layout) -> dict[str, Any]:
    described = {
        name: {
            "rows": len(part),
            "shards": math.ceil(len(part) / part.shard_rows),
            "origin": asdict(part.examples.split.origin),
        }
        for name, part in parts.items()
    }
    chosen = [loaded.config.ids, *(part.picks for part in parts.values())]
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


def _claim(folder: Path, manifest: dict[str, Any]) -> None:
    if is_export(folder):
        held = read_manifest(folder)
        for key, value in manifest.items():
            if held.get(key) != value:
                raise VisgeoError(
                    f"{folder} holds a different export: its {key} is {json.dumps(held.get(key))[:200]}. "
                    "Name another folder, or delete this one."
                )
    elif folder.exists() and (not folder.is_dir() or list_files(folder)):
        raise VisgeoError(f"{folder} holds other files, which are never overwritten. Name a new or empty folder.")
    else:
        write_file(folder / MANIFEST, json.dumps(manifest, indent=2))
    remove_leftovers(folder)
    remove_leftovers(folder / "data")


def _is_whole(path: Path, rows: int) -> bool:
    """A copy or a full disk can cut a shard short. A parquet file's index is at its end."""
    try:
        return pq.read_metadata(path).num_rows == rows
    except (OSError, pa.ArrowException):
        return False


def _shards(loaded: Loaded, part: Part, layout: Layout) -> list[shards.Shard]:
    job = loaded.benchmark.name, loaded.address, layout.format, part.examples.info["subset"]
    planned, size = [], part.shard_rows
    for start in range(0, len(part), size):
        stop = min(len(part), start + size)
        picks = tuple(part.picks[start:stop]) if part.picks else None
        planned.append(shards.Shard(*job, start, stop, layout.reasoning, picks))
    return planned


def write_parts(loaded: Loaded, parts: dict[str, Part], folder: Path, layout: Layout) -> dict[str, int]:
    """Writes `parts` of the `loaded` data as the subsets of an export in `folder`. Returns the rows of each."""
    if layout.reasoning and layout.format != "sft":
        raise VisgeoError(f"The {layout.format} format holds no replies. Use --reasoning with --format sft.")
    manifest = _manifest(loaded, parts, layout)
    _claim(folder, manifest)
    paths: dict[shards.Shard, Path] = {}
    for name, part in parts.items():
        planned = _shards(loaded, part, layout)
        paths |= zip(planned, shard_paths(folder, name, len(planned)), strict=True)

    todo = [shard for shard, path in paths.items() if not _is_whole(path, shard.stop - shard.start)]
    total = sum(map(len, parts.values()))
    done = total - sum(shard.stop - shard.start for shard in todo)
    workers = layout.workers or usable_cores()
    finished = shards.on_ray(todo) if layout.ray and todo else shards.on_processes(todo, workers)
    with tqdm(desc="Exporting", total=total, initial=done, unit=" rows", disable=None) as progress:
        for shard, encoded in finished:
            write_file(paths[shard], encoded)
            progress.update(shard.stop - shard.start)
    limit = None
    if layout.format == "verl":
        write_file(folder / "reward.py", "from visgeo.adapters.verl import compute_score  # noqa: F401\n")
        limit = prompt_limit(paths.values())
    # Last, so that a card marks a finished export.
    write_file(folder / "README.md", write_card(manifest, loaded.benchmark.summary, limit))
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
    """Returns the number of rows of each subset. If `arguments` name a `subset` or `ids`, only those are written."""
    loaded = benchmark.open(arguments)
    if loaded.config.model_fields_set & {"subset", "ids"}:
        parts = {str(loaded.config.subset): Part(loaded.nonempty(loaded.config.subset))}
    else:
        parts = {name: Part(found) for name in SUBSETS if (found := loaded.examples(name))}
    return write_parts(loaded, parts, folder, Layout(export_format, reasoning, workers, ray))
