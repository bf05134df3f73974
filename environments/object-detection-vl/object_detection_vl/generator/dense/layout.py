"""Plans a dense sheet: two strips of elevations, with their dimensions and titles, over a title block."""

import random
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from object_detection_vl.generator.dense.levels import WIDTH, Level
from object_detection_vl.generator.dense.window_types import WindowType, choose_types, deal
from object_detection_vl.generator.scene import Box
from object_detection_vl.generator.sheets.facade import one_of
from object_detection_vl.generator.sheets.sheet import Piece, Sheet, whole
from object_detection_vl.generator.sheets.style import WHITE, Colour, Style, grey, mixed, tint

SILL_DEPTH = 4

_STRIPS = 2
_LEFT, _RIGHT = 104, WIDTH - 34  # of the buildings; the level marks stand to their left
_BORDER = 14
_ROOF_ROOM = 46
_CAPTION_ROOM = 66  # under the ground line
_TITLE_BLOCK = 46
_STOREY_METRES = 3.0
_ROOFS = {"hip": 35, "flat": 30, "gable": 20, "ridge": 15}
_WALL_TEXTURES = {"": 30, "siding": 25, "brick": 25, "stone": 10, "boards": 10}
_MATERIAL_HUES = (0.07, 0.09, 0.12, 0.58)  # brick, sandstone, render and slate
_SIDES = ("NORTH", "SOUTH", "EAST", "WEST", "STREET", "GARDEN", "COURT", "REAR")


class Window(NamedTuple):
    """A window of a dense sheet. Buildings count from 0 in reading order, and floors from 0 at the ground."""

    box: Box
    type: WindowType
    building: int
    floor: int


@dataclass(frozen=True)
class DenseSheet:
    """A dense sheet is the plan of one picture, with the window that is marked on it."""

    sheet: Sheet
    windows: list[Window]  # building by building, each from its top floor down
    marked: Window

    @property
    def matches(self) -> list[Window]:
        """Lists the other windows of the marked one's type."""
        return [window for window in self.windows if window.type == self.marked.type and window != self.marked]


def _style(rng: random.Random, look: str) -> Style:
    """The ink is always dark and never red, so that bars and the mark stay plain to see."""
    ink = rng.choice((grey(rng, 0, 30), tint(rng, (0.08, 0.16), 0.7, 0.62)))
    fills = rng.choice(("none", "grey", "colour"))
    if look in ("technical", "scanned"):
        fills = rng.choice(("none", "none", "grey"))
    elif look == "original":
        fills = "colour"
    return Style(fills, WHITE, ink, mixed(ink, WHITE, rng.uniform(0.7, 0.8)), 1, 1, rng.choice((2, 3)), (11, 13))


