"""The causes of the questions that are answered with boxes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from object_detection_vl.causes import other_frames
from object_detection_vl.causes.facts import THINGS, facts_of_objects, picture_of
from object_detection_vl.causes.faults import ANOTHER_FRAME, WRONG_LABEL, Faults
from object_detection_vl.causes.rereading import in_any_layout
from object_detection_vl.parsing.raw_detections import BOX
from object_detection_vl.readings import BoxReading, boxes_of_any_label, labelled_boxes
from object_detection_vl.scoring import HALF
from visgeo.benchmark import Cause, Diagnosis
from visgeo.matching import pairwise_iou
from visgeo.rollouts import Rollout

_AIMED_AT = 0.05  # from this IoU on, a box is a loose one around an object, and not one elsewhere


def _examine(read: Callable[[Rollout], BoxReading], rollout: Rollout) -> Faults:
    answer, written, truth, matches = read(rollout)
    if answer is None or matches is None:
        return Faults(another_frame=other_frames.boxes_fit_another(written, truth.boxes, 0, rollout))
    is_aimed = matches.iou >= _AIMED_AT
    aimed, placed = int(np.count_nonzero(is_aimed)), int(np.count_nonzero(matches.iou >= HALF))
    counted, required = len(matches.counted), len(truth.boxes)
    f1 = 2 * placed / max(1, counted + required)
    may_be_in_another = f1 <= other_frames.HIGHEST_F1 and placed < min(counted, required)
    if may_be_in_another and other_frames.boxes_fit_another(written, truth.boxes, f1, rollout):
        return Faults(another_frame=True)  # its other faults mean nothing in this frame
    has_duplicate = False
    if aimed < counted:
        near_objects = pairwise_iou(answer.boxes, truth.boxes) >= HALF
        near_objects[matches.predicted[is_aimed]] = False
        has_duplicate = bool(near_objects[matches.counted].any())
    return Faults(
        missed=aimed < required,
        duplicates=has_duplicate,
        loose=placed < aimed,
        wrong_label=bool(np.count_nonzero(matches.hit) < placed),
        extra=aimed < counted,
    )


DIAGNOSIS = Diagnosis(
    causes=(
        ANOTHER_FRAME,
        Cause("missed", "An object has no box of its own on it.", attrgetter("missed")),
        Cause("duplicates", "An object has two boxes or more.", attrgetter("duplicates")),
        Cause("loose_boxes", "A box lies on its object, but their IoU is under 0.5.", attrgetter("loose")),
        WRONG_LABEL,
        Cause("extra_boxes", "A box lies where there is nothing to find.", attrgetter("extra")),
    ),
    examine=partial(_examine, labelled_boxes),
    reread=partial(in_any_layout, BOX),
    facts=facts_of_objects,
    things=THINGS,
)
# For the questions that take every label as right.
ANY_LABEL = replace(
    DIAGNOSIS,
    causes=[cause for cause in DIAGNOSIS.causes if cause is not WRONG_LABEL],
    examine=partial(_examine, boxes_of_any_label),
    group=picture_of,
)
