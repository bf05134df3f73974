"""Searches for what detection's `points` and `count` pay without a look at the drawing.

`python -m tests.support.point_and_count_cheats` prints the results.
"""

from collections import Counter
from itertools import product
from statistics import fmean

import numpy as np

from object_detection_vl.baseline import lines_in
from object_detection_vl.generator import LABELS
from object_detection_vl.parsing.points import read_points
from object_detection_vl.pointing.matching import match
from object_detection_vl.scoring import read_truth
from visgeo.answers.short import read_number
from visgeo.benchmark import find


def _open(question, arguments):
    return find("object-detection-vl").open({"source": "builtin", "question": question, **arguments})


def _grid(columns, rows, top=0, bottom=1000):
    heights = top + (np.arange(rows) + 0.5) * (bottom - top) / rows
    return np.array(list(product((np.arange(columns) + 0.5) * 1000 / columns, heights)))


def _mean_reward(places, truths):
    return fmean(match(places, ["window"] * len(places), truth).f1() for truth in truths)


def _climbed(places, truths, steps):
    """Moves, adds or removes one point at a time, and keeps each change that pays on `truths`."""
    rng = np.random.default_rng(0)
    best = _mean_reward(places, truths)
    for _ in range(steps):
        moved = places + rng.normal(0, 25, 2) * (np.arange(len(places)) == rng.integers(len(places)))[:, None]
        added = np.vstack([places, rng.uniform(0, 1000, 2)])
        fewer = np.delete(places, rng.integers(len(places)), axis=0)
        trial = (moved, moved, added, fewer)[rng.integers(4)]
        reward = _mean_reward(trial, truths)
        if reward > best and len(trial):
            places, best = trial, reward
    return places


def point_earnings(columns=(1, 2, 3, 4, 6, 8, 11, 15, 20, 30), rows=(1, 2, 3, 4, 6, 10), steps=0, **arguments):
    """The mean reward on eval of the best reply of each kind. Grids and repeats are even chosen on eval."""
    loaded = _open("points", arguments)
    truths = [read_truth(example.truth) for example in loaded.examples()]
    prior = read_points(loaded.blind_reply, "xyxy_1000", None).places
    bands = (0, 1000), (300, 900), (550, 900)
    kinds = {
        "an empty list": [np.empty((0, 2))],
        "the centre, once or repeated": [np.full((count, 2), 500.0) for count in (1, 2, 5, 20)],
        "a grid": [_grid(*shape, *band) for shape in product(columns, rows) for band in bands],
        "a dense grid": [_grid(50, 20)],
        "baseline-blind": [prior],
        "baseline-blind, repeated": [np.tile(prior, (times, 1)) for times in (2, 5)],
    }
    if steps:
        train = [read_truth(example.truth) for example in loaded.examples("train")[:400]]
        kinds["a hill climb on train"] = [_climbed(prior, train, steps)]
    return {kind: max(_mean_reward(places, truths) for places in replies) for kind, replies in kinds.items()}


def _features(example):
    """All that a model gets but the shapes: the label in the text, the picture's size, and how much ink it has."""
    image = example.image
    label = [3.0 * (example.facts["label"] == name) for name in LABELS]
    return label, [image.height / image.width, lines_in(image).mean(), np.log(len(example.image_bytes))]


def count_earnings(fitted=600, **arguments):
    """The share of eval that a constant gets right, and the best of several nearest-neighbour classifiers."""
    loaded = _open("count", arguments)
    examples = [*loaded.examples("train")[:fitted], *loaded.examples()]
    labels, amounts = map(np.array, zip(*map(_features, examples), strict=True))
    amounts /= amounts[:fitted].std(axis=0) + 1e-9
    counts = np.array([example.truth for example in examples])
    known, asked = counts[:fitted], counts[fitted:]

    def classifier(columns, neighbours):
        features = np.hstack([labels, amounts[:, columns]])
        distances = np.linalg.norm(features[fitted:, None] - features[:fitted], axis=2)
        nearest = known[distances.argsort(axis=1, kind="stable")[:, :neighbours]]
        return fmean(np.bincount(votes).argmax() == truth for votes, truth in zip(nearest, asked, strict=True))

    sizes = (5, 15, 40, 100)
    return {
        "baseline-blind": fmean(asked == read_number(loaded.blind_reply)),
        "the commonest answer of eval": max(Counter(asked.tolist()).values()) / len(asked),
        "a classifier on text and size": max(classifier([0], size) for size in sizes),
        "a classifier on text, size and ink": max(classifier(*pair) for pair in product(([0, 1], [0, 1, 2]), sizes)),
    }


if __name__ == "__main__":
    for given in ({}, {"difficulty": 1}, {"difficulty": 5}, {"look": "mixed"}):
        print("points", given, point_earnings(steps=400, **given), flush=True)
    for given in ({}, {"difficulty": 1}, {"look": "mixed"}, {"labels": list(LABELS)}):
        print("count", given, count_earnings(**given), flush=True)
