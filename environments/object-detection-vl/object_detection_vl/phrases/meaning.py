"""Follows the steps of a query through a layout."""

from collections.abc import Sequence
from typing import NamedTuple

from object_detection_vl.phrases import buildings, comparing
from object_detection_vl.phrases.comparing import Unclear
from object_detection_vl.phrases.layout import Layout, Thing
from object_detection_vl.phrases.query import (
    Beyond,
    InBuilding,
    InHalf,
    InRow,
    Landmark,
    Most,
    NextTo,
    Nth,
    OnFloor,
    Query,
    Step,
)


class Stage(NamedTuple):
    """A stage holds the things that are left after some steps, any building that they named, and the last landmark."""

    things: Sequence[Thing]
    building: int | None = None
    landmark: Thing | None = None


def _picked(pick: Nth | Most, things: Sequence[Thing]) -> list[Thing]:
    if isinstance(pick, Nth):
        return comparing.nth(pick, things)
    return comparing.with_most(pick, things)


def _landmark(landmark: Landmark, layout: Layout, building: int | None) -> Thing:
    things = layout.by_kind.get(landmark.kind, [])
    if building is not None:
        things = [thing for thing in things if thing.building == building]
    if landmark.pick is not None:
        if len(things) < 2:
            raise Unclear
        things = _picked(landmark.pick, things)
    if len(things) != 1 or things[0].is_doubtful:
        raise Unclear
    return things[0]


def first_stage(kind: str, layout: Layout) -> Stage:
    """Returns the stage before any step, which holds every thing of a `kind`."""
    return Stage(layout.by_kind.get(kind, []))


def after(step: Step, stage: Stage, layout: Layout) -> Stage:
    """Takes one step from `stage`, or raises `Unclear`."""
    things, building, _ = stage
    if isinstance(step, InBuilding):
        building = buildings.building_named(step, layout)
        return Stage([thing for thing in things if thing.building == building], building)
    if isinstance(step, OnFloor):
        return Stage(buildings.on_floor(step, things, layout, building), building)
    if isinstance(step, InHalf):
        return Stage(comparing.in_half(step.side, things, layout.frame), building)
    if isinstance(step, InRow):
        return Stage(comparing.in_row(step.side, things), building)
    if isinstance(step, Nth | Most):
        return Stage(_picked(step, things), building)
    landmark = _landmark(step.landmark, layout, building)
    others = [thing for thing in things if thing is not landmark]
    if isinstance(step, Beyond):
        return Stage(comparing.beyond(step.side, landmark, others), building, landmark)
    if isinstance(step, NextTo):
        return Stage(comparing.next_to(step.side, landmark, others, layout.things), building, landmark)
    return Stage(comparing.nearest(landmark, others), building, landmark)


def stages_of(query: Query, layout: Layout) -> list[Stage]:
    """Returns the first stage and the one after each step, or raises `Unclear`."""
    stages = [first_stage(query.kind, layout)]
    for step in query.steps:
        stages.append(after(step, stages[-1], layout))
    return stages


def names_nothing(query: Query, layout: Layout) -> bool:
    """Tells whether it is beyond doubt that `query` names nothing in `layout`."""
    try:
        return not stages_of(query, layout)[-1].things
    except Unclear:
        return False
