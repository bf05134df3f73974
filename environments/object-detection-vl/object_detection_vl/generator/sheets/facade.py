"""Plans one wing of a house on an architect's sheet: its wall, roof and openings, and what stands before them."""

import random
from dataclasses import dataclass
from typing import Any, NamedTuple

from object_detection_vl.generator.scene import Box
from object_detection_vl.generator.sheets.sheet import Piece, whole
from object_detection_vl.generator.sheets.style import WHITE, Colour, Glazing, Style, grey, technical_glazing, tint

_WALL_TEXTURES = {"": 48, "siding": 20, "brick": 11, "stone": 8, "boards": 6, "stipple": 2, "hatch": 2}
_ROOF_TEXTURES = {"": 30, "tile": 24, "boards": 16, "siding": 14, "brick": 12, "stipple": 4}
# Ranges of width and of height in metres, with how common each kind of window is.
_WINDOW_SIZES = {
    ((0.65, 1.3), (1.0, 1.9)): 36,
    ((1.2, 2.5), (1.0, 1.9)): 28,
    ((0.35, 0.7), (1.0, 2.2)): 6,
    ((0.45, 1.1), (0.45, 1.0)): 9,
    ((1.0, 3.6), (0.4, 0.9)): 5,
    ((0.9, 2.4), (1.8, 2.4)): 6,
}


def one_of(rng: random.Random, weights: dict[Any, int]) -> Any:
    """Draws one key of `weights`, each as often as its weight says."""
    return rng.choices(list(weights), list(weights.values()))[0]


class Wing(NamedTuple):
    """A wing is one block of a house, with its own width, storeys and roof. `rise` is the roof's height."""

    left: float
    right: float
    ground: float
    storeys: int
    storey: float  # its height
    roof: str
    rise: float


class _Design(NamedTuple):
    width: float
    height: float
    glazing: Glazing
    dressing: tuple[str, ...]  # what stands around it: "sill", "lintel", "shutters"


@dataclass
class House:
    """A house holds the scale, colours and window designs that its wings share. Lengths are in pixels."""

    rng: random.Random
    style: Style
    metre: float
    least: float  # the shortest side of an object
    clutter: float
    is_blank: bool

    def __post_init__(self) -> None:
        rng = self.rng
        self.wall = self.style.surface(rng)
        self.texture = one_of(rng, _WALL_TEXTURES)
        self.roof = self.style.surface(rng, (0.15, 0.8)) if rng.random() < 0.9 else grey(rng, 20, 200)
        self.roof_texture = one_of(rng, _ROOF_TEXTURES)
        self.trim = rng.choice((self.style.paper, self.style.surface(rng)))
        self.designs = [self.new_design() for _ in range(rng.randint(2, 4))]
        self.has_door = False

    def metres(self, low: float, high: float) -> float:
        """Draws a length between `low` and `high` metres, and returns it in pixels."""
        return self.metre * self.rng.uniform(low, high)

    def cluttered(self, chance: float) -> bool:
        """Draws whether to add a piece of clutter. The `chance` is scaled by the level's clutter."""
        return self.rng.random() < chance * self.clutter

    def piece(
        self, kind: str, box: tuple[float, ...], colour: Colour = WHITE, style: str = "", detail: Any = None
    ) -> Piece:
        """Makes a piece on whole pixels, and draws a seed for its painter."""
        return Piece(kind, whole(*box), colour, style, detail, self.rng.getrandbits(32))

    def new_design(self) -> _Design:
        """Draws the size, glazing and dressing of a new kind of window."""
        widths, heights = one_of(self.rng, _WINDOW_SIZES)
        width, height = max(self.least, self.metres(*widths)), max(self.least, self.metres(*heights))
        chances = {"sill": 0.4, "lintel": 0.22, "shutters": 0.09}
        dressing = tuple(name for name, chance in chances.items() if self.rng.random() < chance)
        return _Design(width, height, technical_glazing(self.rng, self.style, width, height, self.metre), dressing)


