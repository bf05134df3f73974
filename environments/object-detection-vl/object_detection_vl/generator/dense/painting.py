"""Paints a dense sheet: its windows by their types, its titles, and all else as on any sheet."""

import random
from functools import lru_cache

from PIL import Image, ImageChops, ImageDraw

from object_detection_vl.generator.dense.layout import SILL_DEPTH
from object_detection_vl.generator.dense.window_types import MARK_LINES, WindowType
from object_detection_vl.generator.sheets import painting
from object_detection_vl.generator.sheets.pen import Pen, steps
from object_detection_vl.generator.sheets.sheet import Piece, Sheet
from visgeo.images import Size

_FINER = 4  # windows are drawn so many times larger and then reduced, since slanted lines would be jagged
_BAR = 2  # pixels, as is a window's outline
_MARK = 1.25
_PROJECTS = ("HARBOUR YARD", "MILL LANE HOUSING", "ORCHARD COURT", "STATION QUARTER", "CANAL WHARF", "LINDEN TERRACE")
_STAGES = ("PLANNING", "TENDER", "CONSTRUCTION", "AS BUILT")


@lru_cache(maxsize=64)
def _silhouette(size: Size, head: str, inset: int) -> Image.Image:
    """The mask of a window of this enlarged `size`, less a rim of `inset`."""
    width, height = size
    mask = Image.new("L", size)
    draw = ImageDraw.Draw(mask)
    top = inset
    if head == "arched":
        draw.ellipse((inset, inset, width - 1 - inset, width - 1 - inset), 255)
        top = width // 2
    draw.rectangle((inset, top, width - 1 - inset, height - 1 - inset), 255)
    return mask


def window_masks(window_type: WindowType, size: Size) -> tuple[Image.Image, Image.Image]:
    """Returns the masks of a window that fills `size`: that of all of it, and that of its lines."""
    width, height = fine = size[0] * _FINER, size[1] * _FINER
    bar = _BAR * _FINER
    lines = ImageChops.invert(_silhouette(fine, window_type.head, bar))
    draw = ImageDraw.Draw(lines)
    # Bars lie on whole pixels, so that they are all equally dark.
    for x in steps(0, size[0] - _BAR, window_type.columns)[1:-1]:
        draw.rectangle((round(x) * _FINER, 0, round(x) * _FINER + bar - 1, height), 255)
    for y in steps(0, size[1] - _BAR, window_type.rows)[1:-1]:
        draw.rectangle((0, round(y) * _FINER, width, round(y) * _FINER + bar - 1), 255)
    mark = []
    for across, down in MARK_LINES[window_type.mark]:
        mark.append((bar / 2 + across * (width - bar), bar / 2 + down * (height - bar)))
    if mark:
        draw.line(mark, 255, round(_MARK * _FINER))
    silhouette = _silhouette(fine, window_type.head, 0)
    return silhouette.reduce(_FINER), ImageChops.darker(lines, silhouette).reduce(_FINER)


def _window(pen: Pen, rng: random.Random, piece: Piece) -> None:
    left, top, right, bottom = piece.box
    pen.shape((left - 2, bottom - 1, right + 2, bottom + SILL_DEPTH), pen.style.paper)
    silhouette, lines = window_masks(piece.detail, (right - left, bottom - top))
    pen.image.paste(piece.colour, (left, top), silhouette)
    pen.image.paste(pen.style.ink, (left, top), lines)


def _view_title(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Writes the number, name and scale of one elevation."""
    left, top, _, bottom = piece.box
    number, name, scale = piece.detail
    radius = (bottom - top) / 2
    pen.draw.circle((left + radius, top + radius), radius, pen.style.paper, pen.style.ink)
    pen.text((left + radius - 4, top + 3), str(number), 15)
    pen.text((left + 2 * radius + 8, top + 1), f"{name}   {scale}", 15)
    pen.line((left + 2 * radius + 8, bottom - 3, left + 2 * radius + 210, bottom - 3), 2)


def _title_block(pen: Pen, rng: random.Random, piece: Piece) -> None:
    """Frames the sheet, and fills in the block along its foot."""
    left, _, right, bottom = piece.box
    height, scale = piece.detail
    top = bottom - height
    pen.shape(piece.box, None, stroke=2)
    pen.line((left, top, right - 1, top), 2)
    cells = (
        (0, "PROJECT", rng.choice(_PROJECTS)),
        (0.3, "DRAWING", "PROPOSED ELEVATIONS"),
        (0.6, "ISSUED FOR", rng.choice(_STAGES)),
        (0.78, "SCALE", scale),
        (0.88, "SHEET", f"A-{rng.randint(201, 240)}"),
    )
    for share, heading, words in cells:
        x = left + round(share * (right - left))
        pen.line((x, top, x, bottom - 1))
        pen.text((x + 10, top + 5), heading, 10)
        pen.text((x + 10, top + 18), words, 19)


_PAINTERS = painting.PAINTERS | {"window": _window, "view title": _view_title, "title block": _title_block}


def paint(sheet: Sheet) -> Image.Image:
    """Paints the pieces of a dense sheet from back to front, and returns the picture."""
    return painting.paint(sheet, _PAINTERS)
