"""Pairs the curves of an answer with the true ones in one quick pass, whatever the size of the trees."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from visgeo.trees import Shapes, Tree, children_of, shapes_of, sizes_of

# The true node that each node of the answer stands for. The roots are always paired.
Pairing = dict[int, int]


class Shaped:
    """A tree with the children, the size and the shape of each node. Both trees of a pair share their `shapes`."""

    def __init__(self, tree: Tree, shapes: Shapes) -> None:
        self.tree = tree
        self.children = children_of(tree)
        self.sizes = sizes_of(tree)
        self.shapes = shapes_of(tree, shapes)

    def rank(self, node: int) -> tuple[int, int, int]:
        """Sorts large subtrees first, and equal ones side by side."""
        return -self.sizes[node], self.shapes[node], node


def _pair_siblings(
    answer: Shaped, given: Iterable[int], truth: Shaped, true: Iterable[int]
) -> tuple[list[tuple[int, int]], list[int], list[int]]:
    """Pairs equal subtrees, and then the others by size. Returns the pairs, and what is left of each side."""
    by_shape = defaultdict(list)
    for node in true:
        by_shape[truth.shapes[node]].append(node)
    pairs, given_left, true_left = [], [], []
    for node in given:
        equals = by_shape[answer.shapes[node]]
        if equals:
            pairs.append((node, equals.pop()))
        else:
            given_left.append(node)
    for nodes in by_shape.values():
        true_left += nodes
    given_left.sort(key=answer.rank)
    true_left.sort(key=truth.rank)
    count = min(len(given_left), len(true_left))
    pairs += zip(given_left[:count], true_left[:count], strict=True)
    return pairs, given_left[count:], true_left[count:]


def pair_subtrees(answer: Shaped, given: int, truth: Shaped, true: int) -> tuple[Pairing, int]:
    """Pairs the subtrees under `given` and `true` from the top down. Returns the pairs, and how many are moves.

    Subtrees that find no partner among their siblings are paired with each other, the largest first. So only the
    larger tree keeps unpaired nodes.
    """
    pairing: Pairing = {}
    spare_given: list[tuple[int, int, int]] = []
    spare_true: list[tuple[int, int, int]] = []
    waiting, moves = [(given, true)], 0
    while waiting:
        given, true = waiting.pop()
        pairing[given] = true
        if answer.children[given] or truth.children[true]:
            pairs, given_left, true_left = _pair_siblings(answer, answer.children[given], truth, truth.children[true])
            waiting += pairs
            for node in given_left:
                heapq.heappush(spare_given, answer.rank(node))
            for node in true_left:
                heapq.heappush(spare_true, truth.rank(node))
        if not waiting and spare_given and spare_true:
            waiting.append((heapq.heappop(spare_given)[-1], heapq.heappop(spare_true)[-1]))
            moves += 1
    return pairing, moves
