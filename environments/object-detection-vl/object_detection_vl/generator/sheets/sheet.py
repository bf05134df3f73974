"""A planned picture: what stands where, in whole pixels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from object_detection_vl.generator.scene import Box
from object_detection_vl.generator.sheets.style import WHITE, Colour, Style

LONGEST_SIDE = 1280
# By level, the shortest side that an object may have, as a share of the picture's longest side.
SMALLEST_OBJECT = (1 / 32, 1 / 42, 1 / 52, 1 / 62, 1 / 72)


class Piece(NamedTuple):
    """A piece is one thing on a sheet, drawn by the painter that its `kind` names.

    An object that can be asked for fills its box exactly.
    """

    kind: str
    box: Box
    colour: Colour = WHITE
    style: str = ""
    detail: Any = None
    seed: int = 0  # for the painter's own choices


@dataclass(frozen=True)
class Sheet:
    """A sheet is the plan of one picture in the plain or the technical look."""

    parts: list[Piece]  # from back to front
    size: tuple[int, int]
    style: Style
    metre: float  # in pixels
    is_one_house: bool = False  # its walls are wings, not buildings

    @property
    def in_colour(self) -> bool:
        """Tells whether surfaces are filled, in colour or in grey, rather than left as paper."""
        return self.style.fills != "none"


def whole(left: float, top: float, right: float, bottom: float) -> Box:
    """Rounds the edges of a box to whole pixels."""
    return round(left), round(top), round(right), round(bottom)
