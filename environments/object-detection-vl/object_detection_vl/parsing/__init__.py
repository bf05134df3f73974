"""Chooses the part of a reply that is the answer, and puts its boxes on the grid."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from object_detection_vl.frames import tidied, to_grid
from object_detection_vl.parsing.found import Found
from object_detection_vl.parsing.scanner import scan, scan_unmarked
from visgeo.answers import MAX_ITEMS, OverLimit, Reply, answer_blocks, code_fences, log_over_limit, visible_text
from visgeo.matching import Floats, areas

_MAY_HOLD_ANSWER = re.compile(r"box|<loc|<\|det|\[\s*+\]", re.I)
_MAY_HOLD_UNMARKED = re.compile(r"\]\]|\],|\) ?,? ?\(")
# An empty list that is neither an index nor a check box, with nothing after it but punctuation and tags.
_ENDS_EMPTY = re.compile(r"(?<![\w\[\])])(?<![-*] (?=\[ \]))\[\s*+\](?:[\s.!`*$\"'}]|\\[)\]]|<[^<>\n]{1,40}>)*+\Z")
_ENDING = 200  # characters


class Answer(NamedTuple):
    boxes: Floats
    labels: list[str | None]
    complete: bool  # no item was dropped


def _usable(found: Found, box_format: str, image_size: Sequence[float] | None) -> Answer | None:
    if not found.boxes:
        return Answer(np.empty((0, 4)), [], True) if found.says_empty and not found.dropped else None
    written = np.array(found.boxes)
    finite = np.isfinite(written)
    if not finite.all():
        written[~finite.all(axis=1)] = 0  # which leaves it no area
    boxes = to_grid(written, box_format, image_size)
    if found.on_grid:
        boxes[-found.on_grid :] = written[-found.on_grid :]
    boxes = tidied(boxes)
    kept = areas(boxes) > 0
    if kept.all():
        return Answer(boxes, found.labels, not found.dropped)
    return Answer(boxes[kept], list(compress(found.labels, kept)), False) if kept.any() else None


def _marked_parts(text: str) -> Iterator[str]:
    yield from answer_blocks(text)
    yield from code_fences(text)


def _candidates(text: str) -> Iterator[Found]:
    """What each part of the reply holds, in the order in which the parts count."""
    for part in _marked_parts(text):
        if _MAY_HOLD_ANSWER.search(part):
            yield scan(part)
    whole = scan(text) if _MAY_HOLD_ANSWER.search(text) else Found()
    yield whole
    for part in chain(_marked_parts(text), [text]):
        if _MAY_HOLD_UNMARKED.search(part):
            yield scan_unmarked(part)
    if not whole.boxes and _ENDS_EMPTY.search(text, max(0, len(text) - _ENDING)):
        yield Found(dropped=whole.dropped, says_empty=True)


def read_answer(
    reply: Reply, box_format: str, image_size: Sequence[float] | None, starts_in_think: bool = False
) -> Answer | None:
    """The boxes of `reply` on the grid, or None if it holds no answer. `image_size` is that of the image as sent."""
    text = visible_text(reply, starts_in_think)
    seen = 0
    try:
        for found in _candidates(text):
            if answer := _usable(found, box_format, image_size):
                return answer
            seen += len(found.boxes)
            if seen > MAX_ITEMS:
                raise OverLimit
    except OverLimit:
        log_over_limit(f"{MAX_ITEMS:,} boxes")
    return None
