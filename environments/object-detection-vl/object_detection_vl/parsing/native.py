"""Reads the box syntax that some models were trained to write. Its numbers follow `box_format`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from object_detection_vl.parsing.names import REACH, first_name, last_name
from object_detection_vl.parsing.raw_detections import Box
from visgeo.answers import MAX_ITEMS, OverLimit


class Syntax(NamedTuple):
    """A syntax names the tokens that open and close a model's boxes, and those around their label if it has any."""

    box: tuple[str, str]
    label: tuple[str, str] | None = None


SYNTAXES = {
    "Qwen2-VL": Syntax(("<|box_start|>", "<|box_end|>"), ("<|object_ref_start|>", "<|object_ref_end|>")),
    "InternVL, Qwen-VL and MiniCPM-V": Syntax(("<box>", "</box>"), ("<ref>", "</ref>")),
    "DeepSeek": Syntax(("<|det|>", "<|/det|>"), ("<|ref|>", "<|/ref|>")),
    "GLM": Syntax(("<|begin_of_box|>", "<|end_of_box|>")),
}


def _any_of(pairs: list[tuple[str, str]], side: int) -> str:
    return "|".join(re.escape(pair[side]) for pair in pairs)


_BOX_TOKENS = [syntax.box for syntax in SYNTAXES.values()]
_LABEL_TOKENS = [syntax.label for syntax in SYNTAXES.values() if syntax.label]
OPENING = _any_of(_BOX_TOKENS, 0)

_N = r"\s*+(-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++))\s*+"
_CORNERS = rf"\({_N},{_N}\)\s*+,?\s*+\({_N},{_N}\)"
_BOX = re.compile(rf"{_CORNERS}|(?<=[\[(;]){_N},?{_N},?{_N},?{_N}(?=[\]);])")
_NUMBERS_ONLY = re.compile(rf"{_N},?{_N},?{_N},?{_N}")
_BROKEN_BOX = re.compile(r"[\[(;]\s*+[-.0-9]")
_CONTENT = re.compile(r"[^<{]*+")
_CLOSING = re.compile(_any_of(_BOX_TOKENS, 1))
# Servers often strip special tokens, which leaves the label glued to its box.
_UNMARKED = re.compile(
    rf"(?<=[^\W_])(?:(?:{_CORNERS},?)++|\[(?:\[[0-9., ]++\],? ?)++(?:\]|[\[0-9., ]*+\Z)|[\[(]++[0-9][0-9.,() ]*+\Z)"
)

_REFERENCE = re.compile(rf"(?:{_any_of(_LABEL_TOKENS, 0)})([^<]*+)(?:{_any_of(_LABEL_TOKENS, 1)})")


class Marked(NamedTuple):
    """A marked span holds the boxes between an opening and a closing token, each with any label inside the span."""

    start: int
    end: int
    boxes: list[tuple[Box, str | None]]
    says_empty: bool = False


def _boxes(content: str) -> list[tuple[Box, str | None]]:
    boxes: list[tuple[Box, str | None]] = []
    end, label = 0, None
    for match in _BOX.finditer(content):
        label = last_name(content[max(end, match.start() - REACH) : match.start()]) or label
        boxes.append(([float(number) for number in match.groups() if number], label))
        end = match.end()
        if len(boxes) > MAX_ITEMS:
            raise OverLimit
    if _BROKEN_BOX.search(_BOX.sub("x", content)):
        boxes.append((None, None))
    return boxes


def read(text: str, opening: re.Match[str]) -> Marked:
    """Reads the boxes that follow the `opening` token in `text`, up to the closing token if there is one."""
    content = _CONTENT.match(text, opening.end())
    assert content is not None
    if text.startswith("{", content.end()):  # GLM puts JSON between the same tokens
        return Marked(opening.start(), opening.end(), [])
    closing = _CLOSING.match(text, content.end())
    inside, end = content[0], content.end()
    says_empty = "".join(inside.split()) == "[]"
    if closing:
        end = closing.end()
        if _NUMBERS_ONLY.fullmatch(inside):
            inside = f"[{inside}]"
    return Marked(opening.start(), end, _boxes(inside), says_empty)


def _label_after(text: str, mark: Marked, next_start: int) -> str | None:
    after = text[mark.end : min(next_start, mark.end + REACH)].partition("\n")[0]
    reference = _REFERENCE.search(after)
    return reference[1] if reference else first_name(after)


def _labels_after(text: str, marks: Sequence[Marked]) -> Iterator[str | None]:
    next_starts = [*(mark.start for mark in marks[1:]), len(text)]
    for mark, next_start in zip(marks, next_starts, strict=True):
        yield _label_after(text, mark, next_start)


def _labels_before(text: str, marks: Sequence[Marked]) -> Iterator[str | None]:
    """Yields the label before each mark, which holds until the next label.

    Once a reply has put a label between tokens, its other words are no labels.
    """
    label, uses_tokens, end = None, False, 0
    for mark in marks:
        before = text[max(end, mark.start - REACH) : mark.start]
        end = mark.end
        references = _REFERENCE.findall(before)
        if references:
            label, uses_tokens = references[-1], True
        elif not uses_tokens:
            label = last_name(before) or label
        yield label


def labelled(text: str, marks: Sequence[Marked]) -> Iterator[tuple[Box, str | None]]:
    """Yields each box of `marks` with its label.

    A reply puts all its labels before their boxes, or all after; its first box shows which.
    """
    if not marks:
        return
    before = text[max(0, marks[0].start - REACH) : marks[0].start]
    is_named_before = _REFERENCE.search(before) or last_name(before.rpartition("\n")[2])
    labels_follow = not is_named_before and next(_labels_after(text, marks))
    labels = _labels_after(text, marks) if labels_follow else _labels_before(text, marks)
    for mark, label in zip(marks, labels, strict=True):
        for box, own_label in mark.boxes:
            yield box, own_label or label


def read_unmarked(text: str) -> Iterator[tuple[Box, str | None]]:
    """Yields each box that is glued to its label, as it is once a server has stripped the special tokens."""
    end = 0
    for match in _UNMARKED.finditer(text):
        label = last_name(text[max(end, match.start() - REACH) : match.start()])
        end = match.end()
        for box, _ in _boxes(match[0]):
            yield box, label
