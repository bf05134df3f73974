"""Trains a detector on generated elevations alone, and prints its F1 on each folder of labelled drawings."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

import object_detection_vl
from benchmarks.transfer.detector import Detector
from benchmarks.transfer.training import Picture, train
from visgeo.errors import VisgeoError
from visgeo.workers import process_pool, usable_cores

_TRAIN_PICTURES = 3000
_EVAL_PICTURES = 200


def _picture(subset: str, arguments: dict, index: int) -> Picture:
    example = object_detection_vl.examples(subset, **arguments)[index]
    return Picture(np.asarray(example.image), example.truth)


def _generated(subset: str, count: int, arguments: dict) -> list[Picture]:
    draw = partial(_picture, subset, {"source": "builtin", "size": count} | arguments)
    with process_pool(usable_cores()) as pool:
        return list(pool.map(draw, range(count), chunksize=50))


def _labelled(folder: Path, arguments: dict) -> list[Picture]:
    examples = object_detection_vl.examples(source=folder, evaluate_on="all", labels=["window"], **arguments)
    return [Picture(np.asarray(example.image), example.truth) for example in examples]


def f1_score(detector: Detector, pictures: Sequence[Picture]) -> float:
    """Over all boxes of `pictures`, where a hit needs an IoU of 0.5."""
    doubled_hits = boxes = 0.0
    for pixels, truth in pictures:
        found = [{"bbox_2d": box, "label": truth[0]["label"] if truth else ""} for box in detector.boxes(pixels)]
        count = len(found) + sum(not one.get("ignore") for one in truth)
        doubled_hits += count * object_detection_vl.score(json.dumps(found), truth, iou_weight=0)["label_reward"]
        boxes += count
    return doubled_hits / boxes


def main() -> None:
    parser = argparse.ArgumentParser(prog="make transfer", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="datasets with the label window, in any format")
    parser.add_argument("--train", type=json.loads, default={"look": "mixed", "difficulty": [1, 5]}, metavar="JSON")
    parser.add_argument("--read", type=json.loads, default={}, metavar="JSON", help="arguments for the folders")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--steps", type=int, default=1500)
    options = parser.parse_args()
    try:
        tests = {str(folder): _labelled(folder, options.read) for folder in options.folders}
        tests = {"generated": _generated("eval", _EVAL_PICTURES, options.train)} | tests
    except VisgeoError as error:
        parser.error(str(error))
    pictures = _generated("train", _TRAIN_PICTURES, options.train)
    print("| Seed | Test set | Pictures | F1 |\n|---|---|---|---|")
    for seed in range(options.seeds):
        detector = train(pictures, options.steps, seed)
        for name, test in tests.items():
            print(f"| {seed} | {name} | {len(test)} | {f1_score(detector, test):.3f} |", flush=True)


if __name__ == "__main__":
    main()
