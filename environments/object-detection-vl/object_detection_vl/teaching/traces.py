"""A short worked trace: what stands on each floor of each building or, without a scene, in each part of the image."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from object_detection_vl.frames import GRID
from object_detection_vl.generator.scene import Part, Scene
from object_detection_vl.generator.sheets.sheet import Sheet
from object_detection_vl.teaching.answers import Object
from visgeo.examples import Example
from visgeo.sampling import seeded

_OPENINGS = ("I will go {} by {}, from the left.", "Taking each {} in turn, from the left.", "One {} at a time.")
_SPANS = ("{} {} spans x {}-{}%.", "{} {} stands at x {}-{}%.", "{} {} covers x {}-{}%.")
_HAS = ("has", "shows", "holds")
_SCANS = ("I will scan the image from top to bottom.", "Going down the image.", "First, a count by height.")
_TOTALS = ("In all: {}.", "That makes {}.", "So I should list {}.")
_THIRDS = ("top", "middle", "bottom")


class _Wall(NamedTuple):
    """A wall has its edges on the grid of the truth, and a number of storeys."""

    left: float
    top: float
    right: float
    bottom: float
    storeys: int


def _walls(scene: Scene | Sheet) -> list[_Wall]:
    walls = []
    for part in scene.parts:
        if part.kind == "wall":
            left, top, right, bottom = (edge * GRID / side for edge, side in zip(part.box, scene.size * 2, strict=True))
            storeys = part.panes[1] if isinstance(part, Part) else part.detail
            walls.append(_Wall(left, top, right, bottom, storeys))
    return sorted(walls)


def _centre(item: Object) -> tuple[float, float]:
    left, top, right, bottom = item["bbox_2d"]
    return (left + right) / 2, (top + bottom) / 2


def _counted(objects: Sequence[Object]) -> str:
    counts = Counter(item["label"] for item in objects)
    phrases = []
    for label, count in counts.items():
        # Escaped, so that no label can close the reasoning.
        name = json.dumps(label, ensure_ascii=False).replace("<", "\\u003c")
        phrases.append(f"{count} {name}")
    return ", ".join(phrases) or "nothing"


def _by_building(rng: random.Random, scene: Scene | Sheet, objects: Sequence[Object]) -> Iterator[str]:
    walls = _walls(scene)
    placed: dict[tuple[_Wall, int], list[Object]] = defaultdict(list)
    for item in objects:
        x, y = _centre(item)
        wall = min(walls, key=lambda wall: max(wall.left - x, x - wall.right))
        floor = int((wall.bottom - y) / (wall.bottom - wall.top) * wall.storeys)
        placed[wall, min(floor, wall.storeys)].append(item)
    noun = "wing" if isinstance(scene, Sheet) and scene.is_one_house else "building"
    span, has = rng.choice(_SPANS), rng.choice(_HAS)
    yield rng.choice(_OPENINGS).format(noun, noun)
    for number, wall in enumerate(walls, start=1):
        words = [span.format(noun.title(), number, round(100 * wall.left / GRID), round(100 * wall.right / GRID))]
        on_roof = placed[wall, wall.storeys]
        if on_roof:
            words.append(f"The roof {has} {_counted(on_roof)}.")
        for floor in reversed(range(wall.storeys)):
            name = f"Floor {floor + 1}" if floor else "The ground floor"
            words.append(f"{name} {has} {_counted(placed[wall, floor])}.")
        yield " ".join(words)


def _by_height(rng: random.Random, objects: Sequence[Object]) -> Iterator[str]:
    has = rng.choice(_HAS)
    yield rng.choice(_SCANS)
    by_third = defaultdict(list)
    for item in objects:
        _, y = _centre(item)
        by_third[min(2, int(3 * y / GRID))].append(item)
    for third, name in enumerate(_THIRDS):
        yield f"The {name} third {has} {_counted(by_third[third])}."


def place_by_place(rng: random.Random, scene: Scene | Sheet | None, objects: Sequence[Object]) -> Iterator[str]:
    """Gives lines that count `objects` on each floor of `scene` or, without one, in each part of the image."""
    if scene is None:
        return _by_height(rng, objects)
    return _by_building(rng, scene, objects)


def trace(example: Example) -> str:
    """Counts the objects of `example` place by place."""
    rng = seeded("trace", example.id)
    objects = [item for item in example.truth if not item.get("ignore")]
    lines = place_by_place(rng, example.question.scene, objects)
    return "\n".join([*lines, rng.choice(_TOTALS).format(_counted(objects))])
