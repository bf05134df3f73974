"""Compares objects by place and size. Whatever does not hold by a clear margin raises `Unclear`."""

import math
from collections.abc import Sequence
from itertools import pairwise

from object_detection_vl.phrases.layout import MARGIN, Box, Frame, Thing
from object_detection_vl.phrases.query import Most, Nth

_AREA_RATIO = 1.6  # a round window fills only 79% of its box
_LENGTH_RATIO = 1.3
_DISTANCE_RATIO = 1.3
_SHARE_IN_HALF = 0.85
_OFF_CENTRE = 0.04  # of the picture, whose middle is not drawn
_SHARE_IN_LINE = 0.7
_FARTHEST_NEIGHBOUR = 1.5  # times the larger of the two

_ACROSS = {"left": "top", "right": "top", "top": "left", "bottom": "left"}


class Unclear(Exception):
    """Careful people might not agree on what a step names."""


def clearly_exceeds(length: float, other: float, ratio: float) -> bool:
    """Tells whether `length` exceeds `other` both by the margin and by a `ratio`."""
    return length >= max(other * ratio, other + MARGIN)


def _span(box: Box, side: str) -> tuple[float, float]:
    """Returns where `box` starts and ends, on an axis that runs away from `side`."""
    if side == "left":
        return box[0], box[2]
    if side == "right":
        return -box[2], -box[0]
    if side == "top":
        return box[1], box[3]
    return -box[3], -box[1]


def _in_order(things: Sequence[Thing], side: str) -> list[Thing]:
    return sorted(things, key=lambda thing: sum(_span(thing.box, side)))


def _comes_before(first: Thing, second: Thing, side: str) -> bool:
    """Both edges must agree, since people go by either of them or by the middle."""
    (start, end), (next_start, next_end) = _span(first.box, side), _span(second.box, side)
    lead = max(MARGIN, min(end - start, next_end - next_start) / 2)
    return next_start - start >= lead and next_end - end >= lead


def nth(step: Nth, things: Sequence[Thing]) -> list[Thing]:
    """Returns the thing at a place in an order, or nothing if there are too few. No doubtful thing is counted."""
    ordered = _in_order(things, step.side)
    counted, rest = ordered[: step.number], ordered[step.number :]
    if any(thing.is_doubtful for thing in counted):
        raise Unclear
    if len(counted) < step.number:
        return []
    for first, second in (*pairwise(counted), *((counted[-1], later) for later in rest)):
        if not _comes_before(first, second, step.side):
            raise Unclear
    return counted[-1:]


def _sides(thing: Thing) -> tuple[float, float]:
    left, top, right, bottom = thing.box
    return right - left, bottom - top


def _is_larger(thing: Thing, other: Thing, quality: str) -> bool:
    (width, height), (other_width, other_height) = _sides(thing), _sides(other)
    if quality in ("widest", "narrowest"):
        return clearly_exceeds(width, other_width, _LENGTH_RATIO)
    if quality == "tallest":
        return clearly_exceeds(height, other_height, _LENGTH_RATIO)
    gains = width - other_width, height - other_height
    return min(gains) >= 0 and max(gains) >= MARGIN and width * height >= _AREA_RATIO * other_width * other_height


def with_most(step: Most, things: Sequence[Thing]) -> list[Thing]:
    """Returns the thing that stands out by its size. All must be seen whole."""
    if not things:
        return []
    if any(thing.is_doubtful or not thing.has_plain_size for thing in things):
        raise Unclear

    def beats(thing: Thing, other: Thing) -> bool:
        if step.quality in ("smallest", "narrowest"):
            return _is_larger(other, thing, step.quality)
        return _is_larger(thing, other, step.quality)

    best = things[0]
    for thing in things[1:]:
        if beats(thing, best):
            best = thing
    if not all(thing is best or beats(best, thing) for thing in things):
        raise Unclear
    return [best]


