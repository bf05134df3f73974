"""Writes a run. Each rollout is one line, saved as soon as it is graded, so a killed run loses nothing."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from visgeo.errors import VisgeoError
from visgeo.files import atomic_path, remove_leftovers, write_file
from visgeo.rollouts import Rollout, Turn
from visgeo.runs import record
from visgeo.runs.grading import graded
from visgeo.runs.readers.own import OwnRun
from visgeo.sampling import digest

_PICTURE_SUFFIXES = (".png", ".jpg")
_OF_A_CALL = "call-"  # begins the name of a picture that a tool returned


class Pictures:
    """The pictures of a run, each stored once. Those that other runs of the same entry hold are linked to."""

    def __init__(self, run_folder: Path, other_runs: Sequence[Path] = ()) -> None:
        self._own = run_folder / record.PICTURES_FOLDER
        self._folders = [self._own, *(folder / record.PICTURES_FOLDER for folder in other_runs)]

    def _find(self, name: str) -> Path | None:
        for folder in self._folders:
            for suffix in _PICTURE_SUFFIXES:
                path = folder / (name + suffix)
                if path.is_file():
                    return path
        return None

    def read(self, example_id: str) -> bytes | None:
        """The stored picture of an example, if there is one."""
        path = self._find(digest(example_id))
        return path.read_bytes() if path else None

    def store(self, example_id: str, encoded: bytes) -> Path:
        """Keeps `encoded` as the picture of an example, and returns its file."""
        return self._store(digest(example_id), encoded)

    def store_result(self, encoded: bytes) -> Path:
        """Keeps a picture that a tool returned, and returns its file, which equal pictures share."""
        return self._store(_OF_A_CALL + hashlib.sha256(encoded).hexdigest()[:32], encoded)

    def _store(self, name: str, encoded: bytes) -> Path:
        existing = self._find(name)
        if existing is not None and existing.parent == self._own:
            return existing
        path = self._own / (name + (".png" if encoded.startswith(b"\x89PNG") else ".jpg"))
        if existing is None or not _linked(existing, path):
            write_file(path, encoded)
        return path


def _linked(existing: Path, path: Path) -> bool:
    path.parent.mkdir(exist_ok=True)
    try:
        os.link(existing, path)
    except OSError:  # not every file system has hard links
        return False
    return True


class RunWriter:
    """Adds rollouts to the open file of a run, and stores their pictures."""

    def __init__(self, file: BinaryIO, pictures: Pictures) -> None:
        self._file = file
        self.pictures = pictures

    def record(self, rollout: Rollout, picture: bytes | None) -> None:
        """Grades `rollout`, and saves it with the `picture` that the model saw."""
        stored = None if picture is None else self.pictures.store(rollout.id, picture)
        files = {} if picture is None or stored is None else {picture: stored}
        turns = [self._with_stored_pictures(turn, files) for turn in rollout.turns]
        self._file.write(record.to_line(graded(rollout.model_copy(update={"picture": stored, "turns": turns}))))
        self._file.flush()

    def _with_stored_pictures(self, turn: Turn, files: Mapping[bytes, Path]) -> Turn:
        """`turn` with a file in place of each picture. Those in `files` have one already."""
        calls = []
        for call in turn.calls:
            encoded = call.image_bytes()
            path = None
            if encoded is not None:
                path = files.get(encoded) or self.pictures.store_result(encoded)
            calls.append(call.model_copy(update={"picture": path}))
        return turn.model_copy(update={"calls": calls})


def _tidy(path: Path) -> None:
    """Drops the errors that have been retried, and a line that a kill has torn, with the pictures of their calls."""
    run = OwnRun(path)
    kept = set()
    unused = set((run.folder / record.PICTURES_FOLDER).glob(f"{_OF_A_CALL}*"))
    for line in run.lines():
        kept.add(line.position)
        unused.difference_update(call.picture for call in line.rollout.calls)
    if run.counts["retried"] or run.counts["broken"] or run.counts["repeated"]:
        with atomic_path(path) as partial, path.open("rb") as old, partial.open("wb") as new:
            position = 0
            for text in old:
                if position in kept:
                    new.write(text)
                position += len(text)
    for picture in unused:
        picture.unlink()


def _ends_mid_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes from writing the run in `folder`. The lock ends with this process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise VisgeoError(f"Another process is writing {folder}. Wait for it, or name another folder.") from None
    with lock:
        yield


def write_settings(folder: Path, settings: record.Settings) -> None:
    """Saves `settings` as those of the run in `folder`."""
    write_file(folder / record.SETTINGS_FILE, json.dumps(settings.model_dump(), indent=2) + "\n")


@contextmanager
def writing(folder: Path, settings: record.Settings, other_runs: Sequence[Path] = ()) -> Iterator[RunWriter]:
    """Starts or continues the run in `folder`. `other_runs` are folders that may hold its pictures already."""
    remove_leftovers(folder)
    remove_leftovers(folder / record.PICTURES_FOLDER)
    write_settings(folder, settings)
    path = folder / record.ROLLOUTS_FILE
    had_pictures = (folder / record.PICTURES_FOLDER).exists()  # a kill may have come before the first line
    with path.open("ab") as file:
        is_resumed = file.tell() > 0
        if is_resumed and _ends_mid_line(path):
            file.write(b"\n")
        yield RunWriter(file, Pictures(folder, other_runs))
    if is_resumed or had_pictures:
        _tidy(path)
