"""The files of an export: its manifest and its shards."""

from pathlib import Path
from typing import Any, NamedTuple

from visgeo.errors import VisgeoError
from visgeo.files import read_json
from visgeo.inputs.tables import ParquetTable

MANIFEST = ".visgeo-export.json"  # hidden, or `datasets` would take it for data
FORMAT_VERSION = 1
MIX_FORMAT_VERSION = 2  # of an export of several entries, which earlier releases can't read


def is_export(path: Path) -> bool:
    """Whether `visgeo export` wrote the folder `path`."""
    return (path / MANIFEST).is_file()


def read_manifest(folder: Path) -> dict[str, Any]:
    """Reads what the export in `folder` says of itself. Raises if that is damaged or of another format version."""
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or manifest.get("format_version") not in (FORMAT_VERSION, MIX_FORMAT_VERSION):
        raise VisgeoError(f"{folder / MANIFEST} is damaged, or from a later visgeo. Upgrade, or export again.")
    return manifest


def entries_in(manifest: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """What `manifest` says of each of its entries, by name. An export of one environment has one, with no name."""
    return manifest.get("entries") or {"": manifest}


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


def _names(table: ParquetTable, name: str) -> list[str] | None:
    """The column `name`, which verl's format keeps within `extra_info`, or None if there is none."""
    if name in table.columns:
        return table.column(name).to_pylist()
    if "extra_info" in table.columns and table.schema.field("extra_info").type.get_field_index(name) >= 0:
        return [info[name] for info in table.column("extra_info").to_pylist()]
    return None


def row_ids(table: ParquetTable) -> list[str]:
    """The id of each row of an export in any format."""
    return _names(table, "id") or []


class RowExample(NamedTuple):
    """The example that a row was made from."""

    entry: str  # its key in `entries_in`
    id: str


def row_examples(table: ParquetTable) -> list[RowExample]:
    """The example of each row of an export in any format, mixed or not."""
    entries = _names(table, "entry") or [""] * len(table)
    ids = _names(table, "example_id") or row_ids(table)
    return list(map(RowExample, entries, ids))
