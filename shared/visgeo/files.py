"""Reads files as people save them, and writes them atomically."""

import codecs
import glob
import hashlib
import json
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError

PARTIAL_SUFFIX = ".partial"

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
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


def decode_text(raw: bytes, fallback: str = "cp1252") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a BOM, else `fallback`. Every line ends in a plain newline."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if raw.startswith(mark)), "utf-8")
    if encoding == "utf-8" and raw[:200].count(0) > len(raw[:200]) // 4:
        encoding = "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = raw.decode(fallback, errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise VisgeoError(f"{path}: can't be read ({error.strerror}). Check the path.") from None


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path))


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise VisgeoError(f"{path}:{line}: not valid JSON ({error.msg}, column {error.colno}). Fix it.") from None
    except (ValueError, RecursionError):
        raise VisgeoError(f"{path}:{first_line}: the JSON is nested too deeply or has a huge number.") from None


def json_records(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each record of the file `path` with its line, whether `text` holds one a line, indented ones or one list."""
    decoder = json.JSONDecoder()
    in_list = text.lstrip().startswith("[") and not re.match(r"\s*\[.*\][ \t]*\n\s*\S", text)
    position, line, counted = text.find("[") + 1 if in_list else 0, 1, 0
    while start := _NEXT_RECORD.search(text, position):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        if in_list and start[0] == "]":
            return
        try:
            record, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise VisgeoError(f"{path}:{line}: not valid JSON ({reason}). Fix it.") from None
        yield line, record


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def fold(name: str) -> str:
    """`name` less what differs between systems and typists: letter case, outer spaces, how accents are stored."""
    # Box labels are compared by this too, so a change here changes scores.
    return unicodedata.normalize("NFC", name.strip().casefold())


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in a fixed order, less hidden ones and what file managers leave behind."""

    def kept(names: list[str]) -> list[str]:
        return sorted((name for name in names if name[0] != "." and name.lower() not in _CLUTTER), key=fold)

    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in visited else kept(folders)
        if real not in visited:
            base = Path(parent)
            found.extend(base / name for name in kept(names))
        visited.add(real)
    return found


def split_named(name: str) -> str | None:
    """`train`, `validation` or `test`, if a word of `name` is a spelling of one."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def split_of_path(parts: Iterable[str]) -> str | None:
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


def file_name_for(text: str) -> str:
    """A name that any file system takes, and that is not hidden. Two texts may share one."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "-", text)[-80:].strip("-.") or "unnamed"
