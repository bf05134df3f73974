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


def reading_order(objects: Sequence[Object]) -> list[Object]:
    """`objects` row by row from the top, and from left to right. A row holds those level with its highest box."""
    rows: list[list[Object]] = []
    for one in sorted(objects, key=lambda one: one["bbox_2d"][1]):
        _, top, _, bottom = rows[-1][0]["bbox_2d"] if rows else (0, 0, 0, 0)
        if rows and one["bbox_2d"][1] < (top + bottom) / 2:
            rows[-1].append(one)
        else:
            rows.append([one])
    return [one for row in rows for one in sorted(row, key=lambda one: one["bbox_2d"][0])]


def _written(objects: Sequence[Object], boxes: Any, digits: int) -> str:
    items = []
    for box, one in zip(boxes.tolist(), objects, strict=True):
        items.append({"bbox_2d": [round(edge, digits or None) for edge in box], "label": one["label"]})
    return f"<answer>{json.dumps(items, ensure_ascii=False)}</answer>"


def answer(truth: Sequence[Object], options: Mapping[str, Any]) -> str:
    """The right reply for `truth` under the score `options`. Only boxes too small for rounding get more decimals."""
    objects = reading_order([one for one in truth if not one.get("ignore")])
    on_grid = np.array([one["bbox_2d"] for one in objects], dtype=float).reshape(-1, 4)
    boxes = from_grid(on_grid, options["box_format"], options.get("image_size"))
    usual = 3 if options["box_format"] == "xyxy_unit" else 0
    for digits in range(usual, usual + _MOST_EXTRA_DIGITS):
        reply = _written(objects, boxes, digits)
        if score(reply, truth, **without_open_reasoning(options))["reward"] >= _GOOD_ENOUGH:
            break
    return reply
