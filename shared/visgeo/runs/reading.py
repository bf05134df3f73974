"""Finds saved runs."""

import os
from collections.abc import Sequence
from pathlib import Path

from visgeo.errors import VisgeoError
from visgeo.runs import record
from visgeo.runs.readers import classic, inspect_logs, traces
from visgeo.runs.readers.base import Run as Run
from visgeo.runs.readers.own import OwnRun

_USUAL_PLACES = ("outputs", "environments/*/outputs")
_READERS: dict[str, type[Run]] = {
    record.ROLLOUTS_FILE: OwnRun,
    classic.RESULTS_FILE: classic.ClassicRun,
    traces.TRACES_FILE: traces.TracesRun,
}


def _reader_of(path: Path) -> type[Run] | None:
    if path.name == record.ROLLOUTS_FILE and not path.with_name(record.SETTINGS_FILE).is_file():
        return None
    if path.name in _READERS:
        return _READERS[path.name]
    return inspect_logs.InspectRun if path.is_file() and inspect_logs.is_log(path) else None


def _run_files(top: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(top):
        skipped = record.PICTURES_FOLDER if record.SETTINGS_FILE in names else None
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != skipped)
        files += [Path(parent, name) for name in sorted(names) if _reader_of(Path(parent, name))]
    return files


def _opened(path: Path) -> Run:
    reader = _reader_of(path)
    assert reader is not None
    return reader(path)


def _newest() -> list[Path]:
    files = [file for place in _USUAL_PLACES for top in Path().glob(place) for file in _run_files(top)]
    files = [file for file in files if file.stat().st_size]
    if not files:
        raise VisgeoError("There is no saved run under ./outputs. Name a run's folder, or make one with `visgeo run`.")
    newest = max(files, key=lambda file: file.stat().st_mtime)
    is_of_a_suite = newest.name == record.ROLLOUTS_FILE and len(newest.parts) > 3
    return _run_files(newest.parents[2]) if is_of_a_suite else [newest]


def _named(path: Path) -> list[Path]:
    if not path.is_file():
        return _run_files(path)
    if path.name in (record.SETTINGS_FILE, classic.ClassicRun.settings_file):
        return _run_files(path.parent)
    return [path] if _reader_of(path) else []


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """The runs in or under `paths`. Without any, the newest under the working directory's outputs."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = _named(path)
        if not files:
            cause = "is not a run: it holds no saved rollouts" if path.exists() else "does not exist"
            raise VisgeoError(f"{path} {cause}. Name a folder that `visgeo run`, `vf-eval -s` or Inspect wrote.")
        for file in files:
            found.setdefault(file.resolve(), file)
    return [_opened(file) for file in (found.values() if paths else _newest())]


def refuse_to_overwrite(runs: Sequence[Run], *outputs: Path | None) -> None:
    """Raises if any of `outputs` is a file of one of `runs`."""
    kept = {path.resolve() for run in runs for path in (run.path, run.folder / run.settings_file)}
    for output in outputs:
        if output and output.resolve() in kept:
            raise VisgeoError(f"{output} is part of a run, and is never overwritten. Name another file.")
