"""What a YOLO dataset's data.yaml says: where the dataset lies, and which images each split has."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from visgeo.errors import Problems, VisgeoError, first_line
from visgeo.files import fold, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

YAML_SUFFIXES = (".yaml", ".yml")
SPLIT_KEYS = ("train", "val", "valid", "validation", "test")


def names_classes(path: Path) -> bool:
    """Tells whether `path` is a YAML file with class names."""
    return path.suffix.lower() in YAML_SUFFIXES and bool(re.search(r"(?im)^\W*names\W*:", read_text(path)))


def read_settings(path: Path) -> dict[str, Any]:
    """Reads a data.yaml, with its keys folded. Every value stays text, so that a class named `no` is not False."""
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
    if not isinstance(document, dict):
        return {}
    return {fold(str(key)): value for key, value in document.items()}


def entries_of(settings: dict[str, Any]) -> list[tuple[str | None, str]]:
    """Returns each folder or list of images that `settings` name, with its split."""
    entries = []
    for key in SPLIT_KEYS:
        values = settings.get(key)
        if not isinstance(values, list):
            values = [values]
        for value in filter(None, values):
            entries.append((split_named(key), str(value)))
    return entries


def _settings_file(source: Path) -> Path | None:
    """Returns the YAML file with class names that `source` is or holds. One that is named "data" comes first."""
    candidates = [source]
    if source.is_dir():
        candidates = sorted(source.iterdir(), key=lambda path: fold(path.stem) != "data")
    for path in candidates:
        if path.is_file() and names_classes(path):
            return path
    return None


def root_elsewhere(source: Path, images_dir: Path | None) -> tuple[Path, Path] | None:
    """Returns the YAML file of `source` and the folder in its `path:`, if the data lies outside the file's folder."""
    file = _settings_file(source)
    if file is None:
        return None
    settings = read_settings(file)
    if not isinstance(settings.get("path"), str):
        return None
    home = file.absolute().parent.resolve()
    root = (home / settings["path"].replace("\\", "/").replace("\0", "")).resolve()
    listed = [(root / value.replace("\0", "")).resolve() for _, value in entries_of(settings)]
    if all(path.is_relative_to(home) or not path.exists() for path in listed):
        return None  # such a path is often left over from another machine
    allowed = images_dir.resolve() if images_dir else None
    if allowed is None or not (root.is_relative_to(allowed) or allowed.parent == root):
        raise VisgeoError(
            f"{file}: path: names {root}, which is outside the file's folder. To allow it, give that as images_dir."
        )
    return file, root


def _images_in_list(steps: list[str], folder: Folder, problems: Problems) -> list[Path]:
    """Returns the images in the text file that the path `steps` lead to, which names one on each line."""
    lists = folder.named(steps[-1])
    if not lists:
        return []
    path = folder.closest(lists, steps, folder.root, None)
    images = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            with problems.at(f"{path}:{number}"):
                images.append(folder.find(line, path.parent))
    return images


def _listed(value: str, folder: Folder, images: list[Path], problems: Problems) -> list[Path]:
    """Returns the images that a `train`, `val` or `test` entry means. Its leading folders are often stale."""
    steps = [fold(step) for step in name_parts(value)]
    if steps[-1].endswith(".txt"):
        return _images_in_list(steps, folder, problems)
    parents = {}
    for parent in {image.parent for image in images}:
        parents[parent] = [fold(step) for step in folder.parts(parent / "_")[:-1]]
    for start in range(len(steps)):
        inside = {parent for parent, own in parents.items() if own[: len(steps) - start] == steps[start:]}
        if inside:
            return [image for image in images if image.parent in inside]
    return []


def listed_splits(
    settings: dict[str, Any], folder: Folder, images: list[Path], problems: Problems
) -> dict[Path, set[str | None]]:
    """Returns the splits in which `settings` list each of `images`."""
    splits = defaultdict(set)
    for split, value in entries_of(settings):
        with problems.within(split), problems.at():
            for image in _listed(f"{settings.get('path') or '.'}/{value}", folder, images, problems):
                splits[image].add(split)
    return splits
