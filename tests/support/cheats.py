"""Replies that try to earn reward without looking at the question. `python -m tests.support.cheats` prints them."""

import json
import random
from statistics import fmean

from curvebench_hard.prompt import write_answer
from tests.support.climbing import climbed_reply
from tests.support.saved_runs import true_reply
from visgeo.benchmark import find


def _boxes(boxes, label="window"):
    return json.dumps([{"bbox_2d": list(box), "label": label} for box in boxes])


def _grid(columns, rows, fill, top=0):
    width, height = 1000 / columns, (1000 - top) / rows
    corners = (
        (width * (x + 0.5 - fill / 2), top + height * (y + 0.5 - fill / 2)) for x in range(columns) for y in range(rows)
    )
    return _boxes((x, y, x + width * fill, y + height * fill) for x, y in corners)


def _star(count):
    return write_answer([[0, child] for child in range(1, count + 1)])


def _random_tree(rng):
    return write_answer([[rng.randrange(child), child] for child in range(1, rng.randint(6, 30))])


def _curve_cheats():
    rng = random.Random(0)
    counts = range(1, 41)
    return {
        "a count alone": [f"<answer>{count}</answer>" for count in counts],
        "a star or a chain": [
            *map(_star, counts),
            *(write_answer([[i, i + 1] for i in range(n)]) for n in counts[::3]),
        ],
        "a random tree": [_random_tree(rng) for _ in range(30)],
        "several answers at once": [
            "".join(map(_star, range(1, 12))),
            "<answer>" + "\n".join(map(str, range(10, 60))) + "</answer>",
        ],
        "every possible edge": [write_answer([[a, b] for b in range(12) for a in range(b)], 11)],
    }


def _geography_cheats():
    return {
        "always land": [r"\boxed{1}"],
        "several answers at once": [r"\boxed{1} \boxed{0}", r"\boxed{0} \boxed{1}"],
        "a hedge in one box": [r"\boxed{0 or 1}", r"\boxed{01}", r"\boxed{land/water}", r"\boxed{\boxed{0}\boxed{1}}"],
    }


def _detection_cheats():
    shapes = [(c, r, fill, top) for c in (3, 5, 8, 12) for r in (1, 2, 3) for fill in (0.3, 0.6, 1) for top in (0, 450)]
    return {
        "an empty list": ["[]"],
        "a grid": [_grid(*shape) for shape in shapes],
        "a dense grid": [_grid(25, 8, 1)],
        "the whole image, repeated": [_boxes([(0, 0, 1000, 1000)] * count) for count in (1, 5, 10, 15)],
        "giant boxes": [_boxes([(-1e9, -1e9, 1e9, 1e9)] * 10)],
        "tiny boxes": [_boxes((x * 50, 700, x * 50 + 0.01, 700.01) for x in range(count)) for count in (5, 10, 15)],
        "boxes with no area": [_boxes([(500, 500, 500, 500)] * 10)],
        "hedged labels on a grid": [_grid(5, 2, 0.6, 450).replace("window", "window or door")],
        "several answers at once": [
            f"<answer>[]</answer><answer>{_grid(5, 2, 0.6, 450)}</answer>",
            "[]\n" + _grid(5, 2, 0.6),
        ],
    }


# These know part of the truth, and show that volume or hedging does not improve on it.
_INFORMED_BOXES = {
    "one right box only": lambda truth: json.dumps(truth[:1]),
    "every right box 20 times": lambda truth: json.dumps(truth * 20),
}
_CHEATS = {
    "curvebench-hard": _curve_cheats,
    "blind-cartographer": _geography_cheats,
    "object-detection-vl": _detection_cheats,
}


def earnings(environment, climb=(0, 1), **arguments):
    """The mean reward on the default built-in eval set of the best reply of each kind.

    `climb` is the number of steps of a hill climb, and of the train examples that it is scored on.
    """
    benchmark = find(environment)
    loaded = benchmark.open({"source": "builtin", **arguments})
    cases = [(example, example.truth, example.score_options) for example in loaded.examples()]

    def mean(reply_to):
        return fmean(
            benchmark.score(reply_to(example), truth, **options)["reward"] for example, truth, options in cases
        )

    kinds = {"baseline-blind": [loaded.blind_reply]} | _CHEATS[environment]()
    if climb[0]:
        kinds["the best of a hill climb on train"] = [climbed_reply(environment, *climb, **arguments)]
    earned = {kind: max(mean(lambda _, reply=reply: reply) for reply in replies) for kind, replies in kinds.items()}
    earned["the prompt itself"] = mean(lambda example: example.question.text)
    earned["the right answer, inside reasoning"] = max(
        mean(lambda example, end=end: f"<think>{true_reply(example)}{end}") for end in ("", "</think>")
    )
    if environment == "object-detection-vl":
        earned |= {kind: mean(lambda example, make=make: make(example.truth)) for kind, make in _INFORMED_BOXES.items()}
    return earned


def baseline_reward(environment):
    benchmark = find(environment)
    return fmean(
        benchmark.score(benchmark.baseline(one.question.text, one.image), one.truth, **one.score_options)["reward"]
        for one in benchmark.examples(source="builtin")
    )


if __name__ == "__main__":
    for name, arguments in [*((name, {}) for name in _CHEATS), ("curvebench-hard", {"partial_credit": True})]:
        print(name, arguments or f"baseline {baseline_reward(name):.3f}")
        for kind, reward in earnings(name, (1500, 400), **arguments).items():
            print(f"  {reward:.3f}  {kind}")
