"""Reads the box syntax that some models were trained to write.

Qwen2-VL  <|object_ref_start|>window<|object_ref_end|><|box_start|>(1,2),(3,4)<|box_end|>
InternVL  <ref>window</ref><box>[[1, 2, 3, 4], [5, 6, 7, 8]]</box>
GLM       window <|begin_of_box|>[[1,2,3,4]]<|end_of_box|>
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from visgeo.answers import MAX_ITEMS, OverLimit, without_special_tokens

OPENING = r"<\|box_start\|>|<box>|<\|begin_of_box\|>"

Box = list[float] | None  # None where it is broken

_REACH = 200  # characters around a box in which its label may stand
_N = r"\s*+(-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++))\s*+"
_CORNERS = rf"\({_N},{_N}\)\s*+,?\s*+\({_N},{_N}\)"
_BOX = re.compile(rf"{_CORNERS}|(?<=[\[(;]){_N},?{_N},?{_N},?{_N}(?=[\]);])")
_NUMBERS_ONLY = re.compile(rf"{_N},?{_N},?{_N},?{_N}")
_BROKEN_BOX = re.compile(r"[\[(;]\s*+[-.0-9]")
_CONTENT = re.compile(r"[^<{]*+")
_CLOSING = re.compile(r"<\|box_end\|>|</box>|<\|end_of_box\|>")
# Servers often strip special tokens, which leaves the label glued to its box.
_UNMARKED = re.compile(
    rf"(?<=[^\W_])(?:(?:{_CORNERS},?)++|\[(?:\[[0-9., ]++\],? ?)++(?:\]|[\[0-9., ]*+\Z)|[\[(]++[0-9][0-9.,() ]*+\Z)"
)

_REFERENCE = re.compile(r"(?:<ref>|<\|object_ref_start\|>)([^<]*+)(?:</ref>|<\|object_ref_end\|>)")
_CLAUSE_END = re.compile(r"[,;:>{}\[\]]|(?<=\w{3})\. ")
_DECORATION = " \t\r:=*`#\"'([-–.,;"
_BEFORE_NAME = re.compile(
    r"(?:\d+(?:[.)] *|$))?\**(?:(?:and|or|also)\b ?)?(?:(?:there|here) (?:is|are) |i (?:see|found) )?"
    r"(?:(?:the|an?|another) )?(?:(?:bounding )?(?:box|coordinates) (?:of|for) (?:the |an? )?)?",
    re.I,
)
_AFTER_NAME = re.compile(
    r"(?:'s (?:bounding )?box)?(?: in the (?:image|picture))?(?: (?:is|are))?(?: (?:located|found))?(?: (?:at|in))?$",
    re.I,
)


class Marked(NamedTuple):
    """Boxes between an opening and a closing token, each with any label that stands between those too."""

    start: int
    end: int
    boxes: list[tuple[Box, str | None]]
    says_empty: bool = False


def _name_in(clause: str) -> str | None:
    clause = clause.strip(_DECORATION)
    lead = _BEFORE_NAME.match(clause)
    name = _AFTER_NAME.sub("", clause[lead.end() if lead else 0 :], count=1).strip(_DECORATION)
    name = name if "(" in name else name.strip(")")
    return name if any(map(str.isalpha, name)) else None


def _last_name(text: str) -> str | None:
    line = without_special_tokens(text).rstrip(_DECORATION + "\n").rpartition("\n")[2]
    return _name_in(_CLAUSE_END.split(line)[-1])


def _boxes(content: str) -> list[tuple[Box, str | None]]:
    boxes: list[tuple[Box, str | None]] = []
    end, label = 0, None
    for found in _BOX.finditer(content):
        label = _last_name(content[max(end, found.start() - _REACH) : found.start()]) or label
        boxes.append(([float(number) for number in found.groups() if number], label))
        end = found.end()
        if len(boxes) > MAX_ITEMS:
            raise OverLimit
    return [*boxes, (None, None)] if _BROKEN_BOX.search(_BOX.sub("x", content)) else boxes


def read(text: str, opening: re.Match[str]) -> Marked:
    content = _CONTENT.match(text, opening.end())
    assert content is not None
    if text.startswith("{", content.end()):  # GLM puts JSON between the same tokens
        return Marked(opening.start(), opening.end(), [])
    closing = _CLOSING.match(text, content.end())
    boxes = _boxes(f"[{content[0]}]" if closing and _NUMBERS_ONLY.fullmatch(content[0]) else content[0])
    return Marked(
        opening.start(), closing.end() if closing else content.end(), boxes, "".join(content[0].split()) == "[]"
    )


def labelled(text: str, marks: Sequence[Marked]) -> Iterator[tuple[Box, str | None]]:
    """A reply puts all its labels before their boxes, or all after; its first box shows which."""
    ends, starts = [0, *(mark.end for mark in marks)], [*(mark.start for mark in marks), len(text)]
    label, labels_follow, referenced = None, False, False
    for index, mark in enumerate(marks):
        before = text[max(ends[index], mark.start - _REACH) : mark.start]
        after = text[mark.end : min(starts[index + 1], mark.end + _REACH)].partition("\n")[0]
        name_after = next(iter(_REFERENCE.findall(after)), None) or _name_in(
            _CLAUSE_END.split(without_special_tokens(after).strip(_DECORATION + "\n"))[0]
        )
        references = _REFERENCE.findall(before)
        if index == 0:
            labels_follow = bool(name_after) and not references and not _last_name(before.rpartition("\n")[2])
        referenced |= bool(references)
        if labels_follow:
            label = name_after
        elif referenced:
            label = references[-1] if references else label
        else:
            label = _last_name(before) or label
        yield from ((box, own_label or label) for box, own_label in mark.boxes)


def read_unmarked(text: str) -> Iterator[tuple[Box, str | None]]:
    end = 0
    for found in _UNMARKED.finditer(text):
        label = _last_name(text[max(end, found.start() - _REACH) : found.start()])
        end = found.end()
        yield from ((box, label) for box, _ in _boxes(found[0]))
