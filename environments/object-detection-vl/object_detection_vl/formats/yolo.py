"""YOLO: a text file for each image, with class names in data.yaml or classes.txt."""

from collections import Counter
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import (
    NO_IMAGE,
    Annotations,
    ImagesByStem,
    WrittenBox,
    number,
    of_file,
    written_box,
)
from object_detection_vl.formats.yolo_settings import (
    SPLIT_KEYS,
    YAML_SUFFIXES,
    entries_of,
    listed_splits,
    names_classes,
    read_settings,
)
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import fold, read_text
from visgeo.images import IMAGE_SUFFIXES
from visgeo.inputs.folders import Folder

SUFFIXES = (*YAML_SUFFIXES, ".txt", ".names", ".labels", ".data")

_CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_NOT_A_FRACTION = 1.5


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the files of `folder` that hold class names, the likeliest first, if it has YOLO labels."""
    if not any(stems.has(path) for path in folder.with_suffix({".txt"})):
        return []
    settings = list(filter(names_classes, folder.with_suffix(YAML_SUFFIXES)))
    settings.sort(key=lambda path: (len(path.parts), fold(path.stem) != "data"))
    lists = []
    for name in _CLASS_LISTS:
        lists += folder.named(name)
    lists += folder.with_suffix({".names"})
    if not settings + lists and not folder.with_suffix({".json", ".jsonl", ".xml"}):
        raise VisgeoError(
            f"{folder.root} has YOLO labels but no class names. Add a data.yaml or a classes.txt, "
            "or name the folder above that has one."
        )
    return settings + lists


def _names(path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    names = settings.get("names") if settings else read_text(path).split("\n")
    if isinstance(names, list):
        filled = [name for name in names if str(name).strip()]
        names = {str(index): name for index, name in enumerate(filled)}
    if not isinstance(names, dict) or not names:
        raise VisgeoError(f"{path}: no class names. List them under `names`, or one a line in classes.txt.")
    return names


def box_of_row(line: str, names: dict[str, Any], has_keypoints: bool, where: str) -> WrittenBox:
    """Reads the box of one row of a label file, whose classes have these `names`."""
    cells = line.replace(";", " ").replace(", ", " ").split()
    if len(cells) <= 1:
        cells = line.split(",")
    index, *values = map(number, cells)
    if f"{index:g}" not in names:
        raise VisgeoError(f"Class {index:g} has no name; there are {len(names)}, counted from 0. Add it to the names.")
    if len(values) in (4, 5) or has_keypoints:  # an odd last number is a confidence
        values = values[:4]
    elif len(values) >= 6:
        xs, ys = values[:-1:2], values[1::2]
        values = [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
    else:
        raise VisgeoError(f"{brief(line)} is neither `class cx cy w h` nor a polygon. Fix the row.")
    if max(values, default=0) > _NOT_A_FRACTION:
        raise VisgeoError(f"{brief(line)} is not in fractions of the image. Divide by its width and height.")
    return written_box(values, names[f"{index:g}"], False, where)


def _starts_with_a_row(path: Path) -> bool:
    cells = read_text(path).split()[:5]
    return len(cells) == 5 and all(cell.replace(".", "", 1).isdecimal() for cell in cells)


def _label_files(folder: Folder, stems: ImagesByStem, images: Collection[Path], problems: Problems) -> dict[Path, Path]:
    """Returns the label file of each of `images` that has one.

    Predictions and old copies lie around under the same names, so the usual place comes first.
    """
    texts = [path for path in folder.with_suffix({".txt"}) if fold(path.name) not in _CLASS_LISTS]
    in_place = {path for path in texts if stems.at_its_place(path)}
    by_image: dict[Path, Path] = {}
    for path in texts:
        if path in in_place and not any(image in images for image in stems.at_its_place(path)):
            continue
        if path in in_place or (not in_place and stems.has(path)):
            with problems.within(folder.split(path)), problems.at(path):
                first = by_image.setdefault(stems.of(path), path)
                if first != path:
                    raise VisgeoError(f"{first} labels the same image. Remove one of them.")
        elif stems.has(path) or "labels" in map(fold, folder.parts(path)[:-1]) or _starts_with_a_row(path):
            problems.warn(path, NO_IMAGE)
    if not by_image:
        raise VisgeoError(
            f"{folder.root} holds no YOLO label file. Name the folder that holds the labels and the names."
        )
    return by_image


def _in_dataset(
    settings: dict[str, Any],
    listed: dict[Path, set[str | None]],
    folder: Folder,
    images: list[Path],
    problems: Problems,
) -> list[Path]:
    """The `images` that data.yaml lists. For an entry that matches nothing, a folder named for its split stands in."""
    if not settings or not listed:
        return images
    unmatched = {split for split, _ in entries_of(settings)}.difference(*listed.values())
    kept = [image for image in images if image in listed or folder.split(image) in unmatched]
    for parent, count in Counter(image.parent for image in set(images).difference(kept)).items():
        problems.warn(parent, f"{count:,} image(s) that the YAML file does not list are left out.")
    return kept


def _holds_no_names(path: Path, stems: ImagesByStem) -> bool:
    """Tells whether `path` is a label file, a list of images or Darknet's obj.data."""
    if path.suffix.lower() != ".txt" or fold(path.name) in _CLASS_LISTS:
        return path.suffix.lower() == ".data"
    first_line = read_text(path).strip().partition("\n")[0].strip()
    return stems.has(path) or _starts_with_a_row(path) or Path(first_line).suffix.lower() in IMAGE_SUFFIXES


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads a YOLO dataset, whose class names are in `paths`.

    If the user named another file of the dataset, the names are looked for beside it.
    """
    named = paths[0]
    if not _holds_no_names(named, stems):
        return _read_dataset(paths, stems.all, folder, stems, problems)
    name_files = files(folder, stems)
    if not name_files:
        raise VisgeoError(f"{named} holds no class names. Name the folder that holds the images, labels and names.")
    pictures = [stems.of(named)] if stems.has(named) else stems.all
    return _read_dataset(name_files, pictures, folder, stems, problems)


def _read_rows(
    label_file: Path, names: dict[str, Any], has_keypoints: bool, split: str | None, problems: Problems
) -> list[WrittenBox]:
    boxes = []
    for line_number, line in enumerate(read_text(label_file).split("\n"), start=1):
        row = line.partition("#")[0].strip()
        if row:
            where = f"{label_file}:{line_number}"
            with problems.within(split), problems.at(where):
                boxes.append(box_of_row(row, names, has_keypoints, where))
    return boxes


def _read_dataset(
    paths: list[Path], pictures: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems
) -> Annotations:
    @cache
    def settings_in(path: Path) -> dict[str, Any]:
        return read_settings(path) if path.suffix.lower() in YAML_SUFFIXES else {}

    # Darknet has no data.yaml, only the lists.
    lists = {}
    for key in SPLIT_KEYS:
        labels_an_image = any(map(stems.has, folder.named(f"{key}.txt")))
        if not labels_an_image:
            lists[key] = f"{key}.txt"
    listed = listed_splits(settings_in(paths[0]) or lists, folder, stems.all, problems)
    wanted = _in_dataset(settings_in(paths[0]), listed, folder, pictures, problems)
    label_files = _label_files(folder, stems, set(wanted), problems)

    @cache
    def classes_for(labels_folder: Path) -> tuple[dict[str, Any], bool]:
        """Returns the class names for a folder of labels, and whether its rows have key points.

        They come from the nearest list, since each folder that labelImg or a merge leaves may have its own.
        """
        nearest = max(paths, key=lambda path: len(path.parts) * labels_folder.is_relative_to(path.parent))
        return _names(nearest, settings_in(nearest)), "kpt_shape" in settings_in(nearest)

    def split_of(image: Path) -> str | None:
        # What is listed for train and for eval alike is in neither, and a seeded split takes over.
        splits = listed.get(image, set())
        if splits == {"validation", "test"}:
            return "validation"
        if len(splits) == 1:
            return next(iter(splits)) or folder.split(image)
        return folder.split(image)

    labelled_folders = {image.parent for image in label_files}
    labelled_splits = set(map(split_of, label_files))
    images = []
    for path in wanted:
        image = of_file(folder, path, label_files.get(path, path), split_of(path))
        in_dataset = path in listed or "images" in map(fold, folder.parts(path))
        if path.parent not in labelled_folders and not (in_dataset and image.split in labelled_splits):
            problems.warn(path, "no image of its folder or split has labels, so it is skipped.")
            continue
        with problems.within(image.split), problems.at(path):
            folder.inside(path)
            images.append(image)
        label_file = label_files.get(path)
        if label_file:
            names, has_keypoints = classes_for(label_file.parent)
            image.boxes += _read_rows(label_file, names, has_keypoints, image.split, problems)
    first_label_file = next(iter(label_files.values()))
    names, _ = classes_for(first_label_file.parent)
    declared = [str(name) for name in names.values()]
    return Annotations(images, ["cxcywh_unit"], [*paths, *label_files.values()], declared_labels=declared)
