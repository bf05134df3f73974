"""A count that needs no model."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from object_detection_vl.baseline import islands, lines_in
from visgeo.answers.short_scoring import write_number

_SMALLEST_PANE = 3  # pixels; the slats of a vent are thinner
_PANE_FILL = 0.7  # of its own bounds, so that an arched pane passes
_MARGIN = 3  # pixels around a shape
_SKY_SHADES = 20  # of 255
_SKY_SHARE = 0.2  # of the surroundings of a chimney or a tree, at least

Extent = tuple[slice, slice]


def _sky(image: Image.Image, lines: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Finds the patch that has the top left corner's shade and reaches it."""
    grey = np.asarray(image.convert("L")).astype(np.int16)
    is_alike = (abs(grey - grey[0, 0]) <= _SKY_SHADES) & ~lines
    patches, _ = ndimage.label(is_alike)
    return is_alike & (patches == patches[0, 0])


def _widened(extent: Extent) -> Extent:
    rows, columns = (slice(max(0, span.start - _MARGIN), span.stop + _MARGIN) for span in extent)
    return rows, columns


def _is_against_the_sky(extent: Extent, sky: NDArray[np.bool_]) -> bool:
    around = sky[_widened(extent)]
    return around.sum() > _SKY_SHARE * (around.size - sky[extent].size)


def _has_a_pane(lines: NDArray[np.bool_]) -> bool:
    """Tells whether `lines` enclose a plain patch. A clock's face and a sign have marks on theirs."""
    # Opening closes the gaps that shrinking leaves in a thin frame.
    patches, _ = ndimage.label(ndimage.binary_opening(~lines, np.ones((2, 2))))
    for number, (rows, columns) in enumerate(ndimage.find_objects(patches), start=1):
        patch = patches[rows, columns] == number
        is_enclosed = min(rows.start, columns.start, len(lines) - rows.stop, lines.shape[1] - columns.stop) > 0
        is_plain = patch.mean() > _PANE_FILL and np.array_equal(ndimage.binary_fill_holes(patch), patch)
        if is_enclosed and is_plain and min(patch.shape) >= _SMALLEST_PANE:
            return True
    return False


def answer(prompt: str, image: Image.Image | None) -> str:
    """Counts windows by classical image analysis, whatever label the prompt names.

    One wrong shape spoils a count, so it takes only those of the box baseline's that have a pane and stand on a wall.
    """
    assert image is not None
    lines = lines_in(image)
    sky = _sky(image, lines)
    count = 0
    for extent in islands(image):
        count += _has_a_pane(lines[_widened(extent)]) and not _is_against_the_sky(extent, sky)
    return write_number(count)
