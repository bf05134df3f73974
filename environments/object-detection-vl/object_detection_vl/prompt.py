"""What the model is asked, and how an answer is written."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from object_detection_vl.frames import from_grid

_CONVENTIONS = {
    "xyxy_1000": "on a 0-1000 grid over the image: x from 0 (left) to 1000 (right), y from 0 (top) to 1000 (bottom)",
    "yxyx_1000": "on a 0-1000 grid over the image: y from 0 (top) to 1000 (bottom), x from 0 (left) to 1000 (right)",
    "xyxy_unit": "as fractions of the image: x from 0 (left) to 1 (right), y from 0 (top) to 1 (bottom)",
    "xyxy_pixels": "in pixels from the top left corner of the image",
}


def write_prompt(labels: Sequence[str], box_format: str) -> str:
    # The layout holds no numbers, so that repeating it earns nothing.
    corners = "[y1, x1, y2, x2]" if box_format == "yxyx_1000" else "[x1, y1, x2, y2]"
    wanted = json.dumps(list(labels), ensure_ascii=False)
    return (
        f"Find every object in the image that has one of these labels: {wanted}\n\n"
        f"Give each one a tight box {corners}, from its top left to its bottom right corner, "
        f"{_CONVENTIONS[box_format]}.\n"
        "List each object once. If there is none, give an empty list. Answer in JSON, in this layout:\n\n"
        f'<answer>[{{"bbox_2d": {corners}, "label": "..."}}, ...]</answer>'
    )


def read_prompt(prompt: str) -> tuple[list[str], str]:
    """The labels and the box format that a prompt states."""
    labels = re.search(r"\[.*\]", prompt)
    assert labels is not None
    return json.loads(labels[0]), next(name for name, words in _CONVENTIONS.items() if words in prompt)


def write_answer(objects: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> str:
    """Objects as truth lists them, in the `box_format` of `options`."""
    objects = [one for one in objects if not one.get("ignore")]
    on_grid = np.array([one["bbox_2d"] for one in objects], dtype=float).reshape(-1, 4)
    boxes = from_grid(on_grid, options["box_format"], options.get("image_size")).tolist()
    items = [{"bbox_2d": box, "label": one["label"]} for box, one in zip(boxes, objects, strict=True)]
    return f"<answer>{json.dumps(items, ensure_ascii=False)}</answer>"
