"""Exports a benchmark. Each shard appears whole or not at all, so a second run finishes what a killed one left."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, Loaded
from visgeo.errors import VisgeoError
from visgeo.examples import Examples
from visgeo.export import shards
from visgeo.export.card import write_card
from visgeo.files import list_files, remove_leftovers, write_file
from visgeo.inputs.exports import FORMAT_VERSION, MANIFEST, is_export, read_manifest, shard_paths
from visgeo.workers import usable_cores

# Small sets get small shards, so that all cores have work; large ones get few files.
_WANTED_SHARDS = 64
_IMAGE_ROWS = (8, 500)
_TEXT_ROWS = (2000, 50_000)


def _shard_rows(examples: Examples) -> int:
    fewest, most = _IMAGE_ROWS if examples and examples[0].question.picture else _TEXT_ROWS
    return min(most, max(fewest, len(examples) // _WANTED_SHARDS))


def _manifest(loaded: Loaded, subsets: dict[str, Examples], export_format: str) -> dict[str, Any]:
    described = {
        name: {
            "rows": len(examples),
            "shards": math.ceil(len(examples) / _shard_rows(examples)),
            "origin": asdict(examples.split.origin),
        }
        for name, examples in subsets.items()
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "format": export_format,
        "environment": loaded.benchmark.name,
        "scoring_version": loaded.benchmark.scoring_version,
        "arguments": loaded.arguments,
        "labels": list(loaded.data.labels),
        "fallback": loaded.data.fallback,
        # Fitted now, because the exported rows may be a skewed part of train, or none of it.
        "blind_reply": loaded.blind.reply if export_format == "hf" else None,
        "subsets": described,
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


def export(
    benchmark: Benchmark,
    arguments: dict[str, Any],
    folder: Path,
    export_format: str,
    workers: int | None = None,
    ray: bool = False,
) -> dict[str, int]:
    """Returns the number of rows of each subset. `arguments` may name one `subset`."""
    only = arguments.get("subset")
    loaded = benchmark.open({name: value for name, value in arguments.items() if name != "subset"})
    subsets = (
        {only: loaded.nonempty(only)} if only else {name: found for name in SUBSETS if (found := loaded.examples(name))}
    )
    manifest = _manifest(loaded, subsets, export_format)
    _claim(folder, manifest)

    missing: dict[shards.Shard, Path] = {}
    for name, examples in subsets.items():
        size = _shard_rows(examples)
        job = benchmark.name, loaded.address, export_format, name
        for number, path in enumerate(shard_paths(folder, name, manifest["subsets"][name]["shards"])):
            if not path.exists():
                missing[shards.Shard(*job, number * size, min(len(examples), (number + 1) * size))] = path

    total = sum(map(len, subsets.values()))
    todo = list(missing)
    finished = shards.on_ray(todo) if ray and todo else shards.on_processes(todo, workers or usable_cores())
    with tqdm(
        desc="Exporting", total=total, initial=total - sum(one.stop - one.start for one in todo), unit=" rows"
    ) as progress:
        for shard, encoded in finished:
            write_file(missing[shard], encoded)
            progress.update(shard.stop - shard.start)
    if export_format == "verl":
        write_file(folder / "reward.py", "from visgeo.adapters.verl import compute_score  # noqa: F401\n")
    # Last, so that a card marks a finished export.
    write_file(folder / "README.md", write_card(manifest, benchmark.summary))
    return {name: len(examples) for name, examples in subsets.items()}
