"""Recognises a dataset's format and reads it.

Each format's module has `files`, which returns its own files in a folder, and `read`, which returns their
`Annotations`. One that knows a file by its content also has `claims`.
"""

from pathlib import Path
from typing import Any

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats import coco, cvat, hf, jsonl, label_studio, labelme, sidecar, ultralytics, voc, yolo
from object_detection_vl.formats.annotations import NO_IMAGE, UNLABELLED, Annotations, ImagesByStem
from object_detection_vl.formats.shapes import NO_CLASSES, NO_LABEL, is_class
from object_detection_vl.formats.yolo_settings import root_elsewhere
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Origin
from visgeo.files import content_hash, fold, list_files
from visgeo.images import IMAGE_SUFFIXES
from visgeo.inputs.archives import unpacked
from visgeo.inputs.folders import Folder
from visgeo.inputs.sources import holds_tables, load_tables
from visgeo.sampling import digest

# A file belongs to the first format that finds it. These know their own files by what is inside.
_CLAIMING: dict[str, Any] = {"labelme": labelme, "label_studio": label_studio, "cvat": cvat, "ultralytics": ultralytics}
_READERS: dict[str, Any] = _CLAIMING | {"coco": coco, "voc": voc, "yolo": yolo, "jsonl": jsonl, "json": sidecar}
_BY_SUFFIX = {".json": "coco", ".xml": "voc"} | dict.fromkeys(yolo.SUFFIXES, "yolo")
# The error that each of these warnings becomes.
_IF_NO_IMAGE_IS_LEFT = {
    NO_IMAGE: "No label file has its image. Name the folder that holds both, or that of the images in images_dir.",
    UNLABELLED: "No image has an annotation. Predictions and drafts don't count, so submit them and export again.",
}


def _dataset_folder(path: Path) -> Path:
    folder = path if path.is_dir() else path.absolute().parent
    # COCO and VOC keep annotations in a folder beside the images.
    if fold(folder.name) == "annotations":
        holds_images = any(file.suffix.lower() in IMAGE_SUFFIXES for file in list_files(folder))
        if not holds_images:
            return folder.absolute().parent
    return folder


def _with_pictures_unpacked(path: Path) -> Path:
    """Returns `path`, or its copy in the cache if the dataset holds its pictures only in zip files."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        return unpacked(path)
    if labelme.holds_its_picture(path):
        return path
    folder = _dataset_folder(path)
    copy = unpacked(folder) / path.absolute().relative_to(folder)
    return copy if copy.is_file() else path


def _format_of_file(path: Path, stems: ImagesByStem) -> str | None:
    for name, reader in (_CLAIMING | {"jsonl": jsonl}).items():
        if reader.claims(path, stems):
            return name
    suffix = path.suffix.lower()
    if suffix == ".json" and stems.has(path) and not coco.is_coco(path, stems):
        return "json"
    return _BY_SUFFIX.get(suffix)


def _formats_in(path: Path, names: list[str], folder: Folder, stems: ImagesByStem) -> dict[str, list[Path]]:
    by_format: dict[str, list[Path]] = {}
    taken: set[Path] = set()
    for name in names:
        files = [file for file in _READERS[name].files(folder, stems) if file not in taken]
        if folder.root != path:  # the folder above serves only for its images, and for YOLO's class names
            files = [file for file in files if file.is_relative_to(path.absolute()) or file.parent == folder.root]
        if files:
            by_format[name] = files
            taken.update(files)
    return by_format


def _recognise(config: DetectionConfig, path: Path, folder: Folder, stems: ImagesByStem) -> tuple[str, list[Path]]:
    if path.is_dir():
        names: list[str] = [config.source_format] if config.source_format else list(_READERS)
        by_format = _formats_in(path, names, folder, stems)
        if not by_format and config.source_format in (None, "coco") and coco.keypoint_files(folder):
            by_format = {"coco": coco.keypoint_files(folder)}
    else:
        name = config.source_format or _format_of_file(path, stems)
        by_format = {name: [path.absolute()]} if name else {}
    if len(by_format) > 1:
        raise VisgeoError(
            f"{path} holds annotations in several formats: {', '.join(by_format)}. Choose one with source_format."
        )
    if not by_format:
        raise VisgeoError(
            f"{path} holds no {config.source_format or 'known'} annotations for its {len(stems.all)} images. "
            f"source_format takes {', '.join(_READERS)} or hf; images_dir names images that lie elsewhere."
        )
    return by_format.popitem()


def _is_tables(path: Path) -> bool:
    """Tells whether `path` holds Hugging Face tables. An image folder's `metadata.parquet` only names its pictures."""
    if not holds_tables(path):
        return False
    names = {file.name.lower() for file in (list_files(path) if path.is_dir() else [path])}
    return "metadata.parquet" not in names


