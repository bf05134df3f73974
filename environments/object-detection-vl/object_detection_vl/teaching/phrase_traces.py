"""A short worked trace for a phrase: what is left after each of its steps."""

import random
from collections.abc import Iterator, Sequence

from object_detection_vl.frames import GRID
from object_detection_vl.phrases.layout import Layout, Thing
from object_detection_vl.phrases.making import Referral
from object_detection_vl.phrases.meaning import Stage, stages_of
from object_detection_vl.phrases.query import Beyond, InBuilding, Nearest, NextTo, Pick, Step
from object_detection_vl.phrases.wording import Speaker
from object_detection_vl.teaching.answers import reading_order
from visgeo.examples import Example
from visgeo.sampling import seeded

_OPENINGS = ("I will take the phrase step by step.", "One step at a time.", "Narrowing it down.")
_NOTHING = ("Nothing fits, so the list is empty.", "So the phrase names nothing.", "There is no such object.")
_TOTALS = ("So I should list {}.", "That makes {}.", "In all: {}.")
_MOST_PLACES = 8


def _place(box: Sequence[float], frame: Sequence[float]) -> str:
    left, top, right, bottom = box
    return f"x {round(50 * (left + right) / frame[0])}%, y {round(50 * (top + bottom) / frame[1])}%"


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _count(things: Sequence[Thing]) -> str:
    return str(sum(thing.truth is not None for thing in things) or "none")


def _sentences(speaker: Speaker, kind: str, step: Step, stage: Stage, layout: Layout) -> Iterator[str]:
    """Tells how `step` leads to `stage`."""
    is_in_building = stage.building is not None
    if isinstance(step, Beyond | NextTo | Nearest) and stage.landmark is not None:
        name = speaker.landmark(step.landmark, is_in_building)
        yield _sentence(f"{name} is at {_place(stage.landmark.box, layout.frame)}")
    if isinstance(step, InBuilding):
        assert stage.building is not None
        building = layout.buildings[stage.building]
        left, right = (round(100 * edge / layout.frame[0]) for edge in (building.left, building.right))
        yield _sentence(f"{speaker.building(step)} spans x {left}-{right}%, and has {_count(stage.things)}")
    elif not isinstance(step, Pick):
        yield _sentence(f"{speaker.place(step, is_in_building)}, that leaves {_count(stage.things)}")
    elif stage.things:
        name = speaker.head(kind, step, is_in_building)
        yield _sentence(f"{name} is at {_place(stage.things[0].box, layout.frame)}")
    else:
        yield _sentence(f"none of them is {speaker.head(kind, step, is_in_building)}")


def _step_by_step(rng: random.Random, referral: Referral) -> Iterator[str]:
    _, query, layout = referral
    speaker = Speaker(rng, layout.is_one_house)
    first, *stages = stages_of(query, layout)
    yield rng.choice(_OPENINGS)
    yield f"Counting {speaker.head(query.kind, None, False)}, I find {_count(first.things)}."
    things = first.things
    for step, stage in zip(query.steps, stages, strict=True):
        if not things:
            return
        yield " ".join(_sentences(speaker, query.kind, step, stage, layout))
        things = stage.things


def trace(example: Example) -> str:
    """Follows the phrase of `example` step by step. For a user's own phrase, it says where the objects are."""
    rng, referral = seeded("trace", example.id), example.question.scene
    objects = [item for item in example.truth if not item.get("ignore")]
    if referral is None:
        lines = ["I will look for what the phrase names."]
        for item in reading_order(objects)[:_MOST_PLACES]:
            lines.append(f"One is at {_place(item['bbox_2d'], (GRID, GRID))}.")
    else:
        lines = list(_step_by_step(rng, referral))
    boxes = "1 box" if len(objects) == 1 else f"{len(objects)} boxes"
    lines.append(rng.choice(_TOTALS).format(boxes) if objects else rng.choice(_NOTHING))
    # Escaped, so that no label can close the reasoning.
    return "\n".join(lines).translate({ord(mark): f"\\u{ord(mark):04x}" for mark in "<[◁"})
