"""Says where a drawing is faulty. Masks here have a margin of one pixel around the picture."""

import math
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

MAX_FAULTS = 3

_LARGE_PIXELS = 16_000_000
_SEARCHED_PIXELS = 2_000_000
_LONGEST_TIP = 7  # stroke widths; sharp corners, and pens that overshoot, leave shorter ones

Mask = NDArray[np.bool_]


def labelled(mask: Mask, structure: Any = None) -> tuple[Any, int]:
    """Numbers the connected parts of `mask` as `ndimage.label` does, in 16 bits if it is large and they fit."""
    if mask.size > _LARGE_PIXELS:
        with suppress(RuntimeError):
            return ndimage.label(mask, structure, np.uint16)
    return ndimage.label(mask, structure)


def _coarse(mask: Mask) -> tuple[Mask, int]:
    """Shrinks `mask` to blocks, and gives their side too. That is close enough to say where a fault is."""
    step = math.ceil(math.sqrt(mask.size / _SEARCHED_PIXELS))
    if step > 1:
        for axis in (0, 1):
            mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], step), axis)
    return mask, step


def _place(row: int, column: int) -> str:
    return f"x={column - 1}, y={row - 1}"


def at_edge(ink: Mask) -> list[str]:
    """Lists one fault if any ink lies on the edge of the picture, and else none."""
    rows, columns = ink.shape
    for top, left, side in (
        (1, 0, ink[1:2]),
        (rows - 2, 0, ink[-2:-1]),
        (0, 1, ink[:, 1:2]),
        (0, columns - 2, ink[:, -2:-1]),
    ):
        if side.any():
            row, column = np.argwhere(side)[0]
            return [f"a curve runs off the edge at {_place(top + row, left + column)}"]
    return []


def touching(stroke: Mask, paper_labels: NDArray[np.int32], beside: list[int]) -> str:
    """Says where curves touch in `stroke`: there, three of the regions `beside` it come closest together."""
    rows, columns = np.flatnonzero(stroke.any(axis=1)), np.flatnonzero(stroke.any(axis=0))
    window = slice(rows[0] - 1, rows[-1] + 2), slice(columns[0] - 1, columns[-1] + 2)
    regions = (_coarse(paper_labels[window] == label)[0] for label in beside[:3])
    distances = sum(ndimage.distance_transform_edt(~region) for region in regions)
    blocks, step = _coarse(stroke[window])
    nearest = np.where(blocks, distances, np.inf)
    down, across = np.unravel_index(nearest.argmin(), nearest.shape)
    row, column = window[0].start + step * down, window[1].start + step * across
    return f"curves touch or cross near {_place(row, column)}"


def _cross_sections(ink: Mask, paper_labels: NDArray[np.int32]) -> tuple[NDArray[np.uint16], Mask]:
    """For each ink pixel, the length of its horizontal run, and whether one region lies at both ends."""
    flat, labels = ink.ravel(), paper_labels.flat
    starts, ends = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T
    lengths, same = np.zeros(ink.shape, np.uint16), np.zeros(ink.shape, bool)
    lengths[ink] = np.repeat(np.minimum(ends - starts, 65535).astype(np.uint16), ends - starts)
    same[ink] = np.repeat(labels[starts - 1] == labels[ends], ends - starts)
    return lengths, same


def loose_ends(ink: Mask, paper_labels: NDArray[np.int32]) -> list[str]:
    """Lists one fault if an open curve touches a closed one, and else none.

    A closed curve has another region on each side, so a long piece with one region on both sides is open.
    """
    widths, same_beside = _cross_sections(ink, paper_labels)
    heights, same_above = _cross_sections(ink.T, paper_labels.T)
    heights, same_above = heights.T, same_above.T
    np.copyto(same_beside, same_above, where=widths >= heights)
    thickness = np.minimum(widths, heights, out=widths)
    del heights, same_above
    pieces, _ = labelled(same_beside, np.ones((3, 3)))
    for label, window in enumerate(ndimage.find_objects(pieces), start=1):
        piece = pieces[window] == label
        if np.hypot(*piece.shape) > _LONGEST_TIP * (1 + np.median(thickness[window][piece])):
            row, column = np.argwhere(piece)[piece.sum() // 2] + (window[0].start, window[1].start)
            return [f"an open curve touches or crosses a closed one near {_place(row, column)}"]
    return []


def left_open(stroke: Mask) -> str:
    """Says where the open `stroke` ends. Walking along it from anywhere, the last pixel reached is an end."""
    blocks, side = _coarse(stroke)
    unvisited = {(row, column) for row, column in np.argwhere(blocks).tolist()}
    order = [min(unvisited)]
    unvisited.remove(order[0])
    for row, column in order:
        for down, right in product((-1, 0, 1), repeat=2):
            neighbour = row + down, column + right
            if neighbour in unvisited:
                unvisited.remove(neighbour)
                order.append(neighbour)
    return f"a curve stays open, or a shape is filled, near {_place(side * order[-1][0], side * order[-1][1])}"
