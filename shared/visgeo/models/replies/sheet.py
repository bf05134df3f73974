"""The `replies.csv` that `visgeo requests` writes into a folder, for a person to fill in."""

import csv
import io
import re
from collections.abc import Iterable
from typing import NamedTuple

from visgeo.errors import printable

FILE_NAME = "replies.csv"

_FORMULA = re.compile(r"[=+@'#]|-(?![\d.,-]+$)")  # a place such as -28,42 can run nothing
_VALUE = re.compile(r"\W|\d|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d", re.I)
_FAILED_FORMULA = re.compile(r"#(NAME\?|(ERROR|VALUE|REF|NUM|NULL|DIV/0|SPILL)!|N/A)|Err:5\d\d")
_OUTER_SPACE = re.compile(r"^\s|\s$")
_OWN_FILE = re.compile(r"(?:prompts|pictures)/\d+-([0-9a-f]{8})\.(?:txt|png|jpg)")


class SheetRow(NamedTuple):
    """One rollout. The fields are the sheet's columns, and the paths start at its folder."""

    entry: str
    id: str
    prompt_file: str
    picture: str
    reply: str = ""


def spelled(example_id: str) -> str:
    """`example_id` with escapes for what a cell would lose: line breaks, control characters and outer spaces."""
    return _OUTER_SPACE.sub(lambda space: f"\\u{ord(space[0]):04x}", printable(example_id))


def _guarded(cell: str, misread: re.Pattern[str]) -> str:
    return "'" + cell if misread.match(cell) else cell


def sheet_text(rows: Iterable[SheetRow]) -> str:
    """The CSV of `rows`, in which a spreadsheet finds no formula.

    Any other id is written as it is, so that a program can look it up. If a spreadsheet takes it for a number and
    saves it otherwise, the row's prompt file still tells the example.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(SheetRow._fields)
    for row in rows:
        writer.writerow(row._replace(entry=_guarded(row.entry, _VALUE), id=_guarded(spelled(row.id), _FORMULA)))
    text = buffer.getvalue()
    if text.isascii():
        return text
    return "\ufeff" + text  # without this mark, Excel does not read UTF-8


def why_no_reply(cell: str) -> str | None:
    """Why a sheet's reply `cell` holds nothing that a model said, or None if it does."""
    text = cell.strip()
    if not text:
        return "The reply is not filled in."
    if _FAILED_FORMULA.fullmatch(text):
        return f"A spreadsheet took the reply for a formula, and saved {text}. Paste it again after an apostrophe."
    return None


def hash_in(file_name: str) -> str | None:
    """The hash of the prompt that a sheet's `file_name` holds, or None if `visgeo requests` did not give that name."""
    match = _OWN_FILE.fullmatch(file_name.strip())
    return match[1] if match else None
