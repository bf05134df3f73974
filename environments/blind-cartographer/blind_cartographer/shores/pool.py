"""The file of points that ships with the package. `scripts/make_shore_points.py` makes it from the land mask.

Measuring distances takes the whole mask and minutes, so it is done once and not whenever a framework loads.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

POOL_PATH = Path(__file__).with_name("points.npz")
POOL_VERSION = "shores-1"
PAIRS = {"eval": 2500, "train": 7500}  # of each level
STEPS_PER_DEGREE = 100
STEPS_PER_KM = 10

# Indexed by pair, then by label (water, land), then by latitude, longitude and distance, each in steps.
Pairs = NDArray[np.int16]


def name_in_pool(subset: str, level: int) -> str:
    """The name under which the file keeps the pairs of one subset and level."""
    return f"{subset}-{level}"


@cache
def pairs_of(subset: str, level: int) -> Pairs:
    """All pairs of a water point and a land point that `subset` has at `level`."""
    with np.load(POOL_PATH) as pool:
        return pool[name_in_pool(subset, level)].T
