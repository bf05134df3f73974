"""One way to read rows, whether they came from the hub or from parquet files."""

import bisect
import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from visgeo.errors import VisgeoError, first_line
from visgeo.inputs.folders import Folder


class Table(Protocol):
    """Rows with named columns, wherever they are stored."""

    name: str
    columns: list[str]
    schema: Any

    def __len__(self) -> int: ...
    def column(self, name: str) -> Any:
        """Reads the whole column `name` as an Arrow array."""

    def cell(self, name: str, row: int) -> Any:
        """Reads the cell of column `name` in `row` as a Python value."""

    def where(self, row: int) -> str:
        """Says where `row` is, for a message to the user."""

    def image(self, name: str, row: int) -> bytes | Path:
        """Gives the image in column `name` of `row`, as its bytes or the path of its file."""


class MemoryTable:
    """An Arrow table. Those that `datasets` loads are mapped from disk."""

    def __init__(self, table: Any, name: str, folder: Path | None = None) -> None:
        self._table = table
        self._folder = None if folder is None else Folder(folder)
        self.name = name
        self.columns = list(table.column_names)
        self.schema = table.schema

    def __len__(self) -> int:
        return self._table.num_rows

    def column(self, name: str) -> Any:
        """Gives the whole column `name` as an Arrow array."""
        return self._table.column(name)

    def cell(self, name: str, row: int) -> Any:
        """Gives the cell of column `name` in `row` as a Python value."""
        return self._table.column(name)[row].as_py()

    def where(self, row: int) -> str:
        """Names the table and `row`, for a message to the user."""
        return f"{self.name}, row {row}"

    def image(self, name: str, row: int) -> bytes | Path:
        """Gives the image in a cell as bytes or a path. A path is looked up in the table's folder, if it has one."""
        stored = _image_in(self.cell(name, row))
        if isinstance(stored, bytes):
            return stored
        # In hub data, `datasets` itself writes the paths, for the files that it has downloaded.
        return Path(stored) if self._folder is None else self._folder.find(stored, self._folder.root)


class ParquetTable:
    """Parquet files as one table. A cell costs one row group, so that images are not all read."""

    def __init__(self, files: Sequence[Path], name: str) -> None:
        self.name = name
        self._files = files
        self._groups: list[tuple[Path, int]] = []
        self._first_rows: dict[Path, int] = {}
        counts: list[int] = []
        total = 0
        for path in files:
            metadata, schema = _read(path, lambda file: (file.metadata, file.schema_arrow))
            if path == files[0]:
                self.schema, self.columns = schema, schema.names
            elif set(schema.names) != set(self.columns):
                raise VisgeoError(f"{path} has other columns than {files[0]}. Keep one dataset in a folder.")
            self._first_rows[path] = total
            total += metadata.num_rows
            for group in range(metadata.num_row_groups):
                self._groups.append((path, group))
                counts.append(metadata.row_group(group).num_rows)
        self._starts = [0, *accumulate(counts)]
        self._group_column = lru_cache(maxsize=12)(self._read_group)
        self._folder = lru_cache(maxsize=4)(Folder)

    def __len__(self) -> int:
        return self._starts[-1]

    def _read_group(self, name: str, position: int) -> Any:
        path, group = self._groups[position]
        return _read(path, lambda file: file.read_row_group(group, columns=[name]).column(0))

    def _position(self, row: int) -> int:
        return bisect.bisect_right(self._starts, row) - 1

    def column(self, name: str) -> Any:
        """Reads the column `name` from every file, as one Arrow array."""
        parts = [_read(path, lambda file: file.read(columns=[name])) for path in self._files]
        try:
            return pa.concat_tables(parts, promote_options="permissive").column(0)
        except pa.ArrowException:
            raise VisgeoError(f"The files of {self.name} differ in the type of {name!r}. Save them alike.") from None

    def cell(self, name: str, row: int) -> Any:
        """Reads one cell as a Python value. The row groups that were read last are kept."""
        position = self._position(row)
        return self._group_column(name, position)[row - self._starts[position]].as_py()

    def where(self, row: int) -> str:
        """Names the file that holds `row`, and the row's number in it, for a message to the user."""
        path = self._groups[self._position(row)][0]
        return f"{path}, row {row - self._first_rows[path]}"

    def image(self, name: str, row: int) -> bytes | Path:
        """Gives the image in a cell as bytes or a path. A path is looked up in the dataset's folder."""
        stored = _image_in(self.cell(name, row))
        if isinstance(stored, bytes):
            return stored
        source = Path(self.name)
        near = self._groups[self._position(row)][0].parent
        return self._folder(source if source.is_dir() else source.parent).find(stored, near)


def _read(path: Path, read: Any) -> Any:
    try:
        with pq.ParquetFile(path) as file:
            return read(file)
    except (OSError, pa.ArrowException) as error:
        raise VisgeoError(f"{path} can't be read as parquet ({first_line(error)}). Save it again.") from None


def _image_in(cell: Any) -> bytes | str:
    stored = cell
    if isinstance(cell, dict):
        stored = cell.get("bytes") or cell.get("path")
    if not stored or not isinstance(stored, bytes | str):
        raise VisgeoError("The row holds no image. Fill or remove it.")
    return stored


def plain_name(name: object) -> str:
    """A column's name without case, spaces, punctuation or a unit in brackets."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", str(name).casefold())


def column_named(columns: Iterable[str], *names: str) -> str | None:
    """The column that matches the earliest of `names`, however it is spelled."""
    by_plain = {plain_name(column): column for column in reversed(list(columns))}
    for plain in map(plain_name, names):
        if plain in by_plain:
            return by_plain[plain]
    return None


def class_names(table: Table, column: str, *inner: str) -> list[str]:
    """The names of the ClassLabel in `column`, or in a field of it named in `inner`. Empty if there is none."""
    described = json.loads((table.schema.metadata or {}).get(b"huggingface", b"{}"))
    feature: Any = described.get("info", {}).get("features", {}).get(column)
    while feature:  # versions of `datasets` nest lists differently
        if isinstance(feature, list):
            feature = feature[0]
        elif feature.get("_type") == "ClassLabel":
            return feature["names"]
        else:
            feature = feature.get(column_named(feature, "feature", *inner))
    return []


def optional_cells(table: Table, *names: str) -> list[Any]:
    """The cells of the column with one of `names`, or None for each row."""
    column = column_named(table.columns, *names)
    return table.column(column).to_pylist() if column else [None] * len(table)


def require_column(table: Table, *names: str) -> str:
    """Finds the column that matches the earliest of `names`, or raises an error that lists the table's columns."""
    column = column_named(table.columns, *names)
    if column is None:
        raise VisgeoError(
            f"{table.name} has no column {names[0]!r}; found: {', '.join(table.columns)}. Rename or add it."
        )
    return column
