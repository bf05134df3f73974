"""What filling needs to know of a picture's regions. It is worked out once, from the pixels alone."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from curvebench_hard.regions import find_regions
from visgeo.examples import Question

STROKE = 0  # the label of ink

_NO_MARK_HAS = (1, 254, 127)  # a colour


class Spot(NamedTuple):
    """The place in a region that lies farthest from strokes, marks and the picture's edge."""

    x: int
    y: int
    room: int  # how many pixels are free to each side


def _covered_by_marks(question: Question, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Marks are painted on a colour of their own, since their white parts would not show on paper."""
    if question.paint_marks is None:
        return np.zeros(size[::-1], bool)
    marked = question.paint_marks(Image.new("RGB", size, _NO_MARK_HAS))
    return np.asarray((np.asarray(marked) != np.array(_NO_MARK_HAS, np.uint8)).any(axis=2))


def _strokes_beside(labels: NDArray[np.int32]) -> dict[int, set[int]]:
    """For each region, the connected strokes that it touches."""
    strokes, _ = ndimage.label(labels == STROKE, np.ones((3, 3)))
    beside = defaultdict(set)
    for region, stroke in ((labels[:, 1:], strokes[:, :-1]), (labels[:, :-1], strokes[:, 1:])):
        meet = (region != STROKE) & (stroke != 0)
        for label, number in set(zip(region[meet].tolist(), stroke[meet].tolist(), strict=True)):
            beside[label].add(number)
    return beside


def roomiest_spots(labels: NDArray[np.int32], count: int) -> dict[int, Spot]:
    """The roomiest spot of each label that has any pixel. All `labels` are below `count`."""
    room = ndimage.distance_transform_cdt(np.pad(labels != STROKE, 1))[1:-1, 1:-1]
    most = np.zeros(count, room.dtype)
    np.maximum.at(most, labels.ravel(), room.ravel())
    best = np.flatnonzero((room == most[labels]) & (room > 0))
    regions, firsts = np.unique(labels.ravel()[best], return_index=True)
    spots = {}
    for label, place in zip(regions.tolist(), best[firsts].tolist(), strict=True):
        y, x = divmod(place, labels.shape[1])
        spots[label] = Spot(x, y, int(most[label]) - 1)
    return spots


class Patches:
    """The regions of a question's picture, each with a label.

    Attributes:
        count: One more than the highest label.
        paintable: The label of each pixel, with `STROKE` also where a mark covers it.
        spots: Where each region has most room for a number. One that a mark covers whole has none.
    """

    def __init__(self, question: Question, as_sent: Image.Image) -> None:
        regions = find_regions(as_sent if question.unmarked is None else question.unmarked())
        self.count = len(regions.node_of_label)
        # A pinhole in a stroke is no region.
        kept = np.where(regions.node_of_label >= 0, np.arange(self.count), STROKE)
        self._labels = kept.astype(np.min_scalar_type(self.count))[regions.labels]
        self._strokes = _strokes_beside(self._labels)
        self.paintable = np.where(_covered_by_marks(question, as_sent.size), STROKE, self._labels)
        self.spots = roomiest_spots(self.paintable, self.count)

    def label_at(self, x: float, y: float) -> int:
        """The label of the region at a point, which is given in fractions of the picture."""
        height, width = self._labels.shape
        return int(self._labels[min(int(y * height), height - 1), min(int(x * width), width - 1)])

    def are_neighbours(self, label: int, other: int) -> bool:
        """Whether some stroke borders both regions."""
        return not self._strokes[label].isdisjoint(self._strokes[other])
