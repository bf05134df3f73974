"""Boxes as a model wrote them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from visgeo.answers import MAX_ITEMS, OverLimit

Box = list[float] | None  # None where it is broken


class Shape(NamedTuple):
    """A shape says how an object of a reply gives its place: under which keys, and in how many numbers."""

    keys: tuple[str, ...]
    length: int
    nestings: tuple[list[int], ...]  # the lengths of the inner lists that those numbers may stand in


BOX = Shape(("bbox_2d", "box_2d", "bbox", "box", "bounding_box"), 4, ([4], [2, 2]))
POINT = Shape(("point_2d", "point"), 2, ([2],))


@dataclass
class RawDetections:
    """Raw detections are the boxes and labels of a piece of text as they were written, with a count of broken ones."""

    boxes: list[list[float]] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    dropped: int = 0
    says_empty: bool = False
    on_grid: int = 0  # so many of the last boxes fix their own frame, and are on the grid already
    shape: Shape = BOX  # under POINT, each of `boxes` is a point

    def add(self, box: Box, label: str | None) -> None:
        """Keeps a box with its label, or counts it as dropped if it is None.

        Raises OverLimit past the limit of boxes.
        """
        if box is None:
            self.dropped += 1
            return
        self.boxes.append(box)
        self.labels.append(label)
        if len(self.boxes) > MAX_ITEMS:
            raise OverLimit
