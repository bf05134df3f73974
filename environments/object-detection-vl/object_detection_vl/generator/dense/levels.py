"""The five levels of dense sheets. Lengths are in pixels of a sheet that is 1,536 wide."""

from dataclasses import dataclass

WIDTH = 1536

_SIDE_HUNG = ("none", "left", "right")
_ANY_HUNG = ("left", "right", "up", "down")


@dataclass(frozen=True)
class Level:
    """A level says how many windows a sheet has, and how alike their types are. Pairs give the least and the most.

    Two strips of buildings fill the sheet's width, so the windows' widths and the storeys decide their number.
    """

    storeys: tuple[int, int]  # of a building
    widths: tuple[int, int]  # of a window
    heights: tuple[int, int]
    odd_sizes: float  # the share of windows that don't take the width of their bay and the height of their floor
    types: int  # on one sheet
    differences: int  # any two types differ in at least so many of columns, rows, head and mark
    look_alikes: int  # types that differ from the marked one by just one column, one row or the mark
    columns: tuple[int, int]  # of panes
    rows: tuple[int, int]
    marks: tuple[str, ...]
    decoys: int = 1  # types a column or a row from the marked one are so many times as common as each other type


LEVELS = {
    1: Level((3, 4), (66, 86), (84, 108), 0.0, 8, 2, 0, (1, 3), (1, 3), _SIDE_HUNG),
    2: Level((5, 6), (48, 60), (60, 72), 0.1, 10, 1, 3, (2, 3), (2, 4), ("none", *_ANY_HUNG)),
    3: Level((5, 6), (45, 56), (57, 70), 0.2, 11, 1, 4, (2, 3), (2, 4), ("none", *_ANY_HUNG)),
    4: Level((6, 7), (42, 52), (54, 64), 0.3, 12, 1, 4, (2, 3), (2, 4), _ANY_HUNG),
    5: Level((6, 8), (39, 47), (49, 57), 0.5, 12, 1, 5, (2, 3), (3, 4), _ANY_HUNG, decoys=3),
}
