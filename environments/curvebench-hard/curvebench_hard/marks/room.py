"""Finds how much room each region of a picture has for a mark."""

import math
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from curvebench_hard.generator.canvas import SIDE
from curvebench_hard.marks.painting import Point
from curvebench_hard.regions import Regions
from visgeo.errors import VisgeoError
from visgeo.trees import Tree

Indices = NDArray[np.intp]

LEAST_CLEARANCE = 2  # pixels from the centre of the smallest dot to a stroke

_GRID_SIDE = 450  # distances on a coarse grid take a tenth of the time
_THIN_STEPS = 2.5  # a region with less clearance, in steps of that grid, is measured pixel by pixel


class NoRoom(VisgeoError):
    """A mark does not fit anywhere that it could go."""


@dataclass(frozen=True)
class Room:
    """The places where a mark could stand. Each array has one entry for each place.

    Attributes:
        points: Its x and y.
        clearance: At least how far it is from any stroke and from the picture's edge, in pixels.
        region: The node of `tree` in which it lies.
    """

    regions: Regions
    points: NDArray[np.intp]
    clearance: NDArray[np.float64]
    region: Indices

    @property
    def tree(self) -> Tree:
        """How the regions nest."""
        return self.regions.tree

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        height, width = self.regions.labels.shape
        return width, height

    def pixels(self, usual: float, least: int) -> int:
        """A length that is `usual` on a picture of the default size, scaled to this one, but not under `least`."""
        return max(least, round(usual * max(self.size) / SIDE))

    def point(self, place: int | np.intp) -> Point:
        """The x and y of one place."""
        x, y = self.points[place].tolist()
        return x, y

    @cached_property
    def widest(self) -> NDArray[np.float64]:
        """The largest clearance in each region, or 0 for one that has no place."""
        widest = np.zeros(len(self.tree))
        np.maximum.at(widest, self.region, self.clearance)
        return widest

    def labels_along(self, starts: NDArray[Any], ends: NDArray[Any], count: int) -> NDArray[np.int32]:
        """The `regions.labels` at `count` points of each straight line from one of `starts` to one of `ends`."""
        shares = np.linspace(0, 1, count)[:, None]
        looks = np.rint(starts[:, None] + shares * (ends - starts)[:, None]).astype(np.intp)
        return self.regions.labels[looks[..., 1], looks[..., 0]]

    def packed_paper(self) -> bytes:
        """The pixels that are no stroke, as `Marking` keeps them."""
        return np.packbits(self.regions.labels > 0, axis=1).tobytes()


def some_of(places: Indices, count: int, rng: random.Random) -> Indices:
    """At most `count` of the `places`, one from each stretch of them, so that they are spread over the picture."""
    if len(places) <= count:
        return places
    offsets = np.frombuffer(rng.randbytes(count), np.uint8) / 256
    return places[((np.arange(count) + offsets) * (len(places) / count)).astype(np.intp)]


def _distances_to_ink(paper: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How far each pixel is from the nearest that is no `paper`. The picture's edge counts as ink."""
    return ndimage.distance_transform_edt(np.pad(paper, 1))[1:-1, 1:-1]


def _on_a_grid(regions: Regions, step: int) -> Room:
    """The places in the middle of each square of `step` pixels."""
    height, width = regions.labels.shape
    paper = regions.labels[: height - height % step, : width - width % step] > 0
    clean_rows = np.logical_and.reduce([paper[offset::step] for offset in range(step)])
    clean_squares = np.logical_and.reduce([clean_rows[:, offset::step] for offset in range(step)])
    # Ink may lie in the very corner of its square.
    clearance = _distances_to_ink(clean_squares) * step - math.sqrt(2) * (step // 2)
    rows, columns = np.nonzero(clearance >= LEAST_CLEARANCE)
    points = np.stack([columns, rows], axis=1) * step + step // 2
    region = regions.node_of_label[regions.labels[points[:, 1], points[:, 0]]]
    in_a_region = region >= 0
    return Room(regions, points[in_a_region], clearance[rows, columns][in_a_region], region[in_a_region])


def _with_exact_places(room: Room, thin_regions: Indices) -> Room:
    """`room` with every pixel of the `thin_regions` that is clear of the strokes."""
    labels = room.regions.labels
    extents = ndimage.find_objects(labels)
    points, clearances, nodes = [room.points], [room.clearance], [room.region]
    for label in np.flatnonzero(np.isin(room.regions.node_of_label, thin_regions)):
        extent = extents[label - 1]
        if extent is None:
            continue
        clearance = _distances_to_ink(labels[extent] == label)
        rows, columns = np.nonzero(clearance >= LEAST_CLEARANCE)
        points.append(np.stack([columns + extent[1].start, rows + extent[0].start], axis=1))
        clearances.append(clearance[rows, columns])
        nodes.append(np.full(len(rows), room.regions.node_of_label[label]))
    return Room(room.regions, np.concatenate(points), np.concatenate(clearances), np.concatenate(nodes))


def room_in(regions: Regions) -> Room:
    """Lists the places for marks in a picture's `regions`."""
    height, width = regions.labels.shape
    step = max(1, min(round(max(height, width) / _GRID_SIDE), height, width))
    room = _on_a_grid(regions, step)
    thin_regions = np.flatnonzero(room.widest < _THIN_STEPS * step)
    if step > 1 and len(thin_regions):
        return _with_exact_places(room, thin_regions)
    return room