def _drop_only_split(annotations: Annotations, config: DetectionConfig, problems: Problems) -> None:
    """Takes the split off the images if all have the same: one file that is named for a split is all the data."""
    splits = {image.split for image in annotations.images}
    if len(splits) != 1:
        return
    if splits & {"validation", "test"} and not config.model_fields_set & {"evaluate_on", "eval_set_size"}:
        problems.warn(
            config.path,
            f"this {splits.pop()} file is all the data, so only a fifth of it is evaluated and the rest is train. "
            'Set evaluate_on="all" to ask about every image.',
        )
    for image in annotations.images:
        image.split = None


def _drop_shapes_of_no_class(annotations: Annotations, problems: Problems) -> None:
    """Converters carry LabelMe's `__ignore__` into every other format."""
    for image in annotations.images:
        if any(box.label in NO_CLASSES for box in image.boxes):
            image.boxes = [box for box in image.boxes if is_class(box.label, box.where, problems)]


def _refuse_if_all_is_skipped(annotations: Annotations, problems: Problems) -> None:
    """Names the cause, since a run that stops shows none of its warnings."""
    if any(image.boxes for image in annotations.images):
        return
    for warning in problems.warnings:
        if warning.message == NO_LABEL:
            problems.error(warning.where, "No shape has a label, so there is nothing to ask for. Label them.")
            return
        if warning.message in _IF_NO_IMAGE_IS_LEFT and not annotations.images:
            problems.error(warning.where, _IF_NO_IMAGE_IS_LEFT[warning.message])
            return


def _locate(path: Path, images_dir: Path | None, source_format: str | None) -> tuple[Path, Folder]:
    """Returns the path to read and the dataset's folder, which a data.yaml or a zip file may put elsewhere."""
    if source_format in (None, "yolo"):
        elsewhere = root_elsewhere(path, images_dir)
        if elsewhere:
            settings_file, root = elsewhere
            return settings_file, Folder(root)
    if not images_dir:
        path = _with_pictures_unpacked(path)
        in_a_subfolder = path.is_file() and fold(path.absolute().parent.parent.name) == "annotations"
        if in_a_subfolder and not labelme.holds_its_picture(path):
            above = path.absolute().parent.parent
            if _dataset_folder(above) != above:
                return path, Folder(_dataset_folder(above))
    return path, Folder(_dataset_folder(path), images_dir)


def read(config: DetectionConfig, problems: Problems) -> tuple[str, Annotations, Origin]:
    """Reads the dataset that `config` names, and returns its format's name, its annotations and its origin."""
    path = config.path
    if path is None or config.source_format == "hf" or (not config.source_format and _is_tables(path)):
        tables = load_tables(config)
        return "hf", hf.read(tables, problems), tables.origin
    images_dir = Path(config.images_dir).expanduser() if config.images_dir else None
    path, folder = _locate(path, images_dir, config.source_format)
    stems = ImagesByStem(folder)
    name, files = _recognise(config, path, folder, stems)
    annotations: Annotations = _READERS[name].read(files, folder, stems, problems)
    _drop_shapes_of_no_class(annotations, problems)
    _refuse_if_all_is_skipped(annotations, problems)
    if path.is_dir() and name == "coco":
        for unread in sorted(set(coco.keypoint_files(folder)) - set(files)):
            problems.warn(unread, "a file of key points is skipped. To use its boxes, name it as the source.")
    if path.is_dir() and name != "yolo" and not problems.errors:
        stems.warn_of_unlabelled(annotations.images, problems)
    if not path.is_dir() and name != "yolo":
        _drop_only_split(annotations, config, problems)
    sizes = []
    for image in annotations.images:
        source = image.source()
        if isinstance(source, Path) and source.exists():
            sizes.append(source.stat().st_size)
    return name, annotations, Origin("local", str(config.path), digest(content_hash(annotations.files), sizes))
