"""What the questions share that are graded as `boxes`, but with every label taken as right. It is no question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from object_detection_vl import prompt, scoring
from object_detection_vl.parsing import read_answer
from object_detection_vl.readings import boxes_of_any_label
from object_detection_vl.scoring import IOU_WEIGHT, LABEL_WEIGHT, ONE_LABEL
from object_detection_vl.teaching import answers
from object_detection_vl.view import DetectionView
from visgeo.answers import Reply
from visgeo.rollouts import Rollout
from visgeo.view import Card

# Labels make no difference to these.
weights = scoring.weights
parse = scoring.parse
true_reply = prompt.write_answer
answer = answers.answer


def score(
    reply: Reply,
    truth: Any,
    *,
    box_format: str = "xyxy_1000",
    image_size: Sequence[float] | None = None,
    iou_weight: float = IOU_WEIGHT,
    label_weight: float = LABEL_WEIGHT,
    starts_in_think: bool = False,
) -> dict[str, float]:
    """Scores a reply as the question `boxes` does, but a box may have any label, or none."""
    scoring.check_options(box_format, image_size, iou_weight, label_weight, starts_in_think)
    true = scoring.read_truth(truth)
    said, true = scoring.with_one_label(read_answer(reply, box_format, image_size, starts_in_think), true)
    return scoring.metrics_of(said, true, iou_weight, label_weight)


class AnyLabelView(DetectionView):
    """Adds precision, recall and drawn boxes to reports, and pays no heed to labels."""

    hits_note = "A hit has an IoU (the shared area over the joint area) of 0.5 or more, whatever its label."
    shows_coco = False
    legend = (("hit", "hit"), ("miss", "missed object"), ("extra", "extra box"), ("faint", "ignored"))  # type: ignore[assignment]
    _read = staticmethod(boxes_of_any_label)

    def _asked_labels(self, rollout: Rollout) -> list[str]:
        return [ONE_LABEL]

    def categories(self, rollout: Rollout) -> list[str]:
        """Tells whether there is nothing, one box or several to find."""
        required = len(self._read(rollout).truth.boxes)
        return [("nothing to find", "one box", "several boxes")[min(required, 2)]]

    def card(self, rollout: Rollout) -> Card:
        """Draws a rollout's hits, misses and extra boxes over its picture, and counts them in words."""
        card = super().card(rollout)
        [drawing] = card.drawings
        marks = [replace(mark, text="") if mark.text == ONE_LABEL else mark for mark in drawing.marks]
        return replace(card, drawings=[replace(drawing, marks=marks)])
