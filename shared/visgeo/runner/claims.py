"""Lets commands that work in one folder at the same time see each other's settings, before any has a score."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from visgeo.files import write_file
from visgeo.runs.record import Settings

# The settings of each run that a command is making, by its place in the folder, as in MODEL/ENTRY.
_CLAIM = TypeAdapter(dict[str, Settings])


def one_at_a_time(folder: Path) -> FileLock:
    """The lock to hold while reading the claims on `folder` and adding one."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".lock")


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".lock").unlink(missing_ok=True)


def claimed_runs(folder: Path) -> dict[Path, Settings]:
    """The runs that living commands are making in `folder`. The claims of killed ones are removed."""
    runs = {}
    for path in folder.glob(".claim-*.json"):
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0):
                pass
        except Timeout:
            for place, settings in _CLAIM.validate_json(path.read_bytes()).items():
                runs[folder / place] = settings
        else:
            _remove(path)
    return runs


@contextmanager
def claim(folder: Path, runs: Mapping[Path, Settings]) -> Iterator[None]:
    """Tells other commands of `runs` until the block ends. Enter it under `one_at_a_time`, and leave it outside."""
    path = folder / f".claim-{uuid.uuid4().hex[:8]}.json"
    by_place = {place.relative_to(folder).as_posix(): settings for place, settings in runs.items()}
    lock = FileLock(path.with_suffix(".lock"))
    with lock:
        write_file(path, _CLAIM.dump_json(by_place))
        try:
            yield
        finally:
            with one_at_a_time(folder):
                lock.release()
                _remove(path)
