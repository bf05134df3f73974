import json
import random
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from networkx.algorithms.isomorphism import rooted_tree_isomorphism
from scipy.optimize import linear_sum_assignment

import curvebench_hard
import object_detection_vl
from benchmarks.measure import Row, against, in_new_process, once, per_call
from curvebench_hard.prompt import write_answer
from tests.support import worst_cases
from visgeo.benchmark import find

_TIME_CAP = 20


def curves() -> Iterator[Row]:
    rng = random.Random(0)
    for count in (12, 50, 200):
        truth = [[rng.randrange(child), child] for child in range(1, count + 1)]
        names = [0, *rng.sample(range(1, count + 1), count)]
        edges = [[names[parent], names[child]] for parent, child in rng.sample(truth, count)]
        graphs = nx.Graph(map(tuple, truth)), nx.Graph(map(tuple, edges))
        ours, peer = per_call(
            partial(curvebench_hard.score, write_answer(edges), truth),
            partial(rooted_tree_isomorphism, graphs[0], 0, graphs[1], 0),
        )
        yield Row(f"Curve score, {count} curves: speed over networkx", peer / ours, ">= 1", against(ours, peer))


def slow_trees() -> Iterator[Row]:
    """Many equal leaves, and two trees with the same degrees: a general matcher tries every order of the leaves."""
    leaves = [[0, leaf] for leaf in range(1, 10)]
    truth, edges = [*leaves, [0, 10], [10, 11], [11, 12], [0, 13]], [*leaves, [0, 10], [10, 11], [0, 12], [12, 13]]

    def give_up(*_: Any) -> None:
        raise TimeoutError

    def peer_with_cap() -> None:
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(_TIME_CAP)
        with suppress(TimeoutError):
            nx.is_isomorphic(nx.Graph(map(tuple, edges)), nx.Graph(map(tuple, truth)))
        signal.alarm(0)

    (ours,), peer = per_call(partial(curvebench_hard.score, write_answer(edges), truth)), once(peer_with_cap)
    capped = " (stopped)" if peer >= _TIME_CAP else ""
    yield Row(
        "Near miss with many leaves: speed over is_isomorphic",
        peer / ours,
        ">= 10000",
        f"{ours * 1e6:.0f} µs against {peer:.1f} s{capped}",
    )


def _bare_box_score(reply: str, true: Any) -> float:
    boxes = np.array([item["bbox_2d"] for item in json.loads(reply)], dtype=float)
    sides = np.clip(np.minimum(boxes[:, None, 2:], true[:, 2:]) - np.maximum(boxes[:, None, :2], true[:, :2]), 0, None)
    shared = sides[..., 0] * sides[..., 1]
    area, true_area = ((some[:, 2] - some[:, 0]) * (some[:, 3] - some[:, 1]) for some in (boxes, true))
    iou = shared / (area[:, None] + true_area - shared)
    return iou[linear_sum_assignment(-iou)].sum()


def boxes() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for count, bound in ((10, 4), (100, 2), (1000, 2)):
        corners = rng.integers(10, 900, (count, 2))
        true = np.hstack([corners, corners + rng.integers(30, 80, (count, 2))])
        truth, predicted = (
            [{"bbox_2d": box, "label": "window"} for box in some.tolist()]
            for some in (true, true + rng.integers(-9, 9, true.shape))
        )
        reply = json.dumps(predicted)
        ours, floor = per_call(
            partial(object_detection_vl.score, f"<answer>{reply}</answer>", truth),
            partial(_bare_box_score, reply, true.astype(float)),
        )
        yield Row(
            f"Box score, {count:,} boxes: time over bare numpy", ours / floor, f"<= {bound}", against(ours, floor)
        )


def _growth(name: str, score: Callable[[str], Any], replies: Callable[[int], dict[str, str]]) -> Row:
    score("")  # which may import its question
    short, long = (
        {kind: once(partial(score, reply)) for kind, reply in replies(length).items()}
        for length in (200_000, 2_000_000)
    )
    slowest = max(long, key=lambda kind: long[kind])
    detail = f"{len(long)} kinds; the slowest, {slowest}, takes {long[slowest]:.1f} s"
    growth = sum(long.values()) / sum(short.values())
    return Row(f"Worst replies, {name}: time at 2 MB over 0.2 MB", growth, "<= 12", detail)


def other_questions() -> Iterator[Row]:
    for reader, (name, truth, options) in worst_cases.OTHER_QUESTIONS.items():
        score = partial(find(name).score, truth=truth, **options)
        yield _growth(reader, score, worst_cases.replies_to_other_questions)
    # Large boxes overlap, so most points could go to many of them.
    rng = np.random.default_rng(0)
    corners = rng.integers(0, 500, (300, 2))
    truth = [{"bbox_2d": box, "label": "window"} for box in np.hstack([corners, corners + 500]).tolist()]
    points = [{"point_2d": point, "label": "window"} for point in rng.integers(0, 1000, (10_000, 2)).tolist()]
    score = partial(object_detection_vl.score, truth=truth, question="points")
    many, few = per_call(partial(score, json.dumps(points)), partial(score, json.dumps(points[:1000])))
    yield Row("Point score, 300 boxes: time at 10,000 points over 1,000", many / few, "<= 12", against(many, few))


def worst_replies() -> Iterator[Row]:
    for name, truth in worst_cases.TRUTHS.items():
        yield _growth(name, partial(find(name).score, truth=truth), worst_cases.replies)
    program = "from tests.support.worst_cases import *\nimport {0}\n"
    program += "for reply in replies(2_000_000).values(): {0}.score(reply[:{1}], TRUTHS[{2!r}])"
    for name in worst_cases.TRUTHS:
        idle, busy = (in_new_process(program.format(name.replace("-", "_"), length, name))[1] for length in (0, None))
        yield Row(
            f"Worst replies, {name}: memory over empty ones", busy / idle, "<= 2", f"{busy:.0f} against {idle:.0f} MB"
        )
