"""How long terrains and labyrinths take to lay out, draw and prove."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.data import drawing_row
from benchmarks.measure import Row
from curvebench_hard import generator
from curvebench_hard.config import HARD_SPLITS
from curvebench_hard.generator import winding

_LEVELS = (3, 4, 5)  # those of the suite `frontier`, which are the slowest


def _picture(category: str, level: int, look: str) -> Any:
    return winding.draw(winding.lay_out((0, "eval", category, level, 0)), look)


def hard_curves() -> Iterator[Row]:
    for look in generator.LOOKS:
        for category in HARD_SPLITS:
            draws = [partial(_picture, category, level, look) for level in _LEVELS]
            yield drawing_row(f"Lay out, draw and prove, {look} {category}", draws, most=10)
