"""Draws the shapes and textures that all pieces of a sheet are made of."""

import random
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from object_detection_vl.generator.sheets.sheet import Sheet
from object_detection_vl.generator.sheets.style import Colour

Rect = Sequence[float]  # left, top, right, bottom; the last two are outside
Point = tuple[float, float]


def inset(box: Rect, by: float) -> Rect:
    """Returns `box` with each side moved inwards `by` pixels."""
    return box[0] + by, box[1] + by, box[2] - by, box[3] - by


def steps(low: float, high: float, count: int) -> list[float]:
    """Returns the ends of `count` equal parts of a length, `low` and `high` among them."""
    return [low + (high - low) * step / count for step in range(count + 1)]


def every(step: float, low: float, high: float) -> list[float]:
    """Returns the places that lie `step` apart between `low` and `high`, without either end."""
    return [low + step * at for at in range(1, int((high - low - 1) / step) + 1)]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class Pen:
    """A pen holds the picture of one sheet, and draws on it in the sheet's inks and strokes."""

    def __init__(self, sheet: Sheet) -> None:
        self.style, self.metre = sheet.style, sheet.metre
        self.image = Image.new("RGB", sheet.size, sheet.style.paper)
        self.draw = ImageDraw.Draw(self.image)

    def line(self, points: Sequence[float], width: int | None = None, colour: Colour | None = None) -> None:
        """Draws a line through `points`, which list x and y in turn. It is thin and in ink unless told otherwise."""
        self.draw.line(list(points), colour or self.style.ink, width or self.style.thin)

    def dashed(self, start: Point, end: Point, dash: float, colour: Colour | None = None) -> None:
        """Draws a dashed hairline, in which a dash and its gap are about `dash` pixels long."""
        count = max(1, round(max(abs(end[0] - start[0]), abs(end[1] - start[1])) / dash))
        xs, ys = steps(start[0], end[0], 3 * count), steps(start[1], end[1], 3 * count)
        for at in range(0, 3 * count, 3):
            self.line((xs[at], ys[at], xs[at + 2], ys[at + 2]), self.style.hairline, colour)

    def shape(
        self,
        box: Rect,
        fill: Colour | None,
        shape: str = "square",
        stroke: int | None = None,
        ink: Colour | None = None,
    ) -> None:
        """Draws a shape that touches all four sides of `box`, with its outline inside."""
        left, top, right, bottom = round(box[0]), round(box[1]), round(box[2]) - 1, round(box[3]) - 1
        stroke, ink = stroke or self.style.thin, ink or self.style.ink
        if right - left < 2 * stroke or bottom - top < 2 * stroke:
            self.draw.rectangle((left, top, max(left, right), max(top, bottom)), ink)
        elif shape == "round":
            self.draw.ellipse((left, top, right, bottom), fill, ink, stroke)
        elif shape in ("arched", "segmental"):
            rise = max(stroke, min(right - left, bottom - top) // (2 if shape == "arched" else 5))
            for by, paint in ((0, ink), (stroke, fill)):
                self.draw.chord((left + by, top + by, right - by, top + 2 * rise - by), 180, 360, paint)
                self.draw.rectangle((left + by, top + rise, right - by, bottom - by), paint)
        else:
            self.draw.rectangle((left, top, right, bottom), fill, ink, stroke)

    def polygon(self, points: Sequence[Point], fill: Colour, stroke: int) -> None:
        """Fills the polygon through `points`, and outlines it in ink."""
        self.draw.polygon(points, fill)
        self.draw.line([*points, *points[:2]], self.style.ink, stroke, joint="curve")

    def text(self, at: Point, words: str, size: float, is_bold: bool = False) -> None:
        """Writes `words` in ink with their top left at `at`, no smaller than 8 pixels."""
        self.draw.text(at, words, self.style.ink, _font(max(8, round(size))), stroke_width=int(is_bold))

    def texture(self, rng: random.Random, box: Rect, name: str, outline: Sequence[Point] | None = None) -> None:
        """Covers `box`, or the part of it inside `outline`, with the texture `name`."""
        left, top, right, bottom = (round(edge) for edge in box)
        if not name or right - left < 4 or bottom - top < 4:
            return
        mask = Image.new("L", (right - left, bottom - top))
        tallest_course = 0.42 if name == "stone" else 0.28  # metres
        course = max(3.5 * self.style.hairline + 2, self.metre * rng.uniform(0.1, tallest_course))
        _pattern(ImageDraw.Draw(mask), rng, mask.size, name, course, self.style.hairline)
        if outline is not None:
            inside = Image.new("L", mask.size)
            ImageDraw.Draw(inside).polygon([(x - left, y - top) for x, y in outline], 255)
            mask = Image.composite(mask, inside, inside)
        self.image.paste(self.style.faint_ink, (left, top), mask)


def _pattern(
    draw: ImageDraw.ImageDraw, rng: random.Random, size: tuple[int, int], name: str, course: float, stroke: int
) -> None:
    width, height = size
    if name == "boards":
        for x in every(course * rng.uniform(1, 2), 0, width):
            draw.line((x, 0, x, height), 255, stroke)
    elif name == "hatch":
        for x in every(course, -height, width):
            draw.line((x, height, x + height, 0), 255, stroke)
    elif name == "stipple":
        for _ in range(min(1500, round(width * height / course**2))):
            x, y = rng.uniform(0, width), rng.uniform(0, height)
            draw.line((x, y, x + 2, y), 255, stroke + 1)
    else:
        lengths = {"brick": rng.uniform(2, 3), "stone": rng.uniform(1.5, 2.5), "tile": rng.uniform(0.7, 1.2)}
        length = course * lengths.get(name, 0)
        for row, y in enumerate(every(course, 0, height + course)):
            draw.line((0, y, width, y), 255, stroke)
            if not length:  # siding has no upright joints
                continue
            for x in every(length, -length * (row % 2) / 2, width):
                if name == "stone":
                    x += rng.uniform(-0.3, 0.3) * length
                draw.line((x, y - course, x, y), 255, stroke)
