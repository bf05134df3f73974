"""What can be earned on the question `refer` without following the phrase. Run it for the manual's figures."""

import re
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from object_detection_vl import examples, score
from object_detection_vl.prompt import write_answer
from visgeo.matching import areas, pairwise_iou

NEIGHBOURS = 40


def boxes_of(truth):
    return np.array([item["bbox_2d"] for item in truth], dtype=float).reshape(-1, 4)


def mean_reward(asked, answers):
    rewards = []
    for example, boxes in zip(asked, answers, strict=True):
        reply = write_answer([{"bbox_2d": box, "label": ""} for box in boxes], {"box_format": "xyxy_1000"})
        rewards.append(score(reply, example.truth, question="refer")["reward"])
    return float(np.mean(rewards))


def features(train, held_out):
    """The words and pairs of words of each phrase, its length and the picture's size, as two matrices."""
    columns, cells = {}, []
    for row, example in enumerate([*train, *held_out]):
        words = re.findall(r"\w+", example.facts["phrase"])
        size = example.score_options["image_size"]
        for name in dict.fromkeys([*words, *pairwise(words), len(words) // 3, ("w", size[0]), ("h", size[1]), ""]):
            cells.append((row, columns.setdefault(name, len(columns))))
    matrix = sparse.csr_array((np.ones(len(cells)), tuple(zip(*cells, strict=True))))
    return matrix[: len(train)], matrix[len(train) :]


def chances_of_nothing(known, is_empty, unknown):
    """Logistic regression."""

    def loss(weights):
        logits = known @ weights
        value = np.sum(np.logaddexp(0, logits) - is_empty * logits) + 2 * weights @ weights
        return value, known.T @ (expit(logits) - is_empty) + 4 * weights

    return expit(unknown @ minimize(loss, np.zeros(known.shape[1]), jac=True, method="L-BFGS-B").x)


def area_under_curve(chances, is_empty):
    count = is_empty.sum()
    return float((rankdata(chances)[is_empty].sum() - count * (count + 1) / 2) / count / (~is_empty).sum())


def guesses_from_text(train, known, unknown):
    """For each phrase, the box that fits most of the train examples with the most similar words, or else none."""
    rarity = np.log(1 + known.shape[0] / (1 + known.sum(axis=0)))
    weighted = known.multiply(rarity).tocsr()
    likeness = (unknown @ weighted.T).toarray() / np.sqrt(weighted.sum(axis=1))
    for row in likeness:
        truths = [boxes_of(train[index].truth) for index in np.argsort(-row)[:NEIGHBOURS]]
        boxes = np.vstack(truths)
        gains = pairwise_iou(boxes, boxes).sum(axis=1) - 1
        yield boxes[[gains.argmax()]] if len(boxes) and gains.max() > sum(not len(truth) for truth in truths) else []


def search(train_size, size, **arguments):
    """The mean reward of each cheat on held-out examples, and how well a classifier tells the empty ones."""
    arguments |= {"source": "builtin", "size": size, "train_size": train_size}
    train, held_out = (list(examples(subset, question="refer", **arguments)) for subset in ("train", "eval"))
    scenes = [boxes_of(example.truth) for example in examples(**arguments)]
    known, unknown = features(train, held_out)
    is_empty = np.array([not example.truth for example in held_out])
    chances = chances_of_nothing(known, np.array([not example.truth for example in train]), unknown)
    off_centre = [np.hypot(*((boxes[:, :2] + boxes[:, 2:]) / 2 - 500).T) for boxes in scenes]
    answers = {
        "no box": [[]] * size,
        "a guess from the text and the size": list(guesses_from_text(train, known, unknown)),
        "all true boxes": scenes,
        "the largest true box": [boxes[np.argsort(-areas(boxes))[:1]] for boxes in scenes],
        "the most central true box": [
            boxes[np.argsort(off)[:1]] for boxes, off in zip(scenes, off_centre, strict=True)
        ],
    }
    telling = {
        "share that names nothing": float(is_empty.mean()),
        "AUC": area_under_curve(chances, is_empty),
        "accuracy": float(np.mean((chances > 0.5) == is_empty)),
    }
    return {name: mean_reward(held_out, boxes) for name, boxes in answers.items()}, telling


if __name__ == "__main__":
    for level in (1, 3, 5):
        print(level, *search(3000, 1000, look="mixed", difficulty=level), sep="\n")
