"""Recognises a dataset's format and reads it.

Each format's module has `files`, which returns its own files in a folder, and `read`, which returns their
`Annotations`. One that knows a file by its content also has `claims`.
"""

from pathlib import Path
from typing import Any

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats import coco, cvat, hf, jsonl, label_studio, labelme, sidecar, ultralytics, voc, yolo
from object_detection_vl.formats.annotations import Annotations, ImagesByStem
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
_BY_SUFFIX = {".json": "coco", ".xml": "voc", ".yaml": "yolo", ".yml": "yolo", ".txt": "yolo", ".names": "yolo"}


def _dataset_folder(path: Path) -> Path:
    folder = path if path.is_dir() else path.absolute().parent
    # COCO and VOC keep annotations in a folder beside the images.
    if fold(folder.name) == "annotations" and not any(
        one.suffix.lower() in IMAGE_SUFFIXES for one in list_files(folder)
    ):
        return folder.absolute().parent
    return folder


def _format_of_file(path: Path, stems: ImagesByStem) -> str | None:
    for name, reader in (_CLAIMING | {"jsonl": jsonl}).items():
        if reader.claims(path):
            return name
    suffix = path.suffix.lower()
    return "json" if suffix == ".json" and stems.has(path) else _BY_SUFFIX.get(suffix)


def _formats_in(path: Path, names: list[str], folder: Folder, stems: ImagesByStem) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    taken: set[Path] = set()
    for name in names:
        files = [file for file in _READERS[name].files(folder, stems) if file not in taken]
        if folder.root != path:  # the folder above serves only for its images, and for YOLO's class names
            files = [file for file in files if file.is_relative_to(path.absolute()) or file.parent == folder.root]
        if files:
            found[name] = files
            taken.update(files)
    return found


def _recognise(config: DetectionConfig, path: Path, folder: Folder, stems: ImagesByStem) -> tuple[str, list[Path]]:
    if path.is_dir():
        found = _formats_in(path, [config.source_format] if config.source_format else list(_READERS), folder, stems)
    else:
        name = config.source_format or _format_of_file(path, stems)
        found = {name: [path.absolute()]} if name else {}
    if len(found) > 1:
        raise VisgeoError(
            f"{path} holds annotations in several formats: {', '.join(found)}. Choose one with source_format."
        )
    if not found:
        raise VisgeoError(
            f"{path} holds no {config.source_format or 'known'} annotations for its {len(stems.all)} images. "
            f"source_format takes {', '.join(_READERS)} or hf; images_dir names images that lie elsewhere."
        )
    return found.popitem()


def _is_tables(path: Path) -> bool:
    """An image folder's `metadata.parquet` only names its pictures."""
    if not holds_tables(path):
        return False
    names = {file.name.lower() for file in (list_files(path) if path.is_dir() else [path])}
    return "metadata.parquet" not in names


def _drop_only_split(annotations: Annotations, config: DetectionConfig, problems: Problems) -> None:
    """One file that is named for a split is simply all the data."""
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


def read(config: DetectionConfig, problems: Problems) -> tuple[str, Annotations, Origin]:
    path = config.path
    if path is None or config.source_format == "hf" or (not config.source_format and _is_tables(path)):
        tables = load_tables(config)
        return "hf", hf.read(tables, problems), tables.origin
    images_dir = Path(config.images_dir).expanduser() if config.images_dir else None
    elsewhere = root_elsewhere(path, images_dir) if config.source_format in (None, "yolo") else None
    path = elsewhere[0] if elsewhere else path if images_dir else unpacked(path)
    folder = Folder(elsewhere[1]) if elsewhere else Folder(_dataset_folder(path), images_dir)
    stems = ImagesByStem(folder)
    name, files = _recognise(config, path, folder, stems)
    annotations: Annotations = _READERS[name].read(files, folder, stems, problems)
    if path.is_dir() and name != "yolo" and not problems.errors:
        stems.warn_of_unlabelled(annotations.images, problems)
    if not path.is_dir() and name != "yolo":
        _drop_only_split(annotations, config, problems)
    sources = (image.source() for image in annotations.images)
    sizes = [source.stat().st_size for source in sources if isinstance(source, Path) and source.exists()]
    return name, annotations, Origin("local", str(config.path), digest(content_hash(annotations.files), sizes))
