"""The reply that a model should learn: short numbers, and boxes in reading order."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from object_detection_vl.frames import from_grid
from object_detection_vl.scoring import score
from visgeo.rollouts import without_open_reasoning

_GOOD_ENOUGH = 0.95
_MOST_EXTRA_DIGITS = 4

Object = Mapping[str, Any]


def _left(item: Object) -> float:
    return item["bbox_2d"][0]


def _top(item: Object) -> float:
    return item["bbox_2d"][1]


def _middle_height(item: Object) -> float:
    _, top, _, bottom = item["bbox_2d"]
    return (top + bottom) / 2


def reading_order(objects: Sequence[Object]) -> list[Object]:
    """Sorts `objects` into rows from the top, each from the left. A row holds those level with its highest box."""
    rows: list[list[Object]] = []
    for item in sorted(objects, key=_top):
        if rows and _top(item) < _middle_height(rows[-1][0]):
            rows[-1].append(item)
        else:
            rows.append([item])
    ordered = []
    for row in rows:
        ordered += sorted(row, key=_left)
    return ordered


def _written(objects: Sequence[Object], boxes: Any, digits: int) -> str:
    items = []
    for box, item in zip(boxes.tolist(), objects, strict=True):
        items.append({"bbox_2d": [round(edge, digits or None) for edge in box], "label": item["label"]})
    return f"<answer>{json.dumps(items, ensure_ascii=False)}</answer>"


def answer(truth: Sequence[Object], options: Mapping[str, Any]) -> str:
    """Writes the right reply for `truth` under the score `options`.

    Only boxes too small for rounding get more decimals.
    """
    objects = reading_order([item for item in truth if not item.get("ignore")])
    on_grid = np.array([item["bbox_2d"] for item in objects], dtype=float).reshape(-1, 4)
    boxes = from_grid(on_grid, options["box_format"], options.get("image_size"))
    usual = 3 if options["box_format"] == "xyxy_unit" else 0
    for digits in range(usual, usual + _MOST_EXTRA_DIGITS):
        reply = _written(objects, boxes, digits)
        if score(reply, truth, **without_open_reasoning(options))["reward"] >= _GOOD_ENOUGH:
            break
    return reply
