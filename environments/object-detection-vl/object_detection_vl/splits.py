"""Divides a dataset's images into eval and train."""

from collections import defaultdict
from dataclasses import replace

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats.annotations import Annotated
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.files import split_named
from visgeo.sampling import digest, eval_count


def _short_first(image_id: str) -> tuple[int, str]:
    return len(image_id), image_id


def without_repeats(images: list[Annotated], problems: Problems) -> list[Annotated]:
    """Keeps an image that is listed twice once, with all its boxes, and outside train if either listing is."""
    first: dict[str, Annotated] = {}
    for image in images:
        kept = first.setdefault(image.id, image)
        if kept is not image:
            problems.warn(image.where, "the image is listed again, and is used once.")
            known = {box[:3] for box in kept.boxes}
            kept.boxes += [box for box in image.boxes if box[:3] not in known]
            if kept.split in (None, "train"):
                kept.split = image.split
    return sorted(first.values(), key=lambda image: _short_first(image.id))


def excuse_absent_splits(images: list[Annotated], config: DetectionConfig, problems: Problems) -> None:
    """Turns the errors of a split that has no image at all into one warning.

    Such a split was not downloaded, which is an error only if `dataset_split` asks for it.
    """
    present = {image.split for image in images}
    asked = config.dataset_split and (split_named(config.dataset_split) or config.dataset_split)
    with_missing_files = {error.split for error in problems.errors if error.is_missing_file}
    absent = with_missing_files - present - {None, asked}
    # Train alone must not stand in for the images that are to be evaluated.
    if present.isdisjoint({"validation", "test"}):
        absent &= {"test"} if present else set()
    for split in sorted(map(str, absent)):
        problems.warn("", f"No image of the {split} split is there, so that split is left out.")
    problems.errors = [error for error in problems.errors if error.split not in absent]


def eval_split(images: list[Annotated], config: DetectionConfig, problems: Problems) -> str | None:
    """Returns the name of the dataset's own split to evaluate on, or None if it has none."""
    faulty = {error.split for error in problems.errors if error.split}
    names = {image.split for image in images if image.split} | faulty
    if config.dataset_split is None:
        if "eval_set_size" in config.model_fields_set and len(names) == 1:
            return None
        has_test_boxes = "test" in faulty or any(image.boxes for image in images if image.split == "test")
        if {"test", "validation"} <= names and not has_test_boxes:
            problems.warn("", "The test split has no box, so validation is evaluated. dataset_split overrides it.")
            return "validation"
        for name in ("test", "validation"):
            if name in names:
                return name
        return None
    wanted = split_named(config.dataset_split) or config.dataset_split
    if wanted not in names:
        way_out = suggestion(config.dataset_split, sorted(names)) if names else "Leave dataset_split out."
        raise VisgeoError(f"The data has no split {config.dataset_split!r}. {way_out}")
    return wanted


def split(
    images: list[Annotated], config: DetectionConfig, own: str | None, published_layout: bool
) -> tuple[list[int], list[int]]:
    """Returns the positions in `images` of the eval images and of the train images.

    `own` is the dataset's own eval split, if it has one. The phrases of one image stay together.
    """
    rows_of: dict[str, list[int]] = defaultdict(list)
    for position, image in enumerate(images):
        rows_of[image.image_id or image.id].append(position)
    image_ids = sorted(rows_of, key=_short_first)
    distinct = [replace(images[rows_of[image_id][0]], id=image_id) for image_id in image_ids]

    def rows_at(positions: list[int]) -> list[int]:
        return [row for position in positions for row in rows_of[image_ids[position]]]

    evaluated, train = _split_distinct(distinct, config, own, published_layout)
    return rows_at(evaluated), rows_at(train)


def _split_distinct(
    images: list[Annotated], config: DetectionConfig, own: str | None, published_layout: bool
) -> tuple[list[int], list[int]]:
    if config.evaluate_on == "all" or (published_layout and not own and "eval_set_size" not in config.model_fields_set):
        return list(range(len(images))), []

    def shuffled_place(position: int) -> str:
        # Hashing the file's own name gives one dataset the same split in every format.
        file_name = images[position].id.rpartition("/")[2]
        return digest(config.seed, file_name)

    order = sorted(range(len(images)), key=shuffled_place)
    if own:
        evaluated = [position for position, image in enumerate(images) if image.split == own]
        train_splits = {None, "train"} - {own}
        train = [position for position in order if images[position].split in train_splits]
        return evaluated, train
    held_out = eval_count(len(images), config.eval_set_size)
    return order[:held_out], order[held_out:]
