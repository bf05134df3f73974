"""Models with one planted flaw each. Each takes an example and gives its reply."""

import json
import random

from blind_cartographer.mask_lookup import is_on_a_coast, land_at
from curvebench_hard.prompt import write_answer
from tests.support.saved_runs import save_run, true_reply
from visgeo.analysis.collector import summarise
from visgeo.report.causes.words import causes_json
from visgeo.runs.reading import find_runs

MAP, CURVES, BOXES = "blind-cartographer", "curvebench-hard", "object-detection-vl"


def flawed_run(folder, environment, arguments, model, rollouts=1, with_image=False):
    return save_run(folder, environment, arguments, lambda one, *_: model(one), folder.name, rollouts, with_image)


def diagnosed(folder):
    """The keys that causes add to `report --json`, without the rest of the report's work."""
    (summary,) = summarise(find_runs([folder]))
    return causes_json(summary)


def main_cause(report):
    failures = {name: count for name, count in report["causes"].items() if name != "right"}
    return max(failures, key=failures.get)


def when(condition, mistake, noise=0.0, seed=0):
    """Makes `mistake` where `condition` holds. On the share `noise` of its replies, it does the opposite."""
    rng = random.Random(seed)
    return lambda one: mistake(one) if bool(condition(one)) != (rng.random() < noise) else true_reply(one)


def at_random(mistake, seed, share=0.3):
    """Makes `mistake` on a random `share` of the examples, and then in every rollout."""
    return when(lambda one: random.Random(f"{seed} {one.id}").random() < share, mistake)


def in_patches(seed, side=20):
    """Gets random squares of the map wrong."""

    def is_unknown(one):
        return random.Random(f"{seed} {one.facts['lat'] // side} {one.facts['lon'] // side}").random() < 0.3

    return when(is_unknown, other_surface)


def drops_a_leaf(one):
    parents = {parent for parent, _ in one.truth}
    leaf = next(edge for edge in one.truth if edge[1] not in parents)
    return write_answer([edge for edge in one.truth if edge != leaf])


def adds_a_curve(one):
    return write_answer([*one.truth, [0, len(one.truth) + 1]])


def off_by(error):
    return lambda one: f"<answer>{one.truth + error}</answer>"


def other_surface(one):
    return rf"\boxed{{{1 - one.truth}}}"


def reads_the_map_at(place):
    return lambda one: rf"\boxed{{{land_at(*place(one.facts['lat'], one.facts['lon']))}}}"


def on_a_coast(one):
    return is_on_a_coast(one.facts["lat"], one.facts["lon"], 2)


def area(item):
    left, top, right, bottom = item["bbox_2d"]
    return (right - left) * (bottom - top)


def finds_only(condition):
    return lambda one: json.dumps(list(filter(condition, one.truth)))


def finds_the_first(count):
    return lambda one: json.dumps(one.truth[:count])


def swaps_the_axes(one):
    return json.dumps([item | {"bbox_2d": [item["bbox_2d"][at] for at in (1, 0, 3, 2)]} for item in one.truth])
