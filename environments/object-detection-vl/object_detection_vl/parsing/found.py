"""Boxes as a model wrote them."""

from dataclasses import dataclass, field

from visgeo.answers import MAX_ITEMS, OverLimit

Box = list[float] | None  # None where it is broken


@dataclass
class Found:
    boxes: list[list[float]] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    dropped: int = 0
    says_empty: bool = False
    on_grid: int = 0  # so many of the last boxes fix their own frame, and are on the grid already

    def add(self, box: Box, label: str | None) -> None:
        """Raises OverLimit past the limit of boxes."""
        if box is None:
            self.dropped += 1
            return
        self.boxes.append(box)
        self.labels.append(label)
        if len(self.boxes) > MAX_ITEMS:
            raise OverLimit
