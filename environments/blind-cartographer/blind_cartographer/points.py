"""Reads latitude, longitude and label from a CSV file or a table."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from blind_cartographer.grid import Places, wrapped
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import read_text
from visgeo.inputs.delimited import find_header, first_cells
from visgeo.inputs.tables import Table, class_names, column_named

_LATITUDES = ("lat", "latitude", "lat_deg", "latitude_deg", "center_lat", "lat_center", "decimal_latitude", "y")
_LONGITUDES = (
    *("lon", "longitude", "lng", "long", "lon_deg", "longitude_deg"),
    *("center_lon", "lon_center", "decimal_longitude", "x"),
)
_LAND_LABELS = ("is_land", "land", "land_mask", "land_label", "label", "land_or_water", "land_water", "answer")
_WATER_LABELS = ("is_water", "water", "is_ocean", "ocean", "is_sea")
_VAGUE_LABELS = ("labels", "truth", "ground_truth", "target", "class", "value", "mask", "surface", "type")
_SURFACES = {"land": True, "water": False, "sea": False, "ocean": False}
_FLAGS = dict.fromkeys(("true", "t", "yes", "wahr", "vrai"), 1.0) | dict.fromkeys(
    ("false", "f", "no", "falsch", "faux"), 0.0
)
_DEGREES = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*°?\s*([nsew]?)")

Row = tuple[Any, ...]  # its number, then latitude, longitude and what may be the label, as they are written


def _columns(names: Sequence[str]) -> tuple[str, str, list[str]] | None:
    """The latitude, the longitude, and the columns that may be the label, likeliest first."""
    lat, lon = column_named(names, *_LATITUDES), column_named(names, *_LONGITUDES)
    labels = [found for name in (*_LAND_LABELS, *_WATER_LABELS, *_VAGUE_LABELS) if (found := column_named(names, name))]
    return (lat, lon, list(dict.fromkeys(labels))) if lat and lon and labels else None


def _columns_not_found(where: object, names: Sequence[str]) -> VisgeoError:
    return VisgeoError(
        f"{where}: can't tell the latitude, longitude and label columns; found {brief(list(names), 300)}. "
        "Name them lat, lon and label, or use another source."
    )


def _plain(cell: Any) -> str:
    return str(cell).strip().lstrip("'").lower().replace("−", "-").replace(",", ".")


def _degrees(cell: Any, name: str, hemispheres: str, low: float, high: float) -> float:
    if type(cell) is float:
        value = cell
    elif (found := _DEGREES.fullmatch(_plain(cell))) and found[2] in hemispheres:
        value = -abs(float(found[1])) if found[2] == hemispheres[1] else float(found[1])
    else:
        raise VisgeoError(f"{name} {brief(cell)} is not a number. Write decimal degrees.")
    if not low <= value <= high:
        raise VisgeoError(
            f"{name} {brief(cell)} is not in [{low}, {high}]. Fix it, or check that the columns are not swapped."
        )
    return value


def _is_land(cell: Any, means_water: bool, land_values: Sequence[float] | None) -> bool:
    text = _plain(cell)
    if text in _SURFACES:
        return _SURFACES[text]
    try:
        value = _FLAGS[text] if text in _FLAGS else float(text)
    except ValueError:
        value = np.nan
    if land_values is not None and not np.isnan(value):
        return value in land_values
    if value not in (0, 1):
        raise VisgeoError(f"label {brief(cell)} is not 0/1, true/false or land/water. Fix it, or set land_values.")
    return bool(value) != means_water


def _label_position(first: Row, land_values: Sequence[float] | None) -> int:
    """A column named `Land` may hold countries, so the first whose value reads as a label is taken."""
    for position, cell in enumerate(first[3:]):
        with suppress(VisgeoError):
            _is_land(cell, False, land_values)
            return position
    return 0


def _places(
    rows: Iterator[Row],
    columns: tuple[str, str, list[str]],
    where: Callable[[int], str],
    land_values: Sequence[float] | None,
    problems: Problems,
) -> Places:
    first = list(islice(rows, 1))
    position = _label_position(first[0], land_values) if first else 0
    means_water = column_named([columns[2][position]], *_WATER_LABELS) is not None
    # A header such as `Longitude (°W)` counts the other way.
    north, east = (-1 if re.search(r"[(\[°]\s*[SW]\s*[)\]]", name) else 1 for name in columns[:2])
    labels: dict[Any, bool] = {}
    lats, lons, land = [], [], []
    for number, lat, lon, *cells in chain(first, rows):
        cell = cells[position]
        try:
            place = _degrees(lat, "latitude", "ns", -90, 90), _degrees(lon, "longitude", "ew", -180, 360)
            if (key := str(cell)) not in labels:
                labels[key] = _is_land(cell, means_water, land_values)
        except VisgeoError as error:
            problems.error(where(number), str(error))
        else:
            lats.append(place[0])
            lons.append(place[1])
            land.append(labels[key])
    problems.raise_errors()
    if not lats:
        raise VisgeoError(f"{where(0)}: there are no points. Add rows under the header.")
    return Places(north * np.array(lats) + 0.0, wrapped(east * np.array(lons)) + 0.0, np.array(land))


def from_table(table: Table, land_values: Sequence[float] | None, problems: Problems) -> Places:
    names = _columns(table.columns)
    if names is None:
        raise _columns_not_found(table.name, table.columns)

    def cells(name: str) -> list[Any]:
        column = table.column(name)
        if classes := class_names(table, name):
            return [dict(enumerate(classes)).get(cell) for cell in column.to_pylist()]
        # A float32 41.3 is 41.29999924 as a double.
        return column.cast("string").to_pylist() if column.type == "float32" else column.to_pylist()

    def where(row: int) -> str:
        return table.where(row) if len(table) else table.name

    rows = zip(range(len(table)), *map(cells, [*names[:2], *names[2]]), strict=True)
    return _places(rows, names, where, land_values, problems)


def from_csv(path: Path, land_values: Sequence[float] | None, problems: Problems) -> Places:
    """The header is the first row that names the three columns, under whichever delimiter makes it do so."""
    text = read_text(path)
    file = find_header(path, text, _columns)
    names = _columns(file.header) if file else None
    if file is None or names is None:
        raise _columns_not_found(f"{path}:1", first_cells(text))
    positions = [file.header.index(name) for name in (*names[:2], *names[2])]
    rows = ((line, *(cells[at] for at in positions)) for line, cells in file.rows(max(positions) + 1, problems))
    return _places(rows, names, lambda line: f"{path}:{line or 1}", land_values, problems)
