"""Plans bare buildings, centred on white."""

import random
from dataclasses import replace

from object_detection_vl.generator.sheets.sheet import LONGEST_SIDE, SMALLEST_OBJECT, Piece, Sheet, whole
from object_detection_vl.generator.sheets.style import WHITE, Colour, Glazing, Style, brightness, grey, tint

# By level: the fewest and most buildings, storeys and windows across.
_LEVELS = (
    ((1, 2), (1, 2), (2, 3)),
    ((2, 3), (1, 3), (1, 4)),
    ((2, 4), (1, 4), (2, 4)),
    ((3, 5), (2, 4), (2, 5)),
    ((4, 6), (2, 5), (2, 5)),
)
_LEAST_CONTRAST = 65  # of 255, between a wall and what has no outline on it


def _style(rng: random.Random) -> Style:
    in_colour = rng.random() < 0.62
    ink = rng.choice((grey(rng, 0, 40), grey(rng, 0, 110), tint(rng, (0.08, 0.4), 0.9)))
    stroke = rng.choice((1, 1, 1, 2, 2, 3))
    return Style("colour" if in_colour else "none", WHITE, ink, ink, 1, stroke, stroke)


def _stands_out(colour: Colour, other: Colour) -> bool:
    return abs(brightness(colour) - brightness(other)) > _LEAST_CONTRAST


def _colours(rng: random.Random, style: Style) -> tuple[Colour, Colour, Glazing]:
    """Draws the colour of the walls, that of the roofs and doors, and the design of the windows."""
    if style.fills == "none":
        glass = WHITE if rng.random() < 0.65 else tint(rng, (0.7, 0.95), 0.6)
        trim = rng.choice((WHITE, WHITE, tint(rng, (0.1, 0.5))))
        return WHITE, trim, Glazing("square", glass, glass, style.ink, style.thin)
    wall = tint(rng, rng.choice(((0.15, 0.6), (0.6, 0.99), (0.85, 0.99))), 1)
    while True:
        glass = rng.choice((WHITE, tint(rng, (0.55, 0.95)), tint(rng, (0.1, 0.95), 1)))
        is_plain_to_see = _stands_out(glass, wall)
        if is_plain_to_see or _stands_out(style.ink, wall):
            break
    outline = glass if is_plain_to_see and rng.random() < 0.35 else style.ink
    trim = tint(rng, (0.05, 0.45), 0.9)
    if not _stands_out(trim, wall) and not _stands_out(style.ink, wall):
        trim = WHITE
    return wall, trim, Glazing("square", glass, glass, outline, style.thin)


def _building(
    rng: random.Random,
    box: tuple[float, ...],
    grid: tuple[int, int],
    colours: tuple[Colour, Colour, Glazing],
    least: float,
) -> list[Piece]:
    """Plans one building. `box` is that of its wall, and `grid` holds its storeys and bays."""
    left, top, right, ground = box
    storeys, bays = grid
    wall, trim, glazing = colours
    storey, bay = (ground - top) / storeys, (right - left) / (bays + 0.3)
    pieces = [Piece("wall", whole(left, top, right + 1, ground), wall, detail=storeys)]
    shape = rng.choices(("gable", "flat", "hip", "shed"), (50, 35, 10, 5))[0]
    rise = storey * rng.uniform(0.06, 0.16) if shape == "flat" else min(top - 4, storey * rng.uniform(0.4, 1.1))
    eave = rng.uniform(0, 0.14) * storey
    if shape == "gable" and rise > 2.5 * least and rng.random() < 0.45:
        x, width = left + (right - left) * rng.uniform(0.12, 0.2), max(least, (right - left) * rng.uniform(0.08, 0.16))
        feet = [top - rise * (at - left + eave) / ((right - left) / 2 + eave) + 2 for at in (x, x + width)]
        crest = max(2, min(feet) - max(least, rise * rng.uniform(0.15, 0.45)))
        if feet[1] - crest > 4 and feet[0] - crest >= least:
            pieces.append(Piece("chimney", whole(x, crest, x + width, feet[0]), trim, detail=feet[0] - feet[1]))
    roof = Piece("roof", whole(left - eave, top - rise, right + eave, top + 1), rng.choice((trim, WHITE)), shape, "")
    pieces.insert(1, roof)
    glazing = replace(glazing, shape=rng.choice(("square", "square", "arched")))
    if rng.random() < 0.25:
        glazing = replace(glazing, panes=rng.choice(((2, 2), (2, 1), (1, 2), (2, 3))))
    if rng.random() < 0.15:
        glazing = replace(glazing, casings=(rng.uniform(3, 5),), frame=rng.choice((WHITE, trim)))
    width = max(least, min(bay * rng.uniform(0.35, 0.72), storey * 0.75))
    height = max(least, min(width * rng.uniform(0.9, 1.7), storey * 0.62))
    lift = rng.uniform(0.45, 0.65) * (storey - height)
    door_bay = rng.randrange(bays) if rng.random() < 0.6 else None
    for floor in range(storeys):
        bottom = ground - floor * storey - lift
        for place in range(bays):
            x = left + (place + 0.65) * bay
            if (floor, place) == (0, door_bay):
                half = max(least, min(bay * 0.7, storey * rng.uniform(0.3, 0.5))) / 2
                door_top = ground - storey * rng.uniform(0.5, 0.8)
                pieces.append(Piece("door", whole(x - half, door_top, x + half, ground), trim, "bare"))
            elif rng.random() < 0.93:
                window = whole(x - width / 2, bottom - height, x + width / 2, bottom)
                pieces.append(Piece("window", window, detail=glazing))
    return pieces


def _layer(piece: Piece) -> int:
    """Walls are painted first and roofs next, so that neither covers a neighbour's objects."""
    return {"wall": 0, "roof": 1}.get(piece.kind, 2)


def plan(rng: random.Random, difficulty: int) -> Sheet:
    """Plans a sheet in the plain look, at a `difficulty` from 1 to 5."""
    buildings, storeys, bays = _LEVELS[difficulty - 1]
    least = LONGEST_SIDE * SMALLEST_OBJECT[difficulty - 1] + 1
    grids = [(rng.randint(*storeys), rng.randint(*bays)) for _ in range(rng.randint(*buildings))]
    tallest = max(floors for floors, _ in grids) + 1.15  # in storeys, with a roof
    height = max(round(LONGEST_SIDE / rng.choice((3.02, 3.02, rng.uniform(1.3, 3.4)))), round(2 * least * tallest) + 40)
    ground = height - rng.uniform(6, 40)
    storey = max(1.9 * least, ground / tallest * rng.uniform(0.7, 1.0))
    bay = [max(1.5 * least, storey * rng.uniform(0.55, 1.15)) for _ in grids]
    shrink = min(
        1.0, (LONGEST_SIDE - 60) / sum(width * (across + 0.3) for width, (_, across) in zip(bay, grids, strict=True))
    )
    widths = [shrink * width * (across + 0.3) for width, (_, across) in zip(bay, grids, strict=True)]
    style = _style(rng)
    colours = _colours(rng, style)
    left = (LONGEST_SIDE - sum(widths)) / 2
    pieces = []
    for width, (floors, across) in zip(widths, grids, strict=True):
        if rng.random() < 0.2:
            colours = _colours(rng, style)
        across = max(1, min(across, int(width / (1.4 * least))))
        pieces += _building(
            rng, (left, ground - floors * storey, left + width, ground), (floors, across), colours, least
        )
        left += width
    pieces.sort(key=_layer)
    return Sheet(pieces, (LONGEST_SIDE, height), style, storey / 3)
