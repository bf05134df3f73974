"""Lays out a tree as a person might draw it: shapes in rows, and parents that leave their children room."""

import math
import random
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from curvebench_hard.generator import outlines
from curvebench_hard.generator.canvas import Curve, Curves, rounded, waves
from curvebench_hard.generator.outlines import Family, Style, evenly, ring
from visgeo.trees import Tree

_FEWEST_FOR_ROWS = 4


def _roomy(hugging: Style, category: str, rng: random.Random, children: Curves, looseness: float) -> Curve:
    """Encloses `children`, often in a convex outline that reaches out to some empty space on one side."""
    if rng.random() > 0.25 + 0.6 * looseness:
        return hugging.enclose(rng, children, looseness)
    points = np.concatenate(children)
    size = np.ptp(points, axis=0).max()
    heading = rng.uniform(0, 2 * np.pi)
    reach = np.array([math.cos(heading), math.sin(heading)]) * looseness * rng.uniform(0.1, 0.6) * min(size, 16)
    hull = shapely.multipoints(np.vstack([points, points + reach])).convex_hull
    if category == "counting":
        return hugging.enclose(rng, [ring(hull)], looseness)
    slack = 1.2 + looseness * rng.uniform(0.2, 1.8)
    if category == "polygon":
        return ring(hull.buffer(1.1 + slack, join_style="mitre", mitre_limit=2).simplify(slack * 0.9))
    return evenly(ring(hull.buffer(slack)), 0.8)


def _rows(rng: random.Random, leaves: list[Family], looseness: float) -> Family:
    """Copies of one leaf in uneven rows, of which every other may be shifted."""
    shape = leaves[0][0] - leaves[0][0].mean(axis=0)
    slack = looseness * rng.uniform(0.3, 2.0)
    pitch = np.ptp(shape, axis=0) + 1.2 + slack
    across = max(2, round(math.sqrt(len(leaves)) * rng.uniform(0.8, 1.4)))
    shift = rng.choice((0, 0.5))
    curves = []
    for at in range(len(leaves)):
        row, column = divmod(at, across)
        jitter = [rng.uniform(0, slack), rng.uniform(0, slack)]
        curves.append(shape + pitch * [column + shift * (row % 2), row] + jitter)
    return curves


def _arrange(
    in_rows: bool, rng: random.Random, families: list[Family], style: Style, looseness: float, square: bool
) -> list[Family]:
    leaves = [family for family in families if len(family) == 1]
    if not in_rows or len(leaves) < _FEWEST_FOR_ROWS:
        return outlines.pack(rng, families, style, looseness, square)
    block = _rows(rng, leaves, looseness)
    # The block is placed as one family, inside an outline that is never drawn.
    outline = ring(shapely.multipoints(np.concatenate(block)).convex_hull)
    others = [family for family in families if len(family) > 1]
    marked = [[outline, *block, outline[:0]], *others]  # the empty curve at its end tells the block from the others
    arranged: list[Family] = []
    for family in outlines.pack(rng, marked, replace(style, turns=False), looseness, square):
        is_block = len(family[-1]) == 0
        if is_block:
            arranged += [[leaf] for leaf in family[1:-1]]
        else:
            arranged.append(family)
    return arranged


def lay_out(rng: random.Random, tree: Tree, category: str, attempt: int) -> Curves:
    """Lays out the curves of `tree` as a person might, in units of the narrowest gap."""
    hugging = outlines.STYLES[category]
    style = replace(hugging, enclose=partial(_roomy, hugging, category), spacing=(0.0, hugging.spacing[1] + 1.5))
    in_rows = rng.random() < {"counting": 0.65, "polygon": 0.3}.get(category, 0)
    curves = outlines.nest(rng, tree, style, outlines.looseness_at(tree, 2 * attempt), partial(_arrange, in_rows))
    if category == "topographical":
        return [rounded(curve, 1) for curve in curves]
    return curves


def wobbled(rng: random.Random, curves: Curves, steadiness: float) -> Curves:
    """Bends `curves` as on a gently warped sheet. All bend together, so none comes to touch another."""
    dense = [_densely(curve) for curve in curves]
    points = np.concatenate(dense)
    extent = np.ptp(points, axis=0).max()
    shakiness = rng.uniform(0.15, 1) * (1 - steadiness)
    for wavelength, slope in ((extent * rng.uniform(0.4, 1), 0.3), (rng.uniform(5, 12), 0.2), (2.5, 0.1)):
        shift = np.column_stack([waves(rng, points, wavelength), waves(rng, points, wavelength)])
        points = points + shift * shakiness * slope * wavelength / (2 * np.pi) * 1.6
    stretch = [1, rng.choice((1, rng.uniform(1, 1.4)))]
    axis_order = rng.choice((1, -1))
    points = points * stretch[::axis_order]
    return np.split(points, np.cumsum([len(curve) for curve in dense])[:-1])


def _densely(curve: Curve) -> Curve:
    """Adds points along the straight sides of `curve`, and keeps its corners."""
    return shapely.get_coordinates(shapely.segmentize(shapely.LinearRing(curve), 0.5))[:-1]
