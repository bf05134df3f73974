"""COCO's average precision and recall, by faster-coco-eval."""

from collections.abc import Mapping, Sequence
from typing import Any

from object_detection_vl.frames import GRID
from object_detection_vl.parsing import Answer
from object_detection_vl.scoring import label_key

STAT_NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")

_MAX_BOXES = 150_000  # true and predicted, which bounds the memory
_MAX_BOXES_OF_A_DETECTOR = 2_000_000  # room for 300 on each of COCO's 5,000 validation pictures


def coco_stats(dataset: dict[str, Any], detections: list[dict[str, Any]]) -> dict[str, float | None]:
    """Computes COCO's statistics from its annotation and results formats.

    A statistic is None if no object has its size.
    """
    from faster_coco_eval import COCO, COCOeval_faster

    truth = COCO(dataset)
    evaluation = COCOeval_faster(truth, truth.loadRes(detections), "bbox", print_function=lambda *_: None)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    stats: dict[str, float | None] = dict.fromkeys(STAT_NAMES)
    for name, value in zip(STAT_NAMES, evaluation.stats, strict=False):
        if value >= 0:
            stats[name] = float(value)
    return stats


def _in_order_of_id(image_id: str) -> tuple[int, str]:
    """COCO's own tools sort ids as numbers."""
    return len(image_id) if image_id.isdecimal() else 0, image_id


class CocoCollector:
    """Gathers rollouts as COCO images. A detector's boxes rank by confidence, and a reply's in the order given."""

    def __init__(self) -> None:
        self.images: list[dict[str, Any]] = []
        self._categories: dict[str, int] = {}
        self._annotations: list[dict[str, Any]] = []
        self._detections: list[dict[str, Any]] = []
        self._places: dict[int, tuple[int, str]] = {}  # by these, the images of equal scores rank
        self.has_confidences = False

    def add(
        self,
        name: str,
        truth: Sequence[dict[str, Any]],
        answer: Answer | None,
        size: Sequence[int],
        results: Mapping[str, Any] | None = None,
    ) -> None:
        """Records one rollout's true and predicted boxes on an image of `size`, unless the collector is full.

        A detector's `results` take the place of its `answer`.
        """
        self.has_confidences |= results is not None
        room = _MAX_BOXES_OF_A_DETECTOR if self.has_confidences else _MAX_BOXES
        if len(self.images) + len(self._annotations) + len(self._detections) > room:
            return
        width, height = size
        self.images.append({"id": len(self.images) + 1, "file_name": name, "width": width, "height": height})

        def entry(box: Sequence[float], label: str) -> dict[str, Any]:
            x1, y1, x2, y2 = (edge * side / GRID for edge, side in zip(box, (width, height) * 2, strict=True))
            category = self._categories.setdefault(label_key(label), len(self._categories) + 1)
            # Rounding undoes the trip through the grid, which would tip an IoU that lies exactly on a threshold.
            place = {"bbox": [round(value, 3) for value in (x1, y1, x2 - x1, y2 - y1)], "area": (x2 - x1) * (y2 - y1)}
            return {"image_id": len(self.images), "category_id": category, **place}

        for item in truth:
            extras = {"id": len(self._annotations) + 1, "iscrowd": int(bool(item.get("ignore")))}
            self._annotations.append(entry(item["bbox_2d"], item["label"]) | extras)
        self._places[len(self.images)] = 0, name
        if results is not None:
            self._places[len(self.images)] = _in_order_of_id(results["image_id"])
            for item in results["boxes"]:
                self._detections.append(entry(item["bbox_2d"], item["label"]) | {"score": item["score"]})
        elif answer:
            for box, label in zip(answer.boxes.tolist(), answer.labels, strict=True):
                self._detections.append(entry(box, label or "") | {"score": 1.0})

    def stats(self) -> dict[str, float | None]:
        """Returns COCO's statistics over the recorded rollouts, for the labels that occur in the truth."""
        true_categories = {annotation["category_id"] for annotation in self._annotations}
        # Equal scores rank by image id, which must not depend on the order in which rollouts finished.
        in_order = sorted(self.images, key=lambda image: self._places[image["id"]])
        if self.has_confidences:  # a detector's rollouts on one picture are copies, which would shift its ties
            in_order = list({image["file_name"]: image for image in in_order}.values())
        images = []
        new_ids = {}
        for rank, image in enumerate(in_order, start=1):
            new_ids[image["id"]] = rank
            images.append(image | {"id": rank})

        def renumbered(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
            kept = []
            for entry in entries:
                if entry["category_id"] in true_categories and entry["image_id"] in new_ids:
                    kept.append(entry | {"image_id": new_ids[entry["image_id"]]})
            return kept

        annotations = renumbered(self._annotations)
        detections = renumbered(self._detections)
        if not detections:
            return dict.fromkeys(STAT_NAMES, 0.0 if true_categories else None)
        categories = []
        for name, number in self._categories.items():
            if number in true_categories:
                categories.append({"id": number, "name": name})
        return coco_stats({"images": images, "annotations": annotations, "categories": categories}, detections)
