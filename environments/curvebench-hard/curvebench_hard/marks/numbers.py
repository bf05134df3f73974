"""Gives every region but the outer one its number."""

import random
from collections.abc import Sequence

import numpy as np

from curvebench_hard.marks.leaders import LeaderPlanner
from curvebench_hard.marks.painting import BLUE, RED, Disc, Leader, Marking, Point
from curvebench_hard.marks.room import NoRoom, Room, some_of

_GAP = 2  # pixels between a mark and a stroke
_ROOMY = 1.25  # a badge's clearance in radii, where its region has that much
_SMALLEST_RADIUS = 4
_SHARE_WITH_LEADERS = 0.1  # badges shrink, as far as they stay plain, until no more regions need a leader
_DOTS_TRIED = 24
_ORDERS_TRIED = 6  # in which the thin regions get their leaders, before the badges shrink


def _led_in_order(
    regions: Sequence[int], radius: int, room: Room, badges: Sequence[Disc], rng: random.Random
) -> list[tuple[Disc, Point]]:
    """The dot of each of the `regions`, and the end of its leader. The list stops at the first that can have none."""
    planner = LeaderPlanner(room, radius, badges, rng)
    in_regions = np.flatnonzero(np.isin(room.region, regions))
    led = []
    for region in regions:
        dot_radius = int(np.clip(0.7 * room.widest[region] - 1, 1, radius // 2))
        places = in_regions[room.region[in_regions] == region]
        places = places[room.clearance[places] >= min(dot_radius + _GAP + 1, room.widest[region])]
        try:
            dot, end = planner.lead(room.points[some_of(places, _DOTS_TRIED, rng)], dot_radius)
        except NoRoom:
            break
        led.append((Disc(dot, dot_radius, RED.solid), end))
    return led


def _led_out(
    thin_regions: Sequence[int], radius: int, room: Room, badges: Sequence[Disc], rng: random.Random
) -> dict[int, tuple[Disc, Point]]:
    """For each of the `thin_regions`, its dot and the place of its badge, which keep clear of the other `badges`."""
    # The narrowest go first, since they have the fewest places to choose from.
    order = sorted(thin_regions, key=room.widest.__getitem__)
    for _ in range(_ORDERS_TRIED):
        led = _led_in_order(order, radius, room, badges, rng)
        if len(led) == len(order):
            return dict(zip(order, led, strict=True))
        # An earlier leader may have run over all the places of the region that failed, so that one goes first.
        order.insert(0, order.pop(len(led)))
    raise NoRoom("there is no room for its marks")


def _with_badges_of(radius: int, room: Room, numbers: Sequence[int], rng: random.Random) -> Marking:
    """Places badges of `radius`. A region that is too thin gets a dot, with a leader to its badge."""
    points: dict[int, Point] = {}
    discs = []
    # A badge goes anywhere that it fits well. In the very middle, it would tell how large its region is.
    needed = np.minimum(room.widest, _ROOMY * radius + _GAP)
    roomy = np.flatnonzero(room.clearance >= needed[room.region])
    roomy = roomy[np.argsort(room.region[roomy], kind="stable")]
    starts = np.searchsorted(room.region[roomy], range(len(room.tree) + 1))
    thin_regions = []
    for region in range(1, len(room.tree)):
        if room.widest[region] < radius + _GAP:
            thin_regions.append(region)
            continue
        points[numbers[region]] = room.point(roomy[rng.randrange(starts[region], starts[region + 1])])
        discs.append(Disc(points[numbers[region]], radius, BLUE.solid, numbers[region]))
    if not thin_regions:
        return Marking(room.size, [points[number] for number in sorted(points)], discs)

    leaders = []
    for region, (dot, end) in _led_out(thin_regions, radius, room, discs, rng).items():
        points[numbers[region]] = dot.centre
        discs += [dot, Disc(end, radius, RED.solid, numbers[region])]
        leaders.append(Leader(dot.centre, end, room.pixels(3, least=1), RED.leader))
    return Marking(room.size, [points[number] for number in sorted(points)], discs, leaders, room.packed_paper())


def numbered(room: Room, numbers: Sequence[int], rng: random.Random) -> Marking:
    """Marks each region of `room` with its entry in `numbers`. The marking's points are in the order of those."""
    if not room.widest[1:].all():
        raise NoRoom("one of its regions is too small for a dot")
    fitting = np.quantile(room.widest[1:], _SHARE_WITH_LEADERS) - _GAP
    plain = room.pixels(11 if len(numbers) <= 100 else 13, least=8)
    largest = int(np.clip(fitting, plain, room.pixels(20, least=9)))
    for radius in range(largest, _SMALLEST_RADIUS, -1):
        try:
            return _with_badges_of(radius, room, numbers, rng)
        except NoRoom:
            continue
    return _with_badges_of(_SMALLEST_RADIUS, room, numbers, rng)
