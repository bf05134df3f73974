"""What every reader yields: images, with their boxes as the files write them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import fold
from visgeo.images import IMAGE_SUFFIXES, Size
from visgeo.inputs.folders import Folder

UNLABELLED = "the image has no labels, and is skipped."
NO_IMAGE = "no image lies where this label file would have it, so it is skipped."
NOT_AN_AREA = "a shape that has no area, such as a point or a line, is skipped."


class WrittenBox(NamedTuple):
    numbers: tuple[float, ...]
    label: str
    ignore: bool
    where: str


@dataclass(slots=True)
class Annotated:
    id: str
    source: Callable[[], bytes | Path]
    where: str
    split: str | None = None
    stated_size: Size | None = None
    boxes: list[WrittenBox] = field(default_factory=list)


@dataclass
class Annotations:
    images: list[Annotated]
    conventions: Sequence[str]  # those that the files leave possible
    files: list[Path] = field(default_factory=list)  # the annotation files that were read
    published_layout: bool = False  # the hub dataset's own columns
    declared_labels: Sequence[str] = ()  # those that the files name, with or without a box
    look_like_corners: bool = False  # though the format has widths and heights


def number(value: Any) -> float:
    """A finite number, also from text with a decimal comma."""
    try:
        found = float(value.replace(",", ".").replace("−", "-") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        found = math.nan
    if isinstance(value, bool) or not math.isfinite(found):
        raise VisgeoError(f"{brief(value)} is not a number. Fix the box.")
    return found


def is_set(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


def written_box(numbers: Any, label: Any, ignore: bool, where: str) -> WrittenBox:
    if not isinstance(numbers, list | tuple) or len(numbers) != 4:
        raise VisgeoError(f"The box {brief(numbers)} is not four numbers. Fix or remove it.")
    if not isinstance(label, str | int) or not str(label).strip():
        raise VisgeoError("A box has no label. Give it one, or remove it.")
    return WrittenBox(tuple(map(number, numbers)), " ".join(str(label).split()), ignore, where)


def stated_size(width: Any, height: Any) -> Size | None:
    """Tools write 0, or nothing, where they did not look."""
    try:
        size = round(number(width)), round(number(height))
    except VisgeoError:
        return None
    return size if min(size) > 0 else None


def of_file(folder: Folder, image: Path, where: object, split: str | None = None) -> Annotated:
    return Annotated(folder.id_of(image), lambda: image, str(where), split or folder.split(image))


def hull_of_turned(corners: Sequence[float], degrees: Any) -> tuple[float, ...]:
    """The upright box around one that is turned about its centre, as CVAT writes them."""
    x1, y1, x2, y2 = corners
    cos, sin = (abs(part(math.radians(number(degrees)))) for part in (math.cos, math.sin))
    wider, taller = (((x2 - x1) * (cos - 1) + (y2 - y1) * sin) / 2, ((y2 - y1) * (cos - 1) + (x2 - x1) * sin) / 2)
    return x1 - wider, y1 - taller, x2 + wider, y2 + taller


def hull_of(points: Any) -> tuple[float, ...]:
    """The corners of the upright box around `points`, which are pairs of x and y."""
    if not isinstance(points, list) or not points or any(not isinstance(one, list) or len(one) != 2 for one in points):
        raise VisgeoError(f"{brief(points)} is not a list of x and y pairs. Fix or remove the shape.")
    xs, ys = ([number(point[axis]) for point in points] for axis in (0, 1))
    return min(xs), min(ys), max(xs), max(ys)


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
        return fold(annotation.stem) in self._by_stem

    def at_its_place(self, annotation: Path) -> list[Path]:
        """The images beside `annotation`, or where a parallel tree of images has them."""
        return self._by_place.get((*_place(annotation.parent), fold(annotation.stem)), [])

    def of(self, annotation: Path, stated_name: str = "") -> Path:
        candidates = self.at_its_place(annotation) or self._by_stem[fold(annotation.stem)]
        candidates = [path for path in candidates if fold(path.name) == fold(stated_name)] or candidates
        steps = [annotation.parent.name, candidates[0].name]
        if len({path.suffix.lower() for path in candidates}) > 1:
            steps[-1] = annotation.stem  # which favours none of them
        return self._folder.closest(candidates, steps, annotation.parent, self._folder.split(annotation))

    def warn_of_unlabelled(self, images: Iterable[Annotated], problems: Problems) -> None:
        labelled = {image.source() for image in images}
        for path in self.all:
            if path not in labelled:
                problems.warn(path, UNLABELLED)


@lru_cache(maxsize=64)
def _place(folder: Path) -> tuple[str, ...]:
    """Parallel trees of images and annotations differ only in such a folder's name."""
    steps = map(fold, folder.absolute().parts)
    return tuple(step for step in steps if step not in ("images", "jpegimages", "labels", "annotations"))
