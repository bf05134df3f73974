"""Works out how a dataset's files write their boxes, and over which way up of the picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats.annotations import Annotated, Annotations
from object_detection_vl.frames import GRID, TRUTH_FORMATS, tidied, to_grid, turned_upright
from visgeo.errors import Problems, VisgeoError
from visgeo.images import Header
from visgeo.matching import Floats

_OVERHANG = 20  # grid units by which a box may pass the image's edge and still fit
_FITTING_SHARE = 0.98  # a few bad boxes must not rule out the right convention
_TRIED_IMAGES = 2000
_MANY_BOXES = 30
_RIVALS = {"xywh_pixels": "xyxy_pixels", "xyxy_pixels": "xywh_pixels", "cxcywh_unit": "xyxy_unit"}


def _written(image: Annotated) -> Floats:
    return np.array([box.numbers for box in image.boxes], dtype=float).reshape(-1, 4)


def _fitting(boxes: Floats) -> Any:
    """Tells for each box whether its corners are in order and lie on the grid, give or take the overhang."""
    return (boxes[:, :2] <= boxes[:, 2:]).all(axis=1) & (np.abs(boxes - GRID / 2) <= GRID / 2 + _OVERHANG).all(axis=1)


def is_over_stored_pixels(
    image: Annotated, header: Header, convention: str, config: DetectionConfig
) -> tuple[bool, bool]:
    """Returns whether the boxes of `image` were drawn before EXIF rotation, and whether that is sure."""
    if header.orientation == 1 or config.truth_frame:
        return config.truth_frame == "stored", True
    if header.size != header.stored_size:
        stated = image.stated_size
        if stated and stated[0] != stated[1]:
            return (stated[0] > stated[1]) == (header.stored_size[0] > header.stored_size[1]), True
        written = _written(image)
        fits_stored = _fitting(to_grid(written, convention, header.stored_size)).all()
        fits_upright = _fitting(to_grid(written, convention, header.size)).all()
        if fits_stored != fits_upright:
            return bool(fits_stored), True
    # Tools that write fractions work on the picture as they show it.
    return convention.endswith("pixels"), not image.boxes


def _as_written(image: Annotated, header: Header | None, convention: str, config: DetectionConfig) -> Floats:
    """Puts the boxes of `image` on the grid, over the picture as whoever labelled it saw it."""
    if header is None:
        return to_grid(_written(image), convention, None)
    is_stored, _ = is_over_stored_pixels(image, header, convention, config)
    size = header.stored_size if is_stored else header.size
    if image.stated_size not in (None, header.size, header.stored_size):
        size = image.stated_size or size  # the image was resized after it was labelled
    return to_grid(_written(image), convention, size)


def on_grid(image: Annotated, header: Header | None, convention: str, config: DetectionConfig) -> Floats:
    """Puts the boxes of `image` on the grid, over the upright picture."""
    boxes = _as_written(image, header, convention, config)
    if header and header.orientation > 1 and is_over_stored_pixels(image, header, convention, config)[0]:
        return turned_upright(boxes, header.orientation)
    return boxes


def _fitting_as(convention: str, images: Sequence[tuple[Annotated, Header | None]], config: DetectionConfig) -> Any:
    """Tells for each box of `images` whether it fits its picture when it is read as `convention`."""
    return np.concatenate([_fitting(_as_written(image, header, convention, config)) for image, header in images])


def _warn_of_rival(
    tried: Sequence[tuple[Annotated, Header | None]],
    stated: str,
    config: DetectionConfig,
    problems: Problems,
    is_known: bool,
) -> None:
    """Warns if the boxes look like corners where the format has widths and heights, or the other way round.

    Scripts often mix the two up.
    """
    rival = _RIVALS.get(stated)
    if rival is None:
        return
    own = _fitting_as(stated, tried, config)
    other = _fitting_as(rival, tried, config)
    # Among many true widths, some are less than their box's x.
    is_unlikely = rival.startswith("xyxy") and len(other) >= _MANY_BOXES and other.all()
    if is_known or is_unlikely or (other.mean() >= _FITTING_SHARE > own.mean()):
        meaning = "corners" if rival.startswith("xyxy") else "a corner, a width and a height"
        problems.warn(
            "", f'Boxes are read as {stated}, but they look like {meaning}. If so, set truth_format="{rival}".'
        )


def convention_of(
    images: Sequence[tuple[Annotated, Header | None]],
    annotations: Annotations,
    config: DetectionConfig,
    problems: Problems,
) -> str:
    """Returns the box convention that the user set, or else the only one that the files and their numbers allow."""
    possible = annotations.conventions
    with_boxes = [pair for pair in images if pair[0].boxes]
    if config.truth_format or not with_boxes:
        return config.truth_format or possible[0]
    tried = with_boxes[:: 1 + len(with_boxes) // _TRIED_IMAGES]
    fractions = max(_written(image).max() for image, _ in tried) <= 1 + _OVERHANG / GRID
    if len(possible) == 1:
        if fractions and not possible[0].endswith("unit"):
            raise VisgeoError(
                f"{tried[0][0].where}: boxes should be {possible[0]}, but all are under 1. Set truth_format."
            )
        _warn_of_rival(tried, possible[0], config, problems, annotations.look_like_corners)
        return possible[0]
    readings: dict[str, Floats] = {}
    for name in possible:
        if name.endswith("unit") != fractions:
            continue
        fits = _fitting_as(name, tried, config)
        reading = np.vstack([tidied(on_grid(*pair, name, config)) for pair in tried])
        if fits.mean() >= _FITTING_SHARE and not any(np.allclose(reading, other) for other in readings.values()):
            readings[name] = reading
    if len(readings) != 1:
        raise VisgeoError(
            f"{tried[0][0].where}: the files don't say how boxes are written, and their numbers fit "
            f"{' and '.join(readings) or 'no convention'}. Set truth_format to one of: {', '.join(TRUTH_FORMATS)}."
        )
    (name,) = readings
    problems.warn(
        "", f"Boxes are read as {name}, the only convention that their numbers fit. truth_format overrides it."
    )
    return name
