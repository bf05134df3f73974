"""Replies to `match` that know every window's box and colour, but no type. Run this module to print what they earn."""

import json
from statistics import fmean

import numpy as np

import object_detection_vl
from visgeo.benchmark import find

_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)


def _layout(example):
    """The boxes of the unmarked windows on the grid, what can be told of each without its type, and which match."""
    scene = example.question.scene
    marked = scene.marked
    others = [window for window in scene.windows if window != marked]
    colours = {piece.box: piece.colour for piece in scene.sheet.parts if piece.kind == "window"}
    boxes, own = np.array([window.box for window in others]), np.array(marked.box)
    sizes, own_size = boxes[:, 2:] - boxes[:, :2], own[2:] - own[:2]
    offsets = (boxes[:, :2] + boxes[:, 2:] - own[:2] - own[2:]) / 2
    traits = {
        "all windows": np.ones(len(others), bool),
        "its row": abs(offsets[:, 1]) < own_size[1] / 2,
        "its column": abs(offsets[:, 0]) < own_size[0] / 2,
        "its building": np.array([window.building == marked.building for window in others]),
        "its size": (abs(sizes - own_size) <= 0.05 * own_size).all(axis=1),
        "its colour": np.array([colours[window.box] == colours[marked.box] for window in others]),
        "its neighbours": (abs(offsets) < 1.8 * own_size).all(axis=1),
    }
    on_grid = boxes * 1000 / np.array(scene.sheet.size * 2)
    features = np.column_stack([*traits.values(), on_grid, sizes, abs(offsets), abs(sizes - own_size)])
    return on_grid, traits, features, np.array([window.type == marked.type for window in others])


def earnings(**arguments):
    """The mean reward of each cheat on the eval sheets. The fitted ones learn from as many train sheets."""
    loaded = find("object-detection-vl").open({"question": "match", **arguments})
    examples = list(loaded.examples())
    layouts = [_layout(example) for example in examples]

    def mean(replies):
        return fmean(
            object_detection_vl.score(reply, example.truth, **example.score_options)["reward"]
            for reply, example in zip(replies, examples, strict=True)
        )

    def listing(choose):
        chosen = (boxes[choose(traits, features)] for boxes, traits, features, _ in layouts)
        return mean(json.dumps([{"bbox_2d": box, "label": "window"} for box in boxes.tolist()]) for boxes in chosen)

    earned = {name: listing(lambda traits, _, name=name: traits[name]) for name in layouts[0][1]}
    *_, features, is_match = zip(*map(_layout, loaded.examples("train")[: len(examples)]), strict=True)
    weights = np.linalg.lstsq(np.vstack(features), np.concatenate(is_match))[0]
    earned["a linear fit to all these"] = max(
        listing(lambda _, features, count=count: np.argsort(-features @ weights)[:count]) for count in _COUNTS
    )
    earned["the marked window alone"] = mean(json.dumps(example.truth[-1:]) for example in examples)
    earned["baseline-blind"] = mean([loaded.blind_reply] * len(examples))
    return earned


if __name__ == "__main__":
    for level in range(1, 6):
        print(level, {name: round(reward, 3) for name, reward in earnings(difficulty=level, look="mixed").items()})
