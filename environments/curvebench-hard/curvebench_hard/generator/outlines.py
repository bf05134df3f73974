"""Lays out polygons, contour lines and circles from the inside out: pack the children, then enclose them.

The unit of length is the narrowest gap between two curves.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from curvebench_hard.generator.canvas import MARGIN, SIDE, Curve, Curves, rounded, waves
from visgeo.trees import Tree, children_of

_MIN_GAP_PIXELS = 10
_GAP_PIXELS_WHEN_SMALL = 5.5
_DIRECTIONS = 7

Family = Curves  # a curve, then all that it holds


@dataclass(frozen=True)
class Style:
    """How one category draws a curve that holds nothing, and a curve around others.

    Both take a looseness, which falls from 1 with each attempt, until a crowded tree fits.
    """

    leaf: Callable[[random.Random, float], Curve]
    enclose: Callable[[random.Random, Curves, float], Curve]
    spacing: tuple[float, float]  # added to the gap between siblings
    turns: bool = True  # whether turning a shape changes it


def ring(shape: shapely.Geometry) -> Curve:
    """The outline of the largest part of `shape`, as an anticlockwise curve."""
    largest = max(shapely.get_parts(shape), key=lambda part: part.area)
    return shapely.get_coordinates(shapely.geometry.polygon.orient(largest).exterior)[:-1]


def evenly(curve: Curve, step: float) -> Curve:
    """Resamples `curve` at equal distances of about `step`, with at least 12 points."""
    closed = np.vstack([curve, curve[:1]])
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(closed, axis=0).T))])
    stops = np.linspace(0, along[-1], max(12, int(along[-1] / step)), endpoint=False)
    return np.column_stack([np.interp(stops, along, closed[:, axis]) for axis in (0, 1)])


def turn_by(angle: float) -> Curve:
    """The matrix that turns points by `angle` radians, as in `points @ matrix`."""
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])


def _star(angles: Curve, radii: Curve | float) -> Curve:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _joined(children: Curves) -> shapely.Geometry:
    """The children, with bridges that make them one piece."""
    centres = np.array([child.mean(axis=0) for child in children])
    pairs = zip(*minimum_spanning_tree(cdist(centres, centres)).nonzero(), strict=True)
    pieces = [shapely.Polygon(child).buffer(0) for child in children]
    for start, end in pairs:
        pieces.append(shapely.LineString(centres[[start, end]]).buffer(0.8, quad_segs=2))
    return shapely.union_all(pieces)


def _circle(radius: float) -> Curve:
    return _star(np.linspace(0, 2 * np.pi, 72, endpoint=False), radius)


def _small_circle(rng: random.Random, looseness: float) -> Curve:
    return _circle(1.2 + looseness * rng.choice((1.6, 1.6, 1.6, rng.uniform(0.5, 3.0))))


def _circle_around(rng: random.Random, children: Curves, looseness: float) -> Curve:
    bound = shapely.minimum_bounding_circle(shapely.multipoints(np.concatenate(children)))
    left, _, right, _ = bound.bounds
    return _circle((right - left) / 2 + 1 + looseness * rng.uniform(0.2, 1.2)) + bound.centroid.coords[0]


def _small_polygon(rng: random.Random, looseness: float) -> Curve:
    corners = rng.randint(3, 9)
    jitter = [rng.uniform(-0.25, 0.25) for _ in range(corners)]
    angles = (np.arange(corners) + jitter) * (2 * np.pi / corners)
    shortest_radius = 0.45 if corners > 4 else 0.8
    radii = np.array([rng.uniform(shortest_radius, 1.15) for _ in range(corners)])
    return _star(angles, radii * (2.4 + looseness * rng.uniform(0.5, 4.0))) * [1, rng.uniform(0.75, 1.25)]


def _polygon_around(rng: random.Random, children: Curves, looseness: float) -> Curve:
    inside = _joined(children)
    size = math.sqrt(inside.area)
    slack = 0.3 + 0.45 * looseness
    # Closing narrow bays keeps the outline from copying its children; simplifying leaves long, straight sides.
    bay = rng.uniform(0.15, 0.6) * size
    grown = inside.buffer(1.1 + slack + bay, join_style="mitre", mitre_limit=1.3)
    base = ring(grown.buffer(-bay, join_style="mitre", mitre_limit=1.3).simplify(slack))
    if not shapely.Polygon(base).contains(inside) or shapely.LinearRing(base).distance(inside) < 0.9:
        base = ring(inside.buffer(1.1 + slack, quad_segs=2).simplify(slack))  # mitres can cut a corner
    corners = []
    for start, end in zip(base, np.roll(base, -1, axis=0), strict=True):
        corners.append(start)
        side = end - start
        if math.hypot(*side) > 4 and rng.random() < 0.45:
            outward = np.array([side[1], -side[0]]) / math.hypot(*side)
            height = looseness * rng.uniform(0.2, 0.5) * min(math.hypot(*side), 9)
            corners.append(start + side * rng.uniform(0.15, 0.85) + outward * height)
    spiked = shapely.Polygon(corners)
    if spiked.is_valid and spiked.minimum_clearance > 0.8:
        return np.array(corners)
    return base


def _peak(rng: random.Random, looseness: float) -> Curve:
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    lobes = np.zeros(len(angles))
    for frequency in (2, 3, 4):
        amplitude, phase = rng.uniform(0, 0.4 / frequency), rng.uniform(0, 7)
        lobes += amplitude * np.sin(frequency * angles + phase)
    return _star(angles, (1 + lobes) * (1.3 + looseness * rng.uniform(0, 2.2))) * [1, rng.uniform(1, 1.5)]


def _contour_around(rng: random.Random, children: Curves, looseness: float) -> Curve:
    """One step downhill: a varying distance out, with a saddle left between neighbouring peaks."""
    base = evenly(ring(_joined(children).simplify(0.05).buffer(3.1, quad_segs=5).buffer(-2, quad_segs=5)), 0.6)
    ahead = np.roll(base, -1, axis=0) - np.roll(base, 1, axis=0)
    outward = np.column_stack([ahead[:, 1], -ahead[:, 0]]) / np.hypot(*ahead.T)[:, None]
    slope = looseness * rng.uniform(1.0, 2.6) * np.maximum(0.25 + waves(rng, base, rng.uniform(10, 26)), 0)
    pushed = shapely.Polygon(base + outward * slope[:, None]).buffer(0).union(shapely.Polygon(base).buffer(0))
    return ndimage.gaussian_filter1d(evenly(ring(pushed), 0.6), 1.3, axis=0, mode="wrap")


STYLES = {
    "polygon": Style(_small_polygon, _polygon_around, (0.0, 1.0)),
    "topographical": Style(_peak, _contour_around, (0.3, 3.0)),
    "counting": Style(_small_circle, _circle_around, (0.0, 1.6), turns=False),
}


def _slide(placed: Curve, moving: Curve, gap: float) -> float:
    """How far along x `moving` must stand to clear `placed` by `gap`, coming in from the right."""
    reach = math.ceil(gap / 0.5)
    bottom = min(placed[:, 1].min(), moving[:, 1].min())
    placed_rows = ((placed[:, 1] - bottom) / 0.5).astype(int)
    moving_rows = ((moving[:, 1] - bottom) / 0.5).astype(int)
    front = np.full(max(placed_rows.max(), moving_rows.max()) + 1, -1e9)
    np.maximum.at(front, placed_rows, placed[:, 0])
    offsets = np.arange(-reach - 1, reach + 2)
    clearance = np.sqrt(np.maximum(gap**2 - (np.maximum(np.abs(offsets) - 1, 0) * 0.5) ** 2, 0))
    front = ndimage.grey_dilation(front, structure=clearance, mode="constant", cval=-1e9)
    return float((front[moving_rows] - moving[:, 0]).max())


def pack(rng: random.Random, families: list[Family], style: Style, looseness: float, square: bool) -> list[Family]:
    """Pushes each family against those before it, from the one of a few directions that keeps all compact."""

    def roughly_largest_first(family: Family) -> float:
        return -np.ptp(family[0], axis=0).sum() * rng.uniform(0.6, 1.4)

    families = sorted(families, key=roughly_largest_first)
    packed = families[:1]
    placed = evenly(families[0][0], 0.45)
    for family in families[1:]:
        outline = evenly(family[0], 0.45)
        own_centre = outline.mean(axis=0)
        low, high = placed.min(axis=0), placed.max(axis=0)
        centre = (low + high) / 2
        gap = 1.1 + looseness * rng.uniform(*style.spacing)
        options = []
        for _ in range(_DIRECTIONS):
            heading, spin = turn_by(rng.uniform(0, 2 * np.pi)), turn_by(rng.uniform(0, 2 * np.pi) * style.turns)
            moving = (outline - own_centre) @ spin
            distance = _slide((placed - centre) @ heading.T, moving @ heading.T, gap)
            if distance < -1e8:  # it would pass through a gap without meeting anything
                distance = 0
            shift = centre + distance * heading[0]
            moved = moving + shift
            extent = np.maximum(high, moved.max(axis=0)) - np.minimum(low, moved.min(axis=0))
            cost = extent.max() + 0.2 * distance if square else distance
            options.append((cost, spin, shift, moved))
        _, spin, shift, moved = min(options, key=lambda option: option[0])
        packed.append([(curve - own_centre) @ spin + shift for curve in family])
        placed = np.vstack([placed, moved])
    return packed


def _squared(curves: Curves, rng: random.Random) -> Curves:
    """Turns `curves` to a random pose, and stretches them towards a square. Stretching only widens gaps."""
    turns = [turn_by(rng.uniform(0, 2 * np.pi)) for _ in range(4)]
    points = np.concatenate(curves)

    def longest_side(turn: Curve) -> float:
        return np.ptp(points @ turn, axis=0).max()

    turn = min(turns, key=longest_side)
    extent = np.ptp(points @ turn, axis=0)
    stretch = np.minimum(extent.max() / extent, 1.45)
    return [curve @ turn * stretch for curve in curves]


Arrange = Callable[[random.Random, list[Family], Style, float, bool], list[Family]]


def looseness_at(tree: Tree, attempt: int) -> float:
    """How much spare room the curves get, from 1 down. A larger tree and a later attempt get less."""
    return 0.88**attempt * min(1.0, 1.25 - len(tree) / 200)


def nest(rng: random.Random, tree: Tree, style: Style, looseness: float, arrange: Arrange = pack) -> Curves:
    """Makes a curve for each node of `tree` but its root. `arrange` places the children of one node."""
    children = children_of(tree)
    families: dict[int, Family] = {}
    for node in range(len(tree) - 1, -1, -1):
        if not children[node]:
            families[node] = [style.leaf(rng, looseness)]
            continue
        child_families = [families.pop(child) for child in children[node]]
        packed = arrange(rng, child_families, style, looseness, node == 0)
        families[node] = []
        if node != 0:
            child_outlines = [family[0] for family in packed]
            families[node].append(style.enclose(rng, child_outlines, looseness))
        for family in packed:
            families[node].extend(family)
    return families[0]


def widest_extent(side: int) -> float:
    """How many of the narrowest gaps a picture of `side` pixels has room for."""
    return min((SIDE - 2 * MARGIN) / _MIN_GAP_PIXELS, side * (1 - 2 * MARGIN / SIDE) / _GAP_PIXELS_WHEN_SMALL)


def lay_out(rng: random.Random, tree: Tree, category: str, attempt: int, side: int = SIDE) -> Curves | None:
    """Lays out the curves of `tree` in the style of `category`, or gives None if they don't fit in `side` pixels."""
    style = STYLES[category]
    curves = nest(rng, tree, style, looseness_at(tree, attempt))
    if style.turns:
        curves = _squared(curves, rng)
    if np.ptp(np.concatenate(curves), axis=0).max() > widest_extent(side):
        return None
    if category == "topographical":
        return [rounded(curve, 1) for curve in curves]
    return curves
