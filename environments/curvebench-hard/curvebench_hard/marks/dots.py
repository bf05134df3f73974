"""Places one dot at a given depth, or two in one region or in two, so that their places tell as little as possible."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from curvebench_hard.marks.leaders import LeaderPlanner
from curvebench_hard.marks.painting import BLUE, RED, Disc, Leader, Marking, Point
from curvebench_hard.marks.room import Indices, NoRoom, Room, some_of
from visgeo.trees import depths_of

_PLACES_AT_A_DEPTH = 400
_PLACES_FOR_PAIRS = 260
_PAIRS_TOGETHER = 400
_PAIRS_APART = 6000
_CLOSE_MATCH = 0.025  # of the picture's side
_SHARE_ACROSS_STROKES = 0.85  # of the pairs in one region; with no stroke between the dots, the answer is too plain
_LOOKS_ALONG_A_LINE = 40


def _dot_size(room: Room, widest: float) -> tuple[int, float]:
    """The radius of a dot, and the clearance that it needs, if it must fit where the clearance is `widest`."""
    radius = int(np.clip(0.62 * widest, 1, room.pixels(12, least=5)))
    return radius, min(radius + room.pixels(5, least=2), max(radius + 1, 0.85 * widest))


def _marking(room: Room, points: Sequence[Point], radius: int, rng: random.Random) -> Marking:
    """A red dot and, at a second point, a blue one. An arrow leads to a dot that is too small to be found at once."""
    paints = (RED, BLUE)[: len(points)]
    discs = [Disc(point, radius, paint.solid) for point, paint in zip(points, paints, strict=True)]
    if radius >= room.pixels(7, least=3):
        return Marking(room.size, points, discs)
    head_radius = int(min(room.pixels(16, least=5), 0.8 * room.widest.max() - 2))
    planner = LeaderPlanner(room, head_radius, discs, rng)
    leaders = []
    for point, paint in zip(points, paints, strict=True):
        dot, end = planner.lead(np.array([point]), radius)
        leaders.append(Leader(dot, end, room.pixels(3, least=1), paint.leader, head_radius))
    return Marking(room.size, points, discs, leaders, room.packed_paper())


def _outwardness(room: Room, places: Indices) -> NDArray[np.float64]:
    """For each place, how far it is from the picture's centre: in a straight line, and along the farther axis."""
    offsets = np.abs(room.points[places] / room.size - 0.5)
    return np.stack([np.hypot(*offsets.T), offsets.max(axis=1)], axis=1)


def dot_at_depth(room: Room, depth: int, rng: random.Random) -> Marking:
    """Places a red dot inside exactly `depth` curves."""
    depths = np.array(depths_of(room.tree))
    widest_at_depth = np.zeros(depths.max() + 1)
    np.maximum.at(widest_at_depth, depths, room.widest)
    if not widest_at_depth.all():
        raise NoRoom("its regions at one depth are all too small for a dot")
    # The dot has one size for all depths of a picture, or its size would tell the depth.
    radius, needed = _dot_size(room, widest_at_depth.min())
    fitting = np.flatnonzero(room.clearance >= needed)
    depth_of_place = depths[room.region[fitting]]

    # Deep places tend to be central, so every dot is put as far out as some place of the greatest depth is.
    deepest = fitting[depth_of_place == depths.max()]
    model = deepest[[rng.randrange(len(deepest))]]
    places = some_of(fitting[depth_of_place == depth], _PLACES_AT_A_DEPTH, rng)
    misfits = np.abs(_outwardness(room, places) - _outwardness(room, model)).sum(axis=1)
    close = places[misfits <= misfits.min() + _CLOSE_MATCH]
    return _marking(room, [room.point(close[rng.randrange(len(close))])], radius, rng)


def _width_for_pairs(room: Room, parities: Indices) -> float:
    """A clearance that the outside and half of the regions have, and two of equal parity if the tree has such."""
    widths = [float(np.median(room.widest[1:]))]
    if room.widest[0]:  # a frame along the picture's edge leaves the outside no place, and the dots need none there
        widths.append(float(room.widest[0]))
    runners_up = []
    for parity in (0, 1):
        ranked = np.sort(room.widest[parities == parity])
        if len(ranked) > 1:
            runners_up.append(float(ranked[-2]))
    if runners_up:
        widths.append(max(runners_up))
    return min(widths)


