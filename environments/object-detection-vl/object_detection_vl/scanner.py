"""Finds detections in text that is JSON or Python only in places. One pass, no recursion, no repair."""

import json
import re
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from object_detection_vl import native
from visgeo.answers import MAX_ITEMS, OverLimit

BOX_KEYS = ("bbox_2d", "box_2d", "bbox", "box")

_MAX_DEPTH = 100
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SPECIAL_TOKEN = r"<\|\w{1,40}\|>"
_TOKEN = re.compile(rf"(?:\s++|(?://|\#)[^\n{{]*+|{_SPECIAL_TOKEN})*+(?:u?({_STRING})|([\w.+-]++)|(\S)|\Z)")
_START = re.compile(
    rf"""(?P<object>\{{(?=\s*+(?:[/#]|(?:"[^"\n]{{0,99}}+"|u?'[^'\n]{{0,99}}+'|\w{{1,40}}+)\s*+:|(?:["'].{{0,99}}+)?\Z)))
    |(?P<stray>["'](?:{"|".join(BOX_KEYS)})["']\s*+:\s*+[\[(]\s*+[-\d])
    |(?P<native>{native.OPENING})
    |(?P<empty>\[\s*+\](?=[ \t\r.`*$]*+(?:$|<)))""",
    re.X | re.M,
)
# `[]` stands alone at the start of a line, a sentence or a tag, or behind a colon; not in a list or in code.
_BEFORE_LONE_LIST = re.compile(r"(?:\A|(?<![\s,\[])\s*\n|(?<![\"'])[:.!>]|json)[\s`*$]*\Z")
_NUMBER = re.compile(r"\s*+[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?\s*+")
_ESCAPE = re.compile(r"\\(?:(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5})|(.))")
_ESCAPED = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_CLOSER = {"{": "}", "[": "]", "(": ")"}
_NOTHING = object()


@dataclass
class Found:
    """Boxes as the model wrote them."""

    boxes: list[list[float]] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    dropped: int = 0
    says_empty: bool = False

    def add(self, box: list[float] | None, label: str | None) -> None:
        if box is None:
            self.dropped += 1
            return
        self.boxes.append(box)
        self.labels.append(label)
        if len(self.boxes) > MAX_ITEMS:
            raise OverLimit


@dataclass(slots=True)
class _Open:
    """An object or a list that has not closed yet. It keeps only what a detection could need."""

    closer: str
    first_box: int
    dropped_before: int
    length: int = 0
    head: list[Any] = field(default_factory=list)  # its first values
    fields: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    holds_objects: bool = False

    def take(self, value: Any) -> None:
        if self.key in BOX_KEYS or self.key == "label":
            self.fields[self.key] = value
        if self.length < 4:
            self.head.append(None if isinstance(value, _Open) and value.length else value)
        self.holds_objects |= isinstance(value, _Open) and (value.closer == "}" or value.holds_objects)
        self.length += 1

    def box(self) -> Any:
        """The value under a box key, unless that key only wraps other detections."""
        values = [self.fields[key] for key in BOX_KEYS if key in self.fields]
        if numbers := next(filter(_four_numbers, values), None):
            return numbers
        wraps = any(isinstance(value, _Open) and (value.holds_objects or value.fields) for value in values)
        return _NOTHING if not values or wraps or (self.holds_objects and "label" not in self.fields) else values[0]


class _Word(str):
    """A value without quotes."""


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2])

    if "\\" not in token:
        return token[1:-1]
    # The round trip joins the two halves of an escaped emoji.
    return _ESCAPE.sub(character, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _four_numbers(value: Any) -> list[float] | None:
    if not isinstance(value, _Open) or value.closer == "}" or value.length != 4:
        return None
    if not all(isinstance(one, str) and _NUMBER.fullmatch(one) for one in value.head):
        return None
    return [float(one.strip()) for one in value.head]


def _forget_nested(item: _Open, found: Found) -> None:
    del found.boxes[item.first_box :], found.labels[item.first_box :]
    found.dropped = item.dropped_before


def _close_object(item: _Open, found: Found, outermost: bool) -> None:
    box, label = item.box(), item.fields.get("label")
    only = item.head[0] if item.length == 1 else None
    if outermost and isinstance(only, _Open) and only.closer == "]":
        found.says_empty = True
    elif box is not _NOTHING:
        _forget_nested(item, found)
        named = isinstance(label, str) and not (isinstance(label, _Word) and label in ("null", "None"))
        found.add(_four_numbers(box), str(label) if named else None)
    elif "label" in item.fields and len(found.boxes) == item.first_box:
        found.dropped += 1


def _abandon(stack: list[_Open], found: Found, cut_off: bool) -> None:
    """Drops the item in which the text broke. Complete ones in the wrappers around it stay."""
    for item in stack:
        if item.fields and item.box() is not _NOTHING:
            _forget_nested(item, found)
            found.dropped += 1
            return
    innermost = next(item for item in reversed(stack) if item.closer == "}")
    if len(found.boxes) == innermost.first_box and (cut_off or innermost.fields or innermost.key in BOX_KEYS):
        found.dropped += 1


def _read_object(text: str, start: int, found: Found) -> int:
    """Reads the object that opens at `start`, and returns where the search goes on."""
    stack = [_Open("}", len(found.boxes), found.dropped)]
    expects = "key"
    last_string = None
    for token in _TOKEN.finditer(text, start + 1):
        string, word, mark = token.groups()
        top = stack[-1]
        value: Any = _NOTHING
        if mark == top.closer and (expects in ("comma", "key") or (expects == "value" and mark != "}")):
            value = stack.pop()
            if mark == "}":
                _close_object(top, found, outermost=not stack)
            if not stack:
                return token.end()
        elif expects == "key" and (string or word):
            top.key, expects = (word or _unquoted(string)).lower(), "colon"
        elif expects == "colon" and mark == ":":
            expects = "value"
        elif expects == "comma" and mark == ",":
            expects = "key" if top.closer == "}" else "value"
        elif expects == "value" and (string or word):
            value = _unquoted(string) if string else _Word(word)
        elif expects == "value" and mark in _CLOSER and len(stack) < _MAX_DEPTH:
            stack.append(_Open(_CLOSER[mark], len(found.boxes), found.dropped))
            expects = "key" if mark == "{" else "value"
        else:
            unclosed_quote = mark in ("'", '"') and _rest_is_one_line(text, token.end())
            _abandon(stack, found, cut_off=token.lastindex is None or unclosed_quote)
            # A missing quote makes a string swallow the start of the next item.
            return last_string + 1 if last_string is not None else token.start(token.lastindex or 0)
        if value is not _NOTHING:
            stack[-1].take(value)
            expects = "comma"
        last_string = token.start(1) if string else None
    return len(text)


def _rest_is_one_line(text: str, position: int) -> bool:
    end = text.find("\n", position)
    return end in (-1, len(text) - 1)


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
            position = _read_object(text, start.start(), found)
        elif start.lastgroup == "native":
            mark = native.read(text, start)
            marks += [mark] if mark.boxes else []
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
    return found


def scan_unmarked(text: str) -> Found:
    """Native boxes without their tokens. Code can look like those, so this is a last resort."""
    found = Found()
    for box, label in native.read_unmarked(text):
        found.add(box, label)
    return found
