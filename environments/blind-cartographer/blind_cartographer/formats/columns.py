"""Tells from a table's header which columns hold the place and the label."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from visgeo.inputs.tables import column_named, plain_name

_LATITUDES = ("lat", "latitude", "lat_deg", "latitude_deg", "center_lat", "lat_center", "decimal_latitude", "y")
_LONGITUDES = (
    *("lon", "longitude", "lng", "long", "lon_deg", "longitude_deg"),
    *("center_lon", "lon_center", "decimal_longitude", "x"),
)
_LAND_LABELS = ("is_land", "land", "land_mask", "land_label", "label", "land_or_water", "land_water", "answer")
_WATER_LABELS = ("is_water", "water", "is_ocean", "ocean", "is_sea")
_VAGUE_LABELS = ("labels", "truth", "ground_truth", "target", "class", "value", "mask", "surface", "type")
_SIDE = "(hem|hemi|hemisphere|dir|direction|ref|card|cardinal|h)"
_OWN_SIDE = {
    "ns": f"(lat|latitude)({_SIDE}|ns)|{_SIDE}(lat|latitude|ns)|(ns|sn|nors|northsouth){_SIDE}?",
    "ew": f"(lon|long|lng|longitude)({_SIDE}|ew)|{_SIDE}(lon|long|lng|longitude|ew)|(ew|we|eorw|eastwest){_SIDE}?",
}
HEMISPHERE_WORDS = {"north": "n", "south": "s", "east": "e", "west": "w"}


class Axis(NamedTuple):
    """Where a table holds its latitude, or its longitude. Numbers are positions in the header."""

    position: int
    sign: int  # of a number without a hemisphere: -1 under a header such as `Longitude (°W)`
    hemisphere: int | None  # a column that is named as its hemisphere
    maybe_hemisphere: list[int]  # columns that are its hemisphere if they hold nothing else


class Columns(NamedTuple):
    """Where a table holds its latitude, its longitude and the columns that may be its label."""

    lat: Axis
    lon: Axis
    labels: list[int]  # the likeliest first


def _sign(name: str, hemispheres: str) -> int:
    unit = " ".join(re.findall(r"[(\[](.*?)[)\]]", name.lower()))
    words = {HEMISPHERE_WORDS.get(word, word) for word in re.findall(r"[a-z]+|[-−]", unit)}
    counts_the_other_way = hemispheres[1] in words and words.isdisjoint({hemispheres[0], "negative", "-", "−"})
    return -1 if counts_the_other_way else 1


def _axis(names: Sequence[str], name: str, hemispheres: str) -> Axis:
    position = names.index(name)
    hemisphere = None
    maybe_hemisphere = []
    for index, plain in enumerate(map(plain_name, names)):
        if hemisphere is None and re.fullmatch(_OWN_SIDE[hemispheres], plain):
            hemisphere = index
        if index == position + 1 or re.fullmatch(r"hemi(sphere)?\d*", plain):
            maybe_hemisphere.append(index)
    return Axis(position, _sign(name, hemispheres), hemisphere, maybe_hemisphere)


def find_columns(names: Sequence[str]) -> Columns | None:
    """The columns among `names`, or None if one of latitude, longitude and label is missing."""
    lat, lon = column_named(names, *_LATITUDES), column_named(names, *_LONGITUDES)
    labels = []
    for name in (*_LAND_LABELS, *_WATER_LABELS, *_VAGUE_LABELS):
        column = column_named(names, name)
        if column:
            labels.append(names.index(column))
    if not (lat and lon and labels):
        return None
    return Columns(_axis(names, lat, "ns"), _axis(names, lon, "ew"), labels)


def means_water(name: str) -> bool:
    """Whether a 1 in the label column `name` is water."""
    return column_named([name], *_WATER_LABELS) is not None
