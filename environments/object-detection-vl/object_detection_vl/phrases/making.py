"""Makes the phrase of one scene, which is the same whenever it is made."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from object_detection_vl.config import DetectionConfig
from object_detection_vl.frames import GRID
from object_detection_vl.generator import looks
from object_detection_vl.phrases import choosing, elevations
from object_detection_vl.phrases.layout import MEASURED_SIDE, Context, Layout, frame_of, mirror_images, of_boxes
from object_detection_vl.phrases.meaning import stages_of
from object_detection_vl.phrases.query import Query
from object_detection_vl.phrases.wording import phrase_for
from visgeo.examples import Example
from visgeo.looks import ORIGINAL
from visgeo.sampling import seeded

_LENGTHS_BY_LEVEL = ((1,), (2,), (2, 3, 3), (3, 4), (4, 5))
_LENGTHS_FROM_BOXES = (1, 2, 2, 3)
# How often a phrase that names nothing is looked for, so that about one in ten does. The search fails in some scenes,
# while every look but the plain one has scenes with no window, where any phrase names nothing.
_EMPTY_SHARE = 0.14
_EMPTY_SHARES_BY_LOOK = {ORIGINAL: 0.05, "technical": 0.05, "scanned": 0.06}
_SIMILAR_SCENES = 24


class Referral(NamedTuple):
    """A referral is a phrase, with the query that it words and the layout that it is about."""

    phrase: str
    query: Query
    layout: Layout

    def truth(self) -> list[dict[str, Any]]:
        """Lists the objects that the phrase names, in the form that `score` takes."""
        named = stages_of(self.query, self.layout)[-1].things
        return [dict(thing.truth) for thing in named if thing.truth is not None]


@lru_cache(maxsize=64)
def _scenes_like(look: str, level: int, longest_sent: int) -> list[Layout]:
    """Returns the layouts of some scenes that are in no subset."""
    layouts = []
    for index in range(_SIMILAR_SCENES):
        scene = looks.elevation(0, "similar", level, index, look).scene
        layouts.append(elevations.layout_of(scene, longest_sent))
    return layouts


def _pictures_like(rng: random.Random, layout: Layout, labels: Sequence[str]) -> list[Layout]:
    """Returns the mirror images of a user's picture or, if it has no object, those of a made-up one."""
    if any(thing.truth is not None for thing in layout.things):
        return mirror_images(layout)
    label, side, objects = rng.choice(labels), GRID // 10, []
    for _ in range(rng.randint(1, 4)):
        left, top = rng.randrange(GRID - side), rng.randrange(GRID - side)
        objects.append({"bbox_2d": [left, top, left + side, top + side], "label": label})
    return mirror_images(of_boxes(objects, layout.frame))


def _chosen(
    rng: random.Random,
    layout: Layout,
    labels: Sequence[str],
    length: int,
    empty_share: float,
    similar: Callable[[], Sequence[Layout]],
) -> Referral:
    query = choosing.naming_something(rng, layout, labels, length)
    if query is None or rng.random() < empty_share:
        query = choosing.naming_nothing(rng, layout, labels, length, similar()) or query
    query = query or Query(rng.choice(labels))
    return Referral(phrase_for(rng, query, layout.is_one_house), query, layout)


def referral_for(scene: Example) -> Referral:
    """Makes the phrase of a scene, which is given as an example of the default question."""
    config, facts = scene.config, scene.question.facts
    assert isinstance(config, DetectionConfig)
    rng, labels = seeded("phrase", config.seed, scene.id), scene.variant["labels"]
    longest_sent = min(config.max_size, max(facts["original_size"]))
    if isinstance(scene.question.scene, Context):
        layout = of_boxes(scene.truth, frame_of(facts["original_size"], longest_sent), scene.question.scene)
        length = rng.choice(_LENGTHS_FROM_BOXES)
        return _chosen(rng, layout, labels, length, _EMPTY_SHARE, partial(_pictures_like, rng, layout, labels))
    look, level = facts["look"], facts["difficulty"]
    layout = elevations.layout_of(scene.question.scene, longest_sent)
    length = rng.choice(_LENGTHS_BY_LEVEL[level - 1])
    empty_share = _EMPTY_SHARES_BY_LOOK.get(look, _EMPTY_SHARE)
    limit = min(config.max_size, MEASURED_SIDE)
    return _chosen(rng, layout, labels, length, empty_share, partial(_scenes_like, look, level, limit))
