"""One generated elevation in any look: its plan, its size, and how to paint it."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PIL import Image

from object_detection_vl import generator
from object_detection_vl.generator.scene import Scene
from object_detection_vl.generator.sheets import painting, plain, technical
from object_detection_vl.generator.sheets.sheet import LONGEST_SIDE, SMALLEST_OBJECT, Sheet
from visgeo.images import Size, as_seen
from visgeo.images.scanning import random_paper, scanned
from visgeo.looks import ORIGINAL
from visgeo.sampling import seeded

# Each look's share of "mixed". Architects' drawings vary most, so they get most.
SHARES = {ORIGINAL: 2, "plain": 7, "technical": 9, "scanned": 2}
FEWEST_PIXELS = 6  # along each side of an object, at the size that is sent

_PLANNERS = {"plain": plain.plan, "technical": technical.plan}
_LARGEST_SCAN = 720


@dataclass(frozen=True)
class Elevation:
    """An elevation is a planned picture of buildings, which is painted only when `paint` is called."""

    scene: Scene | Sheet
    size: Size  # of the picture that `paint` returns
    paint: Callable[[], Image.Image]


def smallest_size(difficulty: int) -> int:
    """Returns the least that a picture's longest side may be at a level, in every look but the original."""
    return round(FEWEST_PIXELS / SMALLEST_OBJECT[difficulty - 1])


def _scan(sheet: Sheet, size: Size, seed: float) -> Image.Image:
    rng = random.Random(seed)
    small = painting.paint(sheet).resize(size, rng.choice((Image.Resampling.BOX, Image.Resampling.BICUBIC)))
    if rng.random() < 0.3:
        small = small.convert("L").convert("RGB")
    paper = random_paper(rng) if rng.random() < 0.7 else (255, 255, 255)
    # Faint hairlines would not outlast what bold strokes do.
    harshness = min(1.0, 0.35 * sheet.style.thin)
    blur, noise = rng.uniform(0, 0.9) * harshness, rng.uniform(0, 7) * harshness
    return as_seen(scanned(rng, small, paper, blur, noise, rng.randint(35, 92), rng.uniform(0, 18)))


def elevation(seed: int, subset: str, difficulty: int, index: int, look: str) -> Elevation:
    """Plans the elevation that these arguments stand for. The same arguments give the same picture."""
    if look == ORIGINAL:
        scene = generator.plan(seed, subset, difficulty, index)
        return Elevation(scene, generator.SIZE, partial(generator.paint, scene))
    rng = seeded("sheet", generator.VERSION, seed, subset, difficulty, index, look)
    if look != "scanned":
        sheet = _PLANNERS[look](rng, difficulty)
        return Elevation(sheet, sheet.size, partial(painting.paint, sheet))
    (planner,) = rng.choices(list(_PLANNERS.values()), (1, 4))
    sheet = planner(rng, difficulty)
    scale = rng.uniform(max(352, smallest_size(difficulty) + 48), _LARGEST_SCAN) / LONGEST_SIDE
    size = round(sheet.size[0] * scale), round(sheet.size[1] * scale)
    return Elevation(sheet, size, partial(_scan, sheet, size, rng.random()))
