"""Plans a row of buildings: what stands where, in whole pixels. Nothing covers an object that may be asked for."""

import random
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

SIZE = WIDTH, HEIGHT = 1920, 636
LABELS = ("window", "door", "garage door", "chimney", "balcony")

Box = tuple[int, int, int, int]  # the right and bottom edges are outside

_THRESHOLD = 4  # pixels; a door stands on the wall's lowest line, and does not share it
_BLANK_SHARE = 0.06  # of scenes, which show bare walls only
_WALLS = ("#e9d8b8", "#d9a982", "#c9805f", "#f0e6d2", "#b9c7b4", "#c8d3dc", "#e6c368", "#d8b4ac", "#a9b4c2", "#cfc6b8")
_ROOFS = ("#8c4a3c", "#5d6570", "#6e5646", "#a65f42", "#4d5a58")
_WOODS = ("#6b4226", "#2f5d50", "#7d2e2e", "#35507a", "#8a6a3d")
_GLASSES = ("#a9d3ec", "#cde6f2", "#7fa9c6", "#f3e7b0", "#5f7f99")


class Part(NamedTuple):
    """A part is one thing to paint, such as a wall or a window. Its `kind` is also its label in the truth."""

    kind: str
    box: Box
    colour: str = "#ffffff"
    style: str = ""
    panes: tuple[int, int] = (1, 1)  # columns and rows; the rows of a wall are its storeys


@dataclass(frozen=True)
class Scene:
    """A scene is the plan of one picture in the original look."""

    parts: list[Part]  # from back to front
    in_colour: bool
    stroke: int
    size: tuple[int, int] = SIZE


@dataclass(frozen=True)
class Level:
    """A level gives the lowest and highest counts and sizes of one difficulty, and how much clutter it has."""

    buildings: tuple[int, int]
    storeys: tuple[int, int]
    bays: tuple[int, int]
    storey_height: tuple[int, int]
    clutter: float


_LEVELS = (
    Level((1, 2), (1, 2), (2, 2), (180, 205), 0.0),
    Level((2, 2), (1, 2), (2, 3), (160, 195), 0.2),
    Level((2, 3), (1, 3), (2, 3), (125, 150), 0.45),
    Level((3, 4), (2, 4), (2, 4), (96, 114), 0.7),
    Level((4, 6), (3, 6), (3, 4), (68, 80), 0.95),
)


def _centred(x: float, bottom: float, width: float, height: float) -> Box:
    return round(x - width / 2), round(bottom - height), round(x + width / 2), round(bottom)


