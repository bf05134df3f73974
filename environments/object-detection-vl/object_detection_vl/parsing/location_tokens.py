"""Reads boxes that are written as four special tokens, which fix their own frame."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from object_detection_vl.frames import GRID
from object_detection_vl.parsing.names import REACH, first_name, last_name
from object_detection_vl.parsing.raw_detections import Box


class Syntax(NamedTuple):
    """A syntax describes how one family of models writes a box as location tokens."""

    token: str  # a pattern
    steps: int  # across the image
    y_first: bool
    label_follows: bool


SYNTAXES = {
    # <loc0256><loc0128><loc0512><loc0384> window ; <loc…
    "PaliGemma": Syntax(r"<loc[0-9]{4}>", 1024, y_first=True, label_follows=True),
    # window<loc_125><loc_250><loc_375><loc_500>
    "Florence-2": Syntax(r"<loc_[0-9]{1,3}>", 1000, y_first=False, label_follows=False),
}

_RUNS = [(syntax, re.compile(rf"(?:{syntax.token} ?)++(?:<seg[0-9]{{3}}>)*+")) for syntax in SYNTAXES.values()]
_STEP = re.compile(r"<loc_?([0-9]++)>")


def _box(steps: list[str], syntax: Syntax) -> Box:
    if len(steps) < 4:
        return None
    a, b, c, d = (int(step) * GRID / syntax.steps for step in steps)
    return [b, a, d, c] if syntax.y_first else [a, b, c, d]


def read(text: str) -> Iterator[tuple[Box, str | None]]:
    """Yields each box of `text` on the grid, with the label beside it."""
    for syntax, pattern in _RUNS:
        end = 0
        for run in pattern.finditer(text):
            if syntax.label_follows:
                label = first_name(text[run.end() : run.end() + REACH].partition("<")[0].partition("\n")[0])
            else:
                label = last_name(text[max(end, run.start() - REACH) : run.start()])
            end = run.end()
            steps = _STEP.findall(run[0])
            for start in range(0, len(steps), 4):
                yield _box(steps[start : start + 4], syntax), label
