"""CVAT's XML: one file that lists either images with their shapes, or the tracks of a video."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import Annotated, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.cvat.shapes import read_boxes
from object_detection_vl.formats.cvat.tracks import EXPORT_AS_IMAGES, read_frames
from object_detection_vl.formats.picture_names import PictureFinder
from object_detection_vl.formats.xml_files import children, parse, root_tag, text_of
from visgeo.errors import MissingFile, Problems, VisgeoError, brief
from visgeo.files import fold, split_named
from visgeo.inputs.folders import Folder, name_parts


def claims(path: Path, stems: ImagesByStem) -> bool:
    """Tells whether `path` is CVAT's XML, whose root is <annotations>."""
    return path.suffix.lower() == ".xml" and root_tag(path) == "annotations"


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the XML files of `folder` that CVAT wrote."""
    return [path for path in folder.with_suffix({".xml"}) if claims(path, stems)]


def _name_in_subset(name: str, subset: str, its_subsets: set[str], folder: Folder, stems: ImagesByStem) -> str:
    """Puts the subset's folder before `name` where the picture lies in it.

    A project has a folder for each subset, and one `name` may stand for another picture in each of `its_subsets`.
    """
    folders_above: set[str] = set()
    for picture in stems.named(name_parts(name)[-1]):
        folders_above.update(map(fold, folder.parts(picture)[:-1]))
    if fold(subset) in folders_above and fold(subset) != fold(name_parts(name)[0]):
        return f"{subset}/{name}"
    if fold(subset) not in folders_above and folders_above & its_subsets:
        raise MissingFile(f"No file {brief(name)} is in the folder {brief(subset)}. Add it, or remove the entry.")
    return name


def _read_images(root: Any, path: Path, folder: Folder, stems: ImagesByStem, problems: Problems) -> list[Annotated]:
    subsets_by_name = defaultdict(set)
    for element in children(root, "image"):
        subsets_by_name[element.get("name", "")].add(fold(element.get("subset", "")))
    finder = PictureFinder(folder, stems)
    images = []
    for element in children(root, "image"):
        name, subset = element.get("name", ""), element.get("subset", "")
        split = split_named(subset) or folder.split(path)
        where = f"{path}:{element.sourceline}"
        with problems.within(split), problems.at(where):
            name = _name_in_subset(name, subset, subsets_by_name[name], folder, stems)
            image = of_file(folder, finder.find([name], path.parent, split), where, split)
            image.stated_size = stated_size(element.get("width"), element.get("height"))
            image.boxes = read_boxes(element, path, problems)
            images.append(image)
    return images


def _read_file(path: Path, folder: Folder, stems: ImagesByStem, dataset: Annotations, problems: Problems) -> None:
    root = parse(path)
    has_images, has_tracks = bool(children(root, "image")), bool(children(root, "track"))
    if has_images == has_tracks:
        raise VisgeoError(f"{path}: the file must list either images or tracks. {EXPORT_AS_IMAGES}")
    labels = [text_of(label, "name") for group in root.iter("labels") for label in children(group, "label")]
    dataset.declared_labels = [*dataset.declared_labels, *filter(None, labels)]
    if has_tracks:
        dataset.images += read_frames(root, path, folder, stems, problems)
    else:
        dataset.images += _read_images(root, path, folder, stems, problems)


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads CVAT files, of images or of a video's tracks, into one dataset."""
    dataset = Annotations([], ["xyxy_pixels"], paths)
    for path in paths:
        with problems.within(folder.split(path)), problems.at():
            _read_file(path, folder, stems, dataset, problems)
    return dataset
