"""Loads tables from the hub or from parquet, and records which data they are."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from visgeo.errors import VisgeoError, first_line, suggestion
from visgeo.files import content_hash, list_files, split_named, split_of_path
from visgeo.inputs import hub
from visgeo.inputs.dataset_configs import files_of_config
from visgeo.inputs.hub import HubUnavailable as HubUnavailable
from visgeo.inputs.origin import Origin
from visgeo.inputs.tables import MemoryTable, ParquetTable, Table

PARQUET_SUFFIXES = (".parquet", ".pq")
UNSPLIT = ""  # the name of a dataset's only part, where it has no splits

_SHARD_NAME = re.compile(r"(.+?)-\d{5}(?:-of-\d{5}.*)?")


@dataclass(frozen=True)
class Tables:
    """A dataset's splits by name. Each is read when it is called."""

    origin: Origin
    splits: dict[str, Callable[[], Table]]

    def get(self, split: str) -> Table:
        """Reads the table of `split`. A dataset without splits gives its only table for any name."""
        if split in self.splits:
            return self.splits[split]()
        if list(self.splits) == [UNSPLIT]:
            return self.splits[UNSPLIT]()
        raise VisgeoError(f"{self.origin.dataset} has no split {split!r}. {suggestion(split, self.splits)}")


class SourceArguments(Protocol):
    """The arguments that say where tables are."""

    @property
    def path(self) -> Path | None:
        """The local file or folder, or None if the source is not local."""

    @property
    def dataset_repo_id(self) -> str | None:
        """The name of the dataset on the hub."""

    @property
    def revision(self) -> str | None:
        """The branch, tag or commit of the hub dataset, or None for its newest."""

    @property
    def dataset_config(self) -> str | None:
        """The config to read, where the dataset has several."""


def load_tables(config: SourceArguments, licences: dict[str, str] | None = None) -> Tables:
    """The hub dataset or the parquet files that `config` names."""
    if config.path is not None:
        return _local_tables(config.path, config.dataset_config)
    if not config.dataset_repo_id:
        raise VisgeoError('source="hub" needs a dataset_repo_id.')
    licence = (licences or {}).get(config.dataset_repo_id, "unknown")
    loaded, commit = hub.load(config.dataset_repo_id, config.dataset_config, config.revision)
    name = config.dataset_repo_id
    if config.dataset_config:
        name += f" ({config.dataset_config})"
    return Tables(Origin("hub", name, commit, licence=licence), _readers(loaded, name))


def _parquet_files(path: Path) -> list[Path]:
    files = list_files(path) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() in PARQUET_SUFFIXES]


def is_saved_dataset(path: Path) -> bool:
    """Whether `save_to_disk` of `datasets` wrote this folder."""
    return (path / "dataset_dict.json").is_file() or ((path / "state.json").is_file() and any(path.glob("*.arrow")))


def holds_tables(path: Path) -> bool:
    """Whether `path` is a parquet file, a folder with any, or a dataset that `datasets` saved."""
    return is_saved_dataset(path) or bool(_parquet_files(path))


def _readers(loaded: Any, name: str, folder: Path | None = None) -> dict[str, Callable[[], Table]]:
    def reader(split: str, rows: Any) -> Callable[[], Table]:
        return lambda: MemoryTable(rows.with_format("arrow")[:], f"{name} {split}".strip(), folder)

    parts = loaded if isinstance(loaded, dict) else {UNSPLIT: loaded}
    return {str(split): reader(split, rows) for split, rows in parts.items()}


def _saved_tables(path: Path) -> Tables:
    from datasets import load_from_disk

    try:
        loaded = load_from_disk(str(path))
    except (OSError, ValueError, KeyError) as error:
        raise VisgeoError(f"{path} can't be loaded ({first_line(error)}). Save the dataset again.") from None
    stored = [file for file in list_files(path) if file.suffix == ".arrow" and "cache-" not in file.name]
    return Tables(Origin("local", str(path), content_hash(stored)), _readers(loaded, str(path), path))


def _local_tables(path: Path, config_name: str | None) -> Tables:
    if is_saved_dataset(path):
        return _saved_tables(path)
    if path.is_dir():
        split_by_file = {file: _split_of(file.relative_to(path)) for file in _parquet_files(path)}
        if not split_by_file:
            raise VisgeoError(f"{path} holds no parquet file. Check the path and source_format.")
        files = files_of_config(path, split_by_file, config_name)
    else:
        split_by_file = {path: UNSPLIT}
        files = [path]
    splits = defaultdict(list)
    for file in files:
        splits[split_by_file[file]].append(file)

    def reader(shards: list[Path]) -> Callable[[], Table]:
        return lambda: ParquetTable(shards, str(path))

    origin = Origin("local", str(path), content_hash(files))
    return Tables(origin, {name: reader(shards) for name, shards in splits.items()})


def _split_of(file: Path) -> str:
    """The split of `file`. The hub names it `SPLIT-00000-of-00001.parquet`; people name it or its folder so."""
    shard = _SHARD_NAME.fullmatch(file.stem)
    if shard and shard[1].lower() not in ("part", "data", "shard"):
        return shard[1]
    if split_named(file.stem):
        return file.stem
    return split_of_path(file.parts[:-1]) or UNSPLIT
