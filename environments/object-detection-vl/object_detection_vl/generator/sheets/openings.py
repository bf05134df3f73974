"""Paints the objects that can be asked for. Each fills its box and stays inside it."""

import random
from itertools import pairwise

from object_detection_vl.generator.sheets.pen import Pen, Rect, every, inset, steps
from object_detection_vl.generator.sheets.sheet import Piece
from object_detection_vl.generator.sheets.style import Glazing


def _marks(pen: Pen, box: Rect, design: Glazing, mirrored: bool) -> None:
    left, top, right, bottom = box
    if design.marks == "swing":
        hinge, free = (right, left) if mirrored else (left, right)
        for y in (top, bottom):
            pen.dashed((free, y), (hinge, (top + bottom) / 2), 12, pen.style.faint_ink)
    elif design.marks == "glints":
        reach = 0.18 * min(right - left, bottom - top)
        for along, down in ((0.4, 0.35), (0.58, 0.45), (0.5, 0.7)):
            x, y = left + (right - left) * along, top + (bottom - top) * down
            pen.line((x - reach, y + reach, x + reach, y - reach), colour=design.outline)


def _light(pen: Pen, box: Rect, design: Glazing, panes: tuple[int, int], mirrored: bool) -> None:
    """Paints one glazed field of a window, with its bars."""
    stroke = min(design.stroke, pen.style.thin)
    if design.leaf_frame and min(box[2] - box[0], box[3] - box[1]) > 3 * design.leaf_frame:
        pen.shape(box, design.frame, stroke=1, ink=design.outline)
        box = inset(box, design.leaf_frame)
    pen.shape(box, design.glass, stroke=stroke, ink=design.outline)
    left, top, right, bottom = inset(box, stroke + 1)
    if min(right - left, bottom - top) < 2 * stroke:
        return
    for x in steps(left, right, panes[0])[1:-1]:
        pen.line((x, top - 1, x, bottom), stroke, design.outline)
    for y in steps(top, bottom, panes[1])[1:-1]:
        pen.line((left - 1, y, right, y), stroke, design.outline)
    _marks(pen, (left, top, right, bottom), design, mirrored)


