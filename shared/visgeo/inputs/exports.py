"""The files of an export: its manifest and its shards."""

from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError
from visgeo.files import read_json
from visgeo.inputs.tables import ParquetTable

MANIFEST = ".visgeo-export.json"  # hidden, or `datasets` would take it for data
FORMAT_VERSION = 1


def is_export(path: Path) -> bool:
    """Whether `visgeo export` wrote the folder `path`."""
    return (path / MANIFEST).is_file()


def read_manifest(folder: Path) -> dict[str, Any]:
    """What the export in `folder` says of itself."""
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("format_version") != FORMAT_VERSION:
        raise VisgeoError(f"{folder / MANIFEST} is damaged, or from a later visgeo. Upgrade, or export again.")
    return manifest


def shard_paths(folder: Path, subset: str, count: int) -> list[Path]:
    """Where the `count` shards of `subset` lie."""
    return [folder / "data" / f"{subset}-{shard:05d}-of-{count:05d}.parquet" for shard in range(count)]


def read_subset(folder: Path, subset: str, described: dict[str, Any]) -> ParquetTable:
    """The rows of `subset`, checked against what the manifest has `described`."""
    paths = shard_paths(folder, subset, described["shards"])
    for path in paths:
        if not path.is_file():
            raise VisgeoError(f"{folder} lacks {path.name}. Run the same `visgeo export` again to finish it.")
    table = ParquetTable(paths, str(folder))
    if len(table) != described["rows"]:
        raise VisgeoError(
            f"{folder} has {len(table):,} {subset} rows, not the {described['rows']:,} exported. Export again."
        )
    return table
