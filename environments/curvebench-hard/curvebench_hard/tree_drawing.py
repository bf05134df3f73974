"""Draws a tree."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from visgeo.trees import Tree, children_of, depths_of, shape_names, sizes_of
from visgeo.view import Drawing, Mark

MOST_DRAWN_NODES = 250

_SIDE = 300
_MARGIN = 16
_TAG_RADIUS = 12
_BARB_LENGTH, _BARB_ANGLE = 6, math.radians(35)
_NONE: Mapping[int, Any] = MappingProxyType({})


class Tag(NamedTuple):
    """A short text that names a node, on a disc of this colour."""

    text: str
    colour: str


def _layout(tree: Tree) -> tuple[list[tuple[float, float]], float]:
    """The place of each node, and the radius of their dots."""
    children, sizes, depths, names = children_of(tree), sizes_of(tree), depths_of(tree), shape_names(tree)
    leaves = [int(not below) for below in children]
    for node in range(len(tree) - 1, 0, -1):
        leaves[tree[node]] += leaves[node]
    left = [0] * len(tree)
    for node, below in enumerate(children):
        taken = left[node]
        for child in sorted(below, key=lambda child: (-sizes[child], -leaves[child], names[child])):
            left[child] = taken
            taken += leaves[child]
    across = (_SIDE - 2 * _MARGIN) / leaves[0]
    down = min(60, (_SIDE - 2 * _MARGIN) / max(1, *depths))
    top = (_SIDE - down * max(depths)) / 2
    places = []
    for node, depth in enumerate(depths):
        places.append((_MARGIN + (left[node] + leaves[node] / 2) * across, top + depth * down))
    return places, max(1.5, min(6, across / 2.6, down / 3))


def _free_place(x: float, y: float, taken: list[tuple[float, float]]) -> tuple[float, float]:
    """The nearest place for a tag that keeps clear of those `taken`: on its node at `x` and `y`, or beside it."""
    step = 2.5 * _TAG_RADIUS  # leaves room for an arrow
    offsets = []
    for across in range(-3, 4):
        offsets += [(across * step, down * step) for down in range(3, -4, -1)]
    for right, below in sorted(offsets, key=lambda offset: math.hypot(*offset)):
        place = x + right, y + below
        is_inside = min(place) > _TAG_RADIUS and max(place) < _SIDE - _TAG_RADIUS
        if is_inside and all(math.dist(place, other) >= 2 * _TAG_RADIUS for other in taken):
            return place
    return x, y


def _arrow(start: tuple[float, float], node: tuple[float, float], radius: float) -> list[Mark]:
    """Points from a tag at `start` to the dot of its `node`. A bare line would make the tag look like one more node."""
    back = math.atan2(start[1] - node[1], start[0] - node[0])
    tip = node[0] + radius * math.cos(back), node[1] + radius * math.sin(back)
    ends = [start]
    for angle in (back - _BARB_ANGLE, back + _BARB_ANGLE):
        ends.append((tip[0] + _BARB_LENGTH * math.cos(angle), tip[1] + _BARB_LENGTH * math.sin(angle)))
    return [Mark("line", (*tip, *end)) for end in ends]


def draw_tree(
    caption: str,
    tree: Tree,
    styles: Mapping[int, str] = _NONE,
    tags: Mapping[int, Tag] = _NONE,
    tags_if_room: Mapping[int, Tag] = _NONE,
) -> Drawing:
    """Draws `tree` with the root at the top, and larger subtrees to the left, so that equal trees look alike.

    Nodes have the `styles` and the `tags` that are given. A tag that would cover another stands beside its node, or
    is left out if it is just one of `tags_if_room`.
    """
    places, radius = _layout(tree)
    lines, dots, discs = [], [], []
    for node, parent in enumerate(tree):
        style = styles.get(node, "plain")
        if node != 0:
            lines.append(Mark("line", (*places[parent], *places[node]), "faint" if style == "plain" else style))
        dots.append(Mark("dot", (*places[node], radius), style))
    taken: list[tuple[float, float]] = []
    for node, tag in {**tags, **tags_if_room}.items():
        place = _free_place(*places[node], taken)
        if place != places[node]:
            if node not in tags:
                continue
            lines += _arrow(place, places[node], radius)
        taken.append(place)
        discs.append(Mark("tag", (*place, _TAG_RADIUS), styles.get(node, "plain"), tag.text, colour=tag.colour))
    return Drawing(caption, (_SIDE, _SIDE), marks=lines + dots + discs)