def _spread_over_regions(room: Room, fitting: Indices, rng: random.Random) -> Indices:
    """Some of the `fitting` places. Large regions get more than small ones, but far less than their share."""
    by_region = fitting[np.argsort(room.region[fitting], kind="stable")]
    counts = np.bincount(room.region[fitting])
    shares = np.cbrt(counts) / np.cbrt(counts).sum()
    chosen = []
    for places, share in zip(np.split(by_region, np.cumsum(counts)[:-1]), shares, strict=True):
        chosen.append(some_of(places, max(2, round(share * _PLACES_FOR_PAIRS)), rng))
    return some_of(np.concatenate(chosen), 2 * _PLACES_FOR_PAIRS, rng)


def _geometry(room: Room, pairs: Indices) -> NDArray[np.float64]:
    """What can be seen of each of the `pairs` without the strokes: its length, and how far out its two ends are."""
    lengths = np.hypot(*(room.points[pairs[:, 0]] - room.points[pairs[:, 1]]).T) / max(room.size)
    return np.column_stack([2 * lengths, _outwardness(room, pairs[:, 0]), _outwardness(room, pairs[:, 1])])


def _has_stroke_between(room: Room, pairs: Indices) -> NDArray[np.bool_]:
    """Whether the straight line between the ends of each of the `pairs` leaves their region."""
    labels = room.labels_along(room.points[pairs[:, 0]], room.points[pairs[:, 1]], _LOOKS_ALONG_A_LINE)
    return np.any(labels != labels[:, :1], axis=1)


def _twin_pairs(room: Room, places: Indices, parities: Indices, radius: int, rng: random.Random) -> list[Indices]:
    """A pair of `places` in two regions and a pair in one, which look alike to whoever does not follow the strokes."""
    places = places[np.argsort(_outwardness(room, places)[:, 0], kind="stable")]
    pairs = places[np.stack(np.triu_indices(len(places), 1), axis=1)]
    lengths = np.hypot(*(room.points[pairs[:, 0]] - room.points[pairs[:, 1]]).T)
    pairs = pairs[lengths >= 2 * radius + room.pixels(30, least=6)]
    first, second = room.region[pairs].T
    is_apart = first != second
    if len(room.tree) > 2:
        is_apart &= parities[first] == parities[second]  # or counting the strokes between them would settle it
    together = pairs[some_of(np.flatnonzero(first == second), _PAIRS_TOGETHER, rng)]
    apart = pairs[some_of(np.flatnonzero(is_apart), _PAIRS_APART, rng)]
    if not len(together) or not len(apart):
        raise NoRoom("its regions are too small for two dots")

    misfits, twins = KDTree(_geometry(room, apart), balanced_tree=False).query(_geometry(room, together))
    is_close = misfits <= max(_CLOSE_MATCH, misfits.min())
    is_hard = is_close & _has_stroke_between(room, together)
    if is_hard.any() and rng.random() < _SHARE_ACROSS_STROKES:
        is_close = is_hard
    chosen = rng.choice(np.flatnonzero(is_close).tolist())
    return [apart[twins[chosen]], together[chosen]]


def two_dots(room: Room, in_one_region: int, rng: random.Random) -> Marking:
    """Places a red and a blue dot: in one region if `in_one_region` is 1, and in two if it is 0."""
    parities = np.array(depths_of(room.tree)) % 2
    width = _width_for_pairs(room, parities)
    if not width:
        raise NoRoom("its regions are too small for two dots")
    radius, needed = _dot_size(room, width)
    places = _spread_over_regions(room, np.flatnonzero(room.clearance >= needed), rng)
    pair = _twin_pairs(room, places, parities, radius, rng)[in_one_region]
    points = [room.point(place) for place in pair]
    rng.shuffle(points)
    return _marking(room, points, radius, rng)