class _Planner:
    """Gathers the pieces of a sheet, and the places of its windows, which get their types last."""

    def __init__(self, rng: random.Random, level: Level, look: str) -> None:
        self.rng, self.level, self.is_plain = rng, level, look == "plain"
        self.style = _style(rng, look)
        self.gap = round(level.widths[0] / 3)  # between windows; the mark fits into it
        self.storey = level.heights[1] + self.gap + SILL_DEPTH
        self.sides = rng.sample(_SIDES, len(_SIDES))
        self.scale = f"1:{rng.choice((100, 200))}"
        self.pieces: list[Piece] = []
        self.places: list[tuple[Box, int, int]] = []  # each with its building and floor
        self.buildings = 0

    def add(
        self, kind: str, box: tuple[float, ...], colour: Colour = WHITE, style: str = "", detail: Any = None
    ) -> None:
        """Adds a piece on whole pixels, and draws a seed for its painter."""
        self.pieces.append(Piece(kind, whole(*box), colour, style, detail, self.rng.getrandbits(32)))

    def _wash(self, lightness: tuple[float, float]) -> Colour:
        """Draws the colour of a wall, a roof or a door."""
        if self.style.fills != "colour":
            return self.style.surface(self.rng, lightness)
        return tint(self.rng, lightness, 0.55, self.rng.choice(_MATERIAL_HUES))

    def strip(self, top: int) -> int:
        """Plans a row of buildings from `top` down, and returns where it ends."""
        rng = self.rng
        ground = top + _ROOF_ROOM + self.level.storeys[1] * self.storey + self.gap // 2
        self.add("band", (_LEFT - 16, ground - 1, _RIGHT + 10, ground + 3), self.style.ink)
        shares = [rng.uniform(1, 1.7) for _ in range(rng.randint(2, 3))]
        apart = rng.randint(22, 40)
        stretch = (_RIGHT + apart - _LEFT) / sum(shares)
        edges = [round(_LEFT + stretch * edge) for edge in accumulate(shares, initial=0)]
        tallest = 0
        for start, end in pairwise(edges):
            storeys = rng.randint(*self.level.storeys)
            self._building(start, end - apart, ground, storeys)
            tallest = max(tallest, storeys)
        if not self.is_plain:
            floors = [ground - floor * self.storey for floor in range(tallest + 1)]
            self.add("level marks", (_BORDER + 2, top, _LEFT - 8, ground), detail=floors)
        return ground + _CAPTION_ROOM

    def _bays(self, left: int, right: int) -> list[tuple[float, int]]:
        """Draws the middle and the windows' width of as many bays as fit into a wall."""
        room = right - left - self.gap
        widths: list[int] = []
        while room >= self.level.widths[0] + self.gap:
            widths.append(min(self.rng.randint(*self.level.widths), room - self.gap))
            room -= widths[-1] + self.gap
        pier = self.gap + room / (len(widths) + 1)
        bays, x = [], left + pier
        for width in widths:
            bays.append((x + width / 2, width))
            x += width + pier
        return bays

    def _building(self, left: int, right: int, ground: int, storeys: int) -> None:
        rng = self.rng
        bays = self._bays(left, right)
        self._shell(left, right, ground, storeys)
        door_bay = rng.randrange(len(bays))
        for floor in reversed(range(storeys)):
            head = ground - (floor + 1) * self.storey + self.gap // 2 - 2
            height = rng.randint(*self.level.heights)
            for bay, (middle, width) in enumerate(bays):
                if (floor, bay) == (0, door_bay):
                    door = middle - 0.45 * width, head + 4, middle + 0.45 * width, ground
                    self.add("door", door, mixed(self._wash((0.7, 0.9)), self.style.ink, 0.25), "single")
                else:
                    self._place(middle, head, (width, height), floor)
        if not self.is_plain:
            stops = [left, *(middle for middle, _ in bays[1:-1:2]), right]
            self.add("widths", (left, ground + 16, right, ground + 36), style="bare", detail=stops)
            title = self.buildings + 1, f"{self.sides[self.buildings]} ELEVATION", self.scale
            self.add("view title", (left, ground + 38, right, ground + 62), detail=title)
        self.buildings += 1

    def _shell(self, left: int, right: int, ground: int, storeys: int) -> None:
        """Plans a building's wall and roof."""
        rng = self.rng
        top = ground - storeys * self.storey - self.gap // 2 - 4
        texture = roof_texture = ""
        if not self.is_plain:
            texture, roof_texture = one_of(rng, _WALL_TEXTURES), rng.choice(("tile", "boards", "siding"))
        self.add("wall", (left, top, right, ground + 1), self._wash((0.86, 0.95)), texture, storeys)
        shape = one_of(rng, _ROOFS)
        rise = 12 if shape == "flat" else rng.randint(26, _ROOF_ROOM - 10)
        self.add("roof", (left - 7, top - rise, right + 7, top - 3), self._wash((0.7, 0.82)), shape, roof_texture)
        self.add("band", (left - 7, top - 4, right + 7, top + 2))

    def _place(self, middle: float, head: int, size: tuple[int, int], floor: int) -> None:
        width, height = size
        if self.rng.random() < self.level.odd_sizes:
            width, height = self.rng.randint(self.level.widths[0], width), self.rng.randint(*self.level.heights)
        left = round(middle - width / 2)
        self.places.append(((left, head, left + width, head + height), self.buildings, floor))

    def glaze(self, windows: list[Window]) -> None:
        """Adds the pieces of `windows`, each with one of the sheet's colours of glass, whatever its type."""
        glasses = [WHITE, grey(self.rng, 222, 236)]
        if self.style.fills == "colour":
            glasses += [tint(self.rng, (0.84, 0.92), 0.9, hue) for hue in (0.52, 0.56, 0.58, 0.13)]
        for window in windows:
            self.pieces.append(Piece("window", window.box, self.rng.choice(glasses), detail=window.type))


def plan(rng: random.Random, level: Level, look: str) -> DenseSheet:
    """Plans a sheet. Types are dealt out at random, so neither place, size nor colour tells a window's type."""
    planner = _Planner(rng, level, look)
    bottom = _BORDER + rng.randint(0, 24)
    for _ in range(_STRIPS):
        bottom = planner.strip(bottom)
    height = -(-(bottom + _TITLE_BLOCK + _BORDER) // 32) * 32  # whole patches, so that nothing is stretched
    if not planner.is_plain:
        frame = _BORDER, _BORDER, WIDTH - _BORDER, height - _BORDER
        planner.add("title block", frame, detail=(_TITLE_BLOCK, planner.scale))

    types = choose_types(rng, level)
    dealt = deal(types, len(planner.places), level)
    rng.shuffle(dealt)
    windows = []
    for (box, building, floor), window_type in zip(planner.places, dealt, strict=True):
        windows.append(Window(box, window_type, building, floor))
    planner.glaze(windows)
    marked = rng.choice([window for window in windows if window.type == types[0]])
    return DenseSheet(
        Sheet(planner.pieces, (WIDTH, height), planner.style, planner.storey / _STOREY_METRES), windows, marked
    )
