"""Searches at random for a query that is clear in a layout."""

import random
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, partial

from object_detection_vl.phrases.comparing import Unclear
from object_detection_vl.phrases.layout import Layout, Thing
from object_detection_vl.phrases.meaning import Stage, after, first_stage, names_nothing, stages_of
from object_detection_vl.phrases.query import (
    OPPOSITE,
    Beyond,
    Having,
    InBuilding,
    InHalf,
    InRow,
    Landmark,
    Most,
    Nearest,
    NextTo,
    Nth,
    OnFloor,
    Query,
    Step,
)

_TRIES_OF_A_STEP = 5
_TRIES_OF_A_LENGTH = 12
_SHARE_FOR_SEVERAL = 0.35  # of searches, which first look for a query that names several
_BORROWED_QUERIES = 40
_EMPTY_CANDIDATES = 4

_SIDES = tuple(OPPOSITE)
_ENDS = tuple(map(Nth, _SIDES))
_LATER = (Nth("left", 2), Nth("right", 2), Nth("left", 3), Nth("right", 3))
_SIZES = tuple(map(Most, ("largest", "smallest", "widest", "narrowest", "tallest")))
_PICKS: tuple[Nth | Most, ...] = (
    *_ENDS,
    *_ENDS[:2],
    *_LATER,
    *_LATER[:2],
    Nth("left", 4),
    Nth("top", 2),
    Nth("bottom", 2),
    *_SIZES,
)
_LANDMARK_PICKS: tuple[Nth | Most, ...] = (*_ENDS, *_ENDS[:2], *_SIZES[:2])
_FEATURED_BUILDINGS: tuple[Most | Having, ...] = (
    *map(Most, ("tallest", "tallest", "shortest", "widest", "narrowest")),
    *map(Having, ("chimney", "garage door")),
)
_BUILDINGS: tuple[Nth | Most | Having, ...] = (*_FEATURED_BUILDINGS, *_ENDS[:2], *_LATER[:3])
_FLOORS = (
    *map(OnFloor, ("bottom", "bottom", "top", "top", "top", "upstairs", "attic")),
    *(OnFloor("bottom", 2), OnFloor("bottom", 3), OnFloor("top", 2)),
)

# The forms of each length. A "+" adds a step that finds the building or the landmark.
_FORMS = {
    1: ("pick", "pick", "pick", "floor", "building", "half", "row", "beyond", "next", "nearest"),
    2: (
        *("floor pick", "floor pick", "building pick", "building pick", "building floor", "half pick", "row pick"),
        *("beyond pick", "floor beyond", "floor nearest", "building next", "beyond+", "next+", "nearest+"),
    ),
    3: (
        *("building floor pick", "building floor pick", "building floor pick", "building floor beyond"),
        *("floor beyond pick", "building beyond pick", "building+ pick", "building+ floor", "building+ next"),
        *("beyond+ pick", "building next+", "floor beyond+", "floor nearest+"),
    ),
    4: (
        *("building+ floor pick", "building+ floor pick", "building floor beyond pick", "floor beyond+ pick"),
        *("building+ beyond pick", "building+ floor beyond", "building+ floor nearest", "building+ next+"),
        *("building floor beyond+", "building+ beyond+"),
    ),
    5: (
        "building+ floor beyond pick",
        "building floor beyond+ pick",
        "building+ beyond+ pick",
        "building+ floor beyond+",
    ),
}
_PICKING_SLOTS = ("pick", "next", "nearest")
_FORMS_WITHOUT_BUILDINGS = {
    1: ("pick", "pick", "pick", "half", "row", "beyond", "next", "nearest"),
    2: ("half pick", "row pick", "row pick", "beyond pick", "beyond+", "next+", "nearest+"),
    3: ("beyond+ pick", "row nearest+", "row beyond+"),
}


def _landmark(rng: random.Random, layout: Layout, is_picked: bool) -> Landmark:
    kind = rng.choice(list(layout.by_kind))
    return Landmark(kind, rng.choice(_LANDMARK_PICKS) if is_picked else None)


def _random_step(rng: random.Random, slot: str, layout: Layout) -> Step:
    match slot.removesuffix("+"):
        case "pick":
            return rng.choice(_PICKS)
        case "floor":
            return rng.choice(_FLOORS)
        case "half":
            return InHalf(rng.choice(_SIDES))
        case "row":
            return InRow(rng.choice(("top", "bottom")))
        case "building" if slot.endswith("+"):
            return InBuilding(rng.choice(_FEATURED_BUILDINGS), rng.choice(("left", "right")))
        case "building":
            return InBuilding(rng.choice(_BUILDINGS))
        case "beyond":
            return Beyond(rng.choice(_SIDES), _landmark(rng, layout, slot.endswith("+")))
        case "next":
            return NextTo(rng.choice(_SIDES), _landmark(rng, layout, slot.endswith("+")))
    return Nearest(_landmark(rng, layout, slot.endswith("+")))


