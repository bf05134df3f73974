"""Draws a tree, and finds the nodes in which two trees differ."""

import numpy as np

from visgeo.matching import best_pairs
from visgeo.trees import Shapes, Tree, children_of, depths_of, shapes_of, sizes_of
from visgeo.view import Drawing, Mark

_SIDE = 300
_MARGIN = 14


def unmatched_nodes(one: Tree, other: Tree) -> tuple[set[int], set[int]]:
    """The nodes of each tree that are left over when as many as can be are paired from the root down."""
    children = children_of(one), children_of(other)
    depths = depths_of(one), depths_of(other)
    shapes: Shapes = {}
    kinds = shapes_of(one, shapes), shapes_of(other, shapes)
    paired = np.ones((len(one), len(other)))  # the most nodes that two subtrees can have paired

    def pair_children(a: int, b: int) -> list[tuple[int, int]]:
        if not children[0][a] or not children[1][b]:
            return []
        rows, columns = best_pairs(paired[np.ix_(children[0][a], children[1][b])])
        return [(children[0][a][row], children[1][b][column]) for row, column in zip(rows, columns, strict=True)]

    sizes = sizes_of(one)
    for a in range(len(one) - 1, 0, -1):
        for b in (b for b, depth in enumerate(depths[1]) if depth == depths[0][a] and children[0][a]):
            same = kinds[0][a] == kinds[1][b]
            paired[a, b] = sizes[a] if same else 1 + sum(paired[pair] for pair in pair_children(a, b))
    pairs = [(0, 0)]
    for a, b in pairs:
        pairs.extend(pair_children(a, b))
    return set(range(len(one))) - {a for a, _ in pairs}, set(range(len(other))) - {b for _, b in pairs}


def draw_tree(caption: str, tree: Tree, marked: set[int], style: str) -> Drawing:
    """The root at the top, and larger subtrees to the left, so that equal trees look alike."""
    children, sizes, depths = children_of(tree), sizes_of(tree), depths_of(tree)
    leaves = [int(not below) for below in children]
    for node in range(len(tree) - 1, 0, -1):
        leaves[tree[node]] += leaves[node]
    left = [0] * len(tree)
    for node, below in enumerate(children):
        taken = left[node]
        for child in sorted(below, key=lambda child: (-sizes[child], -leaves[child])):
            left[child] = taken
            taken += leaves[child]
    across = (_SIDE - 2 * _MARGIN) / leaves[0]
    down = min(60, (_SIDE - 2 * _MARGIN) / max(1, *depths))
    top = (_SIDE - down * max(depths)) / 2
    places = [(_MARGIN + (left[n] + leaves[n] / 2) * across, top + depths[n] * down) for n in range(len(tree))]
    radius = max(1.5, min(6, across / 2.6, down / 3))
    lines = [
        Mark("line", (*places[tree[n]], *places[n]), style if n in marked else "faint") for n in range(1, len(tree))
    ]
    dots = [Mark("dot", (*place, radius), style if n in marked else "plain") for n, place in enumerate(places)]
    return Drawing(caption, (_SIDE, _SIDE), marks=lines + dots)
