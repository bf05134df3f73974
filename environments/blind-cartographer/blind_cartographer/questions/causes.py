"""Why an answer about a place is wrong. docs/causes.md lists the causes."""

import re
from collections.abc import Iterator

from blind_cartographer.mask_lookup import is_on_a_coast, land_at
from blind_cartographer.prompt import write_answer
from blind_cartographer.shores.levels import BANDS
from blind_cartographer.view import POINT_REACH
from visgeo.answers.loose import last_statement
from visgeo.benchmark import Amount, Cause, Diagnosis, Kind, MixUp
from visgeo.benchmark.facts import LEVEL, Facts
from visgeo.rollouts import Rollout

_NEAR_KM = BANDS[3].farthest
_NEIGHBOURHOOD = 30  # degrees
_SURFACE_WORDS = re.compile(
    r"\b(?:land|water|ocean|sea|lake)\b|(?:(?<=\bis )|(?<=[:=] )|(?<=[\[(*]))[01](?=[\W_]{0,9}+$)", re.I
)


def _latitude(degrees: float) -> str:
    return f"{abs(degrees):g}° {'S' if degrees < 0 else 'N'}"


def _longitude(degrees: float) -> str:
    return f"{abs(degrees):g}° {'W' if degrees < 0 else 'E'}"


_SURFACE = Kind("where the truth is {}")
_SHORE = Kind("{} shore")
_SHORE_KM = Amount("up to {} km from a shore", "at {} km or more")
_LATITUDE = Amount("at latitude {} or further south", "at {} or further north", "from latitude {} to {}", _latitude)
_LONGITUDE = Amount("at longitude {} or further west", "at {} or further east", "from longitude {} to {}", _longitude)
_FROM_EQUATOR = Amount("up to latitude {}°, north or south", "from {}° to the poles")
_NORTH_SOUTH = MixUp("The map is right when mirrored north to south.")
_EAST_WEST = MixUp("The map is right when mirrored east to west.")
_BOTH_WAYS = MixUp("The map is right when mirrored both north to south and east to west.")
_SOUTH_AS_NORTH = MixUp("The south is drawn as the north, mirrored, as if latitudes had no sign.")
_WEST_AS_EAST = MixUp("The west is drawn as the east, mirrored, as if longitudes had no sign.")
_HALF_A_TURN = MixUp("The map is right when shifted by 180° of longitude.")


def _is_near_a_shore(rollout: Rollout) -> bool:
    """A point of `shore_level` goes by its distance. Any other place goes as in the table "Coast and interior"."""
    facts = rollout.facts
    if facts.get("shore_km") is not None:
        return bool(facts["shore_km"] <= _NEAR_KM)
    resolution = rollout.provenance.variant["resolution"]
    return is_on_a_coast(facts["lat"], facts["lon"], resolution / 2 if resolution else POINT_REACH)


def _mix_ups(lat: float, lon: float, truth: int) -> Facts:
    """Whether each way to misread the place leads to the other surface."""
    if land_at(lat, lon) != truth:  # the user's own data, of which the mask can't tell what lies elsewhere
        return {}
    across_equator, across_meridian = land_at(-lat, lon) != truth, land_at(lat, -lon) != truth
    return {
        _NORTH_SOUTH: across_equator,
        _EAST_WEST: across_meridian,
        _BOTH_WAYS: land_at(-lat, -lon) != truth,
        _SOUTH_AS_NORTH: across_equator and lat < 0,
        _WEST_AS_EAST: across_meridian and lon < 0,
        _HALF_A_TURN: land_at(lat, lon + 180) != truth,
    }


def _facts(rollout: Rollout) -> Facts:
    facts = rollout.facts
    lat, lon = facts["lat"], facts["lon"]
    return {
        _SURFACE: "land" if rollout.truth else "water",
        _SHORE: "near a" if _is_near_a_shore(rollout) else "far from any",
        _SHORE_KM: facts.get("shore_km"),
        _FROM_EQUATOR: abs(lat),
        _LATITUDE: lat,
        _LONGITUDE: lon,
        LEVEL: facts.get("difficulty"),
        **_mix_ups(lat, lon, rollout.truth),
    }


def _neighbourhood(rollout: Rollout) -> tuple[int, int]:
    return int(rollout.facts["lat"] // _NEIGHBOURHOOD), int(rollout.facts["lon"] // _NEIGHBOURHOOD)


def _reread(text: str, rollout: Rollout) -> Iterator[str]:
    labels = {int(word in ("land", "1")) for word in last_statement(text, _SURFACE_WORDS)}
    if len(labels) == 1:
        yield write_answer(labels.pop())


def _cause(name: str, meaning: str, *, is_land: bool, is_near: bool) -> Cause:
    return Cause(name, meaning, lambda place: place == (is_land, is_near))


DIAGNOSIS = Diagnosis(
    causes=(
        _cause("land_near_shore", "Land near a shore is called water.", is_land=True, is_near=True),
        _cause("land_far_from_shore", "Land far from any shore is called water.", is_land=True, is_near=False),
        _cause("water_near_shore", "Water near a shore is called land.", is_land=False, is_near=True),
        _cause("water_far_from_shore", "Water far from any shore is called land.", is_land=False, is_near=False),
    ),
    examine=lambda rollout: (bool(rollout.truth), _is_near_a_shore(rollout)),
    reread=_reread,
    facts=_facts,
    group=_neighbourhood,
    things="places",
)
