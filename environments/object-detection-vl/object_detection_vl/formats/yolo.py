"""YOLO: a text file for each image, with class names in data.yaml or classes.txt."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from object_detection_vl.formats.annotations import Annotations, ImagesByStem, WrittenBox, number, of_file, written_box
from visgeo.errors import Problems, VisgeoError, brief, first_line
from visgeo.files import fold, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

_CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_YAML = (".yaml", ".yml")
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_NOT_A_FRACTION = 1.5


def _settings(path: Path) -> dict[str, Any]:
    """Every value stays text, so that a class named `no` is not False."""
    text = read_text(path)
    try:
        try:
            document = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:  # a Windows path in double quotes reads as bad escapes
            document = yaml.load(text.replace("\\", "/"), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise VisgeoError(
            f"{path}:{line}: not valid YAML ({getattr(error, 'problem', first_line(error))}). Fix it."
        ) from None
    return {fold(str(key)): value for key, value in document.items()} if isinstance(document, dict) else {}


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """The files with class names, the likeliest first."""
    if not any(stems.has(path) for path in folder.with_suffix({".txt"})):
        return []
    settings = [path for path in folder.with_suffix(_YAML) if re.search(r"(?im)^\W*names\W*:", read_text(path))]
    settings.sort(key=lambda path: (len(path.parts), fold(path.stem) != "data"))
    lists = [path for name in _CLASS_LISTS for path in folder.named(name)] + folder.with_suffix({".names"})
    if not settings + lists and not folder.with_suffix({".json", ".jsonl", ".xml"}):
        raise VisgeoError(
            f"{folder.root} has YOLO labels but no class names. Add a data.yaml or a classes.txt, "
            "or name the folder above that has one."
        )
    return settings + lists


def _names(path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    names = settings.get("names") if settings else read_text(path).split("\n")
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(name for name in names if str(name).strip())}
    if not isinstance(names, dict) or not names:
        raise VisgeoError(f"{path}: no class names. List them under `names`, or one a line in classes.txt.")
    return names


def _listed(value: str, folder: Folder, images: list[Path]) -> list[Path]:
    """The images that a `train`, `val` or `test` entry means. Its leading folders are often stale."""
    steps = [fold(step) for step in name_parts(value)]
    if steps[-1].endswith(".txt"):
        lines = [line for path in folder.named(steps[-1])[:1] for line in read_text(path).split("\n") if line.strip()]
        return [folder.find(line, folder.root) for line in lines]
    parents = {
        parent: [fold(step) for step in folder.parts(parent / "_")[:-1]] for parent in {one.parent for one in images}
    }
    for start in range(len(steps)):
        inside = {parent for parent, own in parents.items() if own[: len(steps) - start] == steps[start:]}
        if inside:
            return [image for image in images if image.parent in inside]
    return []


def _listed_splits(settings: dict[str, Any], folder: Folder, images: list[Path]) -> dict[Path, set[str | None]]:
    splits = defaultdict(set)
    for key in _SPLIT_KEYS:
        entry = settings.get(key)
        for value in filter(None, entry if isinstance(entry, list) else [entry]):
            for image in _listed(str(value), folder, images):
                splits[image].add(split_named(key))
    return splits


def _box(line: str, names: dict[str, Any], has_keypoints: bool, where: str) -> WrittenBox:
    cells = line.replace(";", " ").replace(", ", " ").split()
    index, *values = map(number, cells if len(cells) > 1 else line.split(","))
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


def _label_files(folder: Folder, stems: ImagesByStem, problems: Problems) -> dict[Path, Path]:
    """By image. Predictions and old copies lie around under the same names, so the usual place comes first."""
    texts = [path for path in folder.with_suffix({".txt"}) if fold(path.name) not in _CLASS_LISTS]
    in_place = {path for path in texts if stems.at_its_place(path)}
    found: dict[Path, Path] = {}
    for path in texts:
        if path in in_place or (not in_place and stems.has(path)):
            with problems.at(path):
                if (first := found.setdefault(stems.of(path), path)) != path:
                    raise VisgeoError(f"{first} labels the same image. Remove one of them.")
        elif stems.has(path) or "labels" in map(fold, folder.parts(path)[:-1]):
            problems.warn(path, "no image lies where this label file would have it, so it is skipped.")
    if not found:
        raise VisgeoError(
            f"{folder.root} holds no YOLO label file. Name the folder that holds the labels and the names."
        )
    return found


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    settings = {path: _settings(path) if path.suffix.lower() in _YAML else {} for path in paths}
    label_files = _label_files(folder, stems, problems)
    # Darknet has no data.yaml, only the lists.
    lists = {name: f"{name}.txt" for name in _SPLIT_KEYS if not any(map(stems.has, folder.named(f"{name}.txt")))}
    listed = _listed_splits(settings[paths[0]] or lists, folder, stems.all)

    @cache
    def classes_for(labels_folder: Path) -> tuple[dict[str, Any], bool]:
        """From the nearest list, since each folder that labelImg or a merge leaves may have its own."""
        nearest = max(paths, key=lambda path: len(path.parts) * labels_folder.is_relative_to(path.parent))
        return _names(nearest, settings[nearest]), "kpt_shape" in settings[nearest]

    def split_of(image: Path) -> str | None:
        # What is listed for train and for eval alike is in neither, and a seeded split takes over.
        splits = listed.get(image, set())
        own = "validation" if splits == {"validation", "test"} else next(iter(splits)) if len(splits) == 1 else None
        return own or folder.split(image)

    labelled_folders = {image.parent for image in label_files}
    labelled_splits = set(map(split_of, label_files))
    images = []
    for path in stems.all:
        image = of_file(folder, path, label_files.get(path, path), split_of(path))
        in_dataset = path in listed or "images" in map(fold, folder.parts(path))
        if path.parent not in labelled_folders and not (in_dataset and image.split in labelled_splits):
            problems.warn(path, "no image of its folder or split has labels, so it is skipped.")
            continue
        with problems.at(path):
            folder.inside(path)
            images.append(image)
        if label_file := label_files.get(path):
            classes = classes_for(label_file.parent)
            for line_number, line in enumerate(read_text(label_file).split("\n"), start=1):
                if line := line.partition("#")[0].strip():
                    with problems.at(where := f"{label_file}:{line_number}"):
                        image.boxes.append(_box(line, *classes, where))
    return Annotations(images, ["cxcywh_unit"], [*paths, *label_files.values()])
