"""What the questions share that are graded as `boxes`, but with every label taken as right. It is no question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from object_detection_vl import prompt, scoring
from object_detection_vl.frames import BOX_FORMATS, GRID
from object_detection_vl.outcomes import outcomes_of
from object_detection_vl.parsing import Answer, read_answer
from object_detection_vl.scoring import IOU_WEIGHT, LABEL_WEIGHT, Truth
from object_detection_vl.teaching import answers
from object_detection_vl.view import DetectionView
from visgeo.answers import Reply
from visgeo.rollouts import Rollout
from visgeo.view import Card

_ANY = "any label"
_FORMAT_TRIALS = 300  # rollouts that are scored again in the other box formats
_TALLY_COLUMNS = {"hit": 0, "extra": 1, "miss": 2}

# Labels make no difference to these.
weights = scoring.weights
parse = scoring.parse
true_reply = prompt.write_answer
answer = answers.answer


def _truth_in(truth: Any) -> Truth:
    true = scoring.read_truth(truth)
    return true._replace(labels=[_ANY] * len(true.labels), ignored_labels=[_ANY] * len(true.ignored_labels))


def _relabelled(said: Answer | None) -> Answer | None:
    if said is None:
        return None
    return said._replace(labels=[_ANY] * len(said.labels))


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
    true = _truth_in(truth)
    said = _relabelled(read_answer(reply, box_format, image_size, starts_in_think))
    return scoring.metrics_of(said, true, iou_weight, label_weight)


def _with_one_label(rollout: Rollout) -> Rollout:
    """`rollout` as if its reply and its truth gave every box the same label."""
    reply = ""
    said = scoring.answer_in(rollout.reply, rollout.options)
    if said is not None:
        boxes = [{"bbox_2d": box, "label": _ANY} for box in said.boxes.tolist()]
        reply = prompt.write_answer(boxes, {"box_format": "xyxy_1000"})
    changes = {
        "truth": [{**item, "label": _ANY} for item in rollout.truth],
        "completion": rollout.completion.model_copy(update={"text": reply}),
        "score_options": rollout.score_options | {"box_format": "xyxy_1000", "starts_in_think": False},
        "provenance": rollout.provenance.model_copy(update={"variant": {"labels": [_ANY]}}),
    }
    return rollout.model_copy(update=changes)


class AnyLabelView(DetectionView):
    """Adds precision, recall and drawn boxes to reports, and pays no heed to labels."""

    hits_note = "A hit has an IoU (the shared area over the joint area) of 0.5 or more, whatever its label."
    shows_coco = False
    legend = (("hit", "hit"), ("miss", "missed object"), ("extra", "extra box"), ("faint", "ignored"))  # type: ignore[assignment]

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Adds a rollout to the tallies that `blocks` reports. It returns no measures of its own."""
        said = _relabelled(scoring.answer_in(rollout.reply, rollout.options))
        self._true_labels[scoring.label_key(_ANY)] = _ANY
        for outcome in outcomes_of(said, _truth_in(rollout.truth), rollout.options):
            self._tally(_ANY, rollout.id)[_TALLY_COLUMNS[outcome.kind]] += 1
        self._box_format = rollout.options["box_format"]
        if len(self._rewards[self._box_format]) < _FORMAT_TRIALS:
            for box_format in BOX_FORMATS:
                self._rewards[box_format].append(_reward_in(box_format, rollout.reply, rollout.truth, rollout.options))
        return {}

    def categories(self, rollout: Rollout) -> list[str]:
        """Tells whether there is nothing, one box or several to find."""
        required = len(scoring.read_truth(rollout.truth).boxes)
        return [("nothing to find", "one box", "several boxes")[min(required, 2)]]

    def card(self, rollout: Rollout) -> Card:
        """Draws a rollout's hits, misses and extra boxes over its picture, and counts them in words."""
        card = super().card(_with_one_label(rollout))
        [drawing] = card.drawings
        marks = [replace(mark, text="") for mark in drawing.marks]
        return replace(card, drawings=[replace(drawing, marks=marks)])


def _reward_in(box_format: str, reply: str, truth: Any, options: Mapping[str, Any]) -> float:
    """What `reply` would earn if its boxes were read in `box_format`."""
    size = options.get("image_size") or (GRID, GRID)
    said = _relabelled(read_answer(reply, box_format, size, options["starts_in_think"]))
    return scoring.metrics_of(said, _truth_in(truth), options["iou_weight"], options["label_weight"])["reward"]
