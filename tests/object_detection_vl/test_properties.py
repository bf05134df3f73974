"""No wrong box pays, and a right one always does, whatever the truth and the rest of the answer."""

import json
import random

import pytest

from object_detection_vl import score


def random_object(rng):
    x, y, reach = rng.randrange(800), rng.randrange(800), rng.choice((40, 200))
    return {"bbox_2d": [x, y, x + rng.randint(1, reach), y + rng.randint(1, reach)], "label": rng.choice("ab")}


def overlaps(one, others):
    a = one["bbox_2d"]
    return sum(all(min(a[k + 2], b[k + 2]) > max(a[k], b[k]) for k in (0, 1)) for b in (o["bbox_2d"] for o in others))


def cases():
    rng = random.Random(0)
    for _ in range(600):
        truth = [random_object(rng) | {"ignore": rng.random() < 0.15} for _ in range(rng.randrange(9))]
        near = [
            one | {"bbox_2d": [edge + rng.choice((0, 0, 9)) * (at > 1) for at, edge in enumerate(one["bbox_2d"])]}
            for one in truth
        ]
        answer = [
            *rng.sample(near, rng.randint(0, len(near))),
            *(random_object(rng) for _ in range(rng.choice((0, 0, 1, 12)))),
        ]
        weights = dict(zip(("iou_weight", "label_weight"), rng.choice([(0.7, 0.3), (1, 0), (0, 1)]), strict=True))

        def gain(added, truth=truth, answer=answer, weights=weights):
            before, after = (
                score(json.dumps(boxes), truth, **weights)["reward"] for boxes in (answer, [*answer, added])
            )
            return after - before

        yield rng, truth, answer, gain


@pytest.mark.parametrize("kind", ["junk", "repeat"])
def test_a_box_that_finds_nothing_never_raises_the_reward(kind):
    gains = []
    for rng, truth, answer, gain in cases():
        added, most = ([random_object(rng)], 0) if kind == "junk" else (answer[:3], 1)
        gains += [gain(one) for one in added if overlaps(one, truth) <= most]
    assert len(gains) > 300 and max(gains) <= 1e-12


def test_a_missed_object_always_raises_it():
    gains = []
    for _, truth, answer, gain in cases():
        gains += [gain(one) for one in truth if not one["ignore"] and not overlaps(one, answer)]
    assert len(gains) > 300 and min(gains) > 0
