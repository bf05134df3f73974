"""What marks look like. They are kept as data, so that they can be painted on the picture at any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Point = tuple[int, int]


class Paint(NamedTuple):
    """The colour of a mark, and the lighter one of its leader line."""

    solid: Colour
    leader: Colour


# No common pen has exactly these colours, so the baseline can tell marks from strokes.
RED = Paint((232, 16, 24), (255, 96, 88))
BLUE = Paint((16, 84, 240), (72, 148, 255))

_FONT_SHARES = (1.55, 1.3, 0.98, 0.76)  # of a disc's radius, for numbers of one to four digits
_LEAST_CONTRAST = 80  # of 255, in the band in which a mark differs most from the paper
_ARROW_WING = 2.45  # the angle between an arrowhead's tip and each of its other corners


class Disc(NamedTuple):
    """A dot or, with a number on it, a badge."""

    centre: Point
    radius: int
    colour: Colour
    number: int | None = None


class Leader(NamedTuple):
    """A line from a small dot to its badge or, if it has a `head_radius`, to an arrowhead that points at the dot."""

    dot: Point
    end: Point
    width: int
    colour: Colour
    head_radius: int = 0


@lru_cache(maxsize=1024)
def stamp(radius: int, colour: Colour, number: int | None) -> Image.Image:
    """The square picture of a disc, in RGBA. Its rim is sharp, so that it covers no pixel only in part."""
    side = 2 * radius + 1
    face = Image.new("RGB", (side, side), colour)
    if number is not None:
        text = str(number)
        size = radius * _FONT_SHARES[min(len(text), len(_FONT_SHARES)) - 1]
        middle = side / 2, side / 2
        font = ImageFont.load_default(size)
        ImageDraw.Draw(face).text(middle, text, "white", font, "mm", stroke_width=size / 45, stroke_fill="white")
    across = np.arange(-radius, radius + 1)
    from_centre = np.hypot(across[:, None], across)
    face.paste(colour, mask=Image.fromarray(from_centre > radius - 0.7))  # or wide digits would cut a small disc in two
    face.putalpha(Image.fromarray(from_centre <= radius + 0.3))
    return face


def _draw_leader(pen: ImageDraw.ImageDraw, leader: Leader, scale: float) -> None:
    dot = (np.array(leader.dot) + 0.5) * scale - 0.5
    end = (np.array(leader.end) + 0.5) * scale - 0.5
    pen.line([*dot, *end], leader.colour, max(1, round(leader.width * scale)))
    if leader.head_radius:
        heading = np.arctan2(dot[1] - end[1], dot[0] - end[0])
        angles = heading + np.array([0, _ARROW_WING, -_ARROW_WING])
        corners = end + leader.head_radius * scale * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        pen.polygon(corners.ravel().tolist(), leader.colour)


@dataclass(frozen=True)
class Marking:
    """All the marks of one picture, in the pixels of the picture as it is sent.

    Attributes:
        size: That picture's width and height.
        points: The point that each mark stands for.
        paper: The picture's pixels that are no stroke, packed as Pillow's mode "1". Leaders pass under the others.
    """

    size: tuple[int, int]
    points: Sequence[Point]
    discs: Sequence[Disc]
    leaders: Sequence[Leader] = ()
    paper: bytes = b""

    def stands_out_on(self, scene: Image.Image) -> bool:
        """Whether the colour of each disc differs plainly from the paper under it in the unmarked `scene`."""
        for disc in self.discs:
            paper = np.array(scene.getpixel(disc.centre))
            if np.abs(paper - disc.colour).max() < _LEAST_CONTRAST:
                return False
        return True

    def painted_on(self, scene: Image.Image) -> Image.Image:
        """A copy of `scene`, which shows the unmarked picture at any size, in RGB and with the marks."""
        marked = scene.convert("RGB")
        scale = scene.width / self.size[0]
        if self.leaders:
            layer = marked.copy()
            pen = ImageDraw.Draw(layer)
            for leader in self.leaders:
                _draw_leader(pen, leader, scale)
            marked.paste(layer, mask=Image.frombytes("1", self.size, self.paper).resize(scene.size))
        for disc in self.discs:
            radius = max(1, round(disc.radius * scale))
            x, y = disc.centre
            corner = int((x + 0.5) * scale) - radius, int((y + 0.5) * scale) - radius
            face = stamp(radius, disc.colour, disc.number)
            marked.paste(face, corner, face)
        return marked
