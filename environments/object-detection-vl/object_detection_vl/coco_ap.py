"""COCO's average precision and recall, by faster-coco-eval."""

from collections.abc import Sequence
from typing import Any

from object_detection_vl.frames import GRID
from object_detection_vl.parsing import Answer
from object_detection_vl.scoring import label_key

STAT_NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")

_MAX_BOXES = 150_000  # true and predicted, which bounds the memory


def coco_stats(dataset: dict[str, Any], detections: list[dict[str, Any]]) -> dict[str, float | None]:
    """For an annotation file and a results file as COCO defines them. None where no object has that size."""
    from faster_coco_eval import COCO, COCOeval_faster

    truth = COCO(dataset)
    evaluation = COCOeval_faster(truth, truth.loadRes(detections), "bbox", print_function=lambda *_: None)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return {
        name: float(value) if value >= 0 else None for name, value in zip(STAT_NAMES, evaluation.stats, strict=False)
    }


class CocoCollector:
    """Gathers rollouts as COCO images. Replies carry no confidence, so their boxes rank in the order given."""

    def __init__(self) -> None:
        self.images: list[dict[str, Any]] = []
        self._categories: dict[str, int] = {}
        self._annotations: list[dict[str, Any]] = []
        self._detections: list[dict[str, Any]] = []

    def add(self, name: str, truth: Sequence[dict[str, Any]], answer: Answer | None, size: Sequence[int]) -> None:
        if len(self.images) + len(self._annotations) + len(self._detections) > _MAX_BOXES:
            return
        width, height = size
        self.images.append({"id": len(self.images) + 1, "file_name": name, "width": width, "height": height})

        def entry(box: Sequence[float], label: str) -> dict[str, Any]:
            x1, y1, x2, y2 = (edge * side / GRID for edge, side in zip(box, (width, height) * 2, strict=True))
            category = self._categories.setdefault(label_key(label), len(self._categories) + 1)
            # Rounding undoes the trip through the grid, which would tip an IoU that lies exactly on a threshold.
            place = {"bbox": [round(value, 3) for value in (x1, y1, x2 - x1, y2 - y1)], "area": (x2 - x1) * (y2 - y1)}
            return {"image_id": len(self.images), "category_id": category, **place}

        for one in truth:
            extras = {"id": len(self._annotations) + 1, "iscrowd": int(bool(one.get("ignore")))}
            self._annotations.append(entry(one["bbox_2d"], one["label"]) | extras)
        if answer:
            for box, label in zip(answer.boxes.tolist(), answer.labels, strict=True):
                self._detections.append(entry(box, label or "") | {"score": 1.0})

    def stats(self) -> dict[str, float | None]:
        true = {one["category_id"] for one in self._annotations}
        # Equal scores rank by image id, which must not depend on the order in which rollouts finished.
        ranked = sorted(self.images, key=lambda image: image["file_name"])
        renumbered = {image["id"]: rank for rank, image in enumerate(ranked, start=1)}
        images = [image | {"id": renumbered[image["id"]]} for image in ranked]
        annotations, detections = (
            [one | {"image_id": renumbered[one["image_id"]]} for one in boxes if one["category_id"] in true]
            for boxes in (self._annotations, self._detections)
        )
        if not detections:
            return dict.fromkeys(STAT_NAMES, 0.0 if true else None)
        categories = [{"id": number, "name": name} for name, number in self._categories.items() if number in true]
        return coco_stats({"images": images, "annotations": annotations, "categories": categories}, detections)
