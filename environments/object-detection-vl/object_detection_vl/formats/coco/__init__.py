"""COCO and LVIS JSON: one file, or one for each split."""

from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import Annotated, Annotations, ImagesByStem, of_file, stated_size
from object_detection_vl.formats.coco.objects import add_boxes, id_key, is_tag
from object_detection_vl.formats.picture_names import PictureFinder
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import read_json, read_text, split_named
from visgeo.inputs.folders import Folder, name_parts

# COCO ships these beside the instances, for the same images.
_OTHER_TASKS = ("captions_", "person_keypoints_", "image_info_", "panoptic_", "stuff_")
_NOT_EXHAUSTIVE = (
    "LVIS boxes only some of its categories in each image, so a right box of another counts as wrong here. "
    "Scores do not compare with LVIS's own."
)
_NAME_KEYS = ("file_name", "coco_url", "path", "filename", "flickr_url", "url")  # LVIS has only the addresses


def is_coco(path: Path, stems: ImagesByStem) -> bool:
    """Tells whether the JSON file `path` is in COCO's layout. One that is named as a picture needs all three lists."""
    if stems.has(path):
        text = read_text(path)
        return all(f'"{key}"' in text for key in ("images", "annotations", "categories"))
    try:
        return _looks_like_coco(read_json(path))
    except VisgeoError:  # a damaged one is reported when it is read
        text = read_text(path)
        return not text.strip() or any(f'"{key}"' in text for key in ("images", "annotations", "categories", "info"))


def files(folder: Folder, stems: ImagesByStem) -> list[Path]:
    """Returns the COCO files of `folder`, without those for other tasks such as captions."""
    paths = []
    for path in folder.with_suffix({".json"}):
        if not path.name.lower().startswith(_OTHER_TASKS) and is_coco(path, stems):
            paths.append(path)
    # Tags alone may lie beside the boxes of another format.
    return [] if all(map(_is_file_of_tags, paths)) else paths


def _is_file_of_tags(path: Path) -> bool:
    if '"bbox"' in read_text(path):  # which spares parsing a large file again
        return False
    try:
        document = read_json(path)
    except VisgeoError:
        return False
    return _looks_like_coco(document) and _holds_only_tags(document)


def keypoint_files(folder: Folder) -> list[Path]:
    """Returns COCO's files of key points. They have boxes too, which serve where there are no others."""
    return [path for path in folder.with_suffix({".json"}) if path.name.lower().startswith("person_keypoints_")]


def _looks_like_coco(document: Any) -> bool:
    return isinstance(document, dict) and all(isinstance(document.get(key), list) for key in ("images", "annotations"))


def _entries(document: dict[str, Any], name: str, path: Path, problems: Problems) -> list[tuple[str, dict[str, Any]]]:
    listed = document.get(name)
    if not isinstance(listed, list):
        return []
    entries = []
    for index, entry in enumerate(listed):
        if isinstance(entry, dict):
            entries.append((f"{path}: {name}[{index}]", entry))
        else:
            problems.error(f"{path}: {name}[{index}]", f"{brief(entry)} is not an object. Remove it.")
    return entries


def _holds_only_tags(document: dict[str, Any]) -> bool:
    return bool(document["annotations"]) and all(map(is_tag, document["annotations"]))


def _picture_names(entry: dict[str, Any]) -> list[str]:
    names = [str(entry[key]) for key in _NAME_KEYS if entry.get(key)]
    if not names:
        raise VisgeoError('The image has no "file_name". Add it.')
    whole_path = str(entry.get("path"))
    if name_parts(whole_path)[-1] == names[0]:  # its folders tell pictures of one name apart
        names.insert(0, whole_path)
    return names


def _read_images(
    document: dict[str, Any], path: Path, split: str | None, folder: Folder, stems: ImagesByStem, problems: Problems
) -> dict[str, Annotated | None]:
    """Returns the file's images by their ids. None stands for an image that has an error."""
    finder = PictureFinder(folder, stems, from_label_studio="Label Studio" in str(document.get("info")))
    images: dict[str, Annotated | None] = {}
    for where, entry in _entries(document, "images", path, problems):
        key = id_key(entry.get("id"))
        if key in images:
            problems.error(where, f"Image id {key} is used twice, so its boxes could be either's. Number them apart.")
        images[key] = None
        with problems.at(where):
            image = of_file(folder, finder.find(_picture_names(entry), path.parent, split), where, split)
            image.stated_size = stated_size(entry.get("width"), entry.get("height"))
            image.coco_id = key
            images[key] = image
    return images


def _read_file(
    path: Path, split: str | None, folder: Folder, stems: ImagesByStem, dataset: Annotations, problems: Problems
) -> None:
    document = read_json(path)
    if not _looks_like_coco(document):
        raise VisgeoError(
            f'{path}: COCO needs the lists "images" and "annotations". Name such a file, or set source_format.'
        )
    if _holds_only_tags(document):
        problems.warn(path, "the file holds tags or captions of whole images and no box, so it is skipped.")
        dataset.files.remove(path)
        return
    names: dict[str, Any] = {}
    for where, entry in _entries(document, "categories", path, problems):
        key, name = id_key(entry.get("id")), entry.get("name")
        if names.setdefault(key, name) != name:
            problems.error(where, f"Category id {key} has two names. Number them apart.")
    images = _read_images(document, path, split, folder, stems, problems)
    if images and not any(images.values()):
        return
    if any(isinstance(entry, dict) and "neg_category_ids" in entry for entry in document["images"][:1]):
        problems.warn(path, _NOT_EXHAUSTIVE)
    dataset.look_like_corners |= add_boxes(_entries(document, "annotations", path, problems), images, names, problems)
    for image in filter(None, images.values()):
        image.categories = names
        dataset.images.append(image)
    dataset.declared_labels = [*dataset.declared_labels, *(name for name in names.values() if isinstance(name, str))]


def read(paths: list[Path], folder: Folder, stems: ImagesByStem, problems: Problems) -> Annotations:
    """Reads COCO files into one dataset. Each file's folder or name gives the split of its images."""
    dataset = Annotations([], ["xywh_pixels"], list(paths))
    for path in paths:
        split = folder.split(path) or split_named(path.stem)
        with problems.within(split), problems.at():
            _read_file(path, split, folder, stems, dataset, problems)
    if not dataset.files:
        raise VisgeoError(
            f"{paths[0]} holds tags or captions of whole images, and no box. "
            "Name the file that has the boxes, or choose their format with source_format."
        )
    return dataset