def is_required(thing: Thing) -> bool:
    """Tells whether a reply has to box `thing` if a phrase names it."""
    return thing.truth is not None and not thing.truth.get("ignore")


def _is_an_answer(things: Sequence[Thing]) -> bool:
    return any(map(is_required, things)) and all(thing.truth is not None for thing in things)


def _step_from(
    stage: Stage, draw: Callable[[], Step], layout: Layout, allowed_counts: range
) -> tuple[Step, Stage] | None:
    """Draws steps until one is clear, and leaves one of the `allowed_counts` of things."""
    for _ in range(_TRIES_OF_A_STEP if allowed_counts else 0):
        step = draw()
        try:
            reached = after(step, stage, layout)
        except Unclear:
            continue
        if len(reached.things) in allowed_counts:
            return step, reached
    return None


def _has_idle_step(query: Query, named: Sequence[Thing], layout: Layout) -> bool:
    """Tells whether a step could be skipped, as in "the leftmost window of the leftmost building"."""
    for skipped in range(len(query.steps) - 1):
        shorter = Query(query.kind, query.steps[:skipped] + query.steps[skipped + 1 :])
        with suppress(Unclear):
            if stages_of(shorter, layout)[-1].things == named:
                return True
    return False


def _is_roundabout(step: Step, kind: str) -> bool:
    """Tells whether nobody would say `step` of this `kind`.

    "The windows to the left of the rightmost window" only drops one, and "the window closest to the leftmost window"
    could be that window itself.
    """
    if isinstance(step, Nearest):
        return step.landmark.kind == kind
    return isinstance(step, Beyond) and step.landmark == Landmark(kind, Nth(OPPOSITE[step.side]))


def _in_form(
    rng: random.Random, form: str, kind: str, layout: Layout, fewest: int = 1, must_narrow: bool = True
) -> Query | None:
    """Tries to fill in a `form` so that it names at least the `fewest` things."""
    slots = form.split()
    if slots[0].startswith("building") and not layout.shows_buildings:
        return None
    stage, steps = first_stage(kind, layout), []
    total = len(stage.things)
    for steps_to_come, slot in zip(reversed(range(len(slots))), slots, strict=True):
        most = len(stage.things) - must_narrow
        if must_narrow and not steps_to_come:
            most = min(most, total // 2)  # so that boxing everything pays little
        draw = partial(_random_step, rng, slot, layout)
        taken = _step_from(stage, draw, layout, range(steps_to_come + fewest, most + 1))
        if taken is None or _is_roundabout(taken[0], kind):
            return None
        step, stage = taken
        steps.append(step)
    query = Query(kind, tuple(steps))
    if not _is_an_answer(stage.things) or _has_idle_step(query, stage.things, layout):
        return None
    return query


@cache
def _forms(length: int, has_buildings: bool, for_several: bool) -> list[str]:
    forms = (_FORMS if has_buildings else _FORMS_WITHOUT_BUILDINGS)[length]
    return [form for form in forms if not for_several or not form.removesuffix("+").endswith(_PICKING_SLOTS)]


def naming_something(rng: random.Random, layout: Layout, labels: Collection[str], length: int) -> Query | None:
    """Returns a query for objects with one of `labels`, or None if the layout has no such object.

    It has `length` steps, each of which rules something out, or as many as the layout allows.
    """
    kinds = [thing.kind for thing in layout.things if thing.kind in labels and is_required(thing)]
    if not kinds:
        return None
    searches = [(shorter, 1) for shorter in range(length, 0, -1)]
    if rng.random() < _SHARE_FOR_SEVERAL:
        searches.insert(0, (length, 2))
    for tried_length, fewest in searches:
        forms = _forms(tried_length, bool(layout.buildings), fewest > 1)
        for _ in range(_TRIES_OF_A_LENGTH):
            query = _in_form(rng, rng.choice(forms), rng.choice(kinds), layout, fewest)
            if query is not None:
                return query
    # Where there is little to choose from, a phrase can still say where the object is.
    for form in rng.sample(("half", "beyond", "floor", "building"), 4):
        query = _in_form(rng, form, rng.choice(kinds), layout, must_narrow=False)
        if query is not None:
            return query
    return Query(rng.choice(kinds))


def naming_nothing(
    rng: random.Random, layout: Layout, labels: Collection[str], length: int, similar: Sequence[Layout]
) -> Query | None:
    """Returns a query that clearly names nothing in `layout`, or None if none is found.

    So that its words don't give it away, it is one that names something in a `similar` layout. Those that seldom name
    nothing there are preferred, which makes up for how seldom they are found.
    """
    candidates, weights = [], []
    for _ in range(_BORROWED_QUERIES):
        query = naming_something(rng, rng.choice(similar), labels, length)
        if query is not None and names_nothing(query, layout):
            candidates.append(query)
            weights.append(1 / (1 + sum(names_nothing(query, other) for other in similar)) ** 2)
            if len(candidates) == _EMPTY_CANDIDATES:
                break
    if not candidates:
        return None
    return rng.choices(candidates, weights)[0]
