"""Finds every detection in a piece of text, whichever way it is written."""

import json
import re
from itertools import chain

from object_detection_vl.parsing import location_tokens, native
from object_detection_vl.parsing.found import Found
from object_detection_vl.parsing.objects import BOX_KEYS, read_object
from visgeo.answers import MAX_ITEMS, OverLimit

_START = re.compile(
    rf"""(?P<object>\{{(?=\s*+(?:[/#]|(?:"[^"\n]{{0,99}}+"|u?'[^'\n]{{0,99}}+'|\w{{1,40}}+)\s*+:|(?:["'].{{0,99}}+)?\Z)))
    |(?P<stray>["'](?:{"|".join(BOX_KEYS)})["']\s*+:\s*+[\[(]\s*+[-\d])
    |(?P<native>{native.OPENING})
    |(?P<empty>\[\s*+\](?=[ \t\r.`*$]*+(?:$|<)))""",
    re.X | re.M,
)
# `[]` stands alone at the start of a line, a sentence or a tag, or behind a colon; not in a list or in code.
_BEFORE_LONE_LIST = re.compile(r"(?:\A|(?<![\s,\[])\s*\n|(?<![\"'])[:.!>]|json)[\s`*$]*\Z")


def _read_clean(text: str) -> Found | None:
    """The usual answer, a JSON list of box and label, is read several times faster by `json`."""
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
    return Found(boxes, labels)


def scan(text: str) -> Found:
    """Raises OverLimit past the limit of boxes."""
    stripped = text.strip().removeprefix("json").lstrip()
    clean = _read_clean(stripped) if stripped[:1] == "[" and stripped[-1] == "]" else None
    return clean or scan_loosely(stripped)


def scan_loosely(text: str) -> Found:
    found = Found()
    marks = []
    position = 0
    while start := _START.search(text, position):
        position = start.end()
        if start.lastgroup == "object":
            position = read_object(text, start.start(), found)
        elif start.lastgroup == "native":
            mark = native.read(text, start)
            if mark.boxes:
                marks.append(mark)
            found.says_empty |= mark.says_empty
            position = mark.end
        elif start.lastgroup == "stray":
            found.dropped += 1
        elif not found.says_empty:
            found.says_empty = bool(_BEFORE_LONE_LIST.search(text[max(0, start.start() - 40) : start.start()]))
        if len(marks) + found.dropped > MAX_ITEMS:
            raise OverLimit
    for box, label in native.labelled(text, marks):
        found.add(box, label)
    for box, label in location_tokens.read(text) if "<loc" in text else ():
        found.add(box, label)
        found.on_grid += box is not None
        if found.dropped > MAX_ITEMS:
            raise OverLimit
    return found


def scan_unmarked(text: str) -> Found:
    """Native boxes without their tokens. Code can look like those, so this is a last resort."""
    found = Found()
    for box, label in native.read_unmarked(text):
        found.add(box, label)
    return found
