"""What every reader yields: images, with their boxes as the files write them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import fold
from visgeo.images import IMAGE_SUFFIXES, Size
from visgeo.inputs.folders import Folder, name_parts

UNLABELLED = "the image has no labels, and is skipped."
NO_IMAGE = "no image lies where this label file would have it, so it is skipped."


class WrittenBox(NamedTuple):
    """A written box has its four numbers in the file's own convention, and says `where` in the file it stands."""

    numbers: tuple[float, ...]
    label: str
    ignore: bool
    where: str


@dataclass(slots=True)
class Annotated:
    """An annotated image holds its written boxes, and a `source` that gives its file or bytes when called."""

    id: str
    source: Callable[[], bytes | Path]
    where: str
    split: str | None = None
    stated_size: Size | None = None
    boxes: list[WrittenBox] = field(default_factory=list)
    phrase: Any = None  # as a row writes it; the boxes are then just those that it names
    image_id: str | None = None  # where `id` names one of the image's phrases
    coco_id: str | None = None  # in its COCO file, by which a detector's results name it
    categories: Mapping[str, Any] | None = None  # that file's names for its category ids


@dataclass
class Annotations:
    """Annotations are what a reader makes of a dataset: its images, and what the files say about their boxes."""

    images: list[Annotated]
    conventions: Sequence[str]  # those that the files leave possible
    files: list[Path] = field(default_factory=list)  # the annotation files that were read
    published_layout: bool = False  # the hub dataset's own columns
    declared_labels: Sequence[str] = ()  # those that the files name, with or without a box
    look_like_corners: bool = False  # though the format has widths and heights


def number(value: Any) -> float:
    """Reads a finite number, also from text with a decimal comma, and raises VisgeoError for anything else."""
    try:
        parsed = float(value.replace(",", ".").replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if isinstance(value, bool) or not math.isfinite(parsed):
        raise VisgeoError(f"{brief(value)} is not a number. Fix the box.")
    return parsed


def is_set(flag: Any) -> bool:
    """Tells whether a flag such as `iscrowd` is on, in any of the ways that tools write it."""
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def written_box(numbers: Any, label: Any, ignore: bool, where: str) -> WrittenBox:
    """Makes a box from a file's values, and raises VisgeoError unless they are four numbers and a label."""
    if not isinstance(numbers, list | tuple) or len(numbers) != 4:
        raise VisgeoError(f"The box {brief(numbers)} is not four numbers. Fix or remove it.")
    if not isinstance(label, str | int) or not str(label).strip():
        raise VisgeoError("A box has no label. Give it one, or remove it.")
    return WrittenBox(tuple(map(number, numbers)), " ".join(str(label).split()), ignore, where)


def stated_size(width: Any, height: Any) -> Size | None:
    """Returns the picture size that a file states, or None. Tools write 0, or nothing, where they did not look."""
    try:
        size = round(number(width)), round(number(height))
    except VisgeoError:
        return None
    return size if min(size) > 0 else None


def of_file(folder: Folder, image: Path, where: object, split: str | None = None) -> Annotated:
    """Makes the entry, still without boxes, for the picture file `image`.

    Its folder gives the split if none is passed.
    """
    return Annotated(folder.id_of(image), lambda: image, str(where), split or folder.split(image))


class ImagesByStem:
    """Finds the image that belongs to a file of the same name."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.all = [path for path in folder.extra_files or folder.files if path.suffix.lower() in IMAGE_SUFFIXES]
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.all:
            for name in (fold(path.stem), fold(path.name)):
                self._by_stem[name].append(path)
                self._by_place[*_place(path.parent), name].append(path)

    def has(self, annotation: Path) -> bool:
        """Tells whether any image has the same name as the file `annotation`."""
        return fold(annotation.stem) in self._by_stem

    def named(self, name: str) -> list[Path]:
        """Returns the images that have this `name`, with or without their suffix."""
        return self._by_stem.get(fold(name), [])

    def at_its_place(self, annotation: Path) -> list[Path]:
        """Returns the images of its name that lie beside `annotation`, or where a parallel tree of images has them."""
        return self._by_place.get((*_place(annotation.parent), fold(annotation.stem)), [])

    def of(self, annotation: Path, stated_path: str = "") -> Path:
        """Returns the image of `annotation`. Among several of its name, the path that is written in the file helps."""
        stated = name_parts(stated_path)
        candidates = self.at_its_place(annotation) or self._by_stem[fold(annotation.stem)]
        candidates = [path for path in candidates if fold(path.name) == fold(stated[-1])] or candidates
        steps = [annotation.parent.name, candidates[0].name]
        if not any(fold(path.parent.name) == fold(annotation.parent.name) for path in candidates):
            steps[:-1] = stated[:-1] or steps[:-1]
        if len({path.suffix.lower() for path in candidates}) > 1:
            steps[-1] = annotation.stem  # which favours none of them
        return self._folder.closest(candidates, steps, annotation.parent, self._folder.split(annotation))

    def warn_of_unlabelled(self, images: Iterable[Annotated], problems: Problems) -> None:
        """Warns of each picture in the folder that is not among the annotated `images`."""
        labelled = {image.source() for image in images}
        for path in self.all:
            if path not in labelled:
                problems.warn(path, UNLABELLED)


@lru_cache(maxsize=64)
def _place(folder: Path) -> tuple[str, ...]:
    """Returns the steps of `folder` without those in which parallel trees of images and annotations differ."""
    steps = map(fold, folder.absolute().parts)
    return tuple(step for step in steps if step not in ("images", "jpegimages", "labels", "annotations"))
