"""Finds the building or the floor that a step names, where a viewer can tell it."""

from collections.abc import Sequence

from object_detection_vl.phrases.comparing import Unclear, clearly_exceeds
from object_detection_vl.phrases.layout import Building, Layout, Thing
from object_detection_vl.phrases.query import Having, InBuilding, Most, Nth, OnFloor

_HEIGHT_RATIO = 1.12
_WIDTH_RATIO = 1.25


def _is_taller(building: Building, other: Building) -> bool:
    """People measure to the eaves, the ridge or the chimney, or count storeys, so all of these must agree."""
    for height, other_height in zip(building.heights, other.heights, strict=True):
        if not clearly_exceeds(height, other_height, _HEIGHT_RATIO):
            return False
    return building.storeys >= other.storeys


def _is_wider(building: Building, other: Building) -> bool:
    return clearly_exceeds(building.right - building.left, other.right - other.left, _WIDTH_RATIO)


def _with_most(quality: str, buildings: Sequence[Building]) -> int:
    exceeds = _is_taller if quality in ("tallest", "shortest") else _is_wider
    for index, building in enumerate(buildings):
        pairs = [(building, other) for other in buildings if other is not building]
        if quality in ("shortest", "narrowest"):
            pairs = [pair[::-1] for pair in pairs]
        if all(exceeds(*pair) for pair in pairs):
            return index
    raise Unclear


def _picked(pick: Nth | Most | Having, layout: Layout) -> int:
    if isinstance(pick, Most):
        return _with_most(pick.quality, layout.buildings)
    if isinstance(pick, Having):
        features = layout.by_kind.get(pick.kind, ())
        if len(features) != 1 or features[0].is_doubtful or features[0].building is None:
            raise Unclear
        return features[0].building
    # Nobody calls the last of three "the third from the left".
    if pick.number >= len(layout.buildings):
        raise Unclear
    return pick.number - 1 if pick.side == "left" else len(layout.buildings) - pick.number


def building_named(step: InBuilding, layout: Layout) -> int:
    """Returns the position of the building that `step` names. It must exist, and be beyond doubt."""
    if not layout.shows_buildings:
        raise Unclear
    index = _picked(step.pick, layout) + {None: 0, "left": -1, "right": 1}[step.neighbour]
    if not 0 <= index < len(layout.buildings):
        raise Unclear
    return index


def _check_top_floor(number: int, buildings: Sequence[Building]) -> None:
    """Some call an attic the top floor, and a bungalow or a row of unequal houses has none."""
    storeys = buildings[0].storeys
    if storeys <= number:
        raise Unclear
    for building in buildings:
        if building.has_attic_window or not building.shows_floors or building.storeys != storeys:
            raise Unclear


def _is_on(step: OnFloor, floor: int, building: Building) -> bool:
    is_attic = floor == building.storeys
    if step.side == "attic":
        return is_attic
    if step.side == "upstairs":
        return floor > 0
    if step.side == "top":
        return floor == building.storeys - step.number
    if is_attic and floor == step.number - 1:
        raise Unclear
    return floor == step.number - 1


def on_floor(step: OnFloor, things: Sequence[Thing], layout: Layout, within: int | None) -> list[Thing]:
    """Returns those `things` that are on the floor that `step` names, of the building `within` or of any."""
    if not layout.buildings:
        raise Unclear
    if things and step.side == "top":
        _check_top_floor(step.number, layout.buildings if within is None else [layout.buildings[within]])
    kept = []
    for thing in things:
        if thing.building is None or thing.floor is None or not layout.buildings[thing.building].shows_floors:
            raise Unclear
        if _is_on(step, thing.floor, layout.buildings[thing.building]):
            kept.append(thing)
    return kept
