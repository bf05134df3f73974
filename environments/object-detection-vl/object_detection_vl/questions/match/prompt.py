"""What the model is asked of a dense sheet."""

from typing import Any

from object_detection_vl.prompt import prompt_fields
from visgeo.images import Size

LABEL = "window"
FIELDS = ("type_rule", "corners", "box_convention", "image_size", "width", "height")

_TYPE_RULE = (
    "Two windows are of the same type if they have the same number of columns of panes, the same number of rows of "
    "panes, the same shape of head (square or arched), and the same opening mark (a V of two slanted lines across the "
    "glass that points left, right, up or down, or no mark). Size, proportions and colour never matter."
)
# The layout holds no numbers, so that repeating it earns nothing.
_TEMPLATE = (
    "One window on this sheet of elevations is marked with a red frame. "
    "Find every other window of the same type, in all the buildings.\n\n"
    "{type_rule}\n\n"
    "Give each one a tight box {corners}, without its sill, from its top left to its bottom right corner, "
    "{box_convention}.\n"
    "List each window once, and leave out the marked one. Answer in JSON, in this layout:\n\n"
    '<answer>[{{"bbox_2d": {corners}, "label": "window"}}, ...]</answer>'
)


def fields(box_format: str, size: Size) -> dict[str, Any]:
    """Returns what a prompt can say of types, of how boxes are written, and of the picture's `size` as sent."""
    return prompt_fields([LABEL], box_format, size) | {"type_rule": _TYPE_RULE}


def write_prompt(box_format: str, size: Size) -> str:
    """Writes the default prompt, which asks for boxes in `box_format`."""
    return _TEMPLATE.format_map(fields(box_format, size))
