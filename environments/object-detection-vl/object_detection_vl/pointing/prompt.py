"""How points are asked for, and how an answer is written."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from object_detection_vl.frames import points_from_grid
from object_detection_vl.pointing.scoring import score
from object_detection_vl.prompt import prompt_fields
from object_detection_vl.teaching.answers import Object, reading_order
from visgeo.matching import Floats

_MOST_EXTRA_DIGITS = 6


def coordinates(box_format: str) -> str:
    """Spells a point with its axes in the order of `box_format`."""
    return "[y, x]" if box_format == "yxyx_1000" else "[x, y]"


def write_prompt(labels: Sequence[str], box_format: str) -> str:
    """Writes the prompt that asks for a point on every object of `labels`, in the frame of `box_format`."""
    # The layout holds no numbers, so that repeating it earns nothing.
    return (
        "Point to every object in the image that has one of these labels: {labels}\n\n"
        "Give each one a single point {coordinates} near its middle, {box_convention}.\n"
        "List each object once. If there is none, give an empty list. Answer in JSON, in this layout:\n\n"
        '<answer>[{{"point_2d": {coordinates}, "label": "..."}}, ...]</answer>'
    ).format(coordinates=coordinates(box_format), **prompt_fields(labels, box_format))


def centres_of(objects: Sequence[Object]) -> Floats:
    """Returns the middle of each object's box, as rows of x and y on the grid."""
    boxes = np.array([item["bbox_2d"] for item in objects], dtype=float).reshape(-1, 4)
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def required(objects: Sequence[Object]) -> list[Object]:
    """Returns those of `objects` that must be found."""
    return [item for item in objects if not item.get("ignore")]


def write_answer(objects: Sequence[Object], options: Mapping[str, Any], digits: int | None = None) -> str:
    """Writes a reply that points to the middle of each required object, with so many `digits` after the point."""
    objects = required(objects)
    places = points_from_grid(centres_of(objects), options["box_format"], options.get("image_size"))
    items = []
    for place, item in zip(places.tolist(), objects, strict=True):
        if digits is not None:
            place = [round(number, digits or None) for number in place]
        items.append({"point_2d": place, "label": item["label"]})
    # Escaped, so that no label can close the answer.
    listed = json.dumps(items, ensure_ascii=False).replace("<", "\\u003c")
    return f"<answer>{listed}</answer>"


def answer(truth: Sequence[Object], options: Mapping[str, Any]) -> str:
    """Writes the reply that a model should learn: points in reading order, rounded as far as their boxes allow."""
    objects = reading_order(required(truth))
    box_format = options["box_format"]
    usual = 3 if box_format == "xyxy_unit" else 0
    for digits in range(usual, usual + _MOST_EXTRA_DIGITS):
        reply = write_answer(objects, options, digits)
        if score(reply, truth, box_format=box_format, image_size=options.get("image_size"))["reward"] == 1:
            return reply
    return write_answer(objects, options)
