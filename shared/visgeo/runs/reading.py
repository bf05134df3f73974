"""Finds saved runs."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from visgeo.errors import VisgeoError, log
from visgeo.files import natural_key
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
    if path.is_file() and inspect_logs.is_log(path):
        return inspect_logs.InspectRun
    return None


def _run_files(top: Path) -> list[Path]:
    files = []
    for parent, folders, names in os.walk(top):
        skipped = record.PICTURES_FOLDER if record.SETTINGS_FILE in names else None
        folders[:] = [name for name in sorted(folders, key=natural_key) if not name.startswith(".") and name != skipped]
        files += [Path(parent, name) for name in sorted(names, key=natural_key) if _reader_of(Path(parent, name))]
    return files


def _opened(path: Path) -> Run:
    reader = _reader_of(path)
    assert reader is not None
    return reader(path)


def _all_that_open(files: Iterable[Path], named: Collection[Path] = ()) -> list[Run]:
    """The runs in `files`. An Inspect log that can't be read may be another task's, so it only gets a warning.

    That is unless the user has `named` it, or there is no other run.
    """
    runs, errors = [], []
    for file in files:
        try:
            runs.append(_opened(file))
        except inspect_logs.UnreadableLog as error:
            if file in named:
                raise
            errors.append(error)
    if errors and not runs:
        raise errors[0]
    for error_of_log in errors:
        log.warning("Skipped: %s", error_of_log)
    return runs


def _with_its_suite(file: Path) -> list[Run]:
    is_of_a_suite = file.name == record.ROLLOUTS_FILE and len(file.parts) > 3
    return _all_that_open(_run_files(file.parents[2]) if is_of_a_suite else [file])


def _newest() -> list[Run]:
    files = []
    for place in _USUAL_PLACES:
        for top in Path().glob(place):
            files += [file for file in _run_files(top) if file.stat().st_size]
    files.sort(key=lambda file: file.stat().st_mtime, reverse=True)
    if not files:
        raise VisgeoError("There is no saved run under ./outputs. Name a run's folder, or make one with `visgeo run`.")
    for newest in files[:-1]:
        try:
            return _with_its_suite(newest)
        except inspect_logs.UnreadableLog as error:
            log.warning("Skipped: %s", error)
    return _with_its_suite(files[-1])


def _named(path: Path) -> list[Path]:
    if not path.is_file():
        return _run_files(path)
    if path.name in (record.SETTINGS_FILE, classic.ClassicRun.settings_file):
        return _run_files(path.parent)
    return [path] if _reader_of(path) else []


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """The runs in or under `paths`. Without any, the newest under the working directory's outputs."""
    by_real_path: dict[Path, Path] = {}
    for path in paths:
        files = _named(path)
        if not files:
            cause = "is not a run: it holds no saved rollouts" if path.exists() else "does not exist"
            raise VisgeoError(f"{path} {cause}. Name a folder that `visgeo run`, `vf-eval -s` or Inspect wrote.")
        for file in files:
            by_real_path.setdefault(file.resolve(), file)
    if not paths:
        return _newest()
    return _all_that_open(by_real_path.values(), named=paths)


def refuse_to_overwrite(runs: Sequence[Run], *outputs: Path | None) -> None:
    """Raises if any of `outputs` is a file of one of `runs`."""
    kept = set()
    for run in runs:
        kept.add(run.path.resolve())
        kept.add((run.folder / run.settings_file).resolve())
    for output in outputs:
        if output and output.resolve() in kept:
            raise VisgeoError(f"{output} is part of a run, and is never overwritten. Name another file.")
