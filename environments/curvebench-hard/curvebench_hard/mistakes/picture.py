"""Tints and numbers the regions that the words about a mistake name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor
from scipy import ndimage

from curvebench_hard.marks.painting import Colour
from curvebench_hard.marks.tinting import tinted
from curvebench_hard.mistakes.wording import Wording
from curvebench_hard.regions import Regions
from visgeo import images
from visgeo.view import Drawing, Mark

# One for each number, from the outside's 0 up. Black text can be read on all of them.
_COLOURS = (
    *("#fdf3c4", "#ffb35c", "#6cb8f0", "#66cfa4", "#f29bc4", "#b9a2f5"),
    *("#b5d66b", "#d2a679", "#7fdde3", "#ff8f80", "#e6d23c"),
)
_STAND_IN_OPACITY = 0.3
_SIDE = 672
_TAG_RADIUS = 1 / 42  # of the picture's longer side
_DIRECTIONS = 12  # in which a tag is tried beside a thin region


def colour_of(wording: Wording, node: int) -> str:
    """The colour of a true `node` that `wording` labels, in the picture and in the trees."""
    return _COLOURS[(wording.stand_ins | wording.numbers)[node] % len(_COLOURS)]


def _tinted(image: Image.Image, regions: Regions, wording: Wording) -> bytes:
    """The regions that are numbered get their colour, and those that fit as well a paler shade of it."""
    numbered: dict[int, Colour] = {}
    stand_ins: dict[int, Colour] = {}
    for node in wording.labels:
        red, green, blue, *_ = ImageColor.getrgb(colour_of(wording, node))
        tints = numbered if node in wording.numbers else stand_ins
        tints[node] = red, green, blue
    shown = tinted(tinted(image, regions, numbered), regions, stand_ins, _STAND_IN_OPACITY)
    return images.save_bytes(shown.quantize(48, Image.Quantize.FASTOCTREE), "PNG")


def _roomiest_spot(inside: NDArray[np.bool_], room: NDArray[np.int32]) -> tuple[float, float, float]:
    y, x = divmod(int((room * inside).argmax()), inside.shape[1])
    return x + 0.5, y + 0.5, float(room[y, x])


def _places_near(x: float, y: float, radius: float, size: images.Size) -> Iterator[tuple[float, float]]:
    for distance in (2.2 * radius, 3.6 * radius, 5 * radius):
        for turn in range(_DIRECTIONS):
            angle = math.tau * (turn / _DIRECTIONS - 1 / 8)
            place = x + distance * math.cos(angle), y + distance * math.sin(angle)
            if radius <= place[0] <= size[0] - radius and radius <= place[1] <= size[1] - radius:
                yield place


def _is_free(place: Sequence[float], radius: float, spots: Sequence[Sequence[float]], tags: Sequence[Mark]) -> bool:
    if any(math.dist(place, spot[:2]) < 1.5 * radius for spot in spots):
        return False
    return all(math.dist(place, tag.at[:2]) >= 2.1 * radius for tag in tags)


def _tags(spots: dict[int, tuple[float, float, float]], size: images.Size, wording: Wording) -> list[Mark]:
    """A tag stands in its region if that has room, and else beside it, with a line to a dot."""
    radius, labels = _TAG_RADIUS * max(size), wording.labels
    leaders: list[Mark] = []
    tags: list[Mark] = []
    for node in sorted(spots, key=lambda node: (spots[node][2] < radius, node not in wording.numbers)):
        x, y, room = spots[node]
        place = x, y
        if room < radius:
            every_spot = list(spots.values())
            free = (near for near in _places_near(x, y, radius, size) if _is_free(near, radius, every_spot, tags))
            place = next(free, place)
            if place == (x, y) and node not in wording.numbers:
                continue  # its tint must do
            leaders += [Mark("line", (x, y, *place), "miss"), Mark("dot", (x, y, radius / 7), "miss")]
        own_radius = radius if node in wording.numbers else 0.7 * radius
        tags.append(Mark("tag", (*place, own_radius), text=labels[node], colour=colour_of(wording, node)))
    return leaders + tags


def draw_mistakes(image: Image.Image, regions: Regions, wording: Wording) -> Drawing:
    """`image`, whose `regions` are the nodes of the true tree, with those that `wording` names tinted and numbered."""
    scale = _SIDE / max(image.size)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    labels = np.asarray(Image.fromarray(regions.labels).resize(size, Image.Resampling.NEAREST))
    nodes = regions.node_of_label[labels]
    # Shrinking may drop a thin stroke, so a region's room ends wherever another begins.
    padded = np.pad(nodes, 1, constant_values=-1)
    is_within = (nodes >= 0) & (nodes == padded[1:-1, 2:]) & (nodes == padded[2:, 1:-1])
    room = ndimage.distance_transform_cdt(np.pad(is_within, 1))[1:-1, 1:-1] + 1
    spots = {}
    for node in wording.labels:
        inside = nodes == node
        if inside.any():
            spots[node] = _roomiest_spot(inside, room)
        else:  # too small to be left after shrinking
            y, x = divmod(int((regions.node_of_label == node)[regions.labels].argmax()), image.width)
            spots[node] = x * scale, y * scale, 0
    small = image.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    encoded = _tinted(small, replace(regions, labels=labels), wording)
    caption = "Picture, with the regions concerned"
    if wording.stand_ins.keys() - wording.numbers.keys():
        caption += ". Those marked “?” fit as well"
    return Drawing(caption, size, encoded, _tags(spots, size, wording))
