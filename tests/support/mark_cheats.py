"""Fits classifiers to all that a curve question shows but its strokes. Run this module to print what they earn.

They are fitted on train pictures and scored on eval ones. This needs scikit-learn, of the dependency group `slow`.
"""

import argparse
from statistics import fmean

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import curvebench_hard
from curvebench_hard.marks.dots import dot_at_depth, two_dots
from curvebench_hard.marks.numbers import numbered
from curvebench_hard.marks.room import room_in
from curvebench_hard.regions import find_regions
from visgeo.sampling import seeded
from visgeo.trees import depths_of

PLACINGS = 4  # of the dots on each picture, since drawing it takes far longer


def _place(point, size):
    x, y = np.array(point) / size - 0.5
    return [x, y, np.hypot(x, y), max(abs(x), abs(y))]


def _dots(marking):
    """The size of the dots, the length of any leader, and where the dots are."""
    lengths = [np.hypot(*np.subtract(leader.dot, leader.end)) for leader in marking.leaders] or [0]
    features = [marking.discs[0].radius, min(lengths), max(lengths)]
    places = sorted((_place(point, marking.size) for point in marking.points), key=lambda place: place[2])
    first, last = np.array(marking.points[0]), np.array(marking.points[-1])
    return [*features, *np.concatenate(places), *abs(first - last), np.hypot(*(first - last)), *first]


def _candidates(marking, tree, numbers, picture):
    """For each number, a row for each parent that it could have: 0 and the ten nearest marks, and which is true."""
    points = np.array(marking.points)
    is_led = [any(leader.dot == point for leader in marking.leaders) for point in marking.points]
    distances = np.hypot(*(points[:, None] - points).T) / max(marking.size)
    ranks = distances.argsort(axis=1).argsort(axis=1)
    choices = []
    for node in range(1, len(tree)):
        own = numbers[node] - 1
        nearest = np.argsort(distances[own])[1:11]
        crowding = np.resize([*distances[own, nearest], 1], 3)
        shared = [*picture, len(points), is_led[own], own, *crowding, *_place(points[own], marking.size)]
        rows = [[*shared, *[-1] * 9]]
        for other in nearest:
            between = distances[own, other], ranks[own, other], ranks[other, own], is_led[other], other
            rows.append([*shared, *between, *_place(points[other], marking.size)])
        choices.append((rows, np.array([0, *(nearest + 1)]) == numbers[tree[node]]))
    return choices


def _samples(subset, size, arguments):
    samples = {"count": [], "depth": [], "same_region": [], "parents": []}
    for example in curvebench_hard.examples(subset, source="builtin", size=size, **arguments):
        room, rng = room_in(find_regions(example.image)), seeded("cheats", example.id)
        picture = [*room.size, np.mean(room.regions.labels == 0)]
        samples["count"].append((picture, len(room.tree) - 1))
        for _ in range(PLACINGS):
            depth, is_one_region = rng.randint(0, max(depths_of(room.tree))), rng.randint(0, 1)
            samples["depth"].append((picture + _dots(dot_at_depth(room, depth, rng)), depth))
            samples["same_region"].append((picture + _dots(two_dots(room, is_one_region, rng)), is_one_region))
        numbers = [0, *rng.sample(range(1, len(room.tree)), len(room.tree) - 1)]
        samples["parents"].append(_candidates(numbered(room, numbers, rng), room.tree, numbers, picture))
    return samples


def _classifiers():
    return (
        HistGradientBoostingClassifier(max_iter=60, max_depth=4, early_stopping=False, random_state=0),
        ExtraTreesClassifier(150, min_samples_leaf=5, random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
    )


def _best_accuracy(train, held_out):
    fitted = [classifier.fit(*zip(*train, strict=True)) for classifier in _classifiers()]
    return max(classifier.score(*zip(*held_out, strict=True)) for classifier in fitted)


def _parents_reward(train, held_out):
    rows, is_true = zip(*(choice for picture in train for choice in picture), strict=True)
    classifier = HistGradientBoostingClassifier(random_state=0).fit(np.concatenate(rows), np.concatenate(is_true))
    rewards = []
    for picture in held_out:
        chances = classifier.predict_proba(np.concatenate([rows for rows, _ in picture]))[:, 1]
        picks = chances.reshape(len(picture), -1).argmax(axis=1)
        rewards.append(fmean(is_true[pick] for pick, (_, is_true) in zip(picks, picture, strict=True)))
    return fmean(rewards)


def earnings(size, train_size=None, **arguments):
    """For each question, the best classifier's reward on `size` pictures. It learns from as many, or `train_size`."""
    train, held_out = _samples("train", train_size or size, arguments), _samples("eval", size, arguments)
    earned = {name: _best_accuracy(train[name], held_out[name]) for name in ("count", "depth", "same_region")}
    return earned | {"parents": _parents_reward(train["parents"], held_out["parents"])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", type=int, nargs="*", default=[3])
    parser.add_argument("--max-size", type=int)
    parser.add_argument("--train-size", type=int)
    options = parser.parse_args()
    for level in options.levels:
        earned = earnings(456, options.train_size, difficulty=level, max_size=options.max_size)
        print(level, {name: round(reward, 3) for name, reward in earned.items()})
