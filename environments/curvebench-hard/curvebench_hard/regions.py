"""Recovers the containment tree from pixels alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from scipy import ndimage

from curvebench_hard import faults
from visgeo.errors import VisgeoError
from visgeo.images import ImageSource, as_seen
from visgeo.images.depth import strips
from visgeo.trees import Tree, edges_of

_FAINTEST_INK = 24  # of 255, from the paper's colour
_INK_SHARE = 0.36  # of the strongest ink nearby: closes thin anti-aliased lines, and stays over JPEG ringing
_TILE = 4
_PINHOLE_AREA = 6  # pixels; acute corners and JPEG leave such holes in a stroke
_SPECK_AREA = 12


class DrawingError(VisgeoError):
    """The picture is not one of separate, closed curves."""


@dataclass(frozen=True)
class Regions:
    """The regions of a drawing: their tree, the pixels of each, and what is wrong with the curves."""

    tree: Tree
    labels: NDArray[np.int32]  # of the paper's patches; 0 on ink
    node_of_label: NDArray[np.intp]  # -1 for ink and pinholes
    faults: list[str]


def _contrast(image: Image.Image) -> NDArray[np.uint8]:
    """How far each pixel is from the paper's colour, which is that of the picture's rim."""
    width, height = image.size
    sides = [(0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height), (width - 1, 0, width, height)]
    rim = np.concatenate([np.asarray(image.crop(side)).reshape(-1, len(image.getbands())) for side in sides])
    paper = tuple(int(value) for value in np.median(rim, axis=0))
    contrast = np.empty((height, width), np.uint8)
    for top, strip in strips(image):
        strongest, *others = ImageChops.difference(strip, Image.new(strip.mode, strip.size, paper)).split()
        for band in others:
            strongest = ImageChops.lighter(strongest, band)
        contrast[top : top + strip.height] = np.asarray(strongest)
    return contrast


def ink_of(image: Image.Image) -> NDArray[np.bool_]:
    """Marks the pixels of strokes. The threshold is local, so that pale and dark ones may share a picture."""
    contrast = _contrast(image)
    height, width = contrast.shape
    padded = np.pad(contrast, ((0, -height % _TILE), (0, -width % _TILE)))
    bands = padded.reshape(-1, _TILE, padded.shape[1]).max(axis=1)
    tiles = np.maximum.reduce([bands[:, offset::_TILE] for offset in range(_TILE)])
    threshold = np.maximum(ndimage.maximum_filter(tiles, 5) * _INK_SHARE, _FAINTEST_INK).astype(np.uint8)
    return contrast > threshold.repeat(_TILE, axis=1).repeat(_TILE, axis=0)[:height, :width]


def _tops_and_areas(
    labels: NDArray[np.int32], starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The first pixel and the area of labels 1, 2, …, from the horizontal runs that make them up."""
    run_labels = labels.ravel()[starts]
    return starts[np.unique(run_labels, return_index=True)[1]], np.bincount(run_labels, lengths)[1:]


def find_regions(source: ImageSource) -> Regions:
    """Finds the regions of a drawing and how they nest. Faulty curves are listed in the result, not raised."""
    is_plain_grey = isinstance(source, Image.Image) and source.mode == "L" and not source.info
    # A margin of paper makes the outer region one patch, with label 1, whatever runs off the edge.
    ink = np.pad(ink_of(source if isinstance(source, Image.Image) and is_plain_grey else as_seen(source)), 1)
    width = ink.shape[1]
    paper_labels, paper_count = faults.labelled(~ink)
    ink_labels, _ = faults.labelled(ink, np.ones((3, 3)))

    flat = ink.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    lengths = np.diff(starts, append=flat.size)
    patch_tops, patch_areas = _tops_and_areas(paper_labels, starts[::2], lengths[::2])
    stroke_tops, stroke_areas = _tops_and_areas(ink_labels, starts[1::2], lengths[1::2])
    # Whatever lies just above a shape's first pixel encloses that shape.
    stroke_around = ink_labels.ravel()[patch_tops - width]
    patch_around = paper_labels.ravel()[stroke_tops - width]

    tree = [-1]
    node_of_label = np.full(paper_count + 1, -1)
    node_of_label[1] = 0
    holes: list[list[int]] = [[] for _ in stroke_tops]
    for label in range(2, paper_count + 1):  # labels rise from the top, so parents come first
        stroke = stroke_around[label - 1] - 1
        parent = node_of_label[patch_around[stroke]]
        if patch_areas[label - 1] > _PINHOLE_AREA and parent >= 0:
            node_of_label[label] = len(tree)
            tree.append(int(parent))
            holes[stroke].append(label)

    fault_messages = faults.at_edge(ink)
    for stroke, inside in enumerate(holes):
        if len(fault_messages) < faults.MAX_FAULTS and len(inside) != 1 and stroke_areas[stroke] > _SPECK_AREA:
            mask = ink_labels == stroke + 1
            beside = [int(patch_around[stroke]), *inside]
            if inside:
                fault_messages.append(faults.touching(mask, paper_labels, beside))
            else:
                fault_messages.append(faults.left_open(mask))
    return Regions(tree, paper_labels[1:-1, 1:-1], node_of_label, fault_messages)


def tree_from_image(image: ImageSource) -> list[list[int]]:
    """The `[parent, child]` edges of a drawing, given as a Pillow image, bytes or a path.

    Raises a ValueError that says where, if curves touch, cross, stay open or run off the edge.
    """
    regions = find_regions(image)
    tree, fault_messages = regions.tree, regions.faults
    labels = np.pad(regions.labels, 1, constant_values=1)
    del regions  # its labels take hundreds of megabytes in a large drawing
    if not fault_messages:
        fault_messages = faults.loose_ends(labels == 0, labels)
    if fault_messages:
        raise DrawingError(f"{'; '.join(fault_messages)}. Draw separate, closed curves inside the picture.")
    return edges_of(tree)
