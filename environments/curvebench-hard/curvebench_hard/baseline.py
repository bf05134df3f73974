"""Answers that need no model."""

from collections import Counter

from PIL import Image

from curvebench_hard.prompt import write_answer
from curvebench_hard.regions import find_regions
from visgeo.examples import Examples
from visgeo.trees import Shapes, edges_of, shapes_of, similarity, tree_from_truth

_GRADED_CANDIDATES = 40
_GRADED_SAMPLE = 200


def answer(prompt: str, image: Image.Image | None) -> str:
    """Region analysis of the picture."""
    assert image is not None
    return write_answer(edges_of(find_regions(image).tree))


def blind_reply(train: Examples) -> str:
    """The count and the tree are paid apart, so each is the best by itself."""
    trees = [tree_from_truth(example.truth) for example in train]
    count = Counter(len(tree) - 1 for tree in trees).most_common(1)[0][0]
    shapes: Shapes = {}
    kinds = [shapes_of(tree, shapes)[0] for tree in trees]
    best = trees[kinds.index(Counter(kinds).most_common(1)[0][0])]
    if train.config.score_options()["partial_credit"]:
        sample = trees[:_GRADED_SAMPLE]
        candidates = [best, *trees[-_GRADED_CANDIDATES:]]
        best = max(candidates, key=lambda tree: sum(similarity(tree, other) for other in sample))
    return write_answer(edges_of(best), count)
