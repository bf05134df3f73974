"""Dense sheets of several elevations, whose windows come in types that look alike."""

from PIL import Image

from object_detection_vl.generator.dense import layout, painting
from object_detection_vl.generator.dense.layout import DenseSheet
from object_detection_vl.generator.dense.levels import LEVELS
from object_detection_vl.generator.sheets.style import WHITE, mixed
from visgeo.images import as_seen
from visgeo.images.scanning import random_paper, scanned
from visgeo.sampling import seeded

VERSION = 1
EVAL_SIZE = 100


def plan(seed: int, subset: str, difficulty: int, index: int, look: str) -> DenseSheet:
    """Plans the sheet that these arguments stand for. The same arguments give the same sheet."""
    return layout.plan(seeded("dense sheet", VERSION, seed, subset, difficulty, index, look), LEVELS[difficulty], look)


def paint(scene: DenseSheet, look: str) -> Image.Image:
    """Paints a sheet at its full size, without the mark."""
    image = painting.paint(scene.sheet)
    if look != "scanned":
        return image
    # The scan is a gentle one, since every bar must outlast it.
    rng = seeded("dense scan", scene.sheet.parts[0].seed)
    blur, noise, quality, shade = rng.uniform(0.2, 0.4), rng.uniform(1, 5), rng.randint(70, 92), rng.uniform(0, 18)
    paper = mixed(random_paper(rng), WHITE, 0.4)
    return as_seen(scanned(rng, image, paper, blur, noise, quality, shade))
