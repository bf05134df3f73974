"""Reads Molmo's `<point>` and `<points>` tags, which fix their own frame."""

import re
from collections.abc import Iterator

from object_detection_vl.frames import GRID
from object_detection_vl.parsing.names import REACH
from object_detection_vl.parsing.raw_detections import RawDetections
from visgeo.answers import MAX_ITEMS, OverLimit

OPENING = r"<(?i:points?)(?=\s++\w{1,20}+\s*+=)"

_PERCENT = GRID / 100
_ATTRIBUTE = re.compile(r"""[\s,]*+(\w{1,20}+)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([-+.\w]++)(?=[\s,/>]))""")
_OPEN_COORDS = re.compile(r"""\s*+coords\s*+=\s*+["']([\s0-9.;:]*+)""")
_TAG_END = re.compile(rf"\s*+(?:/>|>(?:([^<]{{0,{REACH}}}+)</(?i:point))?)")
_AXIS = re.compile(r"([xy])([0-9]*+)")
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)")
_PICTURE = re.compile(r"[^;:\t]++")

Point = list[float] | None  # None where it is broken


def _point(x: str, y: str, scale: float) -> Point:
    if _NUMBER.fullmatch(x) and _NUMBER.fullmatch(y):
        return [float(x) * scale, float(y) * scale]
    return None


def _in_percent(attributes: list[tuple[str, str]]) -> Iterator[Point]:
    """Yields the points of `x="61.5" y="40.6"`, or of `x1=… y1=… x2=…`, as the first Molmo writes them."""
    begun: dict[str, dict[str, str]] = {}
    for name, value in attributes:
        coordinate = _AXIS.fullmatch(name)
        if coordinate is None:
            continue
        axis, number = coordinate.groups()
        pair = begun.setdefault(number, {})
        if axis in pair:
            yield None
        pair[axis] = value.strip()
        if len(pair) == 2:
            del begun[number]
            yield _point(pair["x"], pair["y"], _PERCENT)
    for _ in begun:
        yield None


def _in_coords(coords: str) -> Iterator[Point]:
    """Yields the points of Molmo 2's `coords`: a picture's number, then each point's number, x and y of 1000."""
    for picture in _PICTURE.finditer(coords):
        numbers = picture[0].split()[1:]
        for start in range(0, len(numbers) - 2, 3):
            yield _point(numbers[start + 1], numbers[start + 2], 1)
        if len(numbers) % 3:
            yield None


def read(text: str, start: int, points: RawDetections) -> int:
    """Adds the points of the tag whose attributes begin at `start` to `points`, on the grid. Returns where it ends."""
    attributes = []
    position = start
    while attribute := _ATTRIBUTE.match(text, position):
        attributes.append((attribute[1].lower(), attribute[2] or attribute[3] or attribute[4] or ""))
        position = attribute.end()
    named = dict(attributes)
    label = named.get("alt", "")[:REACH] or None  # every point gets it, so a longer one would cost quadratic time
    cut_off = _OPEN_COORDS.match(text, position)
    if cut_off:
        named["coords"] = cut_off[1].rstrip("0123456789.")  # its last number may have been on its way to another
        position = cut_off.end()
    end = _TAG_END.match(text, position)
    if end:
        label = label or end[1]
    else:
        points.dropped += 1
    before = len(points.boxes) + points.dropped
    for point in _in_coords(named["coords"]) if "coords" in named else _in_percent(attributes):
        points.add(point, label)
        if points.dropped > MAX_ITEMS:
            raise OverLimit
    if end and len(points.boxes) + points.dropped == before:
        points.dropped += 1
    return position
