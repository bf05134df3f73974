"""Places the captions of a drawing's boxes, so that none covers another or leaves the picture."""

from collections.abc import Iterator
from typing import NamedTuple

from visgeo.view import Drawing, Mark

_FONT_SIZE = 13 / 640  # of the picture's longer side
_LETTER_WIDTH, _WIDE_LETTER_WIDTH, _LINE_HEIGHT = 0.66, 1.05, 1.25  # in font sizes, as in the widest usual fonts
_WIDE_LETTERS = "mwMW@%"
_FIRST_STYLES = ("mislabelled", "miss")  # where room is short, these say most


class Caption(NamedTuple):
    """The text of a mark, and the rectangle that it fills."""

    mark: Mark
    font_size: float
    left: float
    top: float
    width: float
    height: float

    @property
    def lines(self) -> list[tuple[str, float]]:
        """Each line, with the y of its baseline."""
        lines = []
        for number, line in enumerate(self.mark.text.split("\n")):
            lines.append((line, self.top + self.font_size * (0.95 + number * _LINE_HEIGHT)))
        return lines

    def covers(self, other: "Caption") -> bool:
        """Whether the two rectangles overlap."""
        across = self.left < other.left + other.width and other.left < self.left + self.width
        return across and self.top < other.top + other.height and other.top < self.top + self.height


def _width_of(line: str) -> float:
    wide = sum(letter in _WIDE_LETTERS or not letter.isascii() for letter in line)
    return wide * _WIDE_LETTER_WIDTH + (len(line) - wide) * _LETTER_WIDTH


def _places(mark: Mark, size: tuple[float, float]) -> Iterator[Caption]:
    """Above the box, below it and inside it, from its left edge and then from its right."""
    font_size = _FONT_SIZE * max(size)
    lines = mark.text.split("\n")
    width, height = font_size * max(map(_width_of, lines)), font_size * _LINE_HEIGHT * len(lines)
    x1, y1, x2, y2 = mark.at
    # A caption that is pushed back into the picture would hide its own box, so such a place is passed over.
    tops = [top for top in (y1 - height, y2) if 0 <= top <= size[1] - height]
    for left in (x1, x2 - width):
        for top in (*tops, y1):
            inside = max(0, min(left, size[0] - width)), max(0, min(top, size[1] - height))
            yield Caption(mark, font_size, *inside, width, height)


def captions_of(drawing: Drawing) -> list[Caption]:
    """The captions that `drawing` has room for. The text of any other box shows when it is pointed at."""
    boxes = [mark for mark in drawing.marks if mark.shape == "box" and mark.shows_text and mark.text]
    placed: list[Caption] = []
    for mark in sorted(boxes, key=lambda box: [box.style != style for style in _FIRST_STYLES]):
        for caption in _places(mark, drawing.size):
            if not any(map(caption.covers, placed)):
                placed.append(caption)
                break
    return placed
