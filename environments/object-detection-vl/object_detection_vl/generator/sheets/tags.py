"""Scatters an architect's tags and captions over a sheet, clear of everything that may be asked for."""

from object_detection_vl.generator.scene import LABELS, Box
from object_detection_vl.generator.sheets.facade import House
from object_detection_vl.generator.sheets.sheet import Piece

_CLEARANCE = 14  # pixels
_TRIES = 6


def _is_clear(box: Box, taken: list[Box]) -> bool:
    left, top, right, bottom = box
    for other in taken:
        gap = max(other[0] - right, left - other[2], other[1] - bottom, top - other[3])
        if gap < _CLEARANCE:
            return False
    return True


def scattered(house: House, pieces: list[Piece], size: tuple[int, int]) -> list[Piece]:
    """Places tags and captions on a sheet of `size`, clear of its title and of the objects among `pieces`."""
    rng = house.rng
    taken = [piece.box for piece in pieces if piece.kind in (*LABELS, "title")]
    side = rng.uniform(24, 48)
    wanted = [("tag", side, side)] * rng.randint(0, 9)
    for _ in range(rng.randint(0, 4)):
        height = rng.uniform(18, 52)
        wanted.append(("caption", min(size[0] - 2, height * rng.uniform(4, 9)), height))
    style, placed = rng.choice(("circle", "circle", "hexagon", "diamond")), []
    for kind, width, height in wanted:
        for _ in range(_TRIES):
            x, y = rng.uniform(0, size[0] - width), rng.uniform(0, size[1] - height)
            piece = house.piece(kind, (x, y, x + width, y + height), style=style)
            if _is_clear(piece.box, taken):
                taken.append(piece.box)
                placed.append(piece)
                break
    return placed
