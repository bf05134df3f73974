"""Endless pictures with proved labels. The tree is chosen first, so truth is known without drawing."""

import random
from dataclasses import dataclass

from PIL import Image

from curvebench_hard.generator import mazes, outlines
from curvebench_hard.generator.canvas import Curves, render
from curvebench_hard.regions import find_regions
from visgeo.sampling import seeded
from visgeo.trees import Tree, same_rooted

VERSION = 1
PUBLISHED_SIZES = {"polygon": 199, "topographical": 100, "maze": 100, "counting": 57}
PROVIDER_SHORT_SIDE = 768  # some providers scale pictures down to this

_ATTEMPTS = 100


@dataclass(frozen=True)
class Level:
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


def choose_tree(key: Key) -> Tree:
    _, _, category, difficulty, _ = key
    rng = seeded("tree", VERSION, *key)
    level = LEVELS[category][difficulty - 1]
    deepen, outside = _HABITS[category]
    tree, depths, with_room = [-1], [0], [0]
    for node in range(1, rng.randint(level.fewest, level.most) + 1):
        roll = rng.random()
        if roll < deepen and depths[-1] < level.max_depth:
            parent = node - 1
        else:
            parent = 0 if roll > 1 - outside else rng.choice(with_room)
        tree.append(parent)
        depths.append(depths[parent] + 1)
        if depths[node] < level.max_depth:
            with_room.append(node)
    return tree


def shows(image: Image.Image, tree: Tree) -> bool:
    """Whether the pixels give back `tree`, both as they are and as a provider may scale them."""
    scale = PROVIDER_SHORT_SIDE / min(image.size)
    small = image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.BILINEAR)
    return all(not found.faults and same_rooted(found.tree, tree) for found in map(find_regions, (small, image)))


def _lay_out(rng: random.Random, key: Key, tree: Tree, attempt: int) -> Curves | None:
    _, _, category, difficulty, _ = key
    if category == "maze":
        return mazes.lay_out(rng, tree, difficulty, attempt)
    return outlines.lay_out(rng, tree, category, attempt)


def draw(key: Key) -> Image.Image:
    """The picture of `choose_tree(key)`. One that fails its proof is drawn again with the next seed."""
    tree = choose_tree(key)
    for attempt in range(_ATTEMPTS):
        rng = seeded("picture", VERSION, *key, attempt)
        curves = _lay_out(rng, key, tree, attempt)
        if curves is not None and shows(image := render(rng, curves), tree):
            return image
    raise RuntimeError(f"No picture for {key} passed its proof. This is a bug in visgeo; please report it.")
