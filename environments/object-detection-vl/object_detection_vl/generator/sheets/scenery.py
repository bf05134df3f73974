"""Paints the parts of a building that are never asked for."""

import random
from itertools import pairwise

from object_detection_vl.generator.sheets.pen import Pen, every, inset, steps
from object_detection_vl.generator.sheets.sheet import Piece


def wall(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a wall with a thick outline, in the texture that the piece's `style` names."""
    pen.shape(piece.box, piece.colour, stroke=pen.style.thick)
    pen.texture(rng, inset(piece.box, pen.style.thick), piece.style)


def patch(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a stretch of another material on a wall, such as a plinth."""
    pen.shape(piece.box, piece.colour, stroke=pen.style.hairline)
    pen.texture(rng, inset(piece.box, pen.style.hairline), piece.style)


def shadow(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Darkens what is already painted inside the piece's box."""
    darkness = rng.uniform(0.55, 0.85)
    pen.image.paste(pen.image.crop(piece.box).point(lambda value: int(value * darkness)), piece.box)


def roof(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a roof in the shape that the piece's `style` names, and the texture that its `detail` names."""
    left, top, right, bottom = piece.box
    share = {"gable": 0.5, "hip": rng.uniform(0.2, 0.45)}.get(piece.style, 0)
    outline = [
        (left, bottom),
        (left + share * (right - left), top),
        (right - share * (right - left), top),
        (right, bottom),
    ]
    if piece.style == "shed":
        outline = [(left, bottom), (rng.choice((left, right)), top), (right, bottom)]
    pen.polygon(outline, piece.colour, pen.style.thick)
    pen.texture(rng, piece.box, piece.detail, outline)
    if piece.style == "gable" and piece.seed and rng.random() < 0.7:
        for drop in every(pen.metre * rng.uniform(0.12, 0.25), 0, min(pen.metre * 0.4, (bottom - top) / 4)):
            shift = drop * (right - left) / (bottom - top) / 2
            pen.line((left + shift, bottom, (left + right) / 2, top + drop, right - shift, bottom))


def band(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a plain strip of trim, such as a sill or a lintel."""
    pen.shape(piece.box, piece.colour)


def cornice(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a moulding above the piece's box, with a row of teeth under it."""
    left, top, right, bottom = piece.box
    pen.shape((left, 2 * top - bottom, right, top), piece.colour)
    tooth = max(4 * pen.style.thin, pen.metre * rng.uniform(0.1, 0.5))
    for x in every(tooth * rng.uniform(1.3, 2), left, right - tooth):
        pen.shape((x, top, x + tooth, bottom), piece.colour)


def column(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a column with a capital and a base, and sometimes with flutes."""
    left, top, right, bottom = piece.box
    waist, cap = (right - left) * rng.uniform(0, 0.2), pen.metre * rng.uniform(0.08, 0.2)
    pen.shape((left + waist, top, right - waist, bottom), piece.colour)
    if rng.random() < 0.3:
        for x in steps(left + waist, right - waist, 3)[1:-1]:
            pen.line((x, top, x, bottom), pen.style.hairline)
    for upper, lower in ((top, top + cap), (top + cap, top + 2 * cap), (bottom - cap * rng.uniform(1, 5), bottom)):
        pen.shape((left, upper, right, lower), piece.colour)


def steps_to_door(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints steps from the front, each narrower than the one below."""
    left, top, right, bottom = piece.box
    for upper, lower in pairwise(steps(top, bottom, max(1, round((bottom - top) / pen.metre / 0.15)))):
        pen.shape((left + bottom - lower, upper, right - bottom + lower, lower), piece.colour)


def stairs(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints an open flight of stairs from the side, with its handrail."""
    left, top, right, bottom = piece.box
    xs, ys = steps(left, right, 7)[:: rng.choice((1, -1))], steps(bottom, top, 7)
    for (start, end), (lower, upper) in zip(pairwise(xs), pairwise(ys), strict=True):
        pen.line((start, lower, start, upper, end, upper))
        pen.line((start, upper, start, lower - 0.9 * pen.metre), pen.style.hairline)
    pen.line((xs[0], bottom - 0.9 * pen.metre, xs[-1], top - 0.9 * pen.metre), pen.style.thick)


def vent(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a box with level slats, which serves as a vent or a shutter."""
    left, top, right, bottom = piece.box
    pen.shape(piece.box, piece.colour)
    for y in every(2.0 * pen.style.hairline + 3, top, bottom):
        pen.line((left, y, right - 1, y), pen.style.hairline)


def lamp(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a wall lamp as a small round or arched shape."""
    pen.shape(piece.box, rng.choice((piece.colour, pen.style.ink)), rng.choice(("round", "arched")))


def opening(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a passage or a carport, which reaches the floor and has no glass."""
    left, top, right, bottom = piece.box
    pen.shape(piece.box, piece.colour, rng.choice(("square", "square", "segmental")))
    if rng.random() < 0.4:
        pen.dashed((left, top), (right, bottom), 16, pen.style.faint_ink)
        pen.dashed((left, bottom), (right, top), 16, pen.style.faint_ink)


def ground(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints the ground line, sometimes with hatched or stippled earth under it."""
    left, top, right, bottom = piece.box
    pen.shape((left, top - 1, right, top + rng.choice((2, 3, 8, 14))), rng.choice((pen.style.ink, pen.style.paper)))
    if rng.random() < 0.2:
        pen.texture(rng, (left, top, right, min(bottom, top + 0.4 * pen.metre)), rng.choice(("hatch", "stipple")))


def tree(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a tree as a trunk under a crown of circles."""
    left, top, right, bottom = piece.box
    x, reach = (left + right) / 2, min((right - left) / 2, (bottom - top) / 3)
    pen.shape((x - reach / 10, top + reach, x + reach / 10, bottom), piece.colour)
    for _ in range(rng.randint(8, 40)):
        centre = x + rng.uniform(-0.65, 0.65) * reach, top + reach * rng.uniform(0.35, 1.7)
        pen.draw.circle(centre, reach * rng.uniform(0.1, 0.35), piece.colour, pen.style.ink, pen.style.hairline)
