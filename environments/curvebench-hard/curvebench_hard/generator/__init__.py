"""Endless pictures with proved labels. The tree is chosen first, so truth is known without drawing."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from curvebench_hard.generator import freehand, mazes, outlines, pens
from curvebench_hard.generator.canvas import SIDE, render
from curvebench_hard.generator.proof import Proved, prove
from visgeo.errors import VisgeoError
from visgeo.looks import ORIGINAL
from visgeo.sampling import seeded
from visgeo.trees import Tree

VERSION = 1
PUBLISHED_SIZES = {"polygon": 199, "topographical": 100, "maze": 100, "counting": 57}

LOOKS = {ORIGINAL: 1, "freehand": 2, "scanned": 1}  # each with its share of "mixed"
SMALLEST_SIDES = (256, 384, 576, 768, 960)  # by level, the least `max_size` at which every picture can be drawn

_ATTEMPTS = 100
_TREE_ATTEMPTS = 2000


@dataclass(frozen=True)
class Level:
    """How many curves a picture has at one difficulty, and how deep they may nest."""

    fewest: int
    most: int
    max_depth: int


LEVELS = {
    "polygon": (Level(2, 5, 3), Level(4, 11, 4), Level(8, 24, 5), Level(20, 40, 6), Level(40, 70, 7)),
    "topographical": (Level(3, 6, 4), Level(5, 13, 6), Level(10, 28, 8), Level(24, 46, 10), Level(44, 76, 12)),
    "maze": (Level(2, 4, 3), Level(3, 8, 4), Level(6, 18, 5), Level(14, 30, 6), Level(28, 50, 8)),
    "counting": (Level(4, 10, 2), Level(10, 26, 2), Level(22, 60, 3), Level(55, 100, 3), Level(100, 170, 4)),
}
# The chances that the next curve goes into the last one, and into the outer region; else it goes anywhere.
_HABITS = {"polygon": (0.3, 0.1), "topographical": (0.62, 0.04), "maze": (0.3, 0.1), "counting": (0.1, 0.75)}

Key = tuple[int, str, str, int, int]  # seed, subset, category, level, number


def choose_tree(key: Key, is_allowed: Callable[[Tree], bool] | None = None) -> Tree:
    """The tree that `key` stands for, or the first in its series that `is_allowed`."""
    rng = seeded("tree", VERSION, *key)
    for _ in range(_TREE_ATTEMPTS):
        tree = _random_tree(rng, *key[2:4])
        if is_allowed is None or is_allowed(tree):
            return tree
    raise VisgeoError(f"The eval set holds nearly every {key[2]} tree of difficulty {key[3]}. Train on a higher level.")


def _random_tree(rng: random.Random, category: str, difficulty: int) -> Tree:
    level = LEVELS[category][difficulty - 1]
    deepen, outside = _HABITS[category]
    tree, depths, with_room = [-1], [0], [0]
    for node in range(1, rng.randint(level.fewest, level.most) + 1):
        roll = rng.random()
        if roll < deepen and depths[-1] < level.max_depth:
            parent = node - 1
        elif roll > 1 - outside:
            parent = 0
        else:
            parent = rng.choice(with_room)
        tree.append(parent)
        depths.append(depths[parent] + 1)
        if depths[node] < level.max_depth:
            with_room.append(node)
    return tree


def _original(rng: random.Random, key: Key, tree: Tree, attempt: int, side: int) -> Image.Image | None:
    _, _, category, difficulty, _ = key
    if category == "maze":
        curves = mazes.lay_out(rng, tree, difficulty, attempt)
    else:
        curves = outlines.lay_out(rng, tree, category, attempt, side)
    if curves is None:
        return None
    return render(rng, curves, side)


def steadiness_at(attempt: int) -> float:
    """How steady the hand is. It grows from 0 with each attempt, until a crowded picture passes its proof."""
    return 1 - 0.8**attempt


def _freehand(rng: random.Random, key: Key, tree: Tree, attempt: int, side: int) -> Image.Image | None:
    _, _, category, difficulty, _ = key
    if category == "maze":
        curves = mazes.lay_out(rng, tree, difficulty, attempt)
    else:
        curves = freehand.lay_out(rng, tree, category, attempt)
    if curves is None:
        return None
    curves = freehand.wobbled(rng, curves, steadiness_at(attempt))
    room = np.ptp(np.concatenate(curves), axis=0).max() / outlines.widest_extent(side)
    if room <= 1 or category == "maze":
        return pens.render(rng, curves, side, room)
    return None


def draw_proved(key: Key, tree: Tree | None = None, look: str = ORIGINAL, side: int = SIDE) -> Proved:
    """Draws a picture. One that does not give its tree back is drawn again with the next seed.

    Args:
        key: Seeds the picture.
        tree: What it shows; by default `choose_tree(key)`.
        look: One of `LOOKS`.
        side: The length of its longest side, in pixels.
    """
    if tree is None:
        tree = choose_tree(key)
    look_in_seed = [] if look == ORIGINAL else [look]
    for attempt in range(_ATTEMPTS):
        rng = seeded("picture", VERSION, *key, attempt, *look_in_seed)
        is_by_hand = look == "freehand" or (look == "scanned" and rng.random() < 0.75)
        draw_in_look = _freehand if is_by_hand else _original
        image = draw_in_look(rng, key, tree, attempt, side)
        if image is None:
            continue
        picture = pens.scan(rng, image, steadiness_at(attempt)) if look == "scanned" else image
        proved = prove(picture, tree)
        if proved is not None:
            return proved
    if side < SIDE:
        raise VisgeoError(f"Its {len(tree) - 1} curves do not fit in {side} pixels. Raise max_size.")
    raise RuntimeError(f"No picture for {key} passed its proof. This is a bug in visgeo; please report it.")


def draw(key: Key, tree: Tree | None = None, look: str = ORIGINAL, side: int = SIDE) -> Image.Image | bytes:
    """Only the picture of `draw_proved` or, for a scan, its JPEG."""
    return draw_proved(key, tree, look, side).picture
