"""What makes a window's type, and which types share a sheet."""

import random
from itertools import cycle, islice, product
from typing import NamedTuple

from object_detection_vl.generator.dense.levels import Level

HEADS = ("square", "arched")

Corner = tuple[float, float]

# Each opening mark is a V from two corners to the middle of the far side, in shares of the window's width and height.
MARK_LINES: dict[str, tuple[Corner, ...]] = {
    "none": (),
    "left": ((1, 0), (0, 0.5), (1, 1)),
    "right": ((0, 0), (1, 0.5), (0, 1)),
    "up": ((0, 1), (0.5, 0), (1, 1)),
    "down": ((0, 0), (0.5, 1), (1, 0)),
}

_TRIES = 200


class WindowType(NamedTuple):
    """A type is the columns and rows of a window's panes, the shape of its head, and the way that its mark points."""

    columns: int
    rows: int
    head: str
    mark: str

    def differences(self, other: "WindowType") -> int:
        """Counts the features in which two types differ."""
        return sum(mine != theirs for mine, theirs in zip(self, other, strict=True))

    def looks_like(self, other: "WindowType") -> bool:
        """Tells whether two types differ by just one column, one row or the mark."""
        steps = abs(self.columns - other.columns) + abs(self.rows - other.rows) + (self.mark != other.mark)
        return steps == 1 and self.head == other.head

    def in_words(self) -> str:
        """Describes the type, as in "2 by 3 panes, an arched head and a mark that points left"."""
        head = {"square": "a square head", "arched": "an arched head"}[self.head]
        mark = "no mark" if self.mark == "none" else f"a mark that points {self.mark}"
        return f"{self.columns} by {self.rows} panes, {head} and {mark}"


def types_of(level: Level) -> list[WindowType]:
    """Lists every type that a sheet of this `level` may show."""
    columns = range(level.columns[0], level.columns[1] + 1)
    rows = range(level.rows[0], level.rows[1] + 1)
    return [WindowType(*features) for features in product(columns, rows, HEADS, level.marks)]


def _types_around(marked: WindowType, candidates: list[WindowType], level: Level) -> list[WindowType]:
    alike = [candidate for candidate in candidates if candidate.looks_like(marked)]
    others = [candidate for candidate in candidates if candidate not in alike]
    if level.differences == 1:
        others.sort(key=lambda other: other.differences(marked) > 2)  # the rest are near misses too
    chosen = [marked, *alike[: level.look_alikes]]
    for candidate in others:
        if all(candidate.differences(earlier) >= level.differences for earlier in chosen):
            chosen.append(candidate)
        if len(chosen) >= level.types:
            break
    return chosen[: level.types]


def choose_types(rng: random.Random, level: Level) -> list[WindowType]:
    """Draws the types of one sheet. The first is that of the marked window."""
    candidates = types_of(level)
    marked = rng.choice(candidates)
    for _ in range(_TRIES):
        rng.shuffle(candidates)
        chosen = _types_around(marked, candidates, level)
        if len(chosen) == level.types:
            return chosen
    raise AssertionError(f"{level} allows fewer types than it asks for")


def deal(types: list[WindowType], count: int, level: Level) -> list[WindowType]:
    """Returns the types of `count` windows, not yet shuffled. The first of `types` is that of the marked window."""
    marked = types[0]
    deck = []
    for window_type in types:
        # Miscounting panes is the commonest mistake, so these types make a sheet hardest.
        is_decoy = window_type.looks_like(marked) and window_type.mark == marked.mark
        copies = level.decoys if is_decoy else 1
        deck += [window_type] * copies
    return list(islice(cycle(deck), count))
