"""Rooted trees: building, isomorphism and graded similarity. Nothing recurses, so depth is no limit."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from visgeo.errors import VisgeoError, brief

# A tree is its list of parents. Node 0 is the root, with parent -1, and a parent stands before its children.
Tree = list[int]
# Gives each distinct subtree a number. Trees compare only if numbered through the same one.
Shapes = dict[tuple[int, ...], int]

# Leaves and short chains match by chance; this power keeps what a constant answer earns low.
_SIMILARITY_POWER = 4


def _walk(neighbours: dict[Any, list[Any]], root: Hashable) -> Tree:
    """The tree of everything that `root` reaches, breadth first."""
    parents, order, seen = [-1], [root], {root}
    for position, node in enumerate(order):
        for neighbour in neighbours.get(node, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
                parents.append(position)
    return parents


def tree_from_edges(edges: Collection[tuple[Any, Any]], root: Hashable) -> Tree | None:
    """The tree that distinct undirected `edges` form around `root`, or None if they form none."""
    neighbours: dict[Any, list[Any]] = {}
    for start, end in edges:
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    tree = _walk(neighbours, root)
    return tree if len(tree) == len(edges) + 1 else None


def tree_from_truth(truth: Any) -> Tree:
    """The tree of `[parent, child]` pairs under region 0. Raises if they are anything else."""
    children: dict[int, list[int]] = {}
    try:
        if isinstance(truth, str | bytes | dict):
            raise TypeError
        for parent, child in truth:
            if not (type(parent) is type(child) is int or (_is_whole(parent) and _is_whole(child))):
                raise TypeError
            children.setdefault(parent, []).append(child)
        count = len(truth)
    except (TypeError, ValueError):
        raise VisgeoError(f"A tree must be a list of [parent, child] integers, not {brief(truth)}.") from None
    tree = _walk(children, 0)
    if len(tree) != count + 1:
        raise VisgeoError(
            f"{brief(truth)} is not a tree under region 0. Give each other region once, as [parent, child]."
        )
    return tree


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def edges_of(tree: Tree) -> list[list[int]]:
    """Lists the `[parent, child]` pairs of `tree`, in order of child."""
    return [[parent, child] for child, parent in enumerate(tree) if child]


def children_of(tree: Tree) -> list[list[int]]:
    """Lists the children of each node, in rising order."""
    children: list[list[int]] = [[] for _ in tree]
    for child in range(1, len(tree)):
        children[tree[child]].append(child)
    return children


def depths_of(tree: Tree) -> list[int]:
    """Lists the depth of each node. The root's is 0."""
    depths = [0]
    for parent in tree[1:]:
        depths.append(depths[parent] + 1)
    return depths


def sizes_of(tree: Tree) -> list[int]:
    """How many nodes each subtree holds."""
    sizes = [1] * len(tree)
    for child in range(len(tree) - 1, 0, -1):
        sizes[tree[child]] += sizes[child]
    return sizes


def shapes_of(tree: Tree, shapes: Shapes) -> list[int]:
    """A number for each node, equal exactly where the subtrees are isomorphic (Aho, Hopcroft and Ullman)."""
    below: list[list[int]] = [[] for _ in tree]
    numbers = [0] * len(tree)
    for node in range(len(tree) - 1, -1, -1):
        children = below[node]
        children.sort()
        numbers[node] = number = shapes.setdefault(tuple(children), len(shapes))
        if node:
            below[tree[node]].append(number)
    return numbers


def same_rooted(one: Tree, other: Tree) -> bool:
    """Whether two trees have the same shape from the root down, however their nodes are numbered."""
    shapes: Shapes = {}
    return len(one) == len(other) and shapes_of(one, shapes)[0] == shapes_of(other, shapes)[0]


def _degrees(tree: Tree) -> list[int]:
    degrees = [0] + [1] * (len(tree) - 1)
    for parent in tree[1:]:
        degrees[parent] += 1
    return sorted(degrees)


def _rooted_at_centroids(tree: Tree) -> list[Tree]:
    """The tree rooted at each of its one or two centroids, which any isomorphism maps to centroids."""
    sizes = sizes_of(tree)
    heavy = max(node for node, size in enumerate(sizes) if 2 * size >= len(tree))
    centroids = [heavy, tree[heavy]] if 2 * sizes[heavy] == len(tree) else [heavy]
    neighbours = dict(enumerate(children_of(tree)))
    for child in range(1, len(tree)):
        neighbours[child].append(tree[child])
    return [_walk(neighbours, centroid) for centroid in centroids]


def same_unrooted(one: Tree, other: Tree) -> bool:
    """Whether two trees have the same shape if it does not matter which node is the root."""
    if len(one) != len(other) or _degrees(one) != _degrees(other):
        return False
    first = _rooted_at_centroids(one)[0]
    return any(same_rooted(first, second) for second in _rooted_at_centroids(other))


class _Profile(NamedTuple):
    size: int
    subtrees: Counter[int]
    places: Counter[tuple[int, int]]  # depth, and number of children


def _profile(tree: Tree, shapes: Shapes) -> _Profile:
    places = zip(depths_of(tree), map(len, children_of(tree)), strict=True)
    return _Profile(len(tree), Counter(shapes_of(tree, shapes)), Counter(places))


def _similarity(first: _Profile, second: _Profile) -> float:
    shared = (first.subtrees & second.subtrees).total() + (first.places & second.places).total()
    return (shared / (2 * max(first.size, second.size))) ** _SIMILARITY_POWER


def similarity(one: Tree, other: Tree) -> float:
    """Grades how alike two rooted trees are, in [0, 1]. Only isomorphic trees get 1.

    Half is the share of whole subtrees that the two have in common, which forgives a wrong depth; half is the
    share of nodes with the same depth and number of children, which forgives an error further down.
    """
    shapes: Shapes = {}
    return _similarity(_profile(one, shapes), _profile(other, shapes))


def mean_similarity(sample: Sequence[Tree]) -> Callable[[Tree], float]:
    """A function that gives a tree's mean `similarity` to the trees of `sample`."""
    shapes: Shapes = {}
    profiles = [_profile(tree, shapes) for tree in sample]

    def mean(tree: Tree) -> float:
        own = _profile(tree, shapes)
        return sum(_similarity(own, other) for other in profiles) / len(profiles)

    return mean


def shape_names(tree: Tree) -> list[str]:
    """The `shape_name` of each node's subtree."""
    below: list[list[str]] = [[] for _ in tree]
    names = [""] * len(tree)
    for node in reversed(range(len(tree))):
        names[node] = _hashed(below[node])
        if node:
            below[tree[node]].append(names[node])
    return names


def shape_name(tree: Tree) -> str:
    """A short text that is the same exactly for isomorphic rooted trees, in every process."""
    return shape_names(tree)[0]


def _hashed(names: list[str]) -> str:
    return hashlib.blake2b("".join(sorted(names)).encode(), digest_size=8).hexdigest()
