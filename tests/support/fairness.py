"""Measures the white in a picture of curves, with none of the generator's code."""

import numpy as np
from scipy import ndimage

EIGHT_WAYS = np.ones((3, 3))


def ink_in(image):
    """The pixels that are over a third of the way from the paper to the darkest ink."""
    grey = np.asarray(image.convert("L"), float)
    paper = np.median(grey)
    return grey < paper - (paper - grey.min()) / 3


def pieces(ink):
    """The numbers of strokes and of regions."""
    return ndimage.label(ink, EIGHT_WAYS)[1], ndimage.label(~ink)[1]


def keeps_white(ink, widths):
    """For each of `widths`, whether strokes that grow by half of it on each side join none and cut off no region."""
    distance = ndimage.distance_transform_edt(~ink)
    as_drawn = pieces(ink)
    return [pieces(distance <= width / 2) == as_drawn for width in widths]


def smallest_region(ink):
    """In pixels."""
    return np.bincount(ndimage.label(~ink)[0].ravel())[1:].min()
