"""Paints a sheet, piece by piece."""

import random

from PIL import Image

from object_detection_vl.generator.sheets import lettering, openings, scenery
from object_detection_vl.generator.sheets.pen import Pen
from object_detection_vl.generator.sheets.sheet import Sheet

_PAINTERS = {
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


def paint(sheet: Sheet) -> Image.Image:
    pen = Pen(sheet)
    for piece in sheet.parts:
        _PAINTERS[piece.kind](pen, random.Random(piece.seed), piece)
    return pen.image
