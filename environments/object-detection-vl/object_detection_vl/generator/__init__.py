"""Endless elevations of adjoining buildings. A scene is planned first, so truth is known without painting."""

from collections.abc import Collection
from typing import Any

from object_detection_vl.frames import GRID
from object_detection_vl.generator.painting import paint
from object_detection_vl.generator.scene import LABELS, SIZE, Scene, plan_scene
from object_detection_vl.generator.sheets.sheet import Sheet
from visgeo.sampling import seeded

__all__ = ["EVAL_SIZE", "LABELS", "SIZE", "VERSION", "paint", "plan", "truth_of"]

VERSION = 1
EVAL_SIZE = 200


def plan(seed: int, subset: str, difficulty: int, index: int) -> Scene:
    """Plans the scene of the original look that these arguments stand for. The same arguments give the same scene."""
    return plan_scene(seeded("elevation", VERSION, seed, subset, difficulty, index), difficulty)


def truth_of(scene: Scene | Sheet, labels: Collection[str]) -> list[dict[str, Any]]:
    """Lists the parts of `scene` that have one of `labels`, with their boxes on the grid."""
    objects = []
    for part in scene.parts:
        if part.kind in labels:
            box = [round(edge * GRID / side, 2) for edge, side in zip(part.box, scene.size * 2, strict=True)]
            objects.append({"bbox_2d": box, "label": part.kind})
    return objects
