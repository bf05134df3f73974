"""How a call writes places on a picture. Inside the tools, a place is in fractions of the picture, x first."""

from collections.abc import Sequence
from dataclasses import dataclass

from visgeo.images import Size

_EXTENTS = {"1000": 1000, "unit": 1}
_SCALES = {
    "1000": "on a 0-1000 grid over the picture: x from 0 (left) to 1000 (right), y from 0 (top) to 1000 (bottom)",
    "unit": "as fractions of the picture: x from 0 (left) to 1 (right), y from 0 (top) to 1 (bottom)",
    "pixels": "in pixels from the top left corner of the picture",
}


@dataclass(frozen=True)
class Frame:
    """A way to write coordinates. Its `name` is that of a box format, such as "xyxy_1000" or "xyxy_pixels"."""

    name: str = "xyxy_1000"

    @property
    def _scale(self) -> str:
        return self.name.partition("_")[2]

    @property
    def _y_first(self) -> bool:
        return self.name.startswith("yx")

    @property
    def words(self) -> str:
        """Tells a model what the numbers mean."""
        return _SCALES[self._scale]

    @property
    def corners(self) -> str:
        """The layout of a box."""
        return "[y1, x1, y2, x2]" if self._y_first else "[x1, y1, x2, y2]"

    @property
    def point(self) -> str:
        """The layout of a point."""
        return "[y, x]" if self._y_first else "[x, y]"

    def _extent(self, size: Size) -> Size:
        if self._scale == "pixels":
            return size
        return _EXTENTS[self._scale], _EXTENTS[self._scale]

    def read(self, numbers: Sequence[float], size: Size) -> list[float]:
        """Converts a point or a box, as a model writes it on a picture of this `size`, to fractions."""
        width, height = self._extent(size)
        fractions = []
        for x, y in zip(numbers[::2], numbers[1::2], strict=True):
            if self._y_first:
                x, y = y, x
            fractions += [x / width, y / height]
        return fractions

    def write(self, fractions: Sequence[float], size: Size) -> list[float]:
        """Converts a point or a box from fractions to what a model would write on a picture of this `size`."""
        width, height = self._extent(size)
        digits = 3 if self._scale == "unit" else None
        numbers: list[float] = []
        for x, y in zip(fractions[::2], fractions[1::2], strict=True):
            pair = [round(x * width, digits), round(y * height, digits)]
            numbers += pair[::-1] if self._y_first else pair
        return numbers
