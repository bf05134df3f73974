"""Reads CSV and its relatives, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from visgeo.errors import Problems, VisgeoError

_HEADER_SEARCH = 50  # lines
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Delimited:
    """The text of a file whose header has been found."""

    path: Path
    text: str
    skipped: int  # lines above the header
    delimiter: str
    header: list[str]

    def rows(self, needed: int, problems: Problems, first_is_text: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Yields the cells of each row, with the number of the line on which it starts.

        Args:
            needed: The fewest cells that a row may have.
            problems: Gets the rows with too few cells, or too many.
            first_is_text: Whether the first column holds any text. A row that opens with "# " is then a comment only
                if its other cells are empty.
        """
        lines = io.StringIO(self.text)
        for _ in range(self.skipped + 1):
            lines.readline()
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        next_line = self.skipped + 2
        try:
            for cells in reader:
                line, next_line = next_line, self.skipped + 2 + reader.line_num
                if not "".join(cells).strip() or cells == self.header:
                    continue
                if cells[0].startswith("# ") and not (first_is_text and "".join(cells[1:]).strip()):
                    continue
                if "".join(cells[len(self.header) :]).strip() or len(cells) < needed:
                    problems.error(
                        f"{self.path}:{line}",
                        f"{len(cells)} cells, where the header has {len(self.header)}. Fill the row, or quote what "
                        f"holds a {self.delimiter!r}, such as a decimal comma.",
                    )
                else:
                    yield line, cells + [""] * (len(self.header) - len(cells))
        except csv.Error as error:
            raise VisgeoError(
                f"{self.path}:{next_line}: {error}. Close each quote, and double those inside a cell."
            ) from None


def find_header(path: Path, text: str, is_header: Callable[[list[str]], object]) -> Delimited | None:
    """Finds the first line of `text` that `is_header`, under whichever delimiter makes it so. None if no line is."""
    for skipped, line in enumerate(text.split("\n", _HEADER_SEARCH)[:_HEADER_SEARCH]):
        for delimiter in ",;\t| ":
            header = next(csv.reader([line[:10_000].strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(header):
                return Delimited(path, text, skipped, delimiter, header)
    return None


def first_cells(text: str) -> list[str]:
    """The cells of the first line of `text` that is not blank, for an error that says what was found."""
    return re.split(r"[,;\t|]", text.lstrip().partition("\n")[0])
