"""Paints a scene, as line art or in flat colour. Each object fills its box and stays inside it."""

from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw

from object_detection_vl.generator.scene import SIZE, Box, Part, Scene

_INK = "#1d1d20"
_ROOF_LINES = {  # the left half, as shares of the width and the height
    "gable": ((0, 0), (0.5, 1)),
    "hip": ((0, 0), (0.16, 1)),
    "mansard": ((0, 0), (0.04, 0.75), (0.14, 1)),
    "flat": ((0, 0), (0, 1)),
    "stepped": ((0, 0), (0, 0.25), (0.13, 0.25), (0.13, 0.5), (0.26, 0.5), (0.26, 0.75), (0.39, 0.75), (0.39, 1)),
}


def _inset(box: Box, by: int) -> Box:
    return box[0] + by, box[1] + by, box[2] - by, box[3] - by


def _steps(low: float, high: float, count: int) -> list[int]:
    """Returns the lines that divide a length into `count` parts."""
    return [round(low + (high - low) * step / count) for step in range(1, count)]


class _Painter:
    """A painter draws one scene. It has a method for each kind of part, which `paint` looks up by name."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.image = Image.new("RGB", SIZE, "white")
        self.pen = ImageDraw.Draw(self.image)

    def _fill(self, colour: str) -> str:
        return colour if self.scene.in_colour else "white"

    def _shape(self, box: Box, colour: str, style: str = "square", stroke: int | None = None) -> None:
        corners = left, top, right, bottom = box[0], box[1], box[2] - 1, box[3] - 1
        fill, stroke = self._fill(colour), stroke or self.scene.stroke
        if style == "round":
            self.pen.ellipse(corners, fill, _INK, stroke)
        elif style == "arched":
            rise = min(right - left, bottom - top) // 2
            for inset, paint in ((0, _INK), (stroke, fill)):
                self.pen.ellipse((left + inset, top + inset, right - inset, top + 2 * rise - inset), paint)
                self.pen.rectangle((left + inset, top + rise, right - inset, bottom - inset), paint)
        else:
            self.pen.rectangle(corners, fill, _INK, stroke)

    def _grid(self, box: Box, columns: int, rows: int, colour: str = _INK, width: int = 2) -> None:
        left, top, right, bottom = box
        for x in _steps(left, right - 1, columns):
            self.pen.line((x, top, x, bottom - 1), colour, width)
        for y in _steps(top, bottom - 1, rows):
            self.pen.line((left, y, right - 1, y), colour, width)

    def _outline(self, points: Sequence[tuple[float, float]], colour: str) -> None:
        self.pen.polygon(points, self._fill(colour))
        self.pen.line([*points, *points[:2]], _INK, self.scene.stroke, joint="curve")

    def sky(self, part: Part) -> None:
        self.pen.rectangle(part.box, self._fill(part.colour))

    def ledge(self, part: Part) -> None:
        self._shape(part.box, part.colour, stroke=2)

    def wall(self, part: Part) -> None:
        self._shape(part.box, part.colour)
        left, top, right, bottom = _inset(part.box, self.scene.stroke)
        shade = "#" + "".join(f"{round(value * 0.84):02x}" for value in ImageColor.getrgb(self._fill(part.colour)))
        if not part.style:
            return
        for course, y in enumerate(range(top + 14, bottom, 14)):
            self.pen.line((left, y, right - 1, y), shade, 2)
            if part.style == "brick":
                for x in range(left + 10 + course % 2 * 18, right - 2, 36):
                    self.pen.line((x, y - 13, x, y), shade, 2)

    def roof(self, part: Part) -> None:
        left, top, right, bottom = part.box
        half = [(x * (right - left - 3), bottom - 1 - y * (bottom - top)) for x, y in _ROOF_LINES[part.style]]
        left_half = [(left + 1 + x, y) for x, y in half]
        right_half = [(right - 2 - x, y) for x, y in reversed(half)]
        self._outline(left_half + right_half, part.colour)

    def window(self, part: Part) -> None:
        left, top, right, bottom = part.box
        frame = self.scene.stroke + (4 if right - left > 52 else 0)
        self._shape(part.box, "#fbfaf6", part.style)
        self._shape(_inset(part.box, frame - 1), part.colour, part.style, stroke=2 if frame > 4 else 1)
        panes = _inset(part.box, frame)
        if part.style == "arched":
            spring = top + min(right - left, bottom - top) // 2
            self._grid((panes[0], panes[1], panes[2], spring), 2, 1)
            self.pen.line((panes[0], spring, panes[2] - 1, spring), _INK, 2)
            self._grid((panes[0], spring, panes[2], panes[3]), part.panes[0], max(1, part.panes[1] - 1))
        else:
            self._grid(panes, *part.panes)

    def door(self, part: Part) -> None:
        left, top, right, bottom = part.box
        width, height = right - left, bottom - top
        self._shape(part.box, part.colour, part.style)
        upper_panel_start = 0.3 if part.style == "arched" else 0.12
        for start, end in ((upper_panel_start, 0.5), (0.62, 0.88)):
            panel = (left + width // 4, top + round(start * height), right - width // 4, top + round(end * height))
            self._shape(panel, part.colour, stroke=2)
        x, y = right - width // 7 - 2, top + round(0.56 * height)
        self.pen.ellipse((x - 3, y - 3, x + 3, y + 3), "#e0c060" if self.scene.in_colour else _INK)

    def garage_door(self, part: Part) -> None:
        self._shape(part.box, part.colour)
        self._grid(part.box, 1, 6)

    def chimney(self, part: Part) -> None:
        left, top, right, bottom = part.box
        self._shape((left + 3, top, right - 3, bottom), part.colour)
        self._shape((left, top, right, top + 10), "#77706a")

    def balcony(self, part: Part) -> None:
        left, top, right, bottom = part.box
        self.pen.rectangle((left, top, right - 1, bottom - 1), None, _INK, self.scene.stroke)
        self._grid(part.box, max(3, (right - left) // 11), 1)
        self._shape((left, bottom - 7, right, bottom), "#77706a", stroke=2)

    def vent(self, part: Part) -> None:
        self._shape(part.box, part.colour, stroke=2)
        self._grid(_inset(part.box, 3), 1, max(3, (part.box[3] - part.box[1]) // 8))

    def sign(self, part: Part) -> None:
        left, top, right, bottom = part.box
        self._shape(part.box, part.colour)
        for y, indent in zip(_steps(top, bottom, 3), (5, 3), strict=True):
            self.pen.line((left + (right - left) // indent, y, right - (right - left) // indent, y), _INK, 4)

    def clock(self, part: Part) -> None:
        left, top, right, bottom = part.box
        x, y, reach = (left + right) / 2, (top + bottom) / 2, (right - left) * 0.3
        self._shape(part.box, "#ffffff", "round")
        self.pen.line((x - reach * 0.5, y - reach * 0.5, x, y, x + reach * 0.8, y - reach * 0.6), _INK, 3)

    def awning(self, part: Part) -> None:
        left, top, right, bottom = part.box
        self._outline([(left, bottom - 3), (left + 10, top), (right - 10, top), (right, bottom - 3)], part.colour)

    def lamp(self, part: Part) -> None:
        self._shape(part.box, part.colour, "arched", stroke=2)

    def _puffs(self, box: Box, circles: Sequence[tuple[float, float, float]], colour: str, edge: str) -> None:
        left, top, right, _ = box
        width = right - left
        for grow, paint in ((2, edge), (0, self._fill(colour))):
            for x, y, radius in circles:
                self.pen.circle((left + x * width, top + y * width), radius * width + grow, paint)

    def cloud(self, part: Part) -> None:
        puffs = ((0.15, 0.2, 0.1), (0.33, 0.15, 0.15), (0.55, 0.12, 0.18), (0.75, 0.18, 0.12), (0.88, 0.22, 0.08))
        self._puffs(part.box, puffs, part.colour, "#aab6c0")

    def tree(self, part: Part) -> None:
        left, top, right, bottom = part.box
        middle, trunk = (left + right) // 2, max(5, (right - left) // 16)
        self._shape((middle - trunk, (top + bottom) // 2 - 10, middle + trunk, bottom), "#7a5a3c", stroke=2)
        crown = (
            (0.5, 0.28, 0.27),
            (0.26, 0.55, 0.25),
            (0.74, 0.55, 0.25),
            (0.36, 0.82, 0.25),
            (0.64, 0.82, 0.25),
            (0.5, 0.6, 0.3),
        )
        self._puffs(part.box, crown, part.colour, _INK)


def paint(scene: Scene) -> Image.Image:
    """Paints the parts of `scene` from back to front, and returns the picture."""
    painter = _Painter(scene)
    for part in scene.parts:
        getattr(painter, part.kind.replace(" ", "_"))(part)
    return painter.image
