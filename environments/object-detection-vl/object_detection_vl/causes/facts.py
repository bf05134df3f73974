"""What findings look at in a picture: the number, the sizes and the labels of its objects, and its look."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cache

from object_detection_vl.frames import GRID
from visgeo.benchmark import Amount, Kind
from visgeo.benchmark.facts import Facts, look_and_level, number_of
from visgeo.rollouts import Rollout

THINGS = "pictures"


def _share(value: float) -> str:
    return f"{100 * value:.3g}%"


def _size_of(which: str) -> Amount:
    up_to = f"whose {which} object has a size of at most {{}} of the picture"
    return Amount(up_to, "where its size is {} or more", write=_share)


_OBJECTS = number_of("object")
_SMALLEST = _size_of("smallest")
_MEDIAN = _size_of("median")
_LARGEST = _size_of("largest")
_ASKED_LABEL = Kind("for the label {}")
_STYLE = Kind("in the style {}")
_PHRASE_STEPS = number_of("step", "whose phrase has at most {}", "where it has {} or more")
_WINDOWS = number_of("window")


def _quoted(label: str) -> str:
    return json.dumps(label[:60], ensure_ascii=False)


@cache
def _facts_of_label(label: str) -> tuple[Kind, Amount]:
    """Whether a picture has `label`, and which share of its objects do."""
    name = _quoted(label).replace("{", "{{").replace("}", "}}")
    presence = Kind(f"{{}} the label {name}", default="without")
    up_to = f"where at most {{}} of the objects have the label {name}"
    return presence, Amount(up_to, "where {} or more do", write=_share, default=0, only_harms=True)


def _sizes(boxes: Sequence[Sequence[float]]) -> Facts:
    sizes = sorted((right - left) * (bottom - top) / GRID**2 for left, top, right, bottom in boxes)
    if not sizes:
        return {}
    return {_SMALLEST: sizes[0], _MEDIAN: sizes[len(sizes) // 2], _LARGEST: sizes[-1]}


def _of_the_scene(rollout: Rollout) -> Facts:
    facts = rollout.facts
    own: Facts = {_PHRASE_STEPS: facts.get("phrase_steps"), _WINDOWS: facts.get("window_count")}
    return own | look_and_level(rollout) | {_STYLE: facts.get("style")}


def facts_of_objects(rollout: Rollout) -> Facts:
    """The facts of an example whose truth is a list of boxes."""
    objects = [item for item in rollout.truth if not item.get("ignore")]
    facts: Facts = {_OBJECTS: len(objects)}
    if len(rollout.provenance.variant["labels"]) > 1:
        for label, count in Counter(item["label"] for item in objects).items():
            presence, share = _facts_of_label(label)
            facts |= {presence: "with", share: count / len(objects)}
    return facts | _sizes([item["bbox_2d"] for item in objects]) | _of_the_scene(rollout)


def facts_of_count(rollout: Rollout) -> Facts:
    """The facts of an example of the question `count`."""
    facts: Facts = {_ASKED_LABEL: _quoted(rollout.facts["label"]), _OBJECTS: rollout.truth}
    return facts | _sizes(rollout.facts["counted_boxes"]) | _of_the_scene(rollout)


def picture_of(rollout: Rollout) -> str:
    """What the examples of one picture share. A user's picture with several phrases has ids such as `IMAGE#2`."""
    return rollout.id.rpartition("#")[0] or rollout.id
