"""What an environment adds to reports and previews. It is all plain data, which the core shows as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from PIL import Image
from pydantic import BaseModel

from visgeo import images
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Estimate, Rows

Cell = Estimate | float | int | str | None


@dataclass(frozen=True)
class Table:
    """A table of figures in a report, as cells by row name and column name."""

    key: str  # its name under `--json`
    title: str
    rows: dict[str, dict[str, Cell]]
    note: str = ""
    reads_replies: bool = False  # so it follows the installed scoring, whatever the run was scored by

    @classmethod
    def of_values(cls, key: str, title: str, values: Mapping[str, Cell], note: str = "") -> "Table":
        """Makes a table with one column, which holds the figure of each name in `values`."""
        return cls(key, title, {name: {"value": value} for name, value in values.items()}, note)


@dataclass(frozen=True)
class Mark:
    """A box, a line, a dot or a tag on a drawing. A tag is a disc with a character or two on it."""

    shape: str  # "box" and "line" take x1, y1, x2, y2; "dot" and "tag" take x, y, radius
    at: Sequence[float]
    style: str = "plain"  # or "hit", "miss", "extra", "mislabelled", "faint", "call"
    text: str = ""
    shows_text: bool = False  # beside a box; otherwise it shows when the box is pointed at
    colour: str = "#ffffff"  # of a tag's disc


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
    """Drawings that a report shows together, under one title and with one legend."""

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
    steps: Sequence[str] = ()  # a list under `text` that refers to the first drawing, which is then shown large


Block = Table | Figure | Hint


def thumbnail(image: Image.Image, longest: int) -> bytes:
    """A small PNG or JPEG of `image`, with no side over `longest` pixels."""
    small = image.copy()
    small.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    # Black lines on white are smaller and sharper with a few greys than as a JPEG.
    greys = small.convert("HSV").getchannel("S").histogram()[0]
    area = small.width * small.height
    if small.entropy() < 5.5 and greys == area:
        return images.save_bytes(small.convert("L").quantize(16), "PNG")
    if small.entropy() < 5.5 and greys > 0.9 * area:  # this method keeps rare colours, such as a mark's
        return images.save_bytes(small.convert("RGB").quantize(48, Image.Quantize.MAXCOVERAGE), "PNG")
    return images.save_bytes(small, "JPEG", quality=72)


class View:
    """What an environment shows of a run. One is made for each run, and this base suits any benchmark."""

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
        """Takes note of a rollout that ended in an API error. It is called for each of them."""

    def blocks(self, rows: Rows) -> list[Block]:
        """The tables, figures and hints for a run's report, from the `rows` that `measure` filled."""
        return []

    def costly_figures(self, rows: Rows) -> list[Figure]:
        """Figures that are slow to draw. Unlike those of `blocks`, they are made only for a page or a picture file."""
        return []

    def card(self, rollout: Rollout) -> Card:
        """What the gallery shows of `rollout`: by default its picture and its truth."""
        image = rollout.image()
        drawings = [Drawing("Picture", image.size, thumbnail(image, 480))] if image else []
        return Card(drawings, f"Truth: {rollout.truth}")

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Pictures with the truth on them, and their captions."""
        blank = Image.new("RGB", (480, 8), "white")
        tiles = []
        for example in examples[:count]:
            tiles.append((example.image or blank, f"{example.question.text!r}\nTruth: {example.truth}"))
        return tiles