def window(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a window's frames, leaves and bars, as the `Glazing` in the piece's `detail` lays them out."""
    design: Glazing = piece.detail
    box: Rect = piece.box
    stroke = design.stroke
    for casing in design.casings:
        if min(box[2] - box[0], box[3] - box[1]) > 2 * casing + 4 * stroke:
            pen.shape(box, design.frame, design.shape, stroke, design.outline)
            box, stroke = inset(box, casing), min(stroke, pen.style.thin)
    pen.shape(box, design.glass, design.shape, stroke, design.outline)
    left, top, right, bottom = box
    middle = (left + right) / 2
    if design.shape == "round":
        if design.crossbar or design.panes != (1, 1):
            pen.line((middle, top + 1, middle, bottom - 2), stroke, design.outline)
            pen.line((left + 1, (top + bottom) / 2, right - 2, (top + bottom) / 2), stroke, design.outline)
        return
    if (design.leaves, design.panes, design.crossbar, design.leaf_frame, design.marks) == (1, (1, 1), 0, 0, ""):
        return
    if design.shape != "square":
        top += min(right - left, bottom - top) / (2 if design.shape == "arched" else 5)
        if design.panes != (1, 1):
            for share in (-0.6, 0, 0.6):  # the spokes of a fanlight
                tip_x = middle + share * (right - middle)
                tip_y = top - (top - box[1]) * (0.95 - abs(share) / 3)
                pen.line((middle, top, tip_x, tip_y), 1, design.outline)
    bar = top + (bottom - top) * design.crossbar
    tiers = [(top, bar), (bar, bottom)] if design.crossbar else [(top, bottom)]
    for at, (start, end) in enumerate(pairwise(steps(left, right, design.leaves))):
        for upper, lower in tiers:
            rows = max(1, round(design.panes[1] * (lower - upper) / (bottom - top)))
            _light(pen, (start, upper, end, lower), design, (design.panes[0], rows), at % 2 == 1)


def _panels(pen: Pen, rng: random.Random, leaf: Rect, piece: Piece) -> None:
    left, top, right, bottom = leaf
    rail = (right - left) * rng.uniform(0.1, 0.2)
    cuts = rng.choice(((0, 1), (0, 0.6, 1), (0, 0.2, 0.62, 1), (0, 0.25, 0.5, 0.75, 1)))
    columns, is_raised = rng.choice((1, 2, 2)), rng.random() < 0.4
    for start, end in pairwise(steps(left + rail / 2, right - rail / 2, columns)):
        for upper, lower in pairwise(top + rail / 2 + (bottom - top - 2 * rail) * cut for cut in cuts):
            panel = inset((start, upper, end, lower), rail / 2)
            pen.shape(panel, piece.colour)
            if is_raised and panel[2] - panel[0] > 8 * pen.style.thin:
                pen.shape(inset(panel, 2.5 * pen.style.thin), piece.colour, stroke=pen.style.hairline)


def door(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a single or double door with a handle, or only its outline if its style is "bare"."""
    pen.shape(piece.box, piece.colour, stroke=pen.style.thick)
    if piece.style == "bare":
        return
    left, top, right, bottom = map(float, piece.box)
    if rng.random() < 0.75:
        frame = min(pen.metre * rng.uniform(0.05, 0.12) + pen.style.thin, (right - left) / 6)
        left, top, right = left + frame, top + frame, right - frame
    face, seed = rng.choices(("panels", "flush", "boards"), (65, 25, 10))[0], rng.random()
    for start, end in pairwise(steps(left, right, 2 if piece.style == "double" else 1)):
        pen.shape((start, top, end, bottom), piece.colour)
        if face == "panels":
            _panels(pen, random.Random(seed), (start, top, end, bottom), piece)
        elif face == "boards":
            pen.texture(rng, (start, top, end, bottom), rng.choice(("boards", "siding", "hatch")))
    x = (left + right) / 2 + 4 if piece.style == "double" else rng.choice((left + 6, right - 6))
    y = top + 0.55 * (bottom - top)
    pen.shape((x - 3, y - 4, x + 3, y + 4), pen.style.ink, "round")


def garage_door(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a garage door as a stack of slats, or as rows of panels."""
    pen.shape(piece.box, piece.colour, stroke=pen.style.thick)
    frame = pen.metre * rng.choice((0, rng.uniform(0.06, 0.16)))
    left, top, right, bottom = piece.box[0] + frame, piece.box[1] + frame, piece.box[2] - frame, piece.box[3]
    is_panelled = rng.random() < 0.45
    columns = max(2, round((right - left) / pen.metre / rng.uniform(0.55, 1.1)))
    rows = rng.randint(3, 5) if is_panelled else rng.randint(4, 12)
    for upper, lower in pairwise(steps(top, bottom, rows)):
        pen.shape((left, upper, right, lower), piece.colour, stroke=pen.style.hairline)
        if is_panelled:
            for start, end in pairwise(steps(left, right, columns)):
                panel = inset((start, upper, end, lower), 0.08 * pen.metre)
                pen.shape(panel, piece.colour, stroke=pen.style.hairline)


def chimney(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a chimney. The piece's `detail` is how much higher its right foot stands on a slope."""
    left, top, right, bottom = piece.box
    outline = [(left, top), (right - 1, top), (right - 1, bottom - 1 - piece.detail), (left, bottom - 1)]
    pen.draw.polygon(outline, piece.colour, pen.style.ink)
    pen.texture(rng, piece.box, piece.style, outline)
    if not piece.detail:
        pen.shape(piece.box, None)
        pen.shape((left, top, right, top + (bottom - top) * rng.uniform(0.1, 0.2)), piece.colour)


def balcony(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a railing, through which most of what stands behind it can be seen."""
    left, top, right, bottom = piece.box
    stroke, rail = pen.style.thin, pen.metre * rng.uniform(0.04, 0.1) + pen.style.thin
    kind = rng.choices(("bars", "balusters", "rails", "panels"), (40, 20, 25, 15))[0]
    if kind in ("bars", "balusters"):
        half, shape = stroke / 2, "square"
        if kind == "balusters":
            half, shape = pen.metre * 0.035 + stroke, "round"
        spacing = max(5 * half, 4 * stroke, pen.metre * rng.uniform(0.1, 0.25))
        for x in every(spacing, left + half, right - half):
            pen.shape((x - half, top, x + half, bottom), piece.colour, shape, pen.style.hairline)
    elif kind == "rails":
        for y in steps(top, bottom, rng.randint(3, 5))[1:-1]:
            pen.line((left, y, right - 1, y), pen.style.hairline)
    for x in steps(left, right - rail, max(1, round((right - left) / pen.metre / rng.uniform(0.9, 2.2)))):
        pen.shape((x, top, x + rail, bottom), piece.colour, stroke=pen.style.hairline)
    for y in (top, bottom - rail):
        pen.shape((left, y, right, y + rail), piece.colour)
