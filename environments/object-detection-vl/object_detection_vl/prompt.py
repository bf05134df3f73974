"""What the model is asked, and how an answer is written."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from object_detection_vl.frames import from_grid
from visgeo.errors import VisgeoError

_CONVENTIONS = {
    "xyxy_1000": "on a 0-1000 grid over the image: x from 0 (left) to 1000 (right), y from 0 (top) to 1000 (bottom)",
    "yxyx_1000": "on a 0-1000 grid over the image: y from 0 (top) to 1000 (bottom), x from 0 (left) to 1000 (right)",
    "xyxy_unit": "as fractions of the image: x from 0 (left) to 1 (right), y from 0 (top) to 1 (bottom)",
    "xyxy_pixels": "in pixels from the top left corner of the image",
}


_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LIST_OF_LABELS = re.compile(rf"\[{_STRING}(?:, {_STRING})*+\]")


def prompt_fields(labels: Sequence[str], box_format: str, size: tuple[int, int] | None = None) -> dict[str, Any]:
    """Returns what a prompt can say of the `labels`, of how boxes are written, and of the image's `size` as sent."""
    fields: dict[str, Any] = {
        "labels": json.dumps(list(labels), ensure_ascii=False),
        "corners": "[y1, x1, y2, x2]" if box_format == "yxyx_1000" else "[x1, y1, x2, y2]",
        "box_convention": _CONVENTIONS[box_format],
    }
    if size is not None:
        fields |= {"width": size[0], "height": size[1], "image_size": f"{size[0]}x{size[1]}"}
    return fields


def write_prompt(labels: Sequence[str], box_format: str) -> str:
    """Writes the default prompt, which asks for every object of `labels` in `box_format`."""
    # The layout holds no numbers, so that repeating it earns nothing.
    return (
        "Find every object in the image that has one of these labels: {labels}\n\n"
        "Give each one a tight box {corners}, from its top left to its bottom right corner, {box_convention}.\n"
        "List each object once. If there is none, give an empty list. Answer in JSON, in this layout:\n\n"
        '<answer>[{{"bbox_2d": {corners}, "label": "..."}}, ...]</answer>'
    ).format_map(prompt_fields(labels, box_format))


def read_prompt(prompt: str) -> tuple[list[str], str]:
    """Returns the labels and the box format that a prompt states."""
    labels = _LIST_OF_LABELS.search(prompt)
    box_formats = [name for name, words in _CONVENTIONS.items() if words in prompt]
    if labels is None or not box_formats:
        raise VisgeoError(
            "The baseline can't read this prompt. Put ${labels} and ${box_convention} in it, or use baseline-blind."
        )
    return json.loads(labels[0]), box_formats[0]


def box_format_in(prompt: str) -> str:
    """Returns the box format that a prompt states."""
    for name, words in _CONVENTIONS.items():
        if words in prompt:
            return name
    raise VisgeoError("The baseline can't read this prompt. Put ${box_convention} in it, or use baseline-blind.")


def write_answer(objects: Sequence[Mapping[str, Any]], options: Mapping[str, Any]) -> str:
    """Writes a reply that lists `objects`, which are given as in the truth, in the `box_format` of `options`."""
    objects = [item for item in objects if not item.get("ignore")]
    on_grid = np.array([item["bbox_2d"] for item in objects], dtype=float).reshape(-1, 4)
    boxes = from_grid(on_grid, options["box_format"], options.get("image_size")).tolist()
    items = [{"bbox_2d": box, "label": item["label"]} for box, item in zip(boxes, objects, strict=True)]
    return f"<answer>{json.dumps(items, ensure_ascii=False)}</answer>"
