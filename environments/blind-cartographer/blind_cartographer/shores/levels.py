"""How far from a shore the points of each level lie."""

import math
from typing import NamedTuple


class Band(NamedTuple):
    """A range of distances from the nearest shore, in kilometres."""

    nearest: float
    farthest: float

    def __str__(self) -> str:
        if self.farthest == math.inf:
            return f"over {self.nearest:g} km"
        return f"{self.nearest:g}–{self.farthest:g} km"


BANDS = {1: Band(500, math.inf), 2: Band(75, 500), 3: Band(30, 75), 4: Band(15, 30), 5: Band(5, 15)}
