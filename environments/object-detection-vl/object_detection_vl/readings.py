"""Reads the reply of a rollout and pairs it with the truth, once for all the parts of a report."""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, TypeVar

import numpy as np

from object_detection_vl.parsing import Answer, read_written
from object_detection_vl.parsing.points import Points
from object_detection_vl.pointing import matching
from object_detection_vl.pointing.scoring import points_in
from object_detection_vl.scoring import Matches, Truth, match, read_truth, with_one_label
from visgeo.rollouts import Rollout

_Reading = TypeVar("_Reading")


class BoxReading(NamedTuple):
    """The boxes of a rollout's reply, paired with the true ones. A reply with no answer has no matches."""

    answer: Answer | None
    written: list[list[float]]  # the numbers of its boxes as the model wrote them, usable or not
    truth: Truth
    matches: Matches | None


class PointReading(NamedTuple):
    """The points of a rollout's reply, paired with the true boxes. A reply with no answer has no points."""

    points: Points
    truth: Truth
    hits: matching.Hits


def _keeping_the_last(read: Callable[[Rollout], _Reading]) -> Callable[[Rollout], _Reading]:
    """A report asks in turn for a rollout's categories, cause and tallies. `lru_cache` can't hash a rollout."""
    last: tuple[Rollout, _Reading] | None = None

    @wraps(read)
    def read_once(rollout: Rollout) -> _Reading:
        nonlocal last
        kept = last  # another thread may replace it
        if kept is None or kept[0] is not rollout:
            kept = last = rollout, read(rollout)
        return kept[1]

    return read_once


def _read_boxes(rollout: Rollout, heeds_labels: bool) -> BoxReading:
    options, truth = rollout.options, read_truth(rollout.truth)
    answer, written = read_written(
        rollout.reply, options["box_format"], options.get("image_size"), options["starts_in_think"]
    )
    if not heeds_labels:
        answer, truth = with_one_label(answer, truth)
    if answer is None:
        return BoxReading(None, written, truth, None)
    return BoxReading(answer, written, truth, match(answer, truth, options["iou_weight"], options["label_weight"]))


@_keeping_the_last
def labelled_boxes(rollout: Rollout) -> BoxReading:
    """Reads a rollout of the question `boxes`."""
    return _read_boxes(rollout, heeds_labels=True)


@_keeping_the_last
def boxes_of_any_label(rollout: Rollout) -> BoxReading:
    """Reads a rollout of a question that takes every label as right."""
    return _read_boxes(rollout, heeds_labels=False)


@_keeping_the_last
def labelled_points(rollout: Rollout) -> PointReading:
    """Reads a rollout of the question `points`."""
    truth = read_truth(rollout.truth)
    points = points_in(rollout.reply, rollout.options) or Points(np.empty((0, 2)), [], complete=False)
    return PointReading(points, truth, matching.match(points.places, points.labels, truth))
