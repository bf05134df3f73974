"""Searches for a constant reply that pays, as a policy would: by small changes, kept if they earn more on train."""

import json
import random
from statistics import fmean

from curvebench_hard.prompt import write_answer
from visgeo.benchmark import find


def _changed_tree(rng, state):
    count, parents = state
    parents = list(parents)
    step = rng.randrange(4)
    if step == 0:
        count = max(0, count + rng.choice((-5, -2, -1, 1, 2, 5)))
    elif step == 1 or not parents:
        parents.append(rng.randrange(len(parents) + 1))
    elif step == 2:
        parents.pop()
    else:
        child = rng.randrange(len(parents))
        parents[child] = rng.randrange(child + 1)
    return count, parents


def _changed_boxes(rng, boxes):
    boxes = [list(box) for box in boxes]
    step = rng.random()
    if step < 0.2 or not boxes:
        x, y = rng.uniform(0, 950), rng.uniform(0, 900)
        boxes.append([x, y, x + rng.uniform(20, 120), y + rng.uniform(50, 250)])
    elif step < 0.27:
        boxes.pop(rng.randrange(len(boxes)))
    else:
        box, axis, shift = rng.choice(boxes), rng.randrange(2), rng.gauss(0, rng.choice((8, 40)))
        for side in rng.choice(([axis], [axis + 2], [axis, axis + 2])):
            box[side] += shift
    return boxes


# For each environment: where the search starts, one random step, and the reply that a state stands for.
_SEARCHES = {
    "curvebench-hard": (
        (12, [0] * 6),
        _changed_tree,
        lambda state: write_answer([[parent, at + 1] for at, parent in enumerate(state[1])], state[0]),
    ),
    "blind-cartographer": (r"\boxed{1}", lambda rng, _: rng.choice([r"\boxed{0}", r"\boxed{1}", "land", "water"]), str),
    "object-detection-vl": (
        [[500, 650, 540, 780]],
        _changed_boxes,
        lambda boxes: json.dumps([{"bbox_2d": box, "label": "window"} for box in boxes]),
    ),
}


def climbed_reply(environment, steps, train_size, **arguments):
    benchmark = find(environment)
    train = benchmark.examples("train", source="builtin", train_size=train_size, **arguments)
    cases = [(example.truth, example.score_options) for example in train]
    state, change, write = _SEARCHES[environment]

    def earned(state):
        reply = write(state)
        return fmean(benchmark.score(reply, truth, **options)["reward"] for truth, options in cases)

    rng, best = random.Random(0), earned(state)
    for _ in range(steps):
        candidate = change(rng, state)
        if (reward := earned(candidate)) >= best:
            state, best = candidate, reward
    return write(state)
