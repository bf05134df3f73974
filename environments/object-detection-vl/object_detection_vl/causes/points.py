"""The causes of the question `points`."""

from functools import partial
from operator import attrgetter

import numpy as np

from object_detection_vl.causes import other_frames
from object_detection_vl.causes.facts import THINGS, facts_of_objects
from object_detection_vl.causes.faults import ANOTHER_FRAME, WRONG_LABEL, Faults
from object_detection_vl.causes.rereading import in_any_layout
from object_detection_vl.frames import points_from_grid
from object_detection_vl.parsing.raw_detections import POINT
from object_detection_vl.pointing.matching import lie_in_each
from object_detection_vl.readings import labelled_points
from visgeo.benchmark import Cause, Diagnosis
from visgeo.matching import Floats, best_pairs
from visgeo.rollouts import Rollout

_BESIDE, _INSIDE = 2, 3  # so that pairing two points beside their objects beats pairing one inside


def _surroundings(boxes: Floats) -> Floats:
    """`boxes`, grown by their own width and height on every side."""
    sides = boxes[:, 2:] - boxes[:, :2]
    return boxes + np.hstack([-sides, sides])


def _examine(rollout: Rollout) -> Faults:
    options = rollout.options
    points, truth, hits = labelled_points(rollout)
    is_hit = hits.point_of_box >= 0
    is_spare = hits.is_counted.copy()
    is_spare[hits.point_of_box[is_hit]] = False
    spare, unhit = points.places[is_spare], truth.boxes[~is_hit]

    # Each object that was not hit gets a spare point, if one lies in it or beside it.
    is_in_a_hit = lie_in_each(spare, truth.boxes[is_hit]).sum(axis=1) > 0
    is_beside = lie_in_each(spare, _surroundings(unhit)) & ~is_in_a_hit[:, None]
    nearness = np.where(lie_in_each(spare, unhit), _INSIDE, _BESIDE * is_beside)
    paired_points, paired_boxes = best_pairs(nearness)
    of_pairs = nearness[paired_points, paired_boxes]
    is_left_over = np.ones(len(spare), bool)
    is_left_over[paired_points[of_pairs > 0]] = False

    in_another_frame = False
    f1 = 2 * (is_hit.sum() + (of_pairs == _INSIDE).sum()) / max(1, hits.is_counted.sum() + len(is_hit))
    if f1 <= other_frames.HIGHEST_F1 and len(spare) and len(unhit):
        written = points_from_grid(points.places, options["box_format"], options.get("image_size")).tolist()
        in_another_frame = other_frames.points_fit_another(written, truth.boxes, float(f1), rollout)
    return Faults(
        another_frame=in_another_frame,
        missed=bool(np.count_nonzero(of_pairs) < len(unhit)),
        duplicates=bool((is_left_over & is_in_a_hit).any()),
        loose=_BESIDE in of_pairs,
        wrong_label=_INSIDE in of_pairs,
        extra=bool(is_left_over.any()),
    )


DIAGNOSIS = Diagnosis(
    causes=(
        ANOTHER_FRAME,
        Cause("missed", "An object has no point of its own in it or beside it.", attrgetter("missed")),
        Cause("duplicates", "An object has two points or more.", attrgetter("duplicates")),
        Cause("loose_points", "A point lies beside its object, and not in it.", attrgetter("loose")),
        WRONG_LABEL,
        Cause("extra_points", "A point lies where there is nothing to find.", attrgetter("extra")),
    ),
    examine=_examine,
    reread=partial(in_any_layout, POINT),
    facts=facts_of_objects,
    things=THINGS,
)
