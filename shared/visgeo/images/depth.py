"""Brings pictures of more than 8 bits a channel down to 8."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

_SENSOR_BITS = (10, 12, 14, 16)
_STRIP_PIXELS = 4_000_000


def strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    """Bands across `image`, each with its top row, so that work on a large picture needs little memory."""
    rows = max(1, _STRIP_PIXELS // image.width)
    if rows >= image.height:
        yield 0, image
        return
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(image.height, top + rows)))


def bits_for(peak: float) -> int:
    """The fewest bits that hold `peak`, of the 10, 12, 14 or 16 that cameras save in files of 16."""
    for bits in _SENSOR_BITS:
        if peak < 2**bits:
            return bits
    return _SENSOR_BITS[-1]


def _values(image: Image.Image) -> np.ndarray:
    return np.nan_to_num(np.asarray(image, dtype=np.float32))


def white_of(image: Image.Image) -> float:
    """The value that stands for white in a grey `image` of integers or floats."""
    clear = image.info.get("transparency")
    peak = 0.0
    for _, strip in strips(image):
        values = _values(strip)
        is_opaque = values != clear if isinstance(clear, int) else True
        peak = max(peak, float(values.max(initial=0, where=is_opaque)))
    if image.mode.startswith("I;16") or peak > 255:
        return max(2.0 ** bits_for(peak) - 1, peak)
    if image.mode == "F" and peak <= 1:
        return 1.0
    return 255.0


def scaled(values: np.ndarray, white: float) -> Image.Image:
    """Makes a picture of 8 bits from `values`, in which `white` becomes 255."""
    return Image.fromarray(np.rint(np.clip(values * np.float32(255 / white), 0, 255)).astype(np.uint8))


def grey_in_eight_bits(image: Image.Image, white: float) -> Image.Image:
    """Scales a grey `image` to 8 bits. Pillow's own conversion clips at 255, which turns a 16-bit picture white."""
    values = _values(image)
    clear = image.info.get("transparency")
    if isinstance(clear, int):
        values = np.where(values == clear, white, values)
    return scaled(values, white)