def in_half(side: str, things: Sequence[Thing], frame: Frame) -> list[Thing]:
    """Returns the things in one half of the picture. None may lie across its middle."""
    picture_start, picture_end = _span((0, 0, *frame), side)
    middle = (picture_start + picture_end) / 2
    kept = []
    for thing in things:
        start, end = _span(thing.box, side)
        offset = (start + end) / 2 - middle
        if abs(offset) < max(
            MARGIN, _OFF_CENTRE * (picture_end - picture_start), (_SHARE_IN_HALF - 0.5) * (end - start)
        ):
            raise Unclear
        if offset < 0:
            kept.append(thing)
    return kept


def in_row(side: str, things: Sequence[Thing]) -> list[Thing]:
    """Returns the top or bottom row: two or more things that are level, with a gap before all the others."""
    if not things:
        return []
    ordered = _in_order(things, side)
    start, end = _span(ordered[0].box, side)
    slack = (end - start) / 5
    row = []
    for thing in ordered:
        own_start, own_end = _span(thing.box, side)
        if abs(own_start - start) <= slack and abs(own_end - end) <= slack and not thing.is_doubtful:
            row.append(thing)
        elif own_start < end + MARGIN:
            raise Unclear
    if len(row) < 2:
        raise Unclear
    return row


def beyond(side: str, landmark: Thing, things: Sequence[Thing]) -> list[Thing]:
    """Returns the things that lie wholly on one side of `landmark`."""
    edge, _ = _span(landmark.box, side)
    kept = []
    for thing in things:
        start, end = _span(thing.box, side)
        if end <= edge - MARGIN:
            kept.append(thing)
        elif end < edge + max(MARGIN, (end - start) / 4):
            raise Unclear
    return kept


def _is_in_line(thing: Thing, landmark: Thing, side: str) -> bool:
    (start, end), (other_start, other_end) = _span(thing.box, _ACROSS[side]), _span(landmark.box, _ACROSS[side])
    shared = min(end, other_end) - max(start, other_start)
    if -MARGIN < shared < max(MARGIN, _SHARE_IN_LINE * min(end - start, other_end - other_start)):
        raise Unclear
    return shared > 0


def next_to(side: str, landmark: Thing, things: Sequence[Thing], everything: Sequence[Thing]) -> list[Thing]:
    """Returns the neighbour of `landmark` among `things`, or nothing if none is in line with it on that side."""
    edge, far_edge = _span(landmark.box, side)
    in_line = []
    for thing in things:
        if _span(thing.box, side)[0] < edge + MARGIN and _is_in_line(thing, landmark, side):
            in_line.append(thing)
    if not in_line:
        return []
    *farther, neighbour = _in_order(in_line, side)
    start, end = _span(neighbour.box, side)
    if neighbour.is_doubtful or not 0 <= edge - end <= _FARTHEST_NEIGHBOUR * max(end - start, far_edge - edge):
        raise Unclear
    if not all(_comes_before(thing, neighbour, side) for thing in farther):
        raise Unclear
    for other in everything:
        if end < sum(_span(other.box, side)) / 2 < edge and _is_in_line(other, landmark, side):
            raise Unclear
    return [neighbour]


def _distances(thing: Thing, landmark: Thing) -> tuple[float, float]:
    """Returns the distance between their middles, and that between their edges."""
    (left, top, right, bottom), other = thing.box, landmark.box
    middles = math.hypot(left + right - other[0] - other[2], top + bottom - other[1] - other[3]) / 2
    edges = math.hypot(max(0, left - other[2], other[0] - right), max(0, top - other[3], other[1] - bottom))
    return middles, edges


def nearest(landmark: Thing, things: Sequence[Thing]) -> list[Thing]:
    """Returns the thing that is closest to `landmark`, whether one measures from middles or from edges."""
    if not things:
        return []
    closest, *others = sorted(things, key=lambda thing: _distances(thing, landmark))
    if closest.is_doubtful:
        raise Unclear
    least = _distances(closest, landmark)
    for other in others:
        for distance, own in zip(_distances(other, landmark), least, strict=True):
            if not clearly_exceeds(distance, own, _DISTANCE_RATIO):
                raise Unclear
    return [closest]
