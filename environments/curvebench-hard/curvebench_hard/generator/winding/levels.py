"""What each difficulty means. Lengths are in pixels at the default size, from the middle of one stroke to the next."""

import math
from dataclasses import dataclass

from curvebench_hard.generator.canvas import SIDE

_LEAST_SHRUNK_GAP = 6.2  # in a smaller picture, lines that are any closer run together
_SIDE_STEP = 64


@dataclass(frozen=True)
class Level:
    """What every picture of one difficulty keeps to."""

    grain: float  # the usual distance between a terrain's hills, or the width of a labyrinth's corridors
    gap: float  # no two lines come closer, nor the two sides of a neck; under 11, too little white is left
    least_depth: int
    fewest: int = 0  # curves; a labyrinth has as many as its grain gives
    most: int = 200

    @property
    def smallest_side(self) -> int:
        """The least `max_size` at which every picture of this level can be drawn."""
        return _SIDE_STEP * math.ceil(SIDE * _LEAST_SHRUNK_GAP / self.gap / _SIDE_STEP)


LEVELS = {
    "terrain": (
        Level(grain=440, gap=17, least_depth=5, fewest=20, most=30),
        Level(grain=320, gap=12, least_depth=8, fewest=46, most=55),
        Level(grain=295, gap=11.5, least_depth=8, fewest=54, most=63),
        Level(grain=278, gap=11.2, least_depth=8, fewest=61, most=71),
        Level(grain=255, gap=11, least_depth=9, fewest=70, most=85),
    ),
    "labyrinth": (
        Level(grain=47, gap=28, least_depth=4),
        Level(grain=33, gap=21, least_depth=4),
        Level(grain=28.5, gap=17.7, least_depth=5),
        Level(grain=25.5, gap=16, least_depth=5),
        Level(grain=22.5, gap=14, least_depth=6),
    ),
}
