"""Turns boxes as files write them into truth: on the grid, over the upright image."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from object_detection_vl.config import DetectionConfig
from object_detection_vl.conventions import convention_of, is_over_stored_pixels, on_grid
from object_detection_vl.formats.annotations import Annotated, Annotations
from object_detection_vl.frames import tidied
from object_detection_vl.scoring import label_key
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.images import Header, Size, note_on_depth, read_header
from visgeo.matching import Floats, areas

_MEASURED_DEEP_PICTURES = 20  # their depth takes a full decoding to tell
_GARBLED = re.compile("[\x80-\xff\ufffd ]{2,}")  # another code page, read as Western European


@dataclass(slots=True)
class Labelled:
    """A labelled image holds the boxes that count for it, on the grid and over the upright picture."""

    image: Annotated
    size: Size | None  # upright; None until the image is opened
    boxes: Floats
    labels: list[str]
    ignored: list[bool]
    others: Sequence[dict[str, Any]] = ()  # the objects whose labels are not asked for, where they are kept

    def truth(self) -> list[dict[str, Any]]:
        """Lists the image's objects in the form that `score` takes as truth."""
        objects = []
        for box, label, is_ignored in zip(self.boxes.tolist(), self.labels, self.ignored, strict=True):
            item = {"bbox_2d": box, "label": label}
            if is_ignored:
                item["ignore"] = True
            objects.append(item)
        return objects


def chosen_labels(present: Sequence[str], wanted: Sequence[str] | None) -> dict[str, str]:
    """Returns the labels to ask for by their `label_key`, each in the spelling that it first has in `present`."""
    spellings = {label_key(label): label for label in reversed(present)}
    for label in wanted or ():
        if label_key(label) not in spellings:
            raise VisgeoError(f"The data has no label {label!r}. {suggestion(label, sorted(spellings.values()))}")
    keys = sorted(map(label_key, wanted or ())) or sorted(spellings)
    return {key: spellings[key] for key in keys}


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
                header = read_header(source)
                opened.append((image, header))
                deep += header.is_deep
                if header.is_deep and deep <= _MEASURED_DEEP_PICTURES:
                    note = note_on_depth(source)
                    if note:
                        problems.warn(image.where, note)
    return opened


def _warn_of_frame(
    image: Annotated, header: Header, convention: str, config: DetectionConfig, problems: Problems
) -> None:
    """Warns where the boxes may have been drawn on another rotation or size of the picture."""
    is_stored, is_sure = is_over_stored_pixels(image, header, convention, config)
    if not is_sure:
        frame = "stored" if is_stored else "upright"
        problems.warn(
            image.where, f"the image has EXIF rotation; its boxes are taken as {frame}. truth_frame overrides it."
        )
    if image.stated_size not in (None, header.size, header.stored_size):
        problems.warn(image.where, "the stated size is not the image's, so its boxes are scaled to fit.")


def label_images(
    annotations: Annotations, config: DetectionConfig, problems: Problems, keeps_others: bool = False
) -> tuple[list[Labelled], list[str]]:
    """Returns each image with its truth, and the labels to ask for. If it `keeps_others`, no object is forgotten."""
    images = _headers(annotations, config, problems)
    problems.raise_errors()
    convention = convention_of(images, annotations, config, problems)
    present = list(dict.fromkeys(box.label for image, _ in images for box in image.boxes))
    # A label that is asked for may have no box at all, as in a set of negatives.
    without_boxes: Sequence[str] = ()
    if config.labels:
        without_boxes = annotations.declared_labels if present else config.labels
    labels = chosen_labels([*present, *without_boxes], config.labels)
    spelled = {label: labels.get(label_key(label)) for label in present}
    labelled = []
    for image, header in images:
        if header:
            _warn_of_frame(image, header, convention, config, problems)
        boxes = tidied(on_grid(image, header, convention, config)).round(4)
        kept, others, seen = [], [], set()
        for index, (box, area) in enumerate(zip(image.boxes, areas(boxes).tolist(), strict=True)):
            key = box.numbers, spelled[box.label], box.ignore
            if key in seen and not annotations.published_layout:
                problems.warn(box.where, "a box that is written twice counts once.")
            elif spelled[box.label] and area > 0:
                kept.append(index)
                seen.add(key)
            elif spelled[box.label]:
                problems.warn(box.where, "a box with no area inside the image is skipped.")
            elif keeps_others and area > 0:
                others.append({"bbox_2d": boxes[index].tolist(), "label": box.label})
        names = [spelled[image.boxes[index].label] or "" for index in kept]
        ignored = [image.boxes[index].ignore for index in kept]
        image.boxes = []  # frees them as it goes
        labelled.append(Labelled(image, header.size if header else None, boxes[kept], names, ignored, others or ()))
    if not any(entry.labels for entry in labelled):
        if any(spelled.values()) or not config.labels:
            raise VisgeoError(
                f"{config.path or config.dataset_repo_id} holds no box with area. Check the source and truth_format; "
                "for a set with nothing to find, name what to ask for in labels."
            )
        problems.warn("", "No image holds any of these labels, so the right answer is always an empty list.")
    for label in filter(_GARBLED.fullmatch, labels.values()):
        problems.warn("", f"The label {label!r} looks garbled. Save its file as UTF-8.")
    return labelled, list(labels.values())
