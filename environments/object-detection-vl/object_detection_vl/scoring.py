"""Grades boxes. docs/scoring.md has the rules."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from object_detection_vl.frames import BOX_FORMATS, GRID, LARGEST_SIDE, from_grid
from object_detection_vl.parsing import Answer, read_answer
from visgeo.answers import Reply, require_switches
from visgeo.errors import VisgeoError, brief, suggestion
from visgeo.files import fold
from visgeo.matching import Floats, areas, best_pairs, intersections, pairwise_iou
from visgeo.package import for_any_question

SCORING_VERSION = 2
IOU_WEIGHT = 0.7
LABEL_WEIGHT = 0.3
ONE_LABEL = "any label"  # what every box is called where labels don't count
METRICS = ("final_reward", "format_reward", "count_reward", "bbox_reward", "label_reward")

HALF = 0.5 - 1e-9  # exactly a half still counts after a change of frame has rounded it
_NEAR_MISS = 0.25 - 1e-9  # from this IoU on, a box is an attempt at a required object, even inside a crowd
_IGNORE_FLAGS = {None: False, False: False, True: True}
_TIE_BREAK = 1e-9  # with a weight of 0, the other metric would depend on the order of the boxes


class Truth(NamedTuple):
    boxes: Floats
    labels: list[str]
    ignored: Floats
    ignored_labels: list[str]


class Matches(NamedTuple):
    counted: NDArray[np.intp]  # the predictions that no ignored box excuses
    predicted: NDArray[np.intp]  # from here on, one entry for each pair
    true: NDArray[np.intp]
    iou: Floats
    hit: NDArray[np.bool_]


label_key = fold


def _is_number(value: object) -> bool:
    return type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))


def check_weights(iou_weight: float, label_weight: float) -> None:
    numbers = _is_number(iou_weight) and _is_number(label_weight)
    if not (numbers and iou_weight >= 0 and label_weight >= 0 and 0 < iou_weight + label_weight < math.inf):
        raise VisgeoError("iou_weight and label_weight must be numbers of 0 or more, and not both 0.")


def _check_frame(box_format: str, image_size: Any) -> None:
    if box_format not in BOX_FORMATS:
        raise VisgeoError(f"Unknown box_format {brief(box_format)}. {suggestion(str(box_format), BOX_FORMATS)}")
    if box_format == "xyxy_pixels" or image_size is not None:
        sides = list(image_size) if isinstance(image_size, list | tuple | np.ndarray) else []
        if len(sides) != 2 or not all(_is_number(side) and 1 <= side < math.inf for side in sides):
            raise VisgeoError(
                'Give image_size=(width, height) of the image as sent; box_format="xyxy_pixels" needs it.'
            )


def read_truth(truth: Any) -> Truth:
    try:
        written = [item["bbox_2d"] for item in truth]
        labels = [item["label"] for item in truth]
        kinds = set(map(type, chain.from_iterable(written)))
        if not isinstance(truth, list | tuple) or kinds & {bool, str, list} or not set(map(type, labels)) <= {str}:
            raise TypeError
        ignored = [_IGNORE_FLAGS[item.get("ignore")] for item in truth]
        boxes = np.array(written, dtype=float).reshape(len(written), 4)
        if written and not ((boxes[:, 2:] - boxes[:, :2]).min() > 0 and boxes.min() >= 0 and boxes.max() <= GRID):
            raise ValueError
    except (TypeError, KeyError, ValueError, OverflowError):
        raise VisgeoError(
            'Truth must be a list of {"bbox_2d": [x1, y1, x2, y2], "label": text}, each with area on the '
            f"0-1000 grid, not {brief(truth)}."
        ) from None
    if not any(ignored):
        return Truth(boxes, labels, boxes[:0], [])
    required = [label for label, ignore in zip(labels, ignored, strict=True) if not ignore]
    return Truth(boxes[np.logical_not(ignored)], required, boxes[ignored], list(compress(labels, ignored)))


def with_one_label(answer: Answer | None, truth: Truth) -> tuple[Answer | None, Truth]:
    """Gives every box of `answer` and of `truth` the same label, so that any label is right."""
    if answer is not None:
        answer = answer._replace(labels=[ONE_LABEL] * len(answer.labels))
    required, ignored = [ONE_LABEL] * len(truth.boxes), [ONE_LABEL] * len(truth.ignored)
    return answer, truth._replace(labels=required, ignored_labels=ignored)


def _same_label(predicted: Sequence[str | None], true: Sequence[str]) -> NDArray[np.bool_]:
    numbers: dict[str, int] = {}
    of_true = {label: numbers.setdefault(label_key(label), len(numbers)) for label in set(true)}
    of_predicted = {label: -1 if label is None else numbers.get(label_key(label), -1) for label in set(predicted)}
    return np.equal.outer([of_predicted[label] for label in predicted], [of_true[label] for label in true])


def _excused(answer: Answer, truth: Truth, is_attempt: Any) -> NDArray[np.bool_]:
    """The predictions that lie in an ignored box of their own label, and aim at no required object."""
    inside = intersections(answer.boxes, truth.ignored) / areas(answer.boxes)[:, None] >= HALF
    return (inside & _same_label(answer.labels, truth.ignored_labels)).any(axis=1) & ~is_attempt


def match(answer: Answer, truth: Truth, iou_weight: float, label_weight: float) -> Matches:
    """Pairs the boxes of `answer` with those of `truth`, for the greatest total under the two weights."""
    iou = pairwise_iou(answer.boxes, truth.boxes)
    same_label = _same_label(answer.labels, truth.labels)
    hit = (iou >= HALF) & same_label
    counted = np.arange(len(answer.boxes))
    if len(truth.ignored):
        counted = counted[~_excused(answer, truth, ((iou >= _NEAR_MISS) & same_label).any(axis=1))]
        iou, hit = iou[counted], hit[counted]
    total = iou_weight + label_weight
    value = iou * max(iou_weight / total, _TIE_BREAK)
    value[hit] += max(label_weight / total, _TIE_BREAK)
    rows, columns = best_pairs(value)
    return Matches(counted, counted[rows], columns, iou[rows, columns], hit[rows, columns])


@for_any_question("object_detection_vl.benchmark", default="boxes")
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
    """Scores a reply against the true boxes.

    Args:
        reply: The model's text, its message, or a list of messages.
        truth: A list of `{"bbox_2d": [x1, y1, x2, y2], "label": text}` on the 0-1000 grid. An object with
            `"ignore": True` need not be found.
        box_format: How the model writes boxes: "xyxy_1000", "yxyx_1000", "xyxy_unit" or "xyxy_pixels".
        image_size: The width and height of the image as sent. Only "xyxy_pixels" needs it.
        iou_weight: The weight of overlap.
        label_weight: The weight of right labels.
        starts_in_think: Whether the chat template opened the reasoning, so that the reply must close it.

    Returns:
        `reward`, which equals `final_reward`, and its parts `format_reward`, `count_reward`, `bbox_reward` and
        `label_reward`, each from 0 to 1.

    Raises:
        ValueError: For bad truth or options, but never because of the reply.

    Example:
        >>> windows = [{"bbox_2d": [0, 0, 10, 10], "label": "window"}, {"bbox_2d": [20, 0, 30, 10], "label": "window"}]
        >>> round(score('[{"bbox_2d": [0, 0, 10, 10], "label": "window"}]', windows)["reward"], 3)
        0.667
    """
    check_options(box_format, image_size, iou_weight, label_weight, starts_in_think)
    true = read_truth(truth)
    return metrics_of(read_answer(reply, box_format, image_size, starts_in_think), true, iou_weight, label_weight)


def check_options(
    box_format: str, image_size: Any, iou_weight: float, label_weight: float, starts_in_think: bool
) -> None:
    """Raises if any of these options of `score` makes no sense."""
    require_switches(starts_in_think=starts_in_think)
    check_weights(iou_weight, label_weight)
    _check_frame(box_format, image_size)


def metrics_of(answer: Answer | None, true: Truth, iou_weight: float, label_weight: float) -> dict[str, float]:
    """The metrics of `score`, for a reply and a truth that have been read."""
    if answer is None:
        return dict.fromkeys(("reward", *METRICS), 0.0)
    matches = match(answer, true, iou_weight, label_weight)
    predicted, required = len(matches.counted), len(true.boxes)
    count = bbox = label = 1.0
    if predicted or required:
        count = min(predicted, required) / max(predicted, required)
        # Every box of either side is in the divisor, so each miss and each extra box costs something.
        bbox = min(1.0, 2 * math.fsum(matches.iou.tolist()) / (predicted + required))
        label = 2 * int(np.count_nonzero(matches.hit)) / (predicted + required)
    well_formed = 1.0 if answer.complete else 0.5
    quality = (iou_weight * bbox + label_weight * label) / (iou_weight + label_weight)
    reward = float(0.1 * well_formed + (0.8 + 0.1 * count) * quality)
    return {"reward": reward, **dict(zip(METRICS, (reward, well_formed, count, bbox, label), strict=True))}


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    return dict.fromkeys(METRICS, 0.0) | {"final_reward": 1.0}


def answer_in(reply: str, options: Mapping[str, Any]) -> Answer | None:
    return read_answer(reply, options["box_format"], options.get("image_size"), options["starts_in_think"])


def parse(reply: str, options: Mapping[str, Any]) -> str | None:
    """The detections as JSON, in the frame that the model wrote them in."""
    options = {"image_size": (LARGEST_SIDE, LARGEST_SIDE), **options}  # a parser is not told the image
    answer = answer_in(reply, options)
    if answer is None:
        return None
    boxes = from_grid(answer.boxes, options["box_format"], options["image_size"]).round(9).tolist()
    return json.dumps([{"bbox_2d": box, "label": label} for box, label in zip(boxes, answer.labels, strict=True)])
