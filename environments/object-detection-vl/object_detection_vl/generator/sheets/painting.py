"""Paints a sheet, piece by piece."""

import random
from collections.abc import Callable, Mapping

from PIL import Image

from object_detection_vl.generator.sheets import lettering, openings, scenery
from object_detection_vl.generator.sheets.pen import Pen
from object_detection_vl.generator.sheets.sheet import Piece, Sheet

Painter = Callable[[Pen, random.Random, Piece], None]

PAINTERS = {
    "window": openings.window,
    "door": openings.door,
    "garage door": openings.garage_door,
    "chimney": openings.chimney,
    "balcony": openings.balcony,
    "railing": openings.balcony,
    "wall": scenery.wall,
    "patch": scenery.patch,
    "shadow": scenery.shadow,
    "roof": scenery.roof,
    "band": scenery.band,
    "cornice": scenery.cornice,
    "column": scenery.column,
    "steps": scenery.steps_to_door,
    "stairs": scenery.stairs,
    "vent": scenery.vent,
    "lamp": scenery.lamp,
    "opening": scenery.opening,
    "ground": scenery.ground,
    "tree": scenery.tree,
    "widths": lettering.widths,
    "heights": lettering.heights,
    "level marks": lettering.level_marks,
    "axis": lettering.axis,
    "note": lettering.note,
    "leader": lettering.leader,
    "title": lettering.title,
    "tag": lettering.tag,
    "caption": lettering.caption,
}


def paint(sheet: Sheet, painters: Mapping[str, Painter] = PAINTERS) -> Image.Image:
    """Paints the pieces of `sheet` from back to front, each from its own seed, and returns the picture."""
    pen = Pen(sheet)
    for piece in sheet.parts:
        painters[piece.kind](pen, random.Random(piece.seed), piece)
    return pen.image