class _Building:
    def __init__(self, rng: random.Random, level: Level, left: int, right: int, ground: int, blank: bool) -> None:
        self.rng, self.level, self.blank = rng, level, blank
        self.left, self.right, self.ground = left, right, ground
        self.storeys, self.storey = rng.randint(*level.storeys), rng.randint(*level.storey_height)
        self.top = ground - self.storeys * self.storey
        self.bays = max(1, min(rng.randint(*level.bays), int((right - left) / (0.8 * self.storey))))
        self.bay = (right - left - 30) / self.bays
        self.wall, self.wood, self.glass = rng.choice(_WALLS), rng.choice(_WOODS), rng.choice(_GLASSES)
        self.parts: list[Part] = []

    def _cluttered(self, chance: float) -> bool:
        return self.rng.random() < chance * self.level.clutter

    def plan(self) -> list[Part]:
        """Returns the parts of this building, from back to front."""
        rng = self.rng
        texture = rng.choice(("brick", "siding")) if self._cluttered(0.6) else ""
        self.parts.append(
            Part("wall", (self.left, self.top, self.right, self.ground), self.wall, texture, (1, self.storeys))
        )
        self._roof()
        if self._cluttered(0.9):
            for floor in range(1, self.storeys):
                y = self.ground - floor * self.storey
                self.parts.append(Part("ledge", (self.left, y - 1, self.right, y + 7), "#f4efe6"))
        if self._cluttered(0.6):
            self.parts.append(Part("ledge", (self.left + 6, self.top, self.left + 16, self.ground), "#9aa0a6"))
        self._openings()
        return self.parts

    def _roof(self) -> None:
        rng = self.rng
        shape = rng.choice(("gable", "hip", "mansard", "flat", "stepped"))
        height = 18 if shape == "flat" else min(self.top - 36, round(self.storey * rng.uniform(0.55, 0.95)))
        colour = self.wall if shape == "stepped" else rng.choice(_ROOFS)
        self.parts.append(Part("roof", (self.left, self.top - height, self.right, self.top + 2), colour, shape))
        width = self.right - self.left
        if shape != "stepped" and not self.blank and rng.random() < 0.6:
            along = rng.choice((-1, 1)) * rng.uniform(0.2, 0.3)
            rise = height * (1 - 2 * abs(along)) if shape == "gable" else height
            bottom = self.top - rise + min(height * 0.3, 22) + 4
            tall = min(bottom - 6, self.storey * rng.uniform(0.38, 0.52))
            box = _centred(self.left + width * (0.5 + along), bottom, self.storey * rng.uniform(0.2, 0.3), tall)
            self.parts.append(Part("chimney", box, rng.choice(_WALLS[1:3])))
        if shape != "flat" and height > 62:
            box = _centred(self.left + width / 2, self.top - height * 0.16, height * 0.42, height * 0.42)
            if not self.blank and rng.random() < 0.35:
                self.parts.append(Part("window", box, self.glass, rng.choice(("round", "square")), (2, 2)))
            elif self._cluttered(0.6):
                self.parts.append(Part(rng.choice(("vent", "clock")), box, "#e4e0d8"))

    def _openings(self) -> None:
        rng = self.rng
        shape = rng.choice(("square", "square", "arched"))
        panes = rng.choice(((1, 1), (2, 1), (1, 2), (2, 2), (2, 2), (2, 3), (3, 2)))
        width = min(self.bay * 0.62, self.storey * rng.uniform(0.36, 0.72))
        height = self.storey * rng.uniform(0.44, 0.58)
        sills, shutters = rng.random() < 0.55, self._cluttered(0.5) and 1.75 * width < self.bay
        balcony_floor = rng.randrange(1, self.storeys) if self.storeys > 1 and rng.random() < 0.4 else None
        door_bay = rng.randrange(self.bays)
        for floor in range(self.storeys):
            level = self.ground - floor * self.storey
            own_shape = rng.choice(("square", "arched")) if rng.random() < 0.2 else shape
            for bay in range(self.bays):
                x = self.left + 15 + (bay + 0.5) * self.bay
                if self.blank or ((floor, bay) != (0, door_bay) and rng.random() < 0.08 + 0.08 * self.level.clutter):
                    self._decoy(x, level)
                elif floor == 0 and bay == door_bay:
                    self._door(x)
                elif floor == 0 and self.bay > 1.1 * self.storey and rng.random() < 0.18:
                    box = _centred(x, level - _THRESHOLD, min(self.bay * 0.8, self.storey * 1.3), self.storey * 0.68)
                    self.parts.append(Part("garage door", box, rng.choice(("#d5d7d9", "#b08d62"))))
                else:
                    box = _centred(x, level - self.storey * 0.3, width, height)
                    window = Part("window", box, self.glass, own_shape, panes)
                    self._window(window, sills, shutters, floor == balcony_floor, level)

    def _window(self, window: Part, sill: bool, shutters: bool, balcony: bool, floor_level: int) -> None:
        left, top, right, bottom = window.box
        leaf = round((right - left) * 0.3)
        if shutters:
            for box in ((left - leaf - 3, top, left - 3, bottom), (right + 3, top, right + leaf + 3, bottom)):
                self.parts.append(Part("vent", box, self.wood))
        if balcony:
            self.parts.append(
                Part("balcony", (left - leaf // 2 - 4, bottom + 2, right + leaf // 2 + 4, floor_level - 1))
            )
        elif sill:
            self.parts.append(Part("ledge", (left - 6, bottom, right + 6, bottom + 9), "#f4efe6"))
        self.parts.append(window)

    def _door(self, x: float) -> None:
        rng = self.rng
        width = min(self.bay * 0.6, self.storey * rng.uniform(0.38, 0.5))
        box = _centred(x, self.ground - _THRESHOLD, width, self.storey * 0.76)
        self.parts.append(Part("door", box, self.wood, rng.choice(("square", "square", "arched"))))
        if self._cluttered(0.7):
            awning = box[0] - 10, box[1] - round(self.storey * 0.13), box[2] + 10, box[1] - 2
            self.parts.append(Part("awning", awning, rng.choice(_ROOFS)))
        if self._cluttered(0.7):
            self.parts.append(Part("lamp", _centred(box[2] + 14, box[1] + self.storey * 0.24, 13, 19), "#f6d96b"))

    def _decoy(self, x: float, floor_level: int) -> None:
        """May put something of a window's size where a window could be."""
        if self.rng.random() < 0.25 + 0.6 * self.level.clutter and (self.blank or self.level.clutter):
            kind = self.rng.choice(("vent", "sign", "clock"))
            side = min(self.bay * 0.55, self.storey * self.rng.uniform(0.3, 0.42))
            box = _centred(x, floor_level - self.storey * 0.38, side * (1.5 if kind == "sign" else 1), side)
            self.parts.append(Part(kind, box, self.rng.choice(("#e4e0d8", "#f2d7a0"))))


def _surroundings(rng: random.Random, level: Level, left: int, right: int, ground: int) -> list[Part]:
    parts = []
    for _ in range(round(level.clutter * rng.uniform(1, 5))):
        width = rng.uniform(110, 220)
        parts.append(Part("cloud", _centred(rng.uniform(0, WIDTH), rng.uniform(70, 170), width, width * 0.3)))
    for low, high in ((0, left), (right, WIDTH)):
        if high - low > 90 and rng.random() < level.clutter * 1.6:
            width = min(high - low - 24, rng.uniform(110, 190))
            x = rng.uniform(low + width / 2 + 8, high - width / 2 - 8)
            parts.append(Part("tree", _centred(x, ground, width, width * rng.uniform(1.5, 2)), "#6f9f5c"))
    return parts


def plan_scene(rng: random.Random, difficulty: int) -> Scene:
    """Plans a row of buildings with its sky, ground and trees, at a `difficulty` from 1 to 5."""
    level = _LEVELS[difficulty - 1]
    blank = rng.random() < _BLANK_SHARE
    ground = HEIGHT - rng.randint(14, 44)
    widths = [rng.uniform(0.7, 1.3) for _ in range(rng.randint(*level.buildings))]
    span = min(WIDTH - 50, len(widths) * level.storey_height[1] * rng.uniform(3.3, 4.6))
    start = rng.uniform(25, WIDTH - 25 - span)
    edges = [round(start + span * sum(widths[:count]) / sum(widths)) for count in range(len(widths) + 1)]
    parts = [Part("sky", (0, 0, WIDTH, HEIGHT), rng.choice(("#dcecf7", "#f4f1ea", "#ffffff", "#e8eef0")))]
    parts += _surroundings(rng, level, edges[0], edges[-1], ground)
    parts.append(Part("ledge", (-10, ground - 2, WIDTH + 10, HEIGHT + 10), rng.choice(("#b8b5ad", "#9db58a"))))
    for left, right in pairwise(edges):
        parts += _Building(rng, level, left - 1, right + 1, ground, blank).plan()
    in_colour = rng.random() < 0.55
    stroke = rng.choice((3, 3, 4)) if difficulty < 5 else 3
    return Scene(parts, in_colour, stroke)
