"""Chooses the part of a reply that answers with points, and puts them on the grid. The rules are those for boxes."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from object_detection_vl.frames import points_to_grid
from object_detection_vl.parsing import ends_empty, marked_parts, point_tags
from object_detection_vl.parsing.objects import read_object
from object_detection_vl.parsing.raw_detections import POINT, RawDetections
from object_detection_vl.parsing.scanner import stands_alone, start_pattern
from visgeo.answers import MAX_ITEMS, OverLimit, Reply, log_over_limit, visible_text
from visgeo.matching import Floats

_MAY_HOLD_ANSWER = re.compile(r"point|\[\s*+\]", re.I)
_START = start_pattern(POINT, point_tags.OPENING)
_FAR_OUTSIDE = 1e9


class Points(NamedTuple):
    """The points of a reply, as rows of x and y on the grid, with their labels. They may lie outside the image."""

    places: Floats
    labels: list[str | None]
    complete: bool  # no item was dropped
    in_tags: int = 0  # so many of the last points stood in Molmo's tags


def _scan(text: str) -> RawDetections:
    """Finds the points in any text, among prose and broken items. Raises OverLimit past the limit of points."""
    points, in_tags = RawDetections(shape=POINT), RawDetections(shape=POINT)
    position = 0
    while start := _START.search(text, position):
        position = start.end()
        if start.lastgroup == "object":
            position = read_object(text, start.start(), points)
        elif start.lastgroup == "native":
            position = point_tags.read(text, position, in_tags)
        elif start.lastgroup == "stray":
            points.dropped += 1
        elif not points.says_empty:
            points.says_empty = stands_alone(text, start.start())
        if points.dropped > MAX_ITEMS or in_tags.dropped > MAX_ITEMS:
            raise OverLimit
    for point, label in zip(in_tags.boxes, in_tags.labels, strict=True):
        points.add(point, label)
    points.on_grid = len(in_tags.boxes)
    points.dropped += in_tags.dropped
    return points


def _candidates(text: str) -> Iterator[RawDetections]:
    """Yields what each part of the reply holds, in the order in which the parts count."""
    if not _MAY_HOLD_ANSWER.search(text):
        return
    for part in marked_parts(text):
        if _MAY_HOLD_ANSWER.search(part):
            yield _scan(part.strip().removeprefix("json").lstrip())
    whole = _scan(text.strip())
    yield whole
    if not whole.boxes and ends_empty(text):
        yield RawDetections(dropped=whole.dropped, says_empty=True)


def _usable(raw: RawDetections, box_format: str, image_size: Sequence[float] | None) -> Points | None:
    """Puts the finite points of `raw` on the grid. Returns None if that leaves no answer."""
    if not raw.boxes:
        if raw.says_empty and not raw.dropped:
            return Points(np.empty((0, 2)), [], complete=True)
        return None
    written = np.array(raw.boxes)
    is_finite = np.isfinite(written).all(axis=1)
    if not is_finite.any():
        return None
    written = written.clip(-_FAR_OUTSIDE, _FAR_OUTSIDE)
    places = points_to_grid(written, box_format, image_size)
    if raw.on_grid:
        places[-raw.on_grid :] = written[-raw.on_grid :]
    complete = bool(is_finite.all() and not raw.dropped)
    in_tags = int(is_finite[len(written) - raw.on_grid :].sum())
    return Points(places[is_finite], list(compress(raw.labels, is_finite)), complete, in_tags)


def read_points(
    reply: Reply, box_format: str, image_size: Sequence[float] | None, starts_in_think: bool = False
) -> Points | None:
    """Returns the points of `reply` on the grid, or None if it holds no answer.

    `image_size` is that of the image as sent.
    """
    seen = 0
    try:
        for raw in _candidates(visible_text(reply, starts_in_think)):
            points = _usable(raw, box_format, image_size)
            if points is not None:
                return points
            seen += len(raw.boxes)
            if seen > MAX_ITEMS:
                raise OverLimit
    except OverLimit:
        log_over_limit(f"{MAX_ITEMS:,} points")
    return None
