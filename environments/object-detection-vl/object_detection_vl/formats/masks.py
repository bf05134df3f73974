"""Decodes the masks of annotation tools, and finds the box around their pixels."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from object_detection_vl.formats.annotations import stated_size
from object_detection_vl.formats.shapes import Corners
from visgeo.errors import VisgeoError
from visgeo.images import MAX_PIXELS, Size, as_seen

Mask = NDArray[np.bool_]

_DAMAGED = "The mask is damaged, or does not fit its stated size. Export it again, or remove it."
_CHANNELS = 4  # a brush mask is an RGBA picture, which is painted where its alpha is not 0


def box_around(mask: Mask, left: float = 0, top: float = 0) -> Corners | None:
    """Returns the outer edges of the pixels of a `mask` that begins at `left` and `top`, or None if it has no pixel."""
    columns = np.flatnonzero(mask.any(axis=0)).tolist()
    rows = np.flatnonzero(mask.any(axis=1)).tolist()
    if not rows:
        return None
    return left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1


def from_png(encoded: Any) -> Mask:
    """Decodes LabelMe's mask: a PNG in base64, which is black outside the object."""
    try:
        picture = as_seen(base64.b64decode(encoded))
    except (TypeError, ValueError):
        raise VisgeoError(_DAMAGED) from None
    return np.asarray(picture).max(axis=2) > 0


def from_runs(runs: Any, line_length: int, line_count: int) -> Mask:
    """Builds a mask from the lengths of its runs, line after line.

    The first run is outside the object, the next inside.
    """
    if not isinstance(runs, list) or not all(isinstance(run, int) and run >= 0 for run in runs):
        raise VisgeoError(_DAMAGED)
    if sum(runs) != line_length * line_count or sum(runs) > MAX_PIXELS:
        raise VisgeoError(_DAMAGED)
    is_inside = np.arange(len(runs)) % 2 == 1
    return np.repeat(is_inside, runs).reshape(line_count, line_length)


def from_coco(segmentation: dict[str, Any]) -> Mask:
    """Decodes COCO's mask, whose runs go down the columns, and are a list or packed into text."""
    size = segmentation.get("size")
    if not isinstance(size, list) or len(size) != 2:
        raise VisgeoError(_DAMAGED)
    sides = stated_size(*size)
    if not sides:
        raise VisgeoError(_DAMAGED)
    height, width = sides
    runs = segmentation.get("counts")
    if isinstance(runs, str):
        runs = _unpacked_runs(runs)
    return from_runs(runs, height, width).T


def _unpacked_runs(text: str) -> list[int]:
    """Each character holds five bits of a signed number, lowest first, and a sixth that says that more follow."""
    runs: list[int] = []
    value = width = 0
    for character in text:
        code = ord(character) - ord("0")
        value += (code % 32) << width
        width += 5
        if code >= 32:
            continue
        if code >= 16:
            value -= 1 << width
        if len(runs) > 2:  # from the fourth on, a run is written as its difference from the last of its kind
            value += runs[-2]
        runs.append(value)
        value = width = 0
    return runs


class _Bits:
    """Reads numbers of any width from bytes, highest bit first."""

    def __init__(self, content: bytes) -> None:
        self._digits = np.unpackbits(np.frombuffer(content, np.uint8))
        self._text = (self._digits + ord("0")).tobytes()
        self._position = 0

    def _advance(self, count: int) -> slice:
        start = self._position
        self._position += count
        if self._position > len(self._text):
            raise VisgeoError(_DAMAGED)
        return slice(start, self._position)

    def number(self, width: int) -> int:
        """Reads the next `width` bits as one number."""
        return int(self._text[self._advance(width)], 2)

    def are_nonzero(self, count: int, width: int) -> Any:
        """Reads the next `count` numbers of `width` bits, and tells for each whether it is above 0."""
        return self._digits[self._advance(count * width)].reshape(count, width).any(axis=1)


def from_brush(rle: Any, size: Size) -> Mask:
    """Decodes Label Studio's mask over a picture of `size`.

    It has a header, then runs that repeat one value or list several.
    """
    if not isinstance(rle, list) or not all(isinstance(byte, int) and 0 <= byte < 256 for byte in rle):
        raise VisgeoError(_DAMAGED)
    width, height = size
    bits = _Bits(bytes(rle))
    value_count = bits.number(32)
    value_width = bits.number(5) + 1
    length_widths = [bits.number(4) + 1 for _ in range(4)]
    if value_count != width * height * _CHANNELS or width * height > MAX_PIXELS:
        raise VisgeoError(_DAMAGED)
    is_nonzero = np.zeros(value_count, bool)
    start = 0
    while start < value_count:
        repeats = bits.number(1)
        length_width = length_widths[bits.number(2)]
        end = min(start + bits.number(length_width) + 1, value_count)
        if not repeats:
            is_nonzero[start:end] = bits.are_nonzero(end - start, value_width)
        elif bits.number(value_width):
            is_nonzero[start:end] = True
        start = end
    return is_nonzero.reshape(height, width, _CHANNELS)[:, :, -1]
