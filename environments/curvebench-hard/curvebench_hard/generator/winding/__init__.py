"""Terrains and labyrinths: long lines among close neighbours. Their tree is known only once they are laid out."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from curvebench_hard.generator import VERSION, Key, pens, steadiness_at
from curvebench_hard.generator.canvas import MARGIN, SIDE, Curves
from curvebench_hard.generator.proof import Proved, prove
from curvebench_hard.generator.winding import inking, labyrinth, terrain
from curvebench_hard.generator.winding.levels import LEVELS, Level
from curvebench_hard.generator.winding.spacing import spread
from curvebench_hard.generator.winding.tracing import area, nesting
from visgeo.errors import VisgeoError
from visgeo.looks import ORIGINAL
from visgeo.sampling import seeded
from visgeo.trees import Tree, depths_of

_LAY_OUT = {"terrain": terrain.lay_out, "labyrinth": labyrinth.lay_out}
_ATTEMPTS = 200
_SHRUNK_SIDE = 1024  # many models see a picture at about this size
_SMALLEST_AREA = 2.2  # in square gaps; a smaller region would be a speck


@dataclass(frozen=True)
class Scene:
    """The curves of one picture, in pixels at the default size, and their tree. Every look draws the same scene."""

    key: Key
    curves: Curves
    tree: Tree
    gap: float


def _centred(curves: Curves) -> Curves | None:
    """`curves` in the middle of the page, or None if they come too near its edge."""
    points = np.concatenate(curves)
    low, high = points.min(axis=0), points.max(axis=0)
    if (high - low).max() > SIDE - 1.25 * MARGIN:
        return None
    return [curve + (SIDE - low - high) / 2 for curve in curves]


def _fair_curves(rng: random.Random, category: str, level: Level) -> Curves | None:
    """Random curves that keep the level's gap and hold no speck, or None if this attempt fails."""
    curves = spread(_LAY_OUT[category](rng, level), level.gap)
    if curves is None:
        return None
    return _centred([curve for curve in curves if area(curve) > _SMALLEST_AREA * level.gap**2])


def lay_out(key: Key, is_allowed: Callable[[Tree], bool] | None = None) -> Scene:
    """The scene that `key` stands for: the first in its series that keeps to its level, and whose tree `is_allowed`."""
    _, _, category, difficulty, _ = key
    level = LEVELS[category][difficulty - 1]
    for attempt in range(_ATTEMPTS):
        curves = _fair_curves(seeded("scene", VERSION, *key, attempt), category, level)
        if curves is None or not level.fewest <= len(curves) <= level.most:
            continue
        tree = nesting(curves)
        if max(depths_of(tree)) >= level.least_depth and (is_allowed is None or is_allowed(tree)):
            return Scene(key, curves, tree, level.gap)
    raise RuntimeError(f"No scene for {key} kept to its level. This is a bug in visgeo; please report it.")


def draw_proved(scene: Scene, look: str = ORIGINAL, side: int = SIDE) -> Proved:
    """Draws `scene` in a `look`, `side` pixels wide.

    A picture that is not fair is drawn again, with a steadier hand and a cleaner scan.
    """
    # The white between strokes is promised only at the default size.
    is_roomy = partial(inking.is_roomy, curve_count=len(scene.curves)) if side == SIDE else None
    for attempt in range(_ATTEMPTS):
        rng = seeded("picture", VERSION, *scene.key, attempt, look)
        steadiness = steadiness_at(attempt)
        if look == "freehand" or (look == "scanned" and rng.random() < 0.75):
            image = inking.by_hand(rng, scene.curves, scene.gap, side, steadiness)
        else:
            image = inking.printed(rng, scene.curves, scene.gap, side)
        picture = pens.scan(rng, image, steadiness) if look == "scanned" else image
        proved = prove(picture, scene.tree, also_at=(_SHRUNK_SIDE,), is_fair=is_roomy)
        if proved is not None:
            return proved
    if side < SIDE:
        raise VisgeoError(f"Its {len(scene.curves)} curves do not fit in {side} pixels. Raise max_size.")
    raise RuntimeError(f"No picture for {scene.key} passed its proof. This is a bug in visgeo; please report it.")


def draw(scene: Scene, look: str = ORIGINAL, side: int = SIDE) -> Image.Image | bytes:
    """Only the picture of `draw_proved` or, for a scan, its JPEG."""
    return draw_proved(scene, look, side).picture
