"""The tool that paints and numbers the regions in which some points lie."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from curvebench_hard.marks.painting import Colour
from curvebench_hard.tools.colours import PALETTE, next_colour
from curvebench_hard.tools.patches import STROKE, Patches, Spot
from visgeo.episodes.calls import BadCall
from visgeo.episodes.canvas import Canvas
from visgeo.episodes.frames import Frame
from visgeo.episodes.tools import Result, Tool, numbers_in, unquoted
from visgeo.images import Size

MOST_POINTS = 8

_OPACITY = 140  # of 255, so that a line which only the original has still shows in a zoom
_SMALLEST_FONT = 11
_FONTS_PER_SIDE = 40  # the largest font is this part of the picture's longer side


class _Painted(NamedTuple):
    number: int
    colour: Colour
    tag: Image.Image  # the number, drawn
    corner: tuple[int, int]  # where the tag goes


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _tag(number: int, colour: Colour, spot: Spot, size: Size) -> Image.Image:
    """The number in white on a dark plate, unlike a question's own numbers, and small enough for its `spot`."""
    text = str(number)
    fitting = int(2 * spot.room / max(0.95, 0.6 * len(text) + 0.25))
    height = max(_SMALLEST_FONT, min(fitting, max(size) // _FONTS_PER_SIDE))
    left, top, right, bottom = _font(height).getbbox(text)
    margin = height // 9
    dark = tuple(channel * 2 // 5 for channel in colour)
    tag = Image.new("RGB", (int(right - left) + 2 * margin, int(bottom - top) + 2 * margin), dark)
    ImageDraw.Draw(tag).text((margin - left, margin - top), text, "white", _font(height))
    return tag


class Fill(Tool):
    """Paints regions as a paint bucket does. It sees the picture without its marks, and never the truth."""

    function = "fill_regions"

    def __init__(self, canvas: Canvas, frame: Frame) -> None:
        super().__init__(canvas, frame)
        self._painted: dict[int, _Painted] = {}  # by the region's label

    @classmethod
    def description(cls, frame: Frame) -> str:
        """Tells a model what the tool does."""
        return (
            "Paint the region in which each point lies, as a paint bucket does: the paint stops at every curve, so "
            "regions inside that one stay as they are. You get the whole picture with all fills so far, and a line "
            "for each point. Each filled region has a colour unlike its neighbours', and one white number on a dark "
            "plate. The plate stands where the region is widest, which may be far from your point. These numbers "
            "only count your fills. The outside can be filled like any other region."
        )

    @classmethod
    def parameters(cls, frame: Frame) -> dict[str, Any]:
        """The JSON schema of the tool's arguments."""
        point = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
        words = f"Up to {MOST_POINTS} points of the question's own picture, each as {frame.point}, {frame.words}."
        points = {"type": "array", "items": point, "minItems": 1, "maxItems": MOST_POINTS, "description": words}
        return {"type": "object", "properties": {"points": points}, "required": ["points"]}

    @classmethod
    def trial_arguments(cls, frame: Frame, size: Size) -> dict[str, Any]:
        """The middle of the picture."""
        return {"points": [frame.write([0.5, 0.5], size)]}

    @cached_property
    def _patches(self) -> Patches:
        return Patches(self.canvas.example.question, self.canvas.picture)

    def _points_in(self, arguments: Mapping[str, Any]) -> list[list[float]]:
        if unquoted(arguments.get("img_idx")) not in (None, 0):
            raise BadCall("This tool has no img_idx. Give points of the question's own picture.")
        written = unquoted(arguments.get("points"))
        if numbers_in(written, 2):
            return [written]
        is_short_list = isinstance(written, list) and 0 < len(written) <= MOST_POINTS
        if not is_short_list or not all(numbers_in(point, 2) for point in written):
            layout = f"{self.frame.point}, {self.frame.words}"
            raise BadCall(f"points must be a list of 1 to {MOST_POINTS} points, each as {layout}.")
        return written

    def _fill_at(self, x: float, y: float) -> str:
        """Fills the region at a point, and says what came of it."""
        patches, size = self._patches, self.canvas.picture.size
        label = patches.label_at(x, y)
        if label == STROKE:
            return "is on a stroke, so nothing was filled."
        if label in self._painted:
            return f"lies in a region that was filled before, number {self._painted[label].number}."
        used, beside = [], set()
        for other, painted in self._painted.items():
            used.append(painted.colour)
            if patches.are_neighbours(label, other):
                beside.add(painted.colour)
        number, colour = len(self._painted) + 1, next_colour(used, beside)
        spot = patches.spots.get(label, Spot(int(x * size[0]), int(y * size[1]), 0))
        tag = _tag(number, colour, spot, size)
        self._painted[label] = _Painted(number, colour, tag, (spot.x - tag.width // 2, spot.y - tag.height // 2))
        return f"got number {number}, in {PALETTE.get(colour, 'a new colour')}."

    def _layer(self) -> Image.Image:
        """All fills and their numbers, on a transparent ground."""
        colours = np.zeros((self._patches.count, 4), np.uint8)
        for label, painted in self._painted.items():
            colours[label] = *painted.colour, _OPACITY
        pixels = colours.view(np.uint32).ravel().take(self._patches.paintable)
        layer = Image.frombytes("RGBA", self.canvas.picture.size, pixels.data)
        for painted in self._painted.values():
            layer.paste(painted.tag, painted.corner)
        return layer

    def run(self, arguments: Mapping[str, Any]) -> Result:
        """Fills the region of each of the `points`."""
        size = self.canvas.picture.size
        lines, inside = [], []
        for point in self._points_in(arguments):
            x, y = self.frame.read(point, size)
            if 0 <= x <= 1 and 0 <= y <= 1:
                inside.append([x, y])
                lines.append(f"{point} {self._fill_at(x, y)}")
            else:
                lines.append(f"{point} lies outside the picture, so nothing was filled.")
        if not inside:
            raise BadCall(f"No point lies on the picture. Give each as {self.frame.point}, {self.frame.words}.")
        lines.append(f"Picture {len(self.canvas.shown)} shows all fills so far.")
        return Result("\n".join(lines), self.canvas.paint(self._layer()), points=inside)
