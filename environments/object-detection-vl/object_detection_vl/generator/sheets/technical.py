"""Plans an architect's sheet: one house, with dimensions, level marks, notes and a title around it."""

import random

from object_detection_vl.generator.sheets import tags
from object_detection_vl.generator.sheets.facade import Facade, House, Wing, one_of
from object_detection_vl.generator.sheets.sheet import LONGEST_SIDE, SMALLEST_OBJECT, Piece, Sheet
from object_detection_vl.generator.sheets.style import technical_style

# By level: the fewest and most wings and storeys, and how much clutter there is.
_LEVELS = (
    ((1, 1), (1, 2), 0.3),
    ((1, 2), (1, 2), 0.55),
    ((1, 3), (1, 3), 0.8),
    ((2, 4), (1, 3), 1.0),
    ((2, 4), (2, 4), 1.2),
)
_ROOFS = {"gable": 32, "hip": 30, "ridge": 15, "flat": 15, "shed": 8}
_BLANK_SHARE = 0.03
_SHORTEST_SIDE = 384


def _wings_in_metres(rng: random.Random, difficulty: int) -> list[Wing]:
    """Draws the wings of a house from left to right, with the ground at 0."""
    count, storeys, _ = _LEVELS[difficulty - 1]
    wings, left, storey = [], 0.0, rng.uniform(2.7, 3.6)
    number = rng.randint(*count)
    for _ in range(number):
        width = rng.uniform(6, 13) if number == 1 else rng.uniform(3.2, 8)
        roof = one_of(rng, _ROOFS)
        rise = rng.uniform(0.2, 0.9) if roof == "flat" else min(3.6, width * rng.uniform(0.14, 0.5))
        wings.append(Wing(left, left + width, 0, rng.randint(*storeys), storey, roof, rise))
        left += width
    return wings


def _surroundings(house: House, wings: list[Wing], size: tuple[int, int]) -> tuple[list[Piece], list[Piece]]:
    """Returns the pieces that are painted under the house, and those that are painted over it."""
    rng, (width, height), metre = house.rng, size, house.metre
    left, right, ground = wings[0].left, wings[-1].right, wings[0].ground
    tallest = max(wings, key=lambda wing: wing.storeys)
    levels = [ground - floor * tallest.storey for floor in range(tallest.storeys + 1)]
    under = [house.piece("ground", (left - house.metres(0, 3), ground, right + house.metres(0, 3), height))]
    over = []
    for start, end in ((0, left - 0.7 * metre), (right + 0.7 * metre, width)):
        box = start, levels[-1], end, ground
        if end - start > 2 * metre and house.cluttered(0.3):
            under.append(
                house.piece("tree", (start, ground - house.metres(2.5, 6), end, ground), house.style.surface(rng))
            )
        elif end - start > 30 and rng.random() < 0.75:
            under.append(house.piece(rng.choice(("heights", "level marks")), box, detail=levels))
    if house.cluttered(0.25):
        for level in levels[1:]:
            over.append(house.piece("axis", (0, level, width, level)))
    room = height - ground
    if room > 60 and rng.random() < 0.6:
        edges = [left, right] + [wing.left for wing in wings]
        between = [rng.uniform(left, right) for _ in range(4)]
        stops = sorted({*edges, *between})
        under.append(house.piece("widths", (left, ground + 0.2 * room, right, ground + 0.6 * room), detail=stops))
    if room > 36 and rng.random() < 0.8:
        x = rng.uniform(0, 0.55 * width)
        under.append(
            house.piece("title", (x, height - min(0.4 * room, 90), x + rng.uniform(0.2, 0.44) * width, height - 4))
        )
    if house.cluttered(0.4):
        for _ in range(rng.randint(1, 4)):
            x, y = rng.uniform(0, 0.85 * width), rng.uniform(0, max(10, levels[-1] - metre))
            tip_x, tip_y = rng.uniform(tallest.left, tallest.right), levels[-1] + 0.3 * metre
            over.append(house.piece("leader", (x, y, tip_x, tip_y)))
    return under, over


def plan(rng: random.Random, difficulty: int) -> Sheet:
    """Plans a sheet in the technical look, at a `difficulty` from 1 to 5."""
    wings = _wings_in_metres(rng, difficulty)
    across = wings[-1].right
    up = max(wing.storeys * wing.storey + wing.rise for wing in wings)
    loose = rng.choice((0.04, 0.12, 0.3))
    left, right, above = (0.75 + across * rng.uniform(0, loose) for _ in range(3))
    above, below = 0.3 + above * 0.5, 0.2 + max(up, 0.5 * across) * rng.uniform(0, 0.1 + loose)
    metre = LONGEST_SIDE / max(left + across + right, above + up + below)
    size = round(metre * (left + across + right)), round(metre * (above + up + below))
    size = max(size[0], _SHORTEST_SIDE), max(size[1], _SHORTEST_SIDE)
    for at, wing in enumerate(wings):
        start, end = metre * (left + wing.left), metre * (left + wing.right)
        wings[at] = Wing(
            start, end, metre * (above + up), wing.storeys, metre * wing.storey, wing.roof, metre * wing.rise
        )

    style = technical_style(rng)
    least = LONGEST_SIDE * SMALLEST_OBJECT[difficulty - 1] + 1
    house = House(rng, style, metre, least, _LEVELS[difficulty - 1][2], rng.random() < _BLANK_SHARE)
    facades = [Facade(house, wing) for wing in sorted(wings, key=lambda wing: wing.storeys)]
    pieces, over = _surroundings(house, wings, size)
    for layer in ("behind", "openings", "in_front"):
        for facade in facades:
            pieces += getattr(facade, layer)
    pieces += over + tags.scattered(house, pieces, size)
    return Sheet(pieces, size, style, metre, is_one_house=True)
