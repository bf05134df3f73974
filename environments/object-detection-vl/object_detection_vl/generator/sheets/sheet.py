"""A planned picture: what stands where, in whole pixels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from object_detection_vl.generator.scene import Box
from object_detection_vl.generator.sheets.style import WHITE, Colour, Style

LONGEST_SIDE = 1280
# By level, the shortest side that an object may have, as a share of the picture's longest side.
SMALLEST_OBJECT = (1 / 32, 1 / 42, 1 / 52, 1 / 62, 1 / 72)


class Piece(NamedTuple):
    """The painter that is named by `kind` draws it. An object that can be asked for fills its box exactly."""

    kind: str
    box: Box
    colour: Colour = WHITE
    style: str = ""
    detail: Any = None
    seed: int = 0  # for the painter's own choices


@dataclass(frozen=True)
class Sheet:
    parts: list[Piece]  # from back to front
    size: tuple[int, int]
    style: Style
    metre: float  # in pixels
    is_one_house: bool = False  # its walls are wings, not buildings

    @property
    def in_colour(self) -> bool:
        return self.style.fills != "none"


def whole(left: float, top: float, right: float, bottom: float) -> Box:
    return round(left), round(top), round(right), round(bottom)
