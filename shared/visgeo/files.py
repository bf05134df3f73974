"""Reads files as people save them, and writes them atomically."""

import glob
import hashlib
import json
import os
import re
import shutil
import unicodedata
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError, brief

PARTIAL_SUFFIX = ".partial"

_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_ANY_MESS = 100  # the library refuses what looks unlike prose, as a list of labels or a model's gibberish does
_CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini", "__pycache__"})
_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "trainval": "train",
    "val": "validation",
    "minival": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "eval": "validation",
    "test": "test",
    "testing": "test",
}
_NEXT_RECORD = re.compile(r"[^\s,\ufeff]")
_HASHED_BYTES = 32 * 2**20


class RepeatedKey(VisgeoError):
    """A JSON object has a key twice."""


def decode_text(raw: bytes, code_page: str = "cp1252") -> str:
    """The text in `raw`, which is Unicode or in `code_page`. Every line ends in a plain newline."""
    from charset_normalizer import from_bytes

    # Given all of these at once, the library takes a short "Tür" in UTF-8 or cp1252 for Chinese in UTF-16.
    encodings = _WIDE_ENCODINGS if b"\0" in raw[:4] else ["utf_8", "utf_16", code_page]
    matches = from_bytes(raw, threshold=_ANY_MESS, cp_isolation=encodings, preemptive_behaviour=False)
    # The best comes first. But valid UTF-8 is no accident, even where a code page makes likelier words of it.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise VisgeoError("The text is in an encoding that can't be read. Save it as UTF-8.")
    return str(match).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_bytes(path: Path) -> bytes:
    """The bytes of the file `path`. Raises a `VisgeoError` if it can't be read."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise VisgeoError(f"{path}: can't be read ({error.strerror}). Check the path.") from None


def read_text(path: Path, code_page: str = "cp1252") -> str:
    """The text of the file `path`, as `decode_text` gives it."""
    raw = read_bytes(path)
    try:
        return decode_text(raw, code_page)
    except VisgeoError as error:
        raise VisgeoError(f"{path}: {error}") from None


def with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for files that people edit or merge. Left to itself, `json` keeps the last of two keys."""
    parsed = dict(pairs)
    if len(parsed) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise RepeatedKey(f"the key {brief(key)} stands twice. Keep one of the two.")
    return parsed


def parse_json(text: str, path: Path, first_line: int = 1, unique_keys: bool = False) -> Any:
    """The JSON in `text`, which stands at `first_line` of the file `path`."""
    try:
        return json.loads(text, object_pairs_hook=with_unique_keys if unique_keys else None)
    except RepeatedKey as error:
        raise VisgeoError(f"{path}: {error}") from None
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise VisgeoError(f"{path}:{line}: not valid JSON ({error.msg}, column {error.colno}). Fix it.") from None
    except (ValueError, RecursionError):
        raise VisgeoError(f"{path}:{first_line}: the JSON is nested too deeply or has a huge number.") from None


def json_records(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each record of the file `path` with its line, whether `text` holds one a line, indented ones or one list."""
    decoder = json.JSONDecoder(object_pairs_hook=with_unique_keys)
    in_list = text.lstrip().startswith("[") and not re.match(r"\s*\[.*\][ \t]*\n\s*\S", text)
    position = text.find("[") + 1 if in_list else 0
    line, counted = 1, 0
    while start := _NEXT_RECORD.search(text, position):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        if in_list and start[0] == "]":
            return
        try:
            record, position = decoder.raw_decode(text, start.start())
        except RepeatedKey as error:
            raise VisgeoError(f"{path}:{line}: {error}") from None
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise VisgeoError(f"{path}:{line}: not valid JSON ({reason}). Fix it.") from None
        yield line, record


def read_json(path: Path) -> Any:
    """The JSON document in the file `path`. An error names the file and the line."""
    return parse_json(read_text(path), path)


def fold(name: str) -> str:
    """`name` less what differs between systems and typists: letter case, outer spaces, how accents are stored."""
    # Box labels are compared by this too, so a change here changes scores.
    return unicodedata.normalize("NFC", name.strip().casefold())


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in a fixed order, less hidden ones and what file managers leave behind."""

    def kept(names: list[str]) -> list[str]:
        return sorted((name for name in names if name[0] != "." and name.lower() not in _CLUTTER), key=fold)

    files: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = kept(folders)
        base = Path(parent)
        files.extend(base / name for name in kept(names))
    return files


def split_named(name: str) -> str | None:
    """`train`, `validation` or `test`, if a word of `name` is a spelling of one."""
    words = re.findall(r"[a-z]+", name.lower())
    for word in reversed(words):
        if word in _SPLIT_WORDS:
            return _SPLIT_WORDS[word]
    return None


def split_of_path(parts: Iterable[str]) -> str | None:
    """The split of the first of a path's `parts` that names one, or None if none does."""
    return next(filter(None, map(split_named, parts)), None)


def content_hash(paths: Iterable[Path]) -> str:
    """Identifies files by content. Of a large one, only the size and the two ends are read."""
    summary = hashlib.sha256()
    for path in paths:
        size = path.stat().st_size
        summary.update(str(size).encode())
        with path.open("rb") as file:
            summary.update(file.read(_HASHED_BYTES))
            if size > _HASHED_BYTES:
                file.seek(max(_HASHED_BYTES, size - _HASHED_BYTES))
                summary.update(file.read())
    return summary.hexdigest()[:16]


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds."""
    if path.is_dir():
        raise VisgeoError(f"{path} is a folder. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_path(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Writes `content` to `path`, whole or not at all. Text is saved as UTF-8."""
    with atomic_path(path) as partial:
        partial.write_bytes(content.encode("utf-8", "replace") if isinstance(content, str) else content)


def remove_leftovers(folder: Path, name: str | None = None) -> None:
    """Removes what killed writes have left in `folder`: those of the file or folder `name`, or else all."""
    start = "." if name is None else f".{glob.escape(name)}."
    for leftover in folder.glob(f"{start}*{PARTIAL_SUFFIX}"):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """A folder to fill, which becomes the new or empty `folder` only if the block succeeds."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise VisgeoError(f"{folder} already holds something, which is never overwritten. Name a new folder.")
    target = folder.resolve()
    remove_leftovers(target.parent, target.name)
    partial = _partial_path(target)
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.replace(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _partial_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")


def natural_key(name: str) -> list[Any]:
    """A sort key that goes by the value of each number in `name`, so that `step-200` comes before `step-1000`."""
    parts: list[Any] = re.split(r"([0-9]+)", name)
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0"), digits) for digits in parts[1::2]]
    return parts


def file_name_for(text: str) -> str:
    """A name that any file system takes, and that is not hidden. Two texts may share one."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[-80:].strip("-.") or "unnamed"
