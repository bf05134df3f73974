"""What a viewer can tell of a picture: its objects and, for a generated one, its buildings and floors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from object_detection_vl.frames import GRID
from object_detection_vl.label_words import may_take_in
from visgeo.matching import areas, intersections

# Larger pictures are measured at this size, so that they get the same phrases.
MEASURED_SIDE = 640
MARGIN = 6.0  # pixels by which a comparison must hold, and the shortest side of an object that is plain to see

_EDGE = 2.0  # pixels; an object this close to the picture's edge may be cut off
_HIDDEN_SHARE = 0.25
_SURROUNDINGS = 4  # a box this many times as large, as a wall is to its window, lies around an object and hides nothing

Box = tuple[float, float, float, float]
Frame = tuple[float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Thing:
    """A thing is one object that a phrase may name or go by."""

    kind: str
    box: Box  # in pixels of the layout's frame
    truth: Mapping[str, Any] | None  # None for what might only be mistaken for its kind
    is_doubtful: bool = False  # it is hidden, cut off, tiny or otherwise easy to overlook
    has_plain_size: bool = True  # shutters, for one, leave it open where a window ends
    building: int | None = None
    floor: int | None = None  # 0 is the ground floor, and the building's number of storeys is its attic


class Building(NamedTuple):
    """A building is one wall with its roof."""

    left: float
    right: float
    heights: tuple[float, float, float]  # to the top of its wall, of its roof, and of any chimney
    storeys: int
    shows_floors: bool  # each storey has a window or a door, so they can be counted
    has_attic_window: bool


@dataclass(frozen=True)
class Layout:
    """A layout holds the things of one picture, and its buildings from left to right."""

    frame: Frame
    things: Sequence[Thing]
    buildings: Sequence[Building] = ()
    shows_buildings: bool = False  # there are several, and it is plain where each ends
    is_one_house: bool = False  # its buildings are sections of that house

    @cached_property
    def by_kind(self) -> dict[str, list[Thing]]:
        """Lists the things of each kind that the picture has."""
        groups: dict[str, list[Thing]] = {}
        for thing in self.things:
            groups.setdefault(thing.kind, []).append(thing)
        return groups


class Context(NamedTuple):
    """The context of a user's picture is what can make a phrase unclear, beside the objects that it may name."""

    labels: Sequence[str] = ()  # all that are asked for; a garage door might be taken for a "door"
    others: Sequence[Mapping[str, Any]] = ()  # the objects of the other labels, which may hide those that are


_NO_CONTEXT = Context()


def frame_of(size: Sequence[float], longest_sent: int) -> Frame:
    """Returns the size at which a picture of this original `size` is measured."""
    scale = min(MEASURED_SIDE, longest_sent) / max(size)
    return size[0] * scale, size[1] * scale


def is_tiny(box: Box) -> bool:
    """Tells whether an object in `box` is so small that it is easily overlooked."""
    return min(box[2] - box[0], box[3] - box[1]) < MARGIN


def of_boxes(truth: Sequence[Mapping[str, Any]], frame: Frame, context: Context = _NO_CONTEXT) -> Layout:
    """Makes the layout of a picture of which only the boxes are known."""
    objects = [*truth, *context.others]
    boxes = np.array([item["bbox_2d"] for item in objects], dtype=float).reshape(-1, 4) * (frame * 2) / GRID
    sizes = areas(boxes)
    is_cut_off = (boxes[:, :2] < _EDGE).any(axis=1) | (boxes[:, 2:] > np.subtract(frame, _EDGE)).any(axis=1)
    things = []
    for index, item in enumerate(truth):
        # Boxes don't tell which of two objects is in front, so each may be the hidden one.
        covers = intersections(boxes[index : index + 1], boxes)[0] > _HIDDEN_SHARE * sizes[index]
        covers &= sizes < _SURROUNDINGS * sizes[index]
        covers[index] = False
        box = tuple(boxes[index].tolist())
        is_doubtful = bool(item.get("ignore") or is_cut_off[index] or covers.any() or is_tiny(box))
        things.append(Thing(item["label"], box, item, is_doubtful))
    mistaken_for = {}
    for label in {item["label"] for item in objects}:
        mistaken_for[label] = [kind for kind in context.labels if may_take_in(kind, label)]
    for item, edges in zip(objects, boxes.tolist(), strict=True):
        things += [Thing(kind, tuple(edges), None, is_doubtful=True) for kind in mistaken_for[item["label"]]]
    return Layout(frame, things)


def mirror_images(layout: Layout) -> list[Layout]:
    """Returns a layout that has no buildings as it is when flipped sideways, upside down, and both."""
    width, height = layout.frame
    mirrored = []
    for flips_x, flips_y in ((True, False), (False, True), (True, True)):
        things = []
        for thing in layout.things:
            left, top, right, bottom = thing.box
            if flips_x:
                left, right = width - right, width - left
            if flips_y:
                top, bottom = height - bottom, height - top
            things.append(replace(thing, box=(left, top, right, bottom)))
        mirrored.append(Layout(layout.frame, things))
    return mirrored
