"""Paints what an architect writes around a building. None of it is ever asked for."""

import random
from itertools import pairwise

from object_detection_vl.generator.sheets.pen import Pen
from object_detection_vl.generator.sheets.sheet import Piece

_SIDES = ("FRONT", "REAR", "LEFT", "RIGHT", "NORTH", "SOUTH", "EAST", "WEST", "STREET", "GARDEN")
_NOTES = (
    "CEDAR SIDING",
    "BRICK VENEER",
    "METAL ROOF",
    "12 : 6",
    "RIDGE VENT",
    "Render finish",
    "GUTTER",
    "EXIST. GRADE",
)
_CAPTIONS = (
    "BLOCK B",
    "GROUND FLOOR",
    "TOP OF ROOF",
    "PROPOSED",
    "DO NOT SCALE",
    "Sheet 08",
    "Design studio",
    "DOOR HEAD",
)


def _letter_size(pen: Pen, rng: random.Random) -> float:
    return rng.uniform(*pen.style.letter_sizes)


def _tick(pen: Pen, x: float, y: float) -> None:
    pen.line((x - 5, y + 5, x + 5, y - 5), pen.style.thick)


def widths(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a chain of dimensions under the house, sometimes with the bubbles of its grid, unless it is "bare"."""
    left, top, right, bottom = piece.box
    size, radius = _letter_size(pen, rng), min(rng.uniform(12, 22), (bottom - top) / 3) * (rng.random() < 0.5)
    if piece.style == "bare":
        radius = 0
    pen.line((left, top + 8, right, top + 8), pen.style.hairline)
    for number, x in enumerate(piece.detail, start=1):
        pen.line((x, top - 12, x, bottom if radius else top + 20), pen.style.hairline)
        _tick(pen, x, top + 8)
        if radius:
            pen.draw.circle((x, bottom - radius), radius, pen.style.paper, pen.style.ink, pen.style.thin)
            pen.text((x - radius / 3, bottom - 1.7 * radius), str(number), radius * 1.1)
    for start, end in pairwise(piece.detail):
        if end - start > 3 * size:
            pen.text(((start + end) / 2 - size, top + 5 - size), f"{1000 * (end - start) / pen.metre:.0f}", size)


def heights(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a chain of dimensions beside the house, between the floor levels in the piece's `detail`."""
    left, top, right, bottom = piece.box
    x, size = (left + right) / 2, _letter_size(pen, rng)
    for at in (x, x - 26)[: rng.randint(1, 2)]:
        pen.line((at, top - 10, at, bottom + 10), pen.style.hairline)
    for y in piece.detail:
        pen.line((left + 4, y, right, y), pen.style.hairline)
        _tick(pen, x, y)
    for lower, upper in pairwise(piece.detail):
        pen.text((x - 2.2 * size, (lower + upper) / 2), f"{(lower - upper) / pen.metre:.2f}", size)


def level_marks(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a dashed line, a triangle and a height at each floor level in the piece's `detail`."""
    left, _, right, bottom = piece.box
    size, fill = _letter_size(pen, rng), rng.choice((pen.style.ink, pen.style.paper))
    for y in piece.detail:
        pen.dashed((left + 4, y), (right, y), 24)
        pen.polygon([(left + 8, y - 12), (left + 22, y - 12), (left + 15, y)], fill, pen.style.hairline)
        pen.text((left + 26, y - size - 3), f"+{(bottom - y) / pen.metre:.2f}", size)


def axis(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints a faint dashed line from the first corner of the piece's box to the second."""
    pen.dashed(piece.box[:2], piece.box[2:], 30, pen.style.faint_ink)


def note(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Writes a short builder's note, such as the name of a material, at the top left of the piece's box."""
    pen.text(piece.box[:2], rng.choice(_NOTES), _letter_size(pen, rng))


def leader(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Writes a note at the first corner of the piece's box, with a line that points to the second."""
    x, y, end_x, end_y = piece.box
    note(pen, rng, piece)
    pen.line((x + 60, y + 26, end_x, end_y), pen.style.hairline)
    pen.draw.circle((end_x, end_y), 3, pen.style.ink)


def title(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Writes the sheet's title and scale, sometimes in a frame."""
    left, top, right, bottom = piece.box
    size = min(0.5 * (bottom - top), (right - left) / 10)
    if rng.random() < 0.35:
        pen.shape(piece.box, pen.style.paper, stroke=pen.style.thick)
        pen.line((right - 2 * size, top, right - 2 * size, bottom - 1))
    left, top, right = left + 4, top + 4, right - 4
    pen.text((left, top), f"{rng.choice(_SIDES)} ELEVATION", size, rng.random() < 0.5)
    pen.line((left, top + 1.2 * size, right, top + 1.2 * size), rng.randint(1, 5))
    pen.text((left, top + 1.3 * size), f"SCALE 1:{rng.choice((50, 100, 200))}", size * 0.5)


def tag(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Paints the mark of a grid line, a section or a keynote: a character in a circle, hexagon or diamond."""
    left, top, right, bottom = piece.box
    x, y, radius = (left + right) / 2, (top + bottom) / 2, (right - left) / 2
    if piece.style == "circle":
        pen.draw.circle((x, y), radius, pen.style.paper, pen.style.ink, pen.style.thin)
    else:
        sides, rotation = (6, 0) if piece.style == "hexagon" else (4, 45)
        pen.draw.regular_polygon((x, y, radius), sides, rotation, pen.style.paper, pen.style.ink, pen.style.thin)
    pen.text((x - radius / 3, y - 0.7 * radius), rng.choice("ABCDEFG123456789"), radius * 1.1, rng.random() < 0.4)


def caption(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Writes a few words or a measure, cut to the width of the piece's box."""
    left, top, right, bottom = piece.box
    words = rng.choice((*_NOTES, *_CAPTIONS, f"{rng.randint(2, 30)}'-{rng.randint(0, 11)}\"", f"{rng.random():.3f}"))
    size = (bottom - top) * 0.85
    pen.text((left, top), words[: int((right - left) / (0.75 * size))], size, rng.random() < 0.5)
