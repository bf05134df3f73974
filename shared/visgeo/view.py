"""What an environment adds to reports and previews. It is all plain data, which the core shows as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from PIL import Image
from pydantic import BaseModel

from visgeo import images
from visgeo.estimates import Estimate, Rows
from visgeo.examples import Examples
from visgeo.rollouts import Rollout

Cell = Estimate | float | int | str | None


@dataclass(frozen=True)
class Table:
    key: str  # its name under `--json`
    title: str
    rows: dict[str, dict[str, Cell]]
    note: str = ""
    reads_replies: bool = False  # so it follows the installed scoring, whatever the run was scored by

    @classmethod
    def of_values(cls, key: str, title: str, values: Mapping[str, Cell], note: str = "") -> "Table":
        """One figure for each name."""
        return cls(key, title, {name: {"value": value} for name, value in values.items()}, note)


@dataclass(frozen=True)
class Mark:
    shape: str  # "box" and "line" take x1, y1, x2, y2; "dot" takes x, y, radius
    at: Sequence[float]
    style: str = "plain"  # or "hit", "miss", "extra", "mislabelled", "faint"
    text: str = ""
    shows_text: bool = False  # beside a box; otherwise it shows when the box is pointed at


@dataclass(frozen=True)
class Drawing:
    """Marks over an optional image, in a frame of `size`."""

    caption: str
    size: tuple[float, float]
    image: bytes | None = None
    marks: Sequence[Mark] = ()
    x_ticks: Sequence[tuple[float, str]] = ()  # a place along the edge, and its label
    y_ticks: Sequence[tuple[float, str]] = ()
    legend: dict[str, str] = field(default_factory=dict)  # its own colours, by name


class Spot(NamedTuple):
    """A place in the drawings of a figure, and the lines that show when it is pointed at."""

    x: float
    y: float
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Figure:
    title: str
    drawings: Sequence[Drawing]
    legend: dict[str, str] = field(default_factory=dict)  # name: colour as #rrggbb
    note: str = ""
    spots: Sequence[Spot] = ()
    reach: float = 0  # how far from a spot the pointer may be, along either axis


@dataclass(frozen=True)
class Hint:
    """Something that the reader should act on."""

    text: str
    mark: str = ""  # a few words of it, for the leaderboard


@dataclass(frozen=True)
class Card:
    """One rollout in the gallery."""

    drawings: Sequence[Drawing] = ()
    text: str = ""
    category: str = ""


Block = Table | Figure | Hint


def thumbnail(image: Image.Image, longest: int) -> bytes:
    small = image.copy()
    small.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    # Black lines on white are smaller and sharper with a few greys than as a JPEG.
    if small.entropy() < 5.5 and small.convert("HSV").getchannel("S").histogram()[0] > 0.9 * small.width * small.height:
        return images.save_bytes(small.convert("L").quantize(16), "PNG")
    return images.save_bytes(small, "JPEG", quality=72)


class View:
    """One is made for each run. As it stands, it suits any benchmark."""

    legend: tuple[tuple[str, str], ...] = ()  # the gallery's mark styles, and what each means
    terms: Mapping[str, str] = MappingProxyType({})  # what the rows and columns of its tables mean
    needs: type[BaseModel] | None = None  # the keys of `rollout.info` that it reads, so that damage is told from a bug

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Columns to keep for `blocks`, the same for every scored rollout."""
        return {}

    def categories(self, rollout: Rollout) -> Sequence[str]:
        """What the gallery can filter `rollout` by. Without any, it goes by the category of its card."""
        return ()

    def note_failure(self, rollout: Rollout) -> None:
        """Is shown each rollout that ended in an API error."""

    def blocks(self, rows: Rows) -> list[Block]:
        return []

    def card(self, rollout: Rollout) -> Card:
        image = rollout.image()
        drawings = [Drawing("Picture", image.size, thumbnail(image, 480))] if image else []
        return Card(drawings, f"Truth: {rollout.truth}")

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Pictures with the truth on them, and their captions."""
        blank = Image.new("RGB", (480, 8), "white")
        return [(one.image or blank, f"{one.question.text!r}\nTruth: {one.truth}") for one in examples[:count]]
