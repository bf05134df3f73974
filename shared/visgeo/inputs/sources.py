"""Loads tables from the hub or from parquet, and records which data they are."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from visgeo.errors import VisgeoError, first_line, suggestion
from visgeo.files import content_hash, list_files, split_named, split_of_path
from visgeo.inputs.origin import Origin
from visgeo.inputs.tables import MemoryTable, ParquetTable, Table

HUB_TIMEOUT_SECONDS = 4
PARQUET_SUFFIXES = (".parquet", ".pq")
UNSPLIT = ""  # the name of a dataset's only part, where it has no splits

_SHARD_NAME = re.compile(r"(.+?)-\d{5}(?:-of-\d{5}.*)?")


class HubUnavailable(VisgeoError):
    def __init__(self, repo_id: str, reason: str = "") -> None:
        super().__init__(
            f"The hub dataset {repo_id} can't be loaded ({reason}). Check dataset_repo_id, revision, the network "
            'and HF_TOKEN, or set source to "builtin" or to a downloaded copy.'
        )
        self.reason = reason


@dataclass(frozen=True)
class Tables:
    """A dataset's splits by name. Each is read when it is called."""

    origin: Origin
    splits: dict[str, Callable[[], Table]]

    def get(self, split: str) -> Table:
        if split in self.splits:
            return self.splits[split]()
        if list(self.splits) == [UNSPLIT]:
            return self.splits[UNSPLIT]()
        raise VisgeoError(f"{self.origin.dataset} has no split {split!r}. {suggestion(split, self.splits)}")


class SourceArguments(Protocol):
    """The arguments that say where tables are."""

    @property
    def path(self) -> Path | None: ...
    @property
    def dataset_repo_id(self) -> str | None: ...
    @property
    def revision(self) -> str | None: ...


def load_tables(config: SourceArguments, licences: dict[str, str] | None = None) -> Tables:
    """The hub dataset or the parquet files that `config` names."""
    if config.path is not None:
        return _local_tables(config.path)
    if not config.dataset_repo_id:
        raise VisgeoError('source="hub" needs a dataset_repo_id.')
    licence = (licences or {}).get(config.dataset_repo_id, "unknown")
    return _hub_tables(config.dataset_repo_id, config.revision, licence)


def _parquet_files(path: Path) -> list[Path]:
    files = list_files(path) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() in PARQUET_SUFFIXES]


def is_saved_dataset(path: Path) -> bool:
    """Whether `save_to_disk` of `datasets` wrote this folder."""
    return (path / "dataset_dict.json").is_file() or ((path / "state.json").is_file() and any(path.glob("*.arrow")))


def holds_tables(path: Path) -> bool:
    return is_saved_dataset(path) or bool(_parquet_files(path))


def _readers(loaded: Any, name: str, folder: Path | None = None) -> dict[str, Callable[[], Table]]:
    def reader(split: str, rows: Any) -> Callable[[], Table]:
        return lambda: MemoryTable(rows.with_format("arrow")[:], f"{name} {split}".strip(), folder)

    parts = loaded if isinstance(loaded, dict) else {UNSPLIT: loaded}
    return {str(split): reader(split, rows) for split, rows in parts.items()}


def _local_tables(path: Path) -> Tables:
    if is_saved_dataset(path):
        from datasets import load_from_disk

        try:
            loaded = load_from_disk(str(path))
        except (OSError, ValueError, KeyError) as error:
            raise VisgeoError(f"{path} can't be loaded ({first_line(error)}). Save the dataset again.") from None
        stored = [file for file in list_files(path) if file.suffix == ".arrow" and "cache-" not in file.name]
        return Tables(Origin("local", str(path), content_hash(stored)), _readers(loaded, str(path), path))
    files = _parquet_files(path) if path.is_dir() else [path]
    if not files:
        raise VisgeoError(f"{path} holds no parquet file. Check the path and source_format.")
    splits = defaultdict(list)
    for file in files:
        splits[_split_of(file.relative_to(path)) if path.is_dir() else UNSPLIT].append(file)

    def reader(shards: list[Path]) -> Callable[[], Table]:
        return lambda: ParquetTable(shards, str(path))

    origin = Origin("local", str(path), content_hash(files))
    return Tables(origin, {name: reader(shards) for name, shards in splits.items()})


def _split_of(file: Path) -> str:
    """The hub names a file `SPLIT-00000-of-00001.parquet`; people name it or its folder for the split."""
    shard = _SHARD_NAME.fullmatch(file.stem)
    if shard and shard[1].lower() not in ("part", "data", "shard"):
        return shard[1]
    return file.stem if split_named(file.stem) else split_of_path(file.parts[:-1]) or UNSPLIT


def _hub_tables(repo_id: str, revision: str | None, licence: str) -> Tables:
    import datasets

    try:
        commit, failure = _hub_commit(repo_id, revision), None
    except Exception as error:
        commit, failure = None, HubUnavailable(repo_id, _reason(error))
    try:
        # Machines without a network often hold a copy in the cache.
        with _offline() if failure else nullcontext():
            loaded = datasets.load_dataset(repo_id, revision=commit or revision)
    except Exception as error:
        raise failure or HubUnavailable(repo_id, _reason(error)) from None
    if failure:
        cached = (next(iter(loaded.values())) if isinstance(loaded, dict) else loaded).cache_files
        commit = Path(cached[0]["filename"]).parent.name if cached else None
        # Offline, `datasets` serves its newest copy, whichever revision was asked for.
        if revision and commit and not commit.startswith(revision):
            raise failure
    origin = Origin("hub", repo_id, commit or revision or "unknown", licence=licence)
    return Tables(origin, _readers(loaded, repo_id))


def _hub_commit(repo_id: str, revision: str | None) -> str | None:
    from huggingface_hub import HfApi

    answer: Future[str | None] = Future()

    def ask() -> None:
        try:
            answer.set_result(HfApi().dataset_info(repo_id, revision=revision, timeout=HUB_TIMEOUT_SECONDS).sha)
        except Exception as error:
            answer.set_exception(error)

    # The client's own timeout covers neither name look-up nor retries.
    threading.Thread(target=ask, daemon=True).start()
    return answer.result(timeout=HUB_TIMEOUT_SECONDS)


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer in {HUB_TIMEOUT_SECONDS} s"
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"HTTP {status}: {'missing or not accessible' if status in (401, 403, 404) else 'hub error'}"
    return "offline mode is on" if "Offline" in type(error).__name__ else first_line(error)[:100]


@contextmanager
def _offline() -> Iterator[None]:
    import datasets
    import huggingface_hub.constants

    settings: list[Any] = [datasets.config, huggingface_hub.constants]
    before = [module.HF_HUB_OFFLINE for module in settings]
    try:
        for module in settings:
            module.HF_HUB_OFFLINE = True
        yield
    finally:
        for module, value in zip(settings, before, strict=True):
            module.HF_HUB_OFFLINE = value
