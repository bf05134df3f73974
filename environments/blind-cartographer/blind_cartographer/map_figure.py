"""The maps of a run: the model's, the true one, its errors and its probabilities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from blind_cartographer.grid import GLOBE, Floats
from blind_cartographer.maps import LAND, UNASKED, WATER, Colours, Map, ShoreMap, bounds_around, rgb, shades
from blind_cartographer.prompt import write_coordinates
from visgeo.images import save_bytes
from visgeo.stats.estimates import Rows
from visgeo.view import Drawing, Figure, Spot

SURFACES = ("water", "land")

_RIGHT, _FALSE_LAND, _FALSE_WATER, _NO_ANSWER, _API_ERROR = "#ffffff", "#e8731a", "#3d9be0", "#111111", "#b5179e"
_MOST_SPOTS = 70_000
_NOTE = (
    "Point at a place, or use the arrow keys, to see its reply. Where its rollouts disagree, their colours are mixed."
)


class Failure(NamedTuple):
    """A place for which a request ended in an API error."""

    lat: float
    lon: float
    land: int
    error: str


def map_for(info: Mapping[str, Any], lats: Floats, lons: Floats) -> Map:
    """Makes the map for a run's places: of its bbox, or else around local data, or else of the globe."""
    if "shore_level" in info["variant"]:
        return ShoreMap(lats, lons)
    resolution = info["variant"]["resolution"]
    bounds = info.get("bbox")
    if not bounds:
        on_globe = info["source"] != "local"
        bounds = GLOBE if on_globe else bounds_around(lats, lons, resolution or 0)
    return Map(lats, lons, resolution, bounds)


def _answer_text(said_land: float, said_water: float) -> str:
    shares = {"land": said_land, "water": said_water, "no answer": 1 - said_land - said_water}
    given = {name: share for name, share in shares.items() if share > 1e-9}
    if len(given) == 1:
        return next(iter(given))
    return ", ".join(f"{name} {share:.0%}" for name, share in given.items())


def _spots(canvas: Map, places: Floats, answers: Sequence[str], replies: Sequence[str]) -> list[Spot]:
    spots = []
    xs, ys = canvas.position(places[0], places[1])
    for x, y, (lat, lon, land), answer, reply in zip(xs, ys, places.T.tolist(), answers, replies, strict=True):
        verdict = f"Truth: {SURFACES[round(land)]}\nAnswer: {answer}"
        spots.append(Spot(float(x), float(y), (write_coordinates(lat, lon), verdict, reply)))
    return spots


def maps_of(rows: Rows, info: Mapping[str, Any], replies: Sequence[str], failures: Sequence[Failure]) -> Figure:
    """The maps of the scored `rows`, each with a line on its reply in `replies`, and of the places that only failed."""
    scored = np.array([rows.per_example(rows[name]) for name in ("lat", "lon", "land")])
    places = np.hstack([scored, np.array([failure[:3] for failure in failures]).reshape(-1, 3).T])
    canvas = map_for(info, places[0], places[1])
    said_land = rows.per_example(rows["said"] == 1)
    said_water = rows.per_example(rows["said"] == 0)
    answered, land = said_land + said_water, scored[2]
    gaps = {"no answer": _NO_ANSWER, "API error": _API_ERROR, "not asked": UNASKED}
    surfaces = {"land": LAND, "water": WATER}

    def drawing(caption: str, colours: Colours, legend: dict[str, str]) -> Drawing:
        failed = np.tile(rgb(_API_ERROR), (places.shape[1] - len(colours), 1))
        image = save_bytes(canvas.paint(np.vstack([colours, failed])), "PNG")
        return Drawing(caption, canvas.size, image, (), *canvas.ticks(), legend)

    def known(share: Floats, weight: Floats) -> Colours:
        return np.where(weight[:, None] > 0, shades(share / np.maximum(weight, 1e-9)), rgb(_NO_ANSWER))

    wrong = np.where(land > 0, said_water, said_land)[:, None]
    errors = (answered[:, None] - wrong) * rgb(_RIGHT) + (1 - answered[:, None]) * rgb(_NO_ANSWER)
    errors += wrong * np.where(land[:, None] > 0, rgb(_FALSE_WATER), rgb(_FALSE_LAND))
    outcomes = {"right": _RIGHT, "water called land": _FALSE_LAND, "land called water": _FALSE_WATER}
    drawings = [
        drawing("The model's map", known(said_land, answered), surfaces | gaps),
        drawing("The true map", shades(places[2]), surfaces | {"not asked": UNASKED}),
        drawing("Errors", np.rint(errors).astype(np.uint8), outcomes | gaps),
    ]
    saved = ~np.isnan(rows["p_land"])
    if saved.any():
        chances = known(rows.per_example(np.nan_to_num(rows["p_land"])), rows.per_example(saved))
        drawings.append(drawing("P(land)", chances, {"1": LAND, "0": WATER} | gaps))
    if places.shape[1] > _MOST_SPOTS:
        return Figure("Maps", drawings, note="There are too many places to tell of each.")
    answers = list(map(_answer_text, said_land, said_water))
    _, first_rows = np.unique(rows.example, return_index=True)
    lines = [replies[row] for row in first_rows]
    for failure in failures:
        answers.append("none, after an API error")
        lines.append(failure.error)
    return Figure("Maps", drawings, note=_NOTE, spots=_spots(canvas, places, answers, lines), reach=canvas.reach)
