"""The replies that a model should learn: regions numbered from the outside in, and a trace that finds them."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from scipy import ndimage

from curvebench_hard.prompt import write_answer
from curvebench_hard.regions import Regions, find_regions
from visgeo.examples import Example
from visgeo.sampling import seeded
from visgeo.trees import Tree, children_of, edges_of, same_rooted, shape_names, sizes_of, tree_from_truth

Span = tuple[int, int, int, int]  # left, right, top and bottom, in percent of the picture

_OPENINGS = (
    "I will number the regions from the outside in.",
    "Working inwards from the outer region.",
    "Let me go through the curves, outermost first.",
)
_PLACES = (
    " spans x {0}-{1}%, y {2}-{3}% and",
    " lies at x {0}-{1}%, y {2}-{3}% and",
    ", at x {0}-{1}%, y {2}-{3}%,",
)
_HOLDS = ("holds {}", "contains {}", "directly encloses {}")
_EMPTY = ("is empty", "holds nothing", "has no curve inside")
_CLOSINGS = ("That makes {} in all.", "So the count is {}.", "Curves in total: {}.")


def outside_in(tree: Tree, places: Sequence[Any] | None = None) -> list[int]:
    """The nodes level by level, fuller siblings first. Siblings of one shape are told apart by their `places`."""
    children, sizes, names = children_of(tree), sizes_of(tree), shape_names(tree)

    def rank(node: int) -> tuple[int, str, Any]:
        tie_break = places[node] if places else node
        return -sizes[node], names[node], tie_break

    order = [0]
    for node in order:
        order += sorted(children[node], key=rank)
    return order


def _renumbered(tree: Tree, order: list[int]) -> Tree:
    number = {node: position for position, node in enumerate(order)}
    return [-1, *(number[tree[node]] for node in order[1:])]


def answer(truth: Any, options: Mapping[str, Any]) -> str:
    """The right reply for the edges in `truth`. It depends on the tree's shape alone."""
    tree = tree_from_truth(truth)
    return write_answer(edges_of(_renumbered(tree, outside_in(tree))))


def spans_of(regions: Regions) -> list[Span]:
    """How far each of the `regions` reaches across and down its picture."""
    height, width = regions.labels.shape
    spans: list[Span] = [(0, 100, 0, 100)] * len(regions.tree)
    for label, extent in enumerate(ndimage.find_objects(regions.labels), start=1):
        if extent is not None and regions.node_of_label[label] > 0:
            rows, columns = extent
            across = round(100 * columns.start / width), round(100 * columns.stop / width)
            down = round(100 * rows.start / height), round(100 * rows.stop / height)
            spans[regions.node_of_label[label]] = *across, *down
    return spans


def _measured(example: Example, tree: Tree) -> tuple[Tree, list[Span] | None]:
    """The picture's tree with the span of each region, or `tree` alone if the pixels don't give it back."""
    regions = find_regions(example.image_bytes or b"")
    if not same_rooted(regions.tree, tree):
        return tree, None
    return regions.tree, spans_of(regions)


def _contents(rng: random.Random, children: list[int]) -> str:
    if not children:
        return rng.choice(_EMPTY)
    return rng.choice(_HOLDS).format(", ".join(map(str, children)))


def trace(example: Example) -> str:
    """Says where each region of `example` lies and what it holds, with the numbers that `answer` gives them."""
    rng = seeded("trace", example.id)
    tree, spans = _measured(example, tree_from_truth(example.truth))
    order = outside_in(tree, spans)
    children = children_of(_renumbered(tree, order))
    place = rng.choice(_PLACES)
    lines = [rng.choice(_OPENINGS), f"Region 0, outside all curves, {_contents(rng, children[0])}."]
    for number in range(1, len(tree)):
        where = place.format(*spans[order[number]]) if spans else ""
        lines.append(f"Region {number}{where} {_contents(rng, children[number])}.")
    return "\n".join([*lines, rng.choice(_CLOSINGS).format(len(tree) - 1)])
