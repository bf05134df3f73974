"""Says where a drawing is faulty. Masks here have a margin of one pixel around the picture."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

MAX_FAULTS = 3

_LONGEST_TIP = 7  # stroke widths; sharp corners, and pens that overshoot, leave shorter ones

Mask = NDArray[np.bool_]


def _place(row: int, column: int) -> str:
    return f"x={column - 1}, y={row - 1}"


def at_edge(ink: Mask) -> list[str]:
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
    """Curves meet where three of the regions `beside` the stroke come closest together."""
    pixels = np.argwhere(stroke)
    corner = pixels.min(axis=0) - 1
    window = tuple(slice(low, high + 2) for low, high in zip(corner, pixels.max(axis=0), strict=True))
    distances = sum(ndimage.distance_transform_edt(paper_labels[window] != label) for label in beside[:3])
    nearest = np.where(stroke[window], distances, np.inf)
    row, column = corner + np.unravel_index(nearest.argmin(), nearest.shape)
    return f"curves touch or cross near {_place(row, column)}"


def _cross_sections(ink: Mask, paper_labels: NDArray[np.int32]) -> tuple[NDArray[np.int32], Mask]:
    """For each ink pixel, the length of its horizontal run, and whether one region lies at both ends."""
    flat, labels = ink.ravel(), paper_labels.ravel()
    starts, ends = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T
    lengths, same = np.zeros(ink.shape, np.int32), np.zeros(ink.shape, bool)
    lengths[ink] = np.repeat(ends - starts, ends - starts)
    same[ink] = np.repeat(labels[starts - 1] == labels[ends], ends - starts)
    return lengths, same


def loose_ends(ink: Mask, paper_labels: NDArray[np.int32]) -> list[str]:
    """A closed curve has another region on each side. A long piece that has not is an open one, touching it."""
    widths, same_beside = _cross_sections(ink, paper_labels)
    heights, same_above = (found.T for found in _cross_sections(ink.T, paper_labels.T))
    pieces, _ = ndimage.label(np.where(widths < heights, same_beside, same_above), np.ones((3, 3)))
    for label, window in enumerate(ndimage.find_objects(pieces), start=1):
        piece = pieces[window] == label
        if np.hypot(*piece.shape) > _LONGEST_TIP * (1 + np.median(np.minimum(widths[window], heights[window])[piece])):
            row, column = np.argwhere(piece)[piece.sum() // 2] + (window[0].start, window[1].start)
            return [f"an open curve touches or crosses a closed one near {_place(row, column)}"]
    return []


def left_open(stroke: Mask) -> str:
    """Walking along an open stroke from anywhere, the last pixel reached is one of its ends."""
    unvisited = {(row, column) for row, column in np.argwhere(stroke).tolist()}
    order = [min(unvisited)]
    unvisited.remove(order[0])
    for row, column in order:
        for step in ((row + down, column + right) for down in (-1, 0, 1) for right in (-1, 0, 1)):
            if step in unvisited:
                unvisited.remove(step)
                order.append(step)
    return f"a curve stays open, or a shape is filled, near {_place(*order[-1])}"
