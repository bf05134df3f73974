"""Makes a clean picture look scanned or photographed. Nothing moves, so its labels stay right."""

import random

import numpy as np
from PIL import Image, ImageFilter

from visgeo.images import save_bytes

Colour = tuple[int, int, int]

_GRAIN_SIDE = 256  # the noise repeats after so many pixels, which is far cheaper than drawing it all


def random_paper(rng: random.Random) -> Colour:
    """Draws a colour of paper: white, grey, cream or slightly tinted."""
    light = rng.uniform(195, 255)
    warmth = rng.choice((0, 0, rng.uniform(0, 28), rng.uniform(-14, 0)))
    red, green, blue = (round(min(255, light - warmth * share)) for share in (-0.15, 0.2, 1))
    return red, green, blue


def scanned(
    rng: random.Random, image: Image.Image, paper: Colour, blur: float, noise: float, quality: int, shade: float = 0
) -> bytes:
    """Makes a JPEG that looks like a scan of a picture.

    Args:
        rng: Draws the noise and the light.
        image: The picture in RGB. Its white becomes the paper.
        paper: The paper's colour.
        blur: The radius of the blur, in pixels.
        noise: The standard deviation of the noise, of 255.
        quality: That of the JPEG, from 1 to 95.
        shade: How much darker one side of the picture is than the other, of 255.

    Returns:
        The JPEG.
    """
    tinted = image.point([value * band // 255 for band in paper for value in range(256)])
    pixels = np.asarray(tinted.filter(ImageFilter.GaussianBlur(blur))).astype(np.int16)
    height, width = pixels.shape[:2]
    # Bytes from `rng` are the same with every numpy, and the sum of three is nearly normal.
    draws = np.frombuffer(rng.randbytes(3 * _GRAIN_SIDE**2), np.uint8).reshape(3, _GRAIN_SIDE, _GRAIN_SIDE)
    grain = np.rint((draws.sum(axis=0) - 382.5) * noise / 128).astype(np.int16)
    change = np.tile(grain, (height // _GRAIN_SIDE + 1, width // _GRAIN_SIDE + 1))[:height, :width]
    change = change - np.linspace(0, shade, width)[:: rng.choice((1, -1))].astype(np.int16)
    pixels += change[..., None]
    return save_bytes(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=quality)
