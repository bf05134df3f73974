"""YOLO: a text file for each image, with class names in data.yaml or classes.txt."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from object_detection_vl.formats.annotations import (
    Annotations,
    ImagesByStem,
    WrittenBox,
    number,
    of_file,
    written_box,
)
from visgeo.errors import Problems, VisgeoError, brief, first_line
from visgeo.files import fold, read_text, split_named
from visgeo.folders import Folder, name_parts

_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "labels.txt", "_darknet.labels")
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
    """The file with the class names."""
    settings = [path for path in folder.with_suffix({".yaml", ".yml"}) if "names" in read_text(path).lower()]
    settings.sort(key=lambda path: (len(path.parts), fold(path.stem) != "data"))
    has_labels = any(stems.has(path) for path in folder.with_suffix({".txt"}))
    lists = [path for name in _CLASS_LISTS for path in folder.named(name)]
    if has_labels and not settings + lists and not folder.with_suffix({".json", ".jsonl", ".xml"}):
        raise VisgeoError(f"{folder.root} has YOLO labels but no class names. Add a data.yaml or a classes.txt.")
    return (settings + lists)[:1] if has_labels else []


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
    for key in ("train", "val", "valid", "validation", "test"):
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
    if len(values) in (4, 5) or has_keypoints:  # a fifth number is a confidence
        values = values[:4]
    elif len(values) >= 6 and len(values) % 2 == 0:
        xs, ys = values[::2], values[1::2]
        values = [(min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys)]
    else:
        raise VisgeoError(f"{brief(line)} is neither `class cx cy w h` nor a polygon. Fix the row.")
    if max(values, default=0) > _NOT_A_FRACTION:
        raise VisgeoError(f"{brief(line)} is not in fractions of the image. Divide by its width and height.")
    return written_box(values, names[f"{index:g}"], False, where)


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    settings = _settings(paths[0]) if paths[0].suffix.lower() in (".yaml", ".yml") else {}
    names = _names(paths[0], settings)
    label_files: dict[Path, Path] = {}
    for path in folder.with_suffix({".txt"}):
        if stems.has(path) and path != paths[0]:
            with problems.at(path):
                label_files[stems.of(path)] = path
        elif "labels" in map(fold, folder.parts(path)[:-1]) and fold(path.name) not in _CLASS_LISTS:
            problems.warn(path, "no image has this label file's name, so it is skipped.")
    listed = _listed_splits(settings, folder, stems.all)
    labelled_folders = {image.parent for image in label_files}
    label_folder_splits = {folder.split(path) for path in label_files.values()} | {
        split for image in label_files for split in listed.get(image, ())
    }
    images = []
    for path in stems.all:
        splits = listed.get(path, set())
        # An image that is listed in several splits is in none, and a seeded split takes over.
        image = of_file(folder, path, label_files.get(path, path), next(iter(splits)) if len(splits) == 1 else None)
        in_dataset = splits or "images" in map(fold, folder.parts(path))
        if path.parent not in labelled_folders and not (in_dataset and image.split in label_folder_splits):
            problems.warn(path, "no image of its folder or split has labels, so it is skipped.")
            continue
        with problems.at(path):
            folder.inside(path)
            lines = read_text(label_files[path]).split("\n") if path in label_files else []
            for line_number, line in enumerate(lines, start=1):
                if line := line.partition("#")[0].strip():
                    with problems.at(where := f"{label_files[path]}:{line_number}"):
                        image.boxes.append(_box(line, names, "kpt_shape" in settings, where))
            images.append(image)
    return Annotations(images, ["cxcywh_unit"], [paths[0], *label_files.values()])
