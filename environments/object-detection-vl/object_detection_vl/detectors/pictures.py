"""Finds the picture and the label that a result's `image_id` and `category_id` stand for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from object_detection_vl import formats
from object_detection_vl.config import DetectionConfig
from object_detection_vl.conventions import is_over_stored_pixels, on_grid
from object_detection_vl.formats.annotations import Annotated, WrittenBox
from object_detection_vl.formats.coco.objects import id_key
from object_detection_vl.frames import to_grid
from object_detection_vl.scoring import label_key
from visgeo.benchmark import SUBSETS, LoadedBenchmark
from visgeo.errors import Problems, VisgeoError, brief
from visgeo.examples import Example
from visgeo.files import fold
from visgeo.images import read_header
from visgeo.matching import Floats

_CONVENTION = "xywh_pixels"
_SHOWN_CATEGORIES = 3
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]*")


@dataclass(frozen=True)
class Picture:
    """One picture of a dataset. `labels` gives the label for each `category_id` that a result on it may have."""

    id: str  # its example's
    labels: Mapping[str, str]
    in_coco: Annotated | None = None  # as a COCO file lists it

    @property
    def image_id(self) -> str:
        """Its id in a COCO file, or else its example's."""
        if self.in_coco is None:
            return self.id
        return str(self.in_coco.coco_id)

    def label_of(self, category: Any) -> str:
        """The label that `category` stands for: an id among a COCO file's categories, or a label's name."""
        label = self.labels.get(label_key(id_key(category)))
        if label is not None:
            return label
        if self.in_coco is not None and self.in_coco.categories:
            known = [f"{key} for {name}" for key, name in self.in_coco.categories.items()]
            way_out = f"Use the ids of its categories, such as {', '.join(known[:_SHOWN_CATEGORIES])}."
        else:
            way_out = f"Only COCO files number their labels, so write one of these names: {brief(list(self.labels))}."
        raise VisgeoError(f"the dataset has no category_id {brief(category)}. {way_out}")

    def to_grid(self, boxes: Floats, example: Example) -> Floats:
        """Puts COCO `boxes` on the grid. Their pixels are those of a COCO file's boxes, or the upright picture's."""
        config, image = example.config, self.in_coco
        assert isinstance(config, DetectionConfig)
        if image is None:
            assert example.question.original is not None
            return to_grid(boxes, _CONVENTION, example.facts.get("original_size") or example.question.original().size)
        header = read_header(image.source())
        is_stored, _ = is_over_stored_pixels(image, header, config.truth_format or _CONVENTION, config)
        as_the_truth = config.model_copy(update={"truth_frame": "stored" if is_stored else "upright"})
        written = [WrittenBox(tuple(box), "", False, "") for box in boxes.tolist()]
        return on_grid(replace(image, boxes=written), header, _CONVENTION, as_the_truth)


def _by_name(labels: Any) -> dict[str, str]:
    return {label_key(str(label)): " ".join(str(label).split()) for label in labels}


def _pictures(loaded: LoadedBenchmark) -> Iterator[Picture]:
    """Every picture of the dataset, in whichever split."""
    config = loaded.config
    assert isinstance(config, DetectionConfig)
    if config.source == "builtin" or loaded.data.format == "visgeo export":
        labels = _by_name(loaded.data.labels)
        for subset in SUBSETS:
            for example in loaded.examples(subset):
                yield Picture(example.id, labels)
        return
    _, annotations, _ = formats.read(config, Problems())
    labels = _by_name({box.label for image in annotations.images for box in image.boxes})
    labels |= _by_name(annotations.declared_labels)
    of_file: dict[int, dict[str, str]] = {}
    for image in annotations.images:
        if image.categories is None:
            yield Picture(image.id, labels)
            continue
        if id(image.categories) not in of_file:
            own = {label_key(key): " ".join(str(name).split()) for key, name in image.categories.items()}
            of_file[id(image.categories)] = own | {key: name for key, name in labels.items() if key not in own}
        yield Picture(image.id, of_file[id(image.categories)], image)


def _as_ultralytics_id(file_name: str) -> str:
    """Ultralytics' `image_id` is the file's name without its suffix, as a number if it is one."""
    stem = PurePosixPath(file_name).stem
    if stem.isdecimal():
        return stem.lstrip("0") or "0"
    return stem


def _file_names(picture: Picture) -> set[str]:
    path = PurePosixPath(picture.id)
    return set(map(fold, (picture.id, path.name, path.stem, _as_ultralytics_id(picture.id))))


class Catalogue:
    """The pictures of the `loaded` dataset. Its splits may use the same ids, and then that of `subset` is meant."""

    def __init__(self, loaded: LoadedBenchmark, subset: str) -> None:
        split = loaded.data.eval if subset == "eval" else loaded.data.train()
        self._of_subset = set(map(split.id_at, range(split.count)))
        self.by_id: dict[str, Picture] = {}
        self._by_number: dict[str, list[Picture]] = defaultdict(list)
        self._by_name: dict[str, list[Picture]] = defaultdict(list)
        for picture in _pictures(loaded):
            self.by_id.setdefault(picture.id, picture)
            if picture.in_coco is not None:
                self._by_number[picture.image_id].append(picture)
            for name in _file_names(picture):
                self._by_name[name].append(picture)
        for example_id in self._of_subset - self.by_id.keys():  # generated, beside a dataset that has no train set
            self.by_id[example_id] = Picture(example_id, _by_name(loaded.data.labels))
            self._by_name[fold(example_id)].append(self.by_id[example_id])

    def _candidates(self, key: str, file_name: Any) -> list[Picture]:
        # An id that was made from the file's name may by chance be another picture's id in a COCO file.
        if isinstance(file_name, str) and key == _as_ultralytics_id(file_name) and fold(file_name) in self._by_name:
            return self._by_name[fold(file_name)]
        if key in self._by_number:
            return self._by_number[key]
        # Beside a COCO file's ids, a plain number that is also a file's name is most likely a wrong id.
        if self._by_number and _PLAIN_NUMBER.fullmatch(key):
            return []
        return self._by_name.get(fold(key), [])

    def named(self, image_id: Any, file_name: Any = None) -> Picture:
        """The picture that has `image_id` as its id in a COCO file, or as its file's name.

        `file_name` is what the result says under that key, if it has one.
        """
        candidates = self._candidates(id_key(image_id), file_name)
        if not candidates:
            usual = next(iter(self.by_id.values())).image_id
            raise VisgeoError(
                f"the dataset has no image_id {brief(image_id)}. Give the source that the results were made for; "
                f"its ids look like {usual!r}."
            )
        meant = {picture.id: picture for picture in candidates if picture.id in self._of_subset}
        if len(meant) > 1:
            raise VisgeoError(
                f"image_id {brief(image_id)} could be {' or '.join(list(meant)[:2])}. "
                "Evaluate one split at a time, or write such a path as the image_id."
            )
        return next(iter(meant.values()), candidates[0])
