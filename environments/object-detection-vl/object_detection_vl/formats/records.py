"""The records of a JSON Lines file, or of an image folder's `metadata.csv` or `metadata.parquet`."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from visgeo.errors import Problems, VisgeoError
from visgeo.files import parse_json, read_text
from visgeo.inputs.delimited import find_header
from visgeo.inputs.tables import ParquetTable, plain_name

METADATA_TABLES = ("metadata.csv", "metadata.parquet")


def is_file_name(key: str) -> bool:
    """Tells whether `key` names the picture: `datasets` takes `file_name`, and any key that ends so."""
    return plain_name(key).endswith("filename")


def _parsed(cell: str) -> Any:
    """Parses a cell that holds a list or a dict, as JSON or as Python, which is how pandas writes it."""
    if cell.lstrip()[:1] in ("[", "{"):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell


def _csv_records(path: Path, problems: Problems) -> Iterator[tuple[str, Any]]:
    file = find_header(path, read_text(path), lambda names: len(names) > 1 and any(map(is_file_name, names)))
    if file is None:
        raise VisgeoError(f"{path}:1: the header needs file_name and a column of objects. Add them.")
    for line, cells in file.rows(1, problems):
        yield f"{path}:{line}", dict(zip(file.header, map(_parsed, cells), strict=False))


def _parquet_records(path: Path) -> Iterator[tuple[str, Any]]:
    table = ParquetTable([path], str(path))
    columns = [table.column(name).to_pylist() for name in table.columns]
    for row, cells in enumerate(zip(*columns, strict=True)):
        yield table.where(row), dict(zip(table.columns, cells, strict=True))


def records_of(path: Path, problems: Problems) -> Iterator[tuple[str, Any]]:
    """Yields each record of `path` with its place. Lines that can't be read go to `problems`."""
    if path.suffix.lower() == ".csv":
        yield from _csv_records(path, problems)
    elif path.suffix.lower() == ".parquet":
        yield from _parquet_records(path)
    else:
        for number, line in enumerate(read_text(path).split("\n"), start=1):
            if line.strip():
                with problems.at():
                    yield f"{path}:{number}", parse_json(line, path, number)