class Facade:
    """A facade plans the pieces of one wing.

    They are gathered in layers, so that no wing's wall or roof covers another's openings.
    """

    def __init__(self, house: House, wing: Wing) -> None:
        self.house, self.wing, self.rng = house, wing, house.rng
        self.top = wing.ground - wing.storeys * wing.storey
        self.behind: list[Piece] = []
        self.openings: list[Piece] = []
        self.in_front: list[Piece] = []
        self._roof()
        self._wall()
        for floor in range(wing.storeys):
            self._floor(floor)

    def _roof(self) -> None:
        house, top = self.house, self.top
        left, right, shape, rise = self.wing.left, self.wing.right, self.wing.roof, self.wing.rise
        eave = house.metres(0.05, 0.7)
        is_wall = shape == "gable" and self.rng.random() < 0.7
        colour, texture = (house.wall, house.texture) if is_wall else (house.roof, house.roof_texture)
        self.behind.append(
            house.piece("roof", (left - eave, top - rise, right + eave, top + 1), colour, shape, texture)
        )
        if self.rng.random() < 0.6:
            self.behind.append(
                house.piece("band", (left - eave, top - house.metres(0.1, 0.3), right + eave, top), house.trim)
            )
        middle, side = (left + right) / 2, max(house.least, min(rise * 0.45, house.metres(0.5, 1.2)))
        if shape == "gable" and rise > 2.1 * side and right - left > 3.5 * side and self.rng.random() < 0.55:
            box = middle - side / 2, top - rise * 0.14 - side, middle + side / 2, top - rise * 0.14
            if house.is_blank or self.rng.random() < 0.25:
                self.openings.append(house.piece("vent", box, house.trim))
            else:
                glazing = technical_glazing(self.rng, house.style, side, side, house.metre)
                self.openings.append(house.piece("window", box, detail=glazing))
        elif shape in ("hip", "ridge") and not house.is_blank and self.rng.random() < 0.3:
            x = middle + (right - left) * self.rng.uniform(-0.15, 0.05)
            width = max(house.least, house.metres(0.45, 0.9))
            foot = top - rise * 0.75
            box = x, max(2, foot - max(house.least, rise * 0.25 + house.metres(0.4, 1.0))), x + width, foot
            if box[3] - box[1] >= house.least:
                self.openings.append(house.piece("chimney", box, house.wall, one_of(self.rng, _WALL_TEXTURES), 0))

    def _wall(self) -> None:
        house, rng = self.house, self.rng
        left, right, ground, storeys, storey, _, _ = self.wing
        colour, texture = house.wall, house.texture
        if rng.random() < 0.3:
            colour = house.style.surface(rng, (0.3, 0.95))
            texture = one_of(rng, _WALL_TEXTURES)
        self.behind.append(house.piece("wall", (left, self.top, right + 1, ground), colour, texture, storeys))
        if house.cluttered(0.4):
            plinth = left, ground - house.metres(0.3, 1.0), right + 1, ground
            self.behind.append(house.piece("patch", plinth, house.style.surface(rng), one_of(rng, _WALL_TEXTURES)))
        if house.cluttered(0.2):
            self.behind.append(house.piece("shadow", (left, self.top, right, self.top + house.metres(0.3, 1.3))))
        if house.cluttered(0.35):
            width, kind = house.metres(0.12, 0.35), rng.choice(("band", "column"))
            for x in (left, right - width):
                self.behind.append(house.piece(kind, (x, self.top, x + width, ground), house.trim))
        if rng.random() < 0.6:
            kind, depth, out = rng.choice(("band", "band", "cornice")), house.metres(0.08, 0.3), house.metres(0, 0.25)
            for floor in range(1, storeys + 1):
                y = ground - floor * storey
                self.behind.append(house.piece(kind, (left - out, y, right + out, y + depth), house.trim))

    def _floor(self, floor: int) -> None:
        house, wing, rng = self.house, self.wing, self.rng
        level = wing.ground - floor * wing.storey
        head = level - wing.storey * rng.uniform(0.72, 0.87)
        first = len(self.openings)
        spacing = rng.choice((0.6, 0.9, 1.7))
        x, end = wing.left + house.metres(0.35, 1.1), wing.right - 0.35 * house.metre
        while x < end:
            x = self._next_opening(x, end, head, level) + house.metres(0.35, spacing)
        openings = [piece.box for piece in self.openings[first:] if piece.kind in ("window", "door", "garage door")]
        if house.cluttered(0.4):
            self._veranda(floor, level, openings)

    def _next_opening(self, x: float, end: float, head: float, level: float) -> float:
        """Places something from `x` on, and returns where it ends."""
        house, rng = self.house, self.rng
        on_ground = level == self.wing.ground
        roll = rng.random()
        if house.is_blank or roll < 0.14 * house.clutter:
            return self._decoy(x, end, head, level)
        if on_ground and roll > 0.88 and end - x > 2.4 * house.metre:
            right = min(end, x + house.metres(2.4, 5))
            self.openings.append(
                house.piece("garage door", (x, head, right, level), house.style.surface(rng, (0.3, 0.95)))
            )
            return right
        door_chance = 0.06
        if on_ground:
            door_chance = 0.3 if house.has_door else 0.7
        if rng.random() < door_chance:
            return self._door(x, end, head, level)
        return self._windows(x, end, head, level)

    def _door(self, x: float, end: float, head: float, level: float) -> float:
        house, rng = self.house, self.rng
        is_double = rng.random() < 0.22
        right = x + max(house.least, house.metres(0.85, 1.15) * (1 + 0.7 * is_double))
        if right > end:
            return end
        house.has_door = True
        step = house.metres(0.15, 0.5) * (level == self.wing.ground and rng.random() < 0.4)
        colour = house.style.surface(rng, (0.15, 0.9)) if rng.random() < 0.9 else tint(rng, (0.2, 0.7))
        self.openings.append(
            house.piece("door", (x, head, right, level - step), colour, "double" if is_double else "single")
        )
        if step:
            self.behind.append(house.piece("steps", (x - step, level - step, right + step, level), house.trim))
        return right

    def _windows(self, x: float, end: float, head: float, level: float) -> float:
        """Places one window, or a row of equal ones with a strip of wall between their frames, and returns its end."""
        house, rng = self.house, self.rng
        design = rng.choice(house.designs) if rng.random() < 0.8 else house.new_design()
        height = min(design.height, level - head - 0.3 * house.metre)
        count = 1
        if design.width < 1.4 * house.metre:
            count = rng.choices((1, 2, 3, 4), (62, 24, 12, 2))[0]
        shutter = 0.0
        if "shutters" in design.dressing and count == 1 and design.width < 1.5 * house.metre:
            shutter = design.width * 0.38
        gap = max(2.0 * design.glazing.stroke + 3, house.metres(0.14, 0.45))
        x += shutter
        placed = x
        for _ in range(count):
            if x + design.width + shutter > end or height < house.least:
                break
            box = whole(x, head, x + design.width, head + height)
            self._dress(box, design.dressing, shutter)
            self.openings.append(house.piece("window", box, detail=design.glazing))
            placed = x + design.width + shutter
            x += design.width + gap
        return placed

    def _dress(self, box: Box, dressing: tuple[str, ...], shutter: float) -> None:
        house, (left, top, right, bottom) = self.house, box
        depth, out = 0.09 * house.metre + house.style.thin, 0.07 * house.metre
        if "sill" in dressing:
            self.behind.append(house.piece("band", (left - out, bottom, right + out, bottom + depth), house.trim))
        if "lintel" in dressing:
            self.behind.append(house.piece("band", (left - out, top - 1.8 * depth, right + out, top), house.trim))
        if shutter:
            for x in (left - shutter, right):
                self.behind.append(house.piece("vent", (x, top, x + shutter, bottom), house.roof))

    def _decoy(self, x: float, end: float, head: float, level: float) -> float:
        """Places something that is no window where one could be, and returns where it ends."""
        house = self.house
        kinds = ("vent", "lamp", "column", "note")
        kind = self.rng.choice((*kinds, "opening", "patch") if level == self.wing.ground else kinds)
        widths = {
            "vent": (0.3, 0.7),
            "lamp": (0.15, 0.3),
            "opening": (1.5, 3.5),
            "patch": (0.5, 2.5),
            "column": (0.2, 0.5),
        }
        right = min(end, x + house.metres(*widths.get(kind, (1, 2))))
        bottom = level if kind in ("opening", "patch", "column") else head + house.metres(0.25, 0.5)
        texture = self.rng.choice(("brick", "stone", "boards", "siding"))
        self.behind.append(
            house.piece(kind, (x, head - 0.2 * house.metre * (bottom == level), right, bottom), house.wall, texture)
        )
        return right

    def _veranda(self, floor: int, level: float, openings: list[Box]) -> None:
        """Places a balcony or a porch. Its railing and columns may hide part of an opening, but never most of one."""
        house, wing, rng = self.house, self.wing, self.rng
        # The gap keeps it apart from a balcony of the next wing.
        left, right = wing.left + 0.2 * house.metre, wing.right - 0.2 * house.metre
        if openings and rng.random() < 0.5:
            start = rng.randrange(len(openings))
            left = openings[start][0] - house.metres(0.1, 0.3)
            right = rng.choice(openings[start:])[2] + house.metres(0.1, 0.3)
        rail_top = level - max(house.least, house.metres(0.8, 1.05))
        if not house.is_blank and (floor or rng.random() < 0.5):
            self.in_front.append(
                house.piece("balcony" if floor else "railing", (left, rail_top, right, level), house.trim)
            )
        if not floor and rng.random() < 0.3:
            x = rng.uniform(wing.left, wing.right - 2 * house.metre)
            self.in_front.append(
                house.piece("stairs", (x, level - house.metres(0.9, 1.5), x + house.metres(1.5, 2), level), house.trim)
            )
        if rng.random() < 0.6:
            width, count = house.metres(0.15, 0.38), max(1, round((right - left) / house.metres(1.8, 3.5)))
            for place in range(count + 1):
                x = left + (right - left - width) * place / count
                if all(min(box[2], x + width) - max(box[0], x) < 0.15 * (box[2] - box[0]) for box in openings):
                    self.in_front.append(house.piece("column", (x, level - wing.storey, x + width, level), house.trim))
