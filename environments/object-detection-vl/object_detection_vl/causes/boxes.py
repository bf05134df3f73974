"""The causes of the questions that are answered with boxes."""

from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from object_detection_vl.causes import other_frames
from object_detection_vl.causes.facts import THINGS, facts_of_objects, picture_of
from object_detection_vl.causes.faults import ANOTHER_FRAME, WRONG_LABEL, Faults
from object_detection_vl.causes.rereading import in_any_layout
from object_detection_vl.parsing import Answer, read_written
from object_detection_vl.parsing.raw_detections import BOX
from object_detection_vl.scoring import HALF, Truth, match, read_truth
from visgeo.benchmark import Cause, Diagnosis
from visgeo.matching import pairwise_iou
from visgeo.rollouts import Rollout

_AIMED_AT = 0.05  # from this IoU on, a box is a loose one around an object, and not one elsewhere


def _with_one_label(answer: Answer, truth: Truth) -> tuple[Answer, Truth]:
    truth = truth._replace(labels=[""] * len(truth.labels), ignored_labels=[""] * len(truth.ignored_labels))
    return answer._replace(labels=[""] * len(answer.labels)), truth


def _examine(rollout: Rollout, heeds_labels: bool = True) -> Faults | None:
    options, truth = rollout.options, read_truth(rollout.truth)
    answer, written = read_written(
        rollout.reply, options["box_format"], options.get("image_size"), options["starts_in_think"]
    )
    if answer is None:
        return Faults(another_frame=other_frames.boxes_fit_another(written, truth.boxes, 0, rollout))
    if not heeds_labels:
        answer, truth = _with_one_label(answer, truth)
    matches = match(answer, truth, options["iou_weight"], options["label_weight"])
    is_aimed, is_placed = matches.iou >= _AIMED_AT, matches.iou >= HALF
    aimed, placed = np.count_nonzero(is_aimed), np.count_nonzero(is_placed)
    f1 = 2 * placed / max(1, len(matches.counted) + len(truth.boxes))
    has_extra = aimed < len(matches.counted)
    has_duplicate = False
    if has_extra:
        near_objects = pairwise_iou(answer.boxes, truth.boxes) >= HALF
        near_objects[matches.predicted[is_aimed]] = False
        has_duplicate = bool(near_objects[matches.counted].any())
    may_be_in_another = f1 <= other_frames.HIGHEST_F1 and placed < min(len(matches.counted), len(truth.boxes))
    return Faults(
        another_frame=bool(may_be_in_another)
        and other_frames.boxes_fit_another(written, truth.boxes, float(f1), rollout),
        missed=bool(aimed < len(truth.boxes)),
        duplicates=has_duplicate,
        loose=bool(placed < aimed),
        wrong_label=bool(np.count_nonzero(matches.hit) < placed),
        extra=bool(has_extra),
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
    examine=_examine,
    reread=partial(in_any_layout, BOX),
    facts=facts_of_objects,
    things=THINGS,
)
# For the questions that take every label as right.
ANY_LABEL = replace(
    DIAGNOSIS,
    causes=[cause for cause in DIAGNOSIS.causes if cause is not WRONG_LABEL],
    examine=partial(_examine, heeds_labels=False),
    group=picture_of,
)
