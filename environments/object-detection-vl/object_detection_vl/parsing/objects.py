"""Reads detections from objects that are JSON or Python only in places. One pass, no recursion, no repair."""

import re
from dataclasses import dataclass, field
from typing import Any

from object_detection_vl.parsing.raw_detections import RawDetections, Shape

LABEL_KEYS = ("label", "name", "class", "category")

_MAX_DEPTH = 100
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_SKIPPED = r"\s++|(?://|\#)[^\n{]*+|<\|\w{1,40}\|>"  # space, comments and special tokens
_TOKEN = re.compile(rf"(?:{_SKIPPED})*+(?:u?({_STRING})|([\w.+-]++)|(\S)|\Z)")
_NUMBER = re.compile(r"\s*+[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?\s*+")
_ESCAPE = re.compile(r"\\(?:(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5})|(.))")
_ESCAPED = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_CLOSER = {"{": "}", "[": "]", "(": ")"}


class _Word(str):
    """A value without quotes."""


@dataclass(slots=True)
class _Container:
    """An object or a list. It keeps only what a detection could need."""

    closer: str
    shape: Shape
    first_box: int  # how many boxes had been found when it opened
    dropped_before: int
    length: int = 0
    head: list[Any] = field(default_factory=list)  # its first four values; of a list, only its numbers
    fields: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    holds_objects: bool = False

    def take(self, value: Any) -> None:
        """Stores the next value of this object or list, if a detection could need it."""
        if self.key in self.shape.keys or self.key in LABEL_KEYS:
            self.fields[self.key] = value
        is_container = isinstance(value, _Container)
        if self.length < 4:
            self.head.append(value.numbers() if is_container else value)
        if is_container and (value.closer == "}" or value.holds_objects):
            self.holds_objects = True
        self.length += 1

    def numbers(self) -> list[float] | None:
        """Returns the numbers of a short list, also if they are wrapped in a further list, or are two corners."""
        if self.closer == "}" or self.length > 4:
            return None
        if all(isinstance(value, str) and _NUMBER.fullmatch(value) for value in self.head):
            return [float(value.strip()) for value in self.head]
        lengths = [len(value) if isinstance(value, list) else 0 for value in self.head]
        if lengths in self.shape.nestings:
            return [number for part in self.head for number in part]
        return None

    def coordinates(self) -> list[float] | None:
        """Returns the numbers of the first whole box or point under a key of the shape, or None if there is none."""
        for key in self.shape.keys:
            value = self.fields.get(key)
            if isinstance(value, _Container):
                numbers = value.numbers()
                if numbers and len(numbers) == self.shape.length:
                    return numbers
        return None

    def is_detection(self) -> bool:
        """Tells whether this object has a box key that does more than wrap other detections. The box may be broken."""
        values = [self.fields[key] for key in self.shape.keys if key in self.fields]
        if not values or self.coordinates():
            return bool(values)
        wraps = any(isinstance(value, _Container) and (value.holds_objects or value.fields) for value in values)
        return not wraps and ("label" in self.fields or not self.holds_objects)

    def label(self) -> str | None:
        """Returns the first text under a label key, or None if there is none."""
        for key in LABEL_KEYS:
            value = self.fields.get(key)
            is_null = isinstance(value, _Word) and value in ("null", "None")
            if isinstance(value, str) and not is_null:
                return str(value)
        return None


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code, letter = escape.groups()
        if code:
            return chr(int(code[1:], 16))
        return _ESCAPED.get(letter, letter)

    if "\\" not in token:
        return token[1:-1]
    # The round trip joins the two halves of an escaped emoji.
    return _ESCAPE.sub(character, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class _Reader:
    """Takes the tokens of one outermost object."""

    def __init__(self, detections: RawDetections) -> None:
        self.detections = detections
        self.stack: list[_Container] = []
        self.expects = ""
        self._open("{")

    def accept(self, string: str | None, word: str | None, mark: str | None) -> bool:
        """Takes the next token, and returns whether it may stand there."""
        top, expects = self.stack[-1], self.expects
        if mark == top.closer and (expects in ("comma", "key") or (expects == "value" and mark != "}")):
            self._close()
        elif expects == "key" and (string or word):
            top.key = (word or _unquoted(string or "")).lower()
            self.expects = "colon"
        elif expects == "colon" and mark == ":":
            self.expects = "value"
        elif expects == "comma" and mark == ",":
            self.expects = "key" if top.closer == "}" else "value"
        elif expects == "value" and (string or word):
            self._take(_unquoted(string) if string else _Word(word))
        elif expects == "value" and mark in _CLOSER and len(self.stack) < _MAX_DEPTH:
            self._open(mark)
        else:
            return False
        return True

    def _open(self, bracket: str) -> None:
        detections = self.detections
        self.stack.append(_Container(_CLOSER[bracket], detections.shape, len(detections.boxes), detections.dropped))
        self.expects = "key" if bracket == "{" else "value"

    def _take(self, value: Any) -> None:
        self.stack[-1].take(value)
        self.expects = "comma"

    def _close(self) -> None:
        item = self.stack.pop()
        if item.closer == "}":
            self._finish_object(item)
        if self.stack:
            self._take(item)

    def _forget_nested(self, item: _Container) -> None:
        del self.detections.boxes[item.first_box :], self.detections.labels[item.first_box :]
        self.detections.dropped = item.dropped_before

    def _finish_object(self, item: _Container) -> None:
        if not self.stack and item.head == [[]]:
            self.detections.says_empty = True
        elif item.is_detection():
            self._forget_nested(item)
            self.detections.add(item.coordinates(), item.label())
        elif "label" in item.fields and len(self.detections.boxes) == item.first_box:
            self.detections.dropped += 1

    def abandon(self, cut_off: bool) -> None:
        """Drops the item in which the text broke. Complete ones in the wrappers around it stay."""
        for item in self.stack:
            if item.fields and item.is_detection():
                self._forget_nested(item)
                self.detections.dropped += 1
                return
        innermost = next(item for item in reversed(self.stack) if item.closer == "}")
        keys = self.detections.shape.keys
        was_begun = innermost.key in keys or any(key in innermost.fields for key in ("label", *keys))
        if len(self.detections.boxes) == innermost.first_box and (cut_off or was_begun):
            self.detections.dropped += 1


def _rest_is_one_line(text: str, position: int) -> bool:
    return text.find("\n", position) in (-1, len(text) - 1)


def read_object(text: str, start: int, detections: RawDetections) -> int:
    """Adds what the object that opens at `start` holds to `detections`, and returns where the search goes on."""
    reader = _Reader(detections)
    last_string = None
    for token in _TOKEN.finditer(text, start + 1):
        string, word, mark = token.groups()
        if not reader.accept(string, word, mark):
            has_unclosed_quote = mark in ("'", '"') and _rest_is_one_line(text, token.end())
            reader.abandon(cut_off=token.lastindex is None or has_unclosed_quote)
            # A missing quote makes a string swallow the start of the next item.
            if last_string is not None:
                return last_string + 1
            return token.start(token.lastindex or 0)
        if not reader.stack:
            return token.end()
        last_string = token.start(1) if string else None
    return len(text)
