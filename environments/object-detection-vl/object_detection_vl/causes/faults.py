"""The kinds of fault that boxes and points share."""

from dataclasses import dataclass
from operator import attrgetter

from visgeo.benchmark import Cause


@dataclass(frozen=True)
class Faults:
    """Which kinds of fault a reply has."""

    another_frame: bool = False
    missed: bool = False
    duplicates: bool = False
    loose: bool = False
    wrong_label: bool = False
    extra: bool = False


ANOTHER_FRAME = Cause(
    "another_frame",
    "The numbers fit the objects in another frame, or with the axes in another order.",
    attrgetter("another_frame"),
    hides_answer=True,  # boxes that all lie outside the picture are no answer
)
WRONG_LABEL = Cause("wrong_label", "An object is found, but under another label.", attrgetter("wrong_label"))
