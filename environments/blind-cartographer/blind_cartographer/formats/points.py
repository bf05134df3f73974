"""Reads latitude, longitude and label from a CSV file or a table."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import Any

import numpy as np

from blind_cartographer.formats.columns import HEMISPHERE_WORDS, Axis, Columns, find_columns, means_water
from blind_cartographer.grid import Places, wrapped
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import read_text
from visgeo.inputs.delimited import find_header, first_cells
from visgeo.inputs.tables import Table, class_names, plain_name

_SURFACES = {"land": True, "water": False, "sea": False, "ocean": False}
_FLAGS = dict.fromkeys(("true", "t", "yes", "wahr", "vrai"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "falsch", "faux"), 0.0
)
_DEGREES = re.compile(r"([nsew]?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*°?\s*([nsew]?)")
_RANGES = {"ns": ("latitude", -90, 90), "ew": ("longitude", -180, 360)}
_SAMPLED_ROWS = 1000

Row = tuple[int, Mapping[int, Any] | Sequence[Any]]  # its number, and its cells by their place in the header


def _columns_not_found(where: object, names: Sequence[str]) -> VisgeoError:
    return VisgeoError(
        f"{where}: can't tell the latitude, longitude and label columns; found {brief(list(names), 300)}. "
        "Name them lat, lon and label, or use another source."
    )


def _plain(cell: Any) -> str:
    if cell is None:
        return ""
    return str(cell).strip().lstrip("'").lower().replace("−", "-").replace(",", ".")


def _letter(cell: Any) -> str:
    text = _plain(cell)
    return HEMISPHERE_WORDS.get(text, text)


def _with_hemisphere(axis: Axis, hemispheres: str, sample: list[Row]) -> Axis:
    if axis.hemisphere is not None:
        return axis
    for position in axis.maybe_hemisphere:
        letters = {_letter(cells[position]) for _, cells in sample} - {""}
        if letters and letters <= set(hemispheres):
            return axis._replace(hemisphere=position)
    return axis


def _degrees(cells: Any, axis: Axis, hemispheres: str) -> float:
    cell, (name, low, high) = cells[axis.position], _RANGES[hemispheres]
    letters = "" if axis.hemisphere is None else _letter(cells[axis.hemisphere])
    if type(cell) is float:
        value = cell
    else:
        match = _DEGREES.fullmatch(_plain(cell))
        if match is None:
            raise VisgeoError(f"{name} {brief(cell)} is not a number. Write decimal degrees.")
        letter_before, number, letter_after = match.groups()
        value, letters = float(number), letter_before + letters + letter_after
    if not letters:
        value *= axis.sign
    elif set(letters) == {hemispheres[1]}:
        value = -abs(value)
    elif set(letters) != {hemispheres[0]}:
        choice = " or ".join(hemispheres.upper())
        raise VisgeoError(f"{name} {brief(cell)} has the hemisphere {brief(letters.upper())}. Write {choice}, once.")
    # Counting westwards may also go all the way round.
    if not (low <= value <= high or (axis.sign < 0 and low <= -value <= high)):
        raise VisgeoError(
            f"{name} {brief(cell)} is not in [{low}, {high}]. Fix it, or check that the columns are not swapped."
        )
    return value


def _number(cell: Any) -> float:
    text = _plain(cell)
    if text in _FLAGS:
        return _FLAGS[text]
    try:
        return float(text)
    except ValueError:
        return np.nan


def _is_land(cell: Any, column: str, land_values: Sequence[float] | None, threshold: float | None) -> bool:
    text = _plain(cell)
    if text in _SURFACES:
        return _SURFACES[text]
    value = _number(cell)
    if threshold is not None and 0 <= value <= (100 if threshold > 1 else 1):
        return (value >= threshold) != means_water(column)
    if land_values is not None and not np.isnan(value):
        return value in land_values
    if value not in (0, 1):
        raise VisgeoError(
            f"label {brief(cell)} in the column {brief(column)} is not 0/1, true/false or land/water. "
            "Fix it, or set land_values or land_threshold."
        )
    return bool(value) != means_water(column)


def _label_position(names: Sequence[str], columns: Columns, sample: list[Row], problems: Problems) -> int:
    """Picks the label column by its name. `Land` is German for country, so it gives way if it holds no label."""
    first, *others = columns.labels
    if not others or plain_name(names[first]) != "land":
        return first
    for _, cells in sample:
        if _plain(cells[first]) in _SURFACES or not np.isnan(_number(cells[first])):
            return first
    problems.warn("", f"The column {names[first]!r} holds no label, so {names[others[0]]!r} is used.")
    return others[0]


def _places(
    rows: Iterator[Row],
    sample: list[Row],
    names: Sequence[str],
    columns: Columns,
    where: Callable[[int], str],
    land: tuple[Sequence[float] | None, float | None],
    problems: Problems,
) -> Places:
    lat, lon = _with_hemisphere(columns.lat, "ns", sample), _with_hemisphere(columns.lon, "ew", sample)
    position = _label_position(names, columns, sample, problems)
    known: dict[str, bool] = {}
    lats, lons, labels = [], [], []
    for number, cells in rows:
        try:
            place = _degrees(cells, lat, "ns"), _degrees(cells, lon, "ew")
            key = str(cells[position])
            if key not in known:
                known[key] = _is_land(cells[position], names[position], *land)
        except VisgeoError as error:
            problems.error(where(number), str(error))
        else:
            lats.append(place[0])
            lons.append(place[1])
            labels.append(known[key])
    problems.raise_errors()
    if not lats:
        raise VisgeoError(f"{where(0)}: there are no points. Add rows under the header.")
    return Places(np.array(lats) + 0.0, wrapped(np.array(lons)) + 0.0, np.array(labels))


def from_table(
    table: Table, land_values: Sequence[float] | None, problems: Problems, threshold: float | None = None
) -> Places:
    """Reads the points of `table`. A label is land if it is one of `land_values`, or reaches `threshold`."""
    names = list(table.columns)
    columns = find_columns(names)
    if columns is None:
        raise _columns_not_found(table.name, names)

    def cells(position: int) -> list[Any]:
        column = table.column(names[position])
        classes = dict(enumerate(class_names(table, names[position])))
        if classes:
            return [classes.get(cell) for cell in column.to_pylist()]
        if column.type == "float32":  # a float32 41.3 is 41.29999924 as a double
            column = column.cast("string")
        return column.to_pylist()

    def where(row: int) -> str:
        return table.where(row) if len(table) else table.name

    needed = set(columns.labels)
    for axis in (columns.lat, columns.lon):
        needed.add(axis.position)
        if axis.hemisphere is not None:
            needed.add(axis.hemisphere)
        needed.update(axis.maybe_hemisphere)
    rows = (dict(zip(needed, row, strict=True)) for row in zip(*map(cells, needed), strict=True))
    numbered, ahead = tee(enumerate(rows))
    sample: list[Row] = list(islice(ahead, _SAMPLED_ROWS))
    del ahead  # or every later row is kept for it
    return _places(numbered, sample, names, columns, where, (land_values, threshold), problems)


def from_csv(
    path: Path, land_values: Sequence[float] | None, problems: Problems, threshold: float | None = None
) -> Places:
    """Reads the points of a CSV file, with labels as `from_table` reads them.

    The header is the first row that names the three columns, under any delimiter.
    """
    text = read_text(path)
    file = find_header(path, text, find_columns)
    columns = find_columns(file.header) if file else None
    if file is None or columns is None:
        raise _columns_not_found(f"{path}:1", first_cells(text))

    def where(line: int) -> str:
        return f"{path}:{line or 1}"

    needed = max(columns.lat.position, columns.lon.position, columns.labels[0]) + 1
    sample: list[Row] = list(islice(file.rows(needed, Problems()), _SAMPLED_ROWS))
    return _places(file.rows(needed, problems), sample, file.header, columns, where, (land_values, threshold), problems)
