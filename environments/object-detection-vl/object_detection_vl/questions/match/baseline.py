"""Answers `match` by classical image analysis: it finds the red frame and the windows, and reads each one's type."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from object_detection_vl.frames import GRID
from object_detection_vl.generator.dense.window_types import MARK_LINES, WindowType
from object_detection_vl.generator.scene import Box
from object_detection_vl.prompt import box_format_in, write_answer
from object_detection_vl.questions.match.prompt import LABEL

Ink = NDArray[np.bool_]

_INK = 0.54  # of the paper's brightness; textures and washes are lighter
_THIN_INK = 0.7  # the thin lines of a mark, which are looked for on the glass alone
_SIZES = (0.5, 1.15)  # of a window, as shares of the red frame's
_ALONG = np.linspace(0.1, 0.9, 24)  # where each line of a mark is looked for
_MOSTLY = 0.85


def red_frame(image: Image.Image) -> Box | None:
    """Returns the box of all that is pure red in `image`, or None if nothing is."""
    red, green, blue = (np.asarray(band) for band in image.convert("RGB").split())
    return Image.fromarray((red > 200) & (green < 60) & (blue < 60)).getbbox()


def _without_sill(shape: Ink) -> Box:
    """The box of the window in `shape`, whose sill is wider than it is."""
    height = len(shape)
    sides = np.flatnonzero(shape[height // 2 : 3 * height // 4].any(axis=0))
    left, right = int(sides[0]), int(sides[-1]) + 1
    is_sill = shape[height // 2 :, :left].any(axis=1) | shape[height // 2 :, right:].any(axis=1)
    if is_sill.any():
        height = height // 2 + int(is_sill.argmax()) + 1
    return left, 0, right, height


def _panes(is_bar: Ink) -> int:
    """Counts the panes along one side: one more than the bars, not counting the outline at either end."""
    inner = is_bar[len(is_bar) // 7 : -len(is_bar) // 7]
    return 1 + int(np.count_nonzero(inner[1:] & ~inner[:-1]))


def _mark(window: Ink) -> str:
    height, width = window.shape
    near_ink = window.copy()
    near_ink[:, 1:] |= window[:, :-1]
    near_ink[1:] |= window[:-1]
    best, most = "none", 0.75
    for name, corners in MARK_LINES.items():
        if not corners:
            continue
        first, tip, last = np.array(corners) * (width - 2, height - 2) + 1
        points = np.vstack([tip + np.outer(0.7 * _ALONG, end - tip) for end in (first, last)]).round().astype(int)
        inked = near_ink[points[:, 1], points[:, 0]].mean()
        if inked > most:
            best, most = name, inked
    return best


def _type(window: Ink, thin_ink: Ink) -> WindowType:
    height, width = window.shape
    columns = _panes(window[height // 3 :].mean(axis=0) > _MOSTLY)
    rows = _panes(window[:, width // 8 : -width // 8].mean(axis=1) > _MOSTLY)
    corner = max(2, width // 12)
    head = "square" if window[:corner, :corner].any() else "arched"
    return WindowType(columns, rows, head, _mark(thin_ink))


def read_windows(image: Image.Image, frame: Box) -> dict[Box, WindowType]:
    """Finds the free-standing shapes of about the size of the red `frame`, and reads the type of each."""
    # The brightest band leaves out the frame, and takes little notice of tints.
    brightness = np.maximum.reduce([np.asarray(band) for band in image.convert("RGB").split()])
    paper = np.percentile(brightness[::8, ::8], 90)
    shapes, _ = ndimage.label(brightness < _INK * paper, np.ones((3, 3)))
    windows = {}
    for number, (rows, columns) in enumerate(ndimage.find_objects(shapes), start=1):
        across = (columns.stop - columns.start) / (frame[2] - frame[0])
        down = (rows.stop - rows.start) / (frame[3] - frame[1])
        if min(across, down) < _SIZES[0] or max(across, down) > _SIZES[1] or rows.stop - rows.start < 8:
            continue
        shape = shapes[rows, columns] == number
        left, top, right, bottom = _without_sill(shape)
        if right - left >= 8:
            box = columns.start + left, rows.start + top, columns.start + right, rows.start + bottom
            thin_ink = brightness[box[1] : box[3], box[0] : box[2]] < _THIN_INK * paper
            windows[box] = _type(shape[top:bottom, left:right], thin_ink)
    return windows


def _matches(image: Image.Image) -> list[Box]:
    frame = red_frame(image)
    if frame is None:
        return []
    windows = read_windows(image, frame)
    x, y = (frame[0] + frame[2]) / 2, (frame[1] + frame[3]) / 2
    for marked, marked_type in windows.items():
        if marked[0] < x < marked[2] and marked[1] < y < marked[3]:
            return [box for box in windows if windows[box] == marked_type and box != marked]
    return []


def answer(prompt: str, image: Image.Image | None) -> str:
    """Lists the windows whose type reads the same as that of the window in the red frame."""
    assert image is not None
    options = {"box_format": box_format_in(prompt), "image_size": image.size}
    scale = GRID / np.array(image.size * 2)
    return write_answer([{"bbox_2d": (scale * box).round(1), "label": LABEL} for box in _matches(image)], options)
