"""Recognises a dataset's format and reads it. A format's module has `files`, to find its own, and `read`."""

from pathlib import Path
from typing import Any

from object_detection_vl.config import DetectionConfig
from object_detection_vl.formats import coco, hf, jsonl, sidecar, voc, yolo
from object_detection_vl.formats.annotations import Annotations, ImagesByStem
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Origin
from visgeo.files import content_hash, fold
from visgeo.images import IMAGE_SUFFIXES
from visgeo.inputs.folders import Folder
from visgeo.inputs.sources import holds_tables, load_tables
from visgeo.sampling import digest

_READERS: dict[str, Any] = {"coco": coco, "voc": voc, "yolo": yolo, "jsonl": jsonl, "json": sidecar}
_BY_SUFFIX = {".json": "coco", ".xml": "voc", ".yaml": "yolo", ".yml": "yolo", ".txt": "yolo", ".names": "yolo"}


def _dataset_folder(path: Path) -> Path:
    folder = path if path.is_dir() else path.absolute().parent
    # COCO and VOC keep annotations in a folder beside the images.
    if fold(folder.name) == "annotations" and not any(
        file.suffix.lower() in IMAGE_SUFFIXES for file in folder.iterdir()
    ):
        return folder.absolute().parent
    return folder


def _recognise(config: DetectionConfig, path: Path, folder: Folder, stems: ImagesByStem) -> tuple[str, list[Path]]:
    if not path.is_dir():
        suffix = path.suffix.lower()
        guess = "jsonl" if suffix in jsonl.SUFFIXES else "json" if suffix == ".json" and stems.has(path) else None
        name = config.source_format or guess or _BY_SUFFIX.get(suffix)
        found = {name: [path.absolute()]} if name else {}
    else:
        names = [config.source_format] if config.source_format else list(_READERS)
        found = {name: files for name in names if (files := _READERS[name].files(folder, stems))}
    if len(found) > 1:
        raise VisgeoError(
            f"{path} holds annotations in several formats: {', '.join(found)}. Choose one with source_format."
        )
    if not found:
        raise VisgeoError(
            f"{path} holds no {config.source_format or 'known'} annotations for its {len(stems.all)} images. "
            "source_format takes coco, voc, yolo, hf, jsonl or json; images_dir names images that lie elsewhere."
        )
    return found.popitem()


def read(config: DetectionConfig, problems: Problems) -> tuple[str, Annotations, Origin]:
    path = config.path
    if path is None or config.source_format == "hf" or (not config.source_format and holds_tables(path)):
        tables = load_tables(config)
        return "hf", hf.read(tables, problems), tables.origin
    folder = Folder(_dataset_folder(path), Path(config.images_dir).expanduser() if config.images_dir else None)
    stems = ImagesByStem(folder)
    name, files = _recognise(config, path, folder, stems)
    annotations: Annotations = _READERS[name].read(files, folder, stems, problems)
    if path.is_dir() and name != "yolo" and not problems.errors:
        stems.warn_of_unlabelled(annotations.images, problems)
    if not path.is_dir() and name != "yolo" and len({image.split for image in annotations.images}) == 1:
        for image in annotations.images:  # one file named for a split is simply all the data
            image.split = None
    sources = (image.source() for image in annotations.images)
    sizes = [source.stat().st_size for source in sources if isinstance(source, Path) and source.exists()]
    return name, annotations, Origin("local", str(path), digest(content_hash(annotations.files), sizes))
