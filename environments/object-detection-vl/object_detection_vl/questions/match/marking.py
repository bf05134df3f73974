"""The red frame around the marked window."""

from PIL import Image, ImageDraw

from object_detection_vl.generator.dense.layout import SILL_DEPTH, DenseSheet
from visgeo.images import Size

RED = (235, 0, 0)

_CLEARANCE = 3  # pixels of the full sheet, between the frame and the window or its sill


def centre(scene: DenseSheet, size: Size) -> list[int]:
    """Returns the middle of the marked window, in pixels of a picture of that `size`."""
    left, top, right, bottom = scene.marked.box
    width, height = scene.sheet.size
    return [round((left + right) / 2 * size[0] / width), round((top + bottom) / 2 * size[1] / height)]


def with_frame(scene: DenseSheet, picture: Image.Image) -> Image.Image:
    """Returns a copy of the sheet's `picture`, which may have any size, with a frame on the wall around the window."""
    left, top, right, bottom = scene.marked.box
    across, down = picture.width / scene.sheet.size[0], picture.height / scene.sheet.size[1]
    stroke = max(1, round(across * (right - left) / 9))
    frame = (
        round((left - _CLEARANCE) * across) - stroke,
        round((top - _CLEARANCE) * down) - stroke,
        round((right + _CLEARANCE) * across) + stroke - 1,
        round((bottom + SILL_DEPTH + 1) * down) + stroke - 1,
    )
    marked = picture.convert("RGB")
    ImageDraw.Draw(marked).rectangle(frame, outline=RED, width=stroke)
    return marked
