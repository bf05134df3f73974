"""What a phrase says, before it is put into words. A side is "left", "right", "top" or "bottom"."""

from dataclasses import dataclass

OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


@dataclass(frozen=True)
class Nth:
    """This step picks the one that has a `number`, counted from a `side`."""

    side: str
    number: int = 1


@dataclass(frozen=True)
class Most:
    """This step picks the one that has most of a `quality`, such as "largest" or "narrowest"."""

    quality: str


@dataclass(frozen=True)
class Having:
    """This step picks the only building that has an object of a `kind`."""

    kind: str


@dataclass(frozen=True)
class InBuilding:
    """This step keeps what is in one building: the one that is picked, or else its neighbour on a side."""

    pick: Nth | Most | Having
    neighbour: str | None = None


@dataclass(frozen=True)
class OnFloor:
    """This step keeps what is on one floor, counted from the "bottom" or "top", or "upstairs" or in the "attic"."""

    side: str
    number: int = 1


@dataclass(frozen=True)
class InHalf:
    """This step keeps what is in the half of the picture on a `side`."""

    side: str


@dataclass(frozen=True)
class InRow:
    """This step keeps the "top" or "bottom" row."""

    side: str


@dataclass(frozen=True)
class Landmark:
    """A landmark is another object to go by: the only one of its `kind`, or the one that is picked among them.

    After a step that names a building, it is looked for in that building.
    """

    kind: str
    pick: Nth | Most | None = None


@dataclass(frozen=True)
class Beyond:
    """This step keeps what lies wholly on one `side` of a landmark."""

    side: str
    landmark: Landmark


@dataclass(frozen=True)
class NextTo:
    """This step picks a landmark's neighbour on one `side`, in the same row or column."""

    side: str
    landmark: Landmark


@dataclass(frozen=True)
class Nearest:
    """This step picks the one that is closest to a landmark."""

    landmark: Landmark


Pick = Nth | Most | NextTo | Nearest
Step = InBuilding | OnFloor | InHalf | InRow | Beyond | Pick


@dataclass(frozen=True)
class Query:
    """A query narrows the objects of a `kind` down, step by step. A building comes first, and a pick last."""

    kind: str
    steps: tuple[Step, ...] = ()

    @property
    def length(self) -> int:
        """Counts its steps, with those that find a neighbouring building or pick a landmark."""
        length = len(self.steps)
        for step in self.steps:
            if isinstance(step, InBuilding):
                length += step.neighbour is not None
            elif isinstance(step, Beyond | NextTo | Nearest):
                length += step.landmark.pick is not None
        return length
