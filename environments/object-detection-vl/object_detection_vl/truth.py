"""Turns boxes as files write them into truth: on the grid, over the upright image."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats.annotations import Annotated, Annotations
from object_detection_vl.frames import GRID, TRUTH_FORMATS, tidied, to_grid, turned_upright
from object_detection_vl.scoring import label_key
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.images import Header, Size, note_on_depth, read_header
from visgeo.matching import Floats, areas

_OVERHANG = 20  # grid units by which a box may pass the image's edge and still fit
_FITTING_SHARE = 0.98  # a few bad boxes must not rule out the right convention
_TRIED_IMAGES = 2000
_MANY_BOXES = 30
_RIVALS = {"xywh_pixels": "xyxy_pixels", "xyxy_pixels": "xywh_pixels", "cxcywh_unit": "xyxy_unit"}
_MEASURED_DEEP_PICTURES = 20  # their depth takes a full decoding to tell
_GARBLED = re.compile("[\x80-\xff\ufffd ]{2,}")  # another code page, read as Western European


@dataclass(slots=True)
class Labelled:
    image: Annotated
    size: Size | None  # upright; None until the image is opened
    boxes: Floats
    labels: list[str]
    ignored: list[bool]

    def truth(self) -> list[dict[str, Any]]:
        items = zip(self.boxes.tolist(), self.labels, self.ignored, strict=True)
        return [{"bbox_2d": box, "label": label} | ({"ignore": True} if ignore else {}) for box, label, ignore in items]


def _written(image: Annotated) -> Floats:
    return np.array([box.numbers for box in image.boxes], dtype=float).reshape(-1, 4)


def _fitting(boxes: Floats) -> Any:
    return (boxes[:, :2] <= boxes[:, 2:]).all(axis=1) & (np.abs(boxes - GRID / 2) <= GRID / 2 + _OVERHANG).all(axis=1)


def _is_over_stored_pixels(
    image: Annotated, header: Header, convention: str, config: DetectionConfig
) -> tuple[bool, bool]:
    """Whether the boxes were drawn before EXIF rotation, and whether that is sure."""
    if header.orientation == 1 or config.truth_frame:
        return config.truth_frame == "stored", True
    if header.size != header.stored_size:
        if (stated := image.stated_size) and stated[0] != stated[1]:
            return (stated[0] > stated[1]) == (header.stored_size[0] > header.stored_size[1]), True
        fits = [
            _fitting(to_grid(_written(image), convention, size)).all() for size in (header.stored_size, header.size)
        ]
        if fits[0] != fits[1]:
            return bool(fits[0]), True
    # Tools that write fractions work on the picture as they show it.
    return convention.endswith("pixels"), not image.boxes


def _as_written(image: Annotated, header: Header | None, convention: str, config: DetectionConfig) -> Floats:
    """On the grid, over the image as whoever labelled it saw it."""
    if header is None:
        return to_grid(_written(image), convention, None)
    size = header.stored_size if _is_over_stored_pixels(image, header, convention, config)[0] else header.size
    if image.stated_size not in (None, header.size, header.stored_size):
        size = image.stated_size or size  # the image was resized after it was labelled
    return to_grid(_written(image), convention, size)


def _on_grid(image: Annotated, header: Header | None, convention: str, config: DetectionConfig) -> Floats:
    boxes = _as_written(image, header, convention, config)
    if header and header.orientation > 1 and _is_over_stored_pixels(image, header, convention, config)[0]:
        return turned_upright(boxes, header.orientation)
    return boxes


def _warn_of_rival(
    tried: Sequence[tuple[Annotated, Header | None]],
    stated: str,
    config: DetectionConfig,
    problems: Problems,
    is_known: bool,
) -> None:
    """Scripts write corners where a format has widths and heights, and the other way round."""
    rival = _RIVALS.get(stated)
    if rival is None:
        return
    own, other = (
        np.concatenate([_fitting(_as_written(*pair, name, config)) for pair in tried]) for name in (stated, rival)
    )
    # Among many true widths, some are less than their box's x.
    is_unlikely = rival.startswith("xyxy") and len(other) >= _MANY_BOXES and other.all()
    if is_known or is_unlikely or (other.mean() >= _FITTING_SHARE > own.mean()):
        meaning = "corners" if rival.startswith("xyxy") else "a corner, a width and a height"
        problems.warn(
            "", f'Boxes are read as {stated}, but they look like {meaning}. If so, set truth_format="{rival}".'
        )


def _convention(
    images: Sequence[tuple[Annotated, Header | None]],
    annotations: Annotations,
    config: DetectionConfig,
    problems: Problems,
) -> str:
    """The one convention that the numbers fit."""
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
    for name in (name for name in possible if name.endswith("unit") == fractions):
        fits = np.concatenate([_fitting(_as_written(*pair, name, config)) for pair in tried])
        reading = np.vstack([tidied(_on_grid(*pair, name, config)) for pair in tried])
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


def chosen_labels(found: Sequence[str], wanted: Sequence[str] | None) -> dict[str, str]:
    """The labels to ask for by their `label_key`, each in the spelling that it first has."""
    spellings = {label_key(label): label for label in reversed(found)}
    for label in wanted or ():
        if label_key(label) not in spellings:
            raise VisgeoError(f"The data has no label {label!r}. {suggestion(label, sorted(spellings.values()))}")
    return {key: spellings[key] for key in sorted(map(label_key, wanted) if wanted else spellings)}


def _headers(
    annotations: Annotations, config: DetectionConfig, problems: Problems
) -> list[tuple[Annotated, Header | None]]:
    if annotations.published_layout and config.truth_format in (None, "xyxy_1000") and not config.truth_frame:
        return [(image, None) for image in annotations.images]  # already on the grid, so no image is opened
    opened: list[tuple[Annotated, Header | None]] = []
    deep = 0
    for image in tqdm(annotations.images, "Reading image sizes", delay=3, leave=False, disable=None):
        with problems.within(image.split), problems.at(image.where):
            source = image.source()
            with problems.at(image.where if isinstance(source, bytes) else source):
                opened.append((image, header := read_header(source)))
                deep += header.is_deep
                if header.is_deep and deep <= _MEASURED_DEEP_PICTURES and (note := note_on_depth(source)):
                    problems.warn(image.where, note)
    return opened


def label_images(
    annotations: Annotations, config: DetectionConfig, problems: Problems
) -> tuple[list[Labelled], list[str]]:
    """Each image with its truth, and the labels to ask for."""
    images = _headers(annotations, config, problems)
    problems.raise_errors()
    convention = _convention(images, annotations, config, problems)
    found = list(dict.fromkeys(box.label for image, _ in images for box in image.boxes))
    # A label that is asked for may have no box at all, as in a set of negatives.
    without_boxes = (annotations.declared_labels if found else config.labels) if config.labels else None
    labels = chosen_labels([*found, *(without_boxes or ())], config.labels)
    spelled = {label: labels.get(label_key(label)) for label in found}
    labelled = []
    for image, header in images:
        stored, sure = _is_over_stored_pixels(image, header, convention, config) if header else (False, True)
        if not sure:
            frame = "stored" if stored else "upright"
            problems.warn(
                image.where, f"the image has EXIF rotation; its boxes are taken as {frame}. truth_frame overrides it."
            )
        if header and image.stated_size not in (None, header.size, header.stored_size):
            problems.warn(image.where, "the stated size is not the image's, so its boxes are scaled to fit.")
        boxes = tidied(_on_grid(image, header, convention, config)).round(4)
        kept, seen = [], set()
        for index, (box, area) in enumerate(zip(image.boxes, areas(boxes).tolist(), strict=True)):
            key = box.numbers, spelled[box.label], box.ignore
            if key in seen and not annotations.published_layout:
                problems.warn(box.where, "a box that is written twice counts once.")
            elif spelled[box.label] and area > 0:
                kept.append(index)
                seen.add(key)
            elif spelled[box.label]:
                problems.warn(box.where, "a box with no area inside the image is skipped.")
        names = [spelled[image.boxes[index].label] or "" for index in kept]
        ignored = [image.boxes[index].ignore for index in kept]
        image.boxes = []  # frees them as it goes
        labelled.append(Labelled(image, header.size if header else None, boxes[kept], names, ignored))
    if not any(one.labels for one in labelled):
        if any(spelled.values()) or not config.labels:
            raise VisgeoError(
                f"{config.path or config.dataset_repo_id} holds no box with area. Check the source and truth_format; "
                "for a set with nothing to find, name what to ask for in labels."
            )
        problems.warn("", "No image holds any of these labels, so the right answer is always an empty list.")
    for label in filter(_GARBLED.fullmatch, labels.values()):
        problems.warn("", f"The label {label!r} looks garbled. Save its file as UTF-8.")
    return labelled, list(labels.values())
