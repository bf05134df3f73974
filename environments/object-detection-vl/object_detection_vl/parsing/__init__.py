"""Chooses the part of a reply that is the answer, and puts its boxes on the grid."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from object_detection_vl.frames import tidied, to_grid
from object_detection_vl.parsing.raw_detections import RawDetections
from object_detection_vl.parsing.scanner import scan, scan_unmarked
from visgeo.answers import MAX_ITEMS, OverLimit, Reply, answer_blocks, code_fences, log_over_limit, visible_text
from visgeo.matching import Floats, areas

_MAY_HOLD_ANSWER = re.compile(r"box|<loc|<\|det|\[\s*+\]", re.I)
_MAY_HOLD_UNMARKED = re.compile(r"\]\]|\],|\) ?,? ?\(")
# An empty list that is neither an index nor a check box, with nothing after it but punctuation and tags.
_ENDS_EMPTY = re.compile(r"(?<![\w\[\])])(?<![-*] (?=\[ \]))\[\s*+\](?:[\s.!`*$\"'}]|\\[)\]]|<[^<>\n]{1,40}>)*+\Z")
_ENDING = 200  # characters


class Answer(NamedTuple):
    """An answer holds the usable boxes of a reply, on the grid, with their labels."""

    boxes: Floats
    labels: list[str | None]
    complete: bool  # no item was dropped


def _usable(detections: RawDetections, box_format: str, image_size: Sequence[float] | None) -> Answer | None:
    """Puts `detections` on the grid and drops those without area. Returns None if that leaves no answer."""
    if not detections.boxes:
        if detections.says_empty and not detections.dropped:
            return Answer(np.empty((0, 4)), [], complete=True)
        return None
    written = np.array(detections.boxes)
    finite = np.isfinite(written)
    if not finite.all():
        written[~finite.all(axis=1)] = 0  # which leaves it no area
    boxes = to_grid(written, box_format, image_size)
    if detections.on_grid:
        boxes[-detections.on_grid :] = written[-detections.on_grid :]
    boxes = tidied(boxes)
    kept = areas(boxes) > 0
    if kept.all():
        return Answer(boxes, detections.labels, not detections.dropped)
    if kept.any():
        return Answer(boxes[kept], list(compress(detections.labels, kept)), complete=False)
    return None


def marked_parts(text: str) -> Iterator[str]:
    """Yields the answer blocks of `text` and then its code fences, each last first."""
    yield from answer_blocks(text)
    yield from code_fences(text)


def ends_empty(text: str) -> bool:
    """Tells whether `text` ends with an empty list."""
    return bool(_ENDS_EMPTY.search(text, max(0, len(text) - _ENDING)))


def _candidates(text: str) -> Iterator[RawDetections]:
    """Yields what each part of the reply holds, in the order in which the parts count."""
    for part in marked_parts(text):
        if _MAY_HOLD_ANSWER.search(part):
            yield scan(part)
    whole = scan(text) if _MAY_HOLD_ANSWER.search(text) else RawDetections()
    yield whole
    for part in chain(marked_parts(text), [text]):
        if _MAY_HOLD_UNMARKED.search(part):
            yield scan_unmarked(part)
    if not whole.boxes and ends_empty(text):
        yield RawDetections(dropped=whole.dropped, says_empty=True)


def read_answer(
    reply: Reply, box_format: str, image_size: Sequence[float] | None, starts_in_think: bool = False
) -> Answer | None:
    """Returns the boxes of `reply` on the grid, or None if it holds no answer.

    `image_size` is that of the image as sent.
    """
    return read_written(reply, box_format, image_size, starts_in_think)[0]


def read_written(
    reply: Reply, box_format: str, image_size: Sequence[float] | None, starts_in_think: bool = False
) -> tuple[Answer | None, list[list[float]]]:
    """Returns what `read_answer` does, and the numbers of the boxes as they were written, usable or not."""
    text = visible_text(reply, starts_in_think)
    seen = 0
    unusable: list[list[float]] = []
    try:
        for detections in _candidates(text):
            answer = _usable(detections, box_format, image_size)
            if answer:
                return answer, detections.boxes
            unusable = unusable or detections.boxes
            seen += len(detections.boxes)
            if seen > MAX_ITEMS:
                raise OverLimit
    except OverLimit:
        log_over_limit(f"{MAX_ITEMS:,} boxes")
    return None, unusable
