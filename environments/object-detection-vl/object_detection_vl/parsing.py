"""Chooses the part of a reply that is the answer, and puts its boxes on the grid."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from object_detection_vl.frames import tidied, to_grid
from object_detection_vl.scanner import Found, scan, scan_unmarked
from visgeo.answers import MAX_ITEMS, OverLimit, Reply, answer_blocks, code_fences, log_over_limit, visible_text
from visgeo.matching import Floats, areas

_MAY_HOLD_ANSWER = re.compile(r"box|\[\s*+\]", re.I)
_MAY_HOLD_UNMARKED = re.compile(r"\]\]|\],|\) ?,? ?\(")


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
    boxes = tidied(to_grid(written, box_format, image_size))
    kept = areas(boxes) > 0
    if kept.all():
        return Answer(boxes, found.labels, not found.dropped)
    return Answer(boxes[kept], list(compress(found.labels, kept)), False) if kept.any() else None


def _candidates(text: str) -> Iterator[Found]:
    """What each part of the reply holds, in the order in which the parts count."""
    for read, sign in ((scan, _MAY_HOLD_ANSWER), (scan_unmarked, _MAY_HOLD_UNMARKED)):
        for parts in (answer_blocks, code_fences):
            yield from map(read, filter(sign.search, parts(text)))
        if sign.search(text):
            yield read(text)


def read_answer(
    reply: Reply, box_format: str, image_size: Sequence[float] | None, starts_in_think: bool = False
) -> Answer | None:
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
