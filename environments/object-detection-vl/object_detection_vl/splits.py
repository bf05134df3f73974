"""Divides a dataset's images into eval and train."""

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats.annotations import Annotated
from visgeo.errors import Problems, VisgeoError, suggestion
from visgeo.files import split_named
from visgeo.sampling import digest, eval_count


def without_repeats(images: list[Annotated], problems: Problems) -> list[Annotated]:
    """An image that is listed twice is kept once, with all its boxes, and outside train if either listing is."""
    first: dict[str, Annotated] = {}
    for image in images:
        kept = first.setdefault(image.id, image)
        if kept is not image:
            problems.warn(image.where, "the image is listed again, and is used once.")
            known = {box[:3] for box in kept.boxes}
            kept.boxes += [box for box in image.boxes if box[:3] not in known]
            kept.split = image.split if kept.split in (None, "train") else kept.split
    return sorted(first.values(), key=lambda image: (len(image.id), image.id))


def excuse_absent_splits(images: list[Annotated], config: DetectionConfig, problems: Problems) -> None:
    """A split of which no image is there was not downloaded. That is no error, unless `dataset_split` asks for it."""
    present = {image.split for image in images}
    asked = config.dataset_split and (split_named(config.dataset_split) or config.dataset_split)
    absent = {error.split for error in problems.errors if error.is_missing_file} - present - {None, asked}
    # Train alone must not stand in for the images that are to be evaluated.
    if present.isdisjoint({"validation", "test"}):
        absent &= {"test"} if present else set()
    for split in sorted(map(str, absent)):
        problems.warn("", f"No image of the {split} split is there, so that split is left out.")
    problems.errors = [error for error in problems.errors if error.split not in absent]


def eval_split(images: list[Annotated], config: DetectionConfig, problems: Problems) -> str | None:
    """The dataset's own split to evaluate on, if it has one."""
    faulty = {error.split for error in problems.errors if error.split}
    names = {image.split for image in images if image.split} | faulty
    if config.dataset_split is None:
        if "eval_set_size" in config.model_fields_set and len(names) == 1:
            return None
        has_test_boxes = "test" in faulty or any(image.boxes for image in images if image.split == "test")
        if {"test", "validation"} <= names and not has_test_boxes:
            problems.warn("", "The test split has no box, so validation is evaluated. dataset_split overrides it.")
            return "validation"
        return next((name for name in ("test", "validation") if name in names), None)
    wanted = split_named(config.dataset_split) or config.dataset_split
    if wanted not in names:
        way_out = suggestion(config.dataset_split, sorted(names)) if names else "Leave dataset_split out."
        raise VisgeoError(f"The data has no split {config.dataset_split!r}. {way_out}")
    return wanted


def split(
    images: list[Annotated], config: DetectionConfig, own: str | None, published_layout: bool
) -> tuple[list[int], list[int]]:
    """The positions in `images` of eval and of train."""
    if config.evaluate_on == "all" or (published_layout and not own and "eval_set_size" not in config.model_fields_set):
        return list(range(len(images))), []
    # Hashing the file's own name gives one dataset the same split in every format.
    order = sorted(range(len(images)), key=lambda at: digest(config.seed, images[at].id.rpartition("/")[2]))
    if own:
        train = [at for at in order if images[at].split in (None, "train") and images[at].split != own]
        return [at for at, image in enumerate(images) if image.split == own], train
    held_out = eval_count(len(images), config.eval_set_size)
    return order[:held_out], order[held_out:]
