"""Reads the layout of a generated elevation from its plan."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from object_detection_vl import generator
from object_detection_vl.generator.scene import LABELS, Box, Part, Scene
from object_detection_vl.generator.sheets.sheet import Piece, Sheet
from object_detection_vl.phrases.layout import MARGIN, Building, Layout, Thing, frame_of, is_tiny

_OPENINGS = ("window", "door", "garage door")
_IN_FRONT = ("balcony", "railing", "stairs", "column")
_HIDDEN_SHARE = 0.1
_PEAKED_ROOFS = ("gable", "hip", "mansard", "stepped")  # each shows where its building ends
_MISTAKEN_FOR = {
    "garage door": ("door",),
    "opening": ("door", "garage door"),
    "patch": ("door", "garage door"),
    "railing": ("balcony",),
}
_DOOR_HEIGHT = 1.7  # metres
_DOORSTEP = 0.6  # metres


class _Wall(NamedTuple):
    box: Box
    storeys: int
    roof: Part | Piece

    def floor_at(self, box: Box) -> int:
        _, top, _, ground = self.box
        height = ground - (box[1] + box[3]) / 2
        return min(self.storeys, int(height / (ground - top) * self.storeys))


def _middle(box: Box) -> float:
    return (box[0] + box[2]) / 2


def _walls(scene: Scene | Sheet) -> list[_Wall]:
    walls, roofs = [], []
    for part in scene.parts:
        if part.kind == "wall":
            walls.append((part.box, part.panes[1] if isinstance(part, Part) else part.detail))
        elif part.kind == "roof":
            roofs.append(part)
    roofs.sort(key=lambda roof: _middle(roof.box))
    return [_Wall(box, storeys, roof) for (box, storeys), roof in zip(sorted(walls), roofs, strict=True)]


def _wall_under(box: Box, walls: Sequence[_Wall]) -> int:
    middle = _middle(box)
    for index, wall in enumerate(walls):
        if middle < wall.box[2]:
            return index
    return len(walls) - 1


def _is_hidden(box: Box, covers: Sequence[Box]) -> bool:
    left, top, right, bottom = box
    for cover in covers:
        width, height = min(right, cover[2]) - max(left, cover[0]), min(bottom, cover[3]) - max(top, cover[1])
        if width > 0 and width * height > _HIDDEN_SHARE * (right - left) * (bottom - top):
            return True
    return False


def _has_height_of_door(box: Box, wall: _Wall, scene: Scene | Sheet) -> bool:
    """Tells whether something on an architect's sheet reaches from about the floor to above a person's head."""
    if not isinstance(scene, Sheet) or not scene.is_one_house:
        return False
    _, top, _, ground = wall.box
    floor_level = ground - wall.floor_at(box) * (ground - top) / wall.storeys
    return box[3] - box[1] > _DOOR_HEIGHT * scene.metre and floor_level - box[3] < _DOORSTEP * scene.metre


def _things(scene: Scene | Sheet, walls: Sequence[_Wall], scale: float) -> Iterator[Thing]:
    truths = iter(generator.truth_of(scene, LABELS))
    covers = [part.box for part in scene.parts if part.kind in _IN_FRONT]
    shutter_levels = {part.box[1::2] for part in scene.parts if part.kind == "vent"}
    for part in scene.parts:
        kind = part.kind
        if kind not in LABELS and kind not in _MISTAKEN_FOR:
            continue
        left, top, right, bottom = part.box
        box = left * scale, top * scale, right * scale, bottom * scale
        building = _wall_under(part.box, walls)
        floor = None if kind == "chimney" else walls[building].floor_at(part.box)
        is_like_door = _has_height_of_door(part.box, walls[building], scene)
        mistaken_for = _MISTAKEN_FOR.get(kind, ())
        is_doubtful = is_tiny(box) or (kind in _OPENINGS and _is_hidden(part.box, covers))
        if kind == "window" and is_like_door:
            mistaken_for, is_doubtful = ("door",), True
        elif kind == "door" and floor:
            mistaken_for, is_doubtful = ("window",), True
        elif kind == "balcony" and isinstance(scene, Sheet):
            is_doubtful = True  # its thin rails are easily lost on a textured wall
        elif kind == "patch" and not is_like_door:
            continue
        if kind in LABELS:
            yield Thing(kind, box, next(truths), is_doubtful, (top, bottom) not in shutter_levels, building, floor)
        for other_kind in mistaken_for:
            yield Thing(other_kind, box, None, True, False, building, floor)


def _building(wall: _Wall, things: Sequence[Thing], scale: float) -> Building:
    left, top, right, ground = (edge * scale for edge in wall.box)
    ridge = summit = wall.roof.box[1] * scale
    floors = set()
    for thing in things:
        if thing.kind == "chimney":
            summit = min(summit, thing.box[1])
        elif thing.kind in _OPENINGS and thing.truth is not None:
            floors.add(thing.floor)
    heights = ground - top, ground - ridge, ground - summit
    return Building(left, right, heights, wall.storeys, floors >= set(range(wall.storeys)), wall.storeys in floors)


def _are_told_apart(first: _Wall, second: _Wall, scale: float) -> bool:
    """A line between two walls may be faint, or be trim, so the skyline must show that there are two."""
    if abs(first.box[1] - second.box[1]) * scale >= 2 * MARGIN:
        return True
    return first.roof.style in _PEAKED_ROOFS or second.roof.style in _PEAKED_ROOFS


def layout_of(scene: Scene | Sheet, longest_sent: int) -> Layout:
    """Makes the layout of a generated scene, whose picture is sent with a longest side of `longest_sent` pixels."""
    frame = frame_of(scene.size, longest_sent)
    scale = frame[0] / scene.size[0]
    walls = _walls(scene)
    things = list(_things(scene, walls, scale))
    buildings = []
    for index, wall in enumerate(walls):
        buildings.append(_building(wall, [thing for thing in things if thing.building == index], scale))
    shows_buildings = len(walls) > 1 and all(_are_told_apart(*pair, scale) for pair in pairwise(walls))
    return Layout(frame, things, buildings, shows_buildings, isinstance(scene, Sheet) and scene.is_one_house)
