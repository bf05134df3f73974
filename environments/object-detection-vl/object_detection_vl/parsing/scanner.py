"""Finds every detection in a piece of text, whichever way it is written."""

import json
import re
from itertools import chain

from object_detection_vl.parsing import location_tokens, native
from object_detection_vl.parsing.objects import read_object
from object_detection_vl.parsing.raw_detections import BOX, RawDetections, Shape
from visgeo.answers import MAX_ITEMS, OverLimit


def start_pattern(shape: Shape, native_opening: str) -> re.Pattern[str]:
    """Matches the start of an object, a key of `shape` outside of any, a model's native syntax, or an empty list."""
    return re.compile(
        rf"""(?P<object>\{{(?=\s*+(?:[/#]
            |(?:"[^"\n]{{0,99}}+"|u?'[^'\n]{{0,99}}+'|\w{{1,40}}+)\s*+:|(?:["'].{{0,99}}+)?\Z)))
        |(?P<stray>["'](?:{"|".join(shape.keys)})["']\s*+:\s*+[\[(]\s*+[-\d])
        |(?P<native>{native_opening})
        |(?P<empty>\[\s*+\](?=[ \t\r.`*$]*+(?:$|<)))""",
        re.X | re.M,
    )


_START = start_pattern(BOX, native.OPENING)
# `[]` stands alone at the start of a line, a sentence or a tag, or behind a colon; not in a list or in code.
_BEFORE_LONE_LIST = re.compile(r"(?:\A|(?<![\s,\[])\s*\n|(?<![\"'])[:.!>]|json)[\s`*$]*\Z")


def stands_alone(text: str, position: int) -> bool:
    """Tells whether the empty list at `position` in `text` is an answer, and no part of a list or of code."""
    return bool(_BEFORE_LONE_LIST.search(text[max(0, position - 40) : position]))


def _read_clean(text: str) -> RawDetections | None:
    """Reads the usual answer, a JSON list of box and label, with `json`, which is several times faster."""
    try:
        items = json.loads(text, parse_int=float)
        boxes, labels = [item["bbox_2d"] for item in items], [item["label"] for item in items]
        clean = set(map(len, items)) == {2} and set(map(type, labels)) == {str} and set(map(len, boxes)) == {4}
        if not clean or set(map(type, chain.from_iterable(boxes))) != {float}:
            return None
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if len(boxes) > MAX_ITEMS:
        raise OverLimit
    return RawDetections(boxes, labels)


def scan(text: str) -> RawDetections:
    """Finds the detections in `text`, by the fast way if it is clean JSON. Raises OverLimit past the limit of boxes."""
    stripped = text.strip().removeprefix("json").lstrip()
    if stripped[:1] == "[" and stripped[-1] == "]":
        clean = _read_clean(stripped)
        if clean:
            return clean
    return scan_loosely(stripped)


def scan_loosely(text: str) -> RawDetections:
    """Finds the detections in any text, among prose and broken items. Raises OverLimit past the limit of boxes."""
    detections = RawDetections()
    marks = []
    position = 0
    while start := _START.search(text, position):
        position = start.end()
        if start.lastgroup == "object":
            position = read_object(text, start.start(), detections)
        elif start.lastgroup == "native":
            mark = native.read(text, start)
            if mark.boxes:
                marks.append(mark)
            detections.says_empty |= mark.says_empty
            position = mark.end
        elif start.lastgroup == "stray":
            detections.dropped += 1
        elif not detections.says_empty:
            detections.says_empty = stands_alone(text, start.start())
        if len(marks) + detections.dropped > MAX_ITEMS:
            raise OverLimit
    for box, label in native.labelled(text, marks):
        detections.add(box, label)
    if "<loc" in text:
        for box, label in location_tokens.read(text):
            detections.add(box, label)
            detections.on_grid += box is not None
            if detections.dropped > MAX_ITEMS:
                raise OverLimit
    return detections


def scan_unmarked(text: str) -> RawDetections:
    """Finds native boxes that lack their tokens. Code can look like those, so this is a last resort."""
    detections = RawDetections()
    for box, label in native.read_unmarked(text):
        detections.add(box, label)
    return detections
