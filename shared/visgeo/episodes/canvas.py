"""The pictures of one episode: the question's own, what has been painted on it, and the parts that were cut from it."""

from functools import cached_property, lru_cache
from typing import NamedTuple

from PIL import Image

from visgeo.examples import Example
from visgeo.images import Size

Window = tuple[float, float, float, float]  # left, top, right and bottom, in fractions of the question's picture
WHOLE: Window = (0.0, 0.0, 1.0, 1.0)

_FEWEST_PIXELS = 8  # across a cut, in the original
_SHORTEST_SIDE = 32  # of a result; providers and image processors refuse slivers
_MOST_PIXELS_PER_EPISODE = 4_000_000  # a larger original is kept in a cache that all episodes share
# The cubic filter would take about as long as encoding the result.
_SHRINKING, _ENLARGING = Image.Resampling.HAMMING, Image.Resampling.BILINEAR


class Shown(NamedTuple):
    """One of an episode's pictures: which part of the question's picture it shows, and at what size."""

    window: Window
    size: Size


def _halvings(example: Example, size: Size) -> list[Image.Image]:
    """The original with its marks, then halved down to the `size` that was sent. Empty if it is no larger."""
    question = example.question
    if question.original is None:
        return []
    original = question.original()
    if original.width <= size[0] and original.height <= size[1]:
        return []
    original = original.convert("RGB")
    if question.paint_marks is not None:
        original = question.paint_marks(original)
    levels = [original]
    while levels[-1].width >= 2 * size[0] and levels[-1].height >= 2 * size[1]:
        levels.append(levels[-1].reduce(2))
    return levels


@lru_cache(maxsize=4)
def _recent_halvings(example: Example, size: Size) -> list[Image.Image]:
    return _halvings(example, size)


def _widened(low: float, high: float, least: float) -> tuple[float, float]:
    """The range from `low` to `high`, grown about its middle to a length of at `least`, and kept within 0 and 1."""
    if high - low >= least:
        return low, high
    least = min(least, 1.0)
    low = min(max((low + high - least) / 2, 0.0), 1 - least)
    return low, min(low + least, 1.0)


def _resized(image: Image.Image, window: Window, size: Size, resample: Image.Resampling) -> Image.Image:
    left, top, right, bottom = window
    box = left * image.width, top * image.height, right * image.width, bottom * image.height
    return image.resize(size, resample, box)


class Canvas:
    """What the tools of one episode work on.

    Attributes:
        example: The example that the episode asks.
        picture: The question's picture, as the model got it.
        shown: The episode's pictures so far. The first is the question's own.
    """

    def __init__(self, example: Example) -> None:
        picture = example.image
        assert picture is not None, "Only a question with a picture can have tools."
        self.example = example
        self.picture = picture
        self.shown = [Shown(WHOLE, picture.size)]
        self._paint: Image.Image | None = None
        self._painted = picture

    def paint(self, layer: Image.Image) -> Image.Image:
        """Lays the RGBA `layer` over the picture, in place of any earlier one, and returns the result."""
        self._paint = layer
        self._painted = self.picture.copy()
        self._painted.paste(layer, mask=layer)
        return self._painted

    @cached_property
    def _own_levels(self) -> list[Image.Image] | None:
        """None for a large original: dozens of episodes are under way at a time, and can't each hold a photo."""
        levels = _recent_halvings(self.example, self.picture.size)
        if levels and levels[0].width * levels[0].height > _MOST_PIXELS_PER_EPISODE:
            return None
        return levels

    def _levels(self) -> list[Image.Image]:
        if self._own_levels is None:
            return _recent_halvings(self.example, self.picture.size)
        return self._own_levels

    def _fitted(self, window: Window, source: Size) -> Shown:
        """`window` of a picture of the size `source`, widened if it is a speck or a sliver, and its size when shown."""
        (left, top, right, bottom), (width, height) = window, source
        left, right = _widened(left, right, _FEWEST_PIXELS / width)
        top, bottom = _widened(top, bottom, _FEWEST_PIXELS / height)
        scale = min(self.picture.width / ((right - left) * width), self.picture.height / ((bottom - top) * height))
        left, right = _widened(left, right, min(_SHORTEST_SIDE, self.picture.width) / scale / width)
        top, bottom = _widened(top, bottom, min(_SHORTEST_SIDE, self.picture.height) / scale / height)
        size = max(1, round((right - left) * width * scale)), max(1, round((bottom - top) * height * scale))
        return Shown((left, top, right, bottom), size)

    def cut(self, window: Window) -> tuple[Image.Image, Window]:
        """That part of the original with its marks and paint, at most as large as the first picture, and its window."""
        levels = self._levels()
        if not levels:
            window, size = self._fitted(window, self.picture.size)
            return _resized(self._painted, window, size, _ENLARGING), window
        window, size = self._fitted(window, levels[0].size)
        source = levels[0]
        for level in levels:
            if level.width * (window[2] - window[0]) >= size[0]:
                source = level
        is_shrunk = source.width * (window[2] - window[0]) > size[0]
        part = _resized(source, window, size, _SHRINKING if is_shrunk else _ENLARGING)
        if self._paint is not None:
            layer = _resized(self._paint, window, size, Image.Resampling.NEAREST)
            part.paste(layer, mask=layer)
        return part, window
