"""Answers that need no model."""

from collections import Counter

from PIL import Image

from curvebench_hard.prompt import write_answer
from curvebench_hard.regions import find_regions
from curvebench_hard.scoring import count_similarity
from visgeo.examples import Examples
from visgeo.trees import Shapes, Tree, edges_of, mean_similarity, shapes_of, tree_from_edges, tree_from_truth

_GRADED_SAMPLE = 300
_GRADED_STARTS = 40
_CLIMBING_STEPS = 25


def answer(prompt: str, image: Image.Image | None) -> str:
    """Answers by finding the regions in the picture's pixels."""
    assert image is not None
    return write_answer(edges_of(find_regions(image).tree))


def _neighbours(tree: Tree) -> list[Tree]:
    """The trees that have one leaf more or less."""
    edges = list(enumerate(tree))[1:]
    leaves = set(range(1, len(tree))) - set(tree)
    neighbours = [[*tree, parent] for parent in range(len(tree))]
    for leaf in sorted(leaves):
        pruned = tree_from_edges([edge for edge in edges if edge[0] != leaf], 0)
        if pruned:
            neighbours.append(pruned)
    return neighbours


def _most_similar(starts: list[Tree], sample: list[Tree]) -> Tree:
    """Climbs from the best of `starts` to a tree that no single leaf brings nearer to `sample`."""
    earned = mean_similarity(sample)
    best = max(starts, key=earned)
    for _ in range(_CLIMBING_STEPS):
        better = max([best, *_neighbours(best)], key=earned)
        if better is best:
            break
        best = better
    return best


def most_similar_count(counts: Counter[int]) -> int:
    """The one of the true `counts` that earns most `count_similarity` on all of them."""

    def earned_by(count: int) -> float:
        return sum(times * count_similarity(count, true) for true, times in counts.items())

    return max(counts, key=earned_by)


def blind_reply(train: Examples) -> str:
    """The constant reply that earns most on `train`. The count and the tree are paid apart, so are chosen apart."""
    trees = [tree_from_truth(example.truth) for example in train]
    counts = Counter(len(tree) - 1 for tree in trees)
    shapes: Shapes = {}
    kinds = [shapes_of(tree, shapes)[0] for tree in trees]
    commonest = trees[kinds.index(Counter(kinds).most_common(1)[0][0])]
    if not train.config.score_options()["partial_credit"]:
        return write_answer(edges_of(commonest), counts.most_common(1)[0][0])
    best = _most_similar([commonest, *trees[-_GRADED_STARTS:]], trees[:_GRADED_SAMPLE])
    return write_answer(edges_of(best), most_similar_count(counts))
