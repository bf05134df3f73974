"""Reads the box syntax that some models were trained to write.

Qwen2-VL  <|object_ref_start|>window<|object_ref_end|><|box_start|>(1,2),(3,4)<|box_end|>
InternVL  <ref>window</ref><box>[[1, 2, 3, 4], [5, 6, 7, 8]]</box>
GLM       window <|begin_of_box|>[[1,2,3,4]]<|end_of_box|>
"""

import re
from collections.abc import Iterator

from visgeo.answers import MAX_ITEMS, OverLimit, without_special_tokens

OPENING = r"<\|box_start\|>|<box>|<\|begin_of_box\|>"

Box = list[float] | None  # None where it is broken

_REACH = 200  # characters around a box in which its label may stand
_N = r"\s*+(-?[0-9]++(?:\.[0-9]*+)?)\s*+"
_CORNERS = rf"\({_N},{_N}\)\s*+,?\s*+\({_N},{_N}\)"
_BOX = re.compile(rf"{_CORNERS}|[\[(]{_N},{_N},{_N},{_N}[\])]")
_BARE_BOX = re.compile(rf"{_N},?{_N},?{_N},?{_N}")
_CONTENT = re.compile(r"[^<{]*+")
_CLOSING = re.compile(r"<\|box_end\|>|</box>|<\|end_of_box\|>")
_REFERENCE = re.compile(r"(?:<ref>|<\|object_ref_start\|>)([^<]*+)(?:</ref>|<\|object_ref_end\|>)")
_PUNCTUATION = " \t\r\n:=*`\"'()[]-–.,;"
_BEFORE_NAME = re.compile(
    r"(?:\d+[.)] )?(?:and |also )?(?:there (?:is|are) |i (?:see|found) )?(?:(?:the|an?|another|one) )?"
    r"(?:(?:bounding )?(?:box|coordinates) (?:of|for) (?:the |an? )?)?",
    re.I,
)
_AFTER_NAME = re.compile(r"(?: (?:is|are))?(?: (?:located|found))?(?: (?:at|in))?$", re.I)
# Servers often strip special tokens, which leaves the label glued to its box.
_UNMARKED = re.compile(rf"(?<=[^\W\d_])(?:(?:{_CORNERS},?)++|\[\[[0-9][0-9.,\s\[\]]*+)")


def _boxes(content: str) -> list[Box]:
    boxes: list[Box] = []
    for found in _BOX.finditer(content):
        boxes.append([float(number) for number in found.groups() if number])
        if len(boxes) > MAX_ITEMS:
            raise OverLimit
    return [*boxes, None] if re.search("[0-9]", _BOX.sub("", content)) else boxes


def _name_in(clause: str) -> str | None:
    clause = clause.strip(_PUNCTUATION)
    opening = _BEFORE_NAME.match(clause)
    return _AFTER_NAME.sub("", clause[opening.end() if opening else 0 :], count=1).strip(_PUNCTUATION) or None


def _label_before(text: str) -> str | None:
    if references := _REFERENCE.findall(text):
        return references[-1]
    return _name_in(re.split(r"[\n,;:>]|\. ", without_special_tokens(text).rstrip(_PUNCTUATION))[-1])


def read(
    text: str, since: int, opening: re.Match[str], last_label: str | None
) -> tuple[list[Box] | None, str | None, int]:
    """The boxes behind `opening`, their label, and where they end. None for boxes, if it opens something else."""
    content = _CONTENT.match(text, opening.end())
    assert content is not None
    closing = _CLOSING.match(text, content.end())
    if text.startswith("{", content.end()):
        return None, last_label, opening.end()
    bare = _BARE_BOX.fullmatch(content[0]) if closing else None
    boxes: list[Box] = [[float(number) for number in bare.groups()]] if bare else _boxes(content[0])
    end = closing.end() if closing else content.end()
    if not boxes:
        return ([] if "".join(content[0].split()) == "[]" else None if closing else [None]), last_label, end
    label = _label_before(text[max(since, opening.start() - _REACH) : opening.start()])
    if label is None:
        # A name behind the box is its own only if no other box follows on that line.
        after = text[end : end + _REACH].partition("\n")[0]
        if not re.search(OPENING, after) and (label := _label_before(re.split(r"[,;]|\. ", after)[0])):
            end += len(after)
    return boxes, label or last_label, end


def read_unmarked(text: str) -> Iterator[tuple[Box, str | None]]:
    since = 0
    for found in _UNMARKED.finditer(text):
        label = _label_before(text[max(since, found.start() - _REACH) : found.start()])
        since = found.end()
        yield from ((box, label) for box in _boxes(found[0]))
