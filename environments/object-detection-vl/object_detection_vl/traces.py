"""A short worked trace: what stands on each floor of each building or, without a scene, in each part of the image."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from object_detection_vl.answers import Object
from object_detection_vl.frames import GRID
from object_detection_vl.generator.scene import Part, Scene
from object_detection_vl.generator.sheets.sheet import Sheet
from visgeo.examples import Example
from visgeo.sampling import seeded

_OPENINGS = ("I will go {} by {}, from the left.", "Taking each {} in turn, from the left.", "One {} at a time.")
_SPANS = ("{} {} spans x {}-{}%.", "{} {} stands at x {}-{}%.", "{} {} covers x {}-{}%.")
_HAS = ("has", "shows", "holds")
_SCANS = ("I will scan the image from top to bottom.", "Going down the image.", "First, a count by height.")
_TOTALS = ("In all: {}.", "That makes {}.", "So I should list {}.")
_THIRDS = ("top", "middle", "bottom")


class _Wall(NamedTuple):
    """On the grid of the truth."""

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
            walls.append(_Wall(left, top, right, bottom, part.panes[1] if isinstance(part, Part) else part.detail))
    return sorted(walls)


def _centre(one: Object) -> tuple[float, float]:
    left, top, right, bottom = one["bbox_2d"]
    return (left + right) / 2, (top + bottom) / 2


def _counted(objects: Sequence[Object]) -> str:
    counts = Counter(one["label"] for one in objects)
    # Escaped, so that no label can close the reasoning.
    names = {label: json.dumps(label, ensure_ascii=False).replace("<", "\\u003c") for label in counts}
    return ", ".join(f"{count} {names[label]}" for label, count in counts.items()) or "nothing"


def _by_building(rng: random.Random, scene: Scene | Sheet, objects: Sequence[Object]) -> Iterator[str]:
    walls = _walls(scene)
    placed: dict[tuple[_Wall, int], list[Object]] = defaultdict(list)
    for one in objects:
        x, y = _centre(one)
        wall = min(walls, key=lambda wall: max(wall.left - x, x - wall.right))
        floor = int((wall.bottom - y) / (wall.bottom - wall.top) * wall.storeys)
        placed[wall, min(floor, wall.storeys)].append(one)
    noun = "wing" if isinstance(scene, Sheet) and scene.is_one_house else "building"
    span, has = rng.choice(_SPANS), rng.choice(_HAS)
    yield rng.choice(_OPENINGS).format(noun, noun)
    for number, wall in enumerate(walls, start=1):
        words = [span.format(noun.title(), number, round(100 * wall.left / GRID), round(100 * wall.right / GRID))]
        if on_roof := placed[wall, wall.storeys]:
            words.append(f"The roof {has} {_counted(on_roof)}.")
        for floor in reversed(range(wall.storeys)):
            name = f"Floor {floor + 1}" if floor else "The ground floor"
            words.append(f"{name} {has} {_counted(placed[wall, floor])}.")
        yield " ".join(words)


def _by_height(rng: random.Random, objects: Sequence[Object]) -> Iterator[str]:
    has = rng.choice(_HAS)
    yield rng.choice(_SCANS)
    for third, name in enumerate(_THIRDS):
        inside = [one for one in objects if min(2, int(3 * _centre(one)[1] / GRID)) == third]
        yield f"The {name} third {has} {_counted(inside)}."


def trace(example: Example) -> str:
    """Counts the objects of `example` place by place."""
    rng, scene = seeded("trace", example.id), example.question.scene
    objects = [one for one in example.truth if not one.get("ignore")]
    lines = _by_height(rng, objects) if scene is None else _by_building(rng, scene, objects)
    return "\n".join([*lines, rng.choice(_TOTALS).format(_counted(objects))])
