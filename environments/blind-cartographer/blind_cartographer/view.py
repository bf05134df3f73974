"""How geography looks in reports and previews."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, PositiveFloat

from blind_cartographer.grid import Floats
from blind_cartographer.map_figure import SURFACES, Failure, map_for, maps_of
from blind_cartographer.maps import shades
from blind_cartographer.mask import is_land
from blind_cartographer.parsing import read_answer
from blind_cartographer.prompt import write_coordinates
from blind_cartographer.shores.levels import BANDS
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Rows, area_under_roc
from visgeo.view import Block, Card, Cell, Figure, Table, View

POINT_REACH = 0.5  # degrees around a point in which a coast makes it coastal
_PREVIEWED_PLACES = 300_000
_QUOTED = 200  # characters of a reply that a map shows
_MOST_QUOTES = 20_000
_TERMS = {
    "pixel_accuracy_reward": "The answer is right.",
    "format_reward": "The answer is a digit in a box, as was asked.",
    "accuracy": "The share of answers that are right.",
    "accuracy_by_area": "The same, with each cell weighted by its area. The poles then count for little.",
    "balanced_accuracy": "The mean of the accuracy on land and that on water.",
    "land_iou": "The land that was found, over all that is land or was called so.",
    "auc": "The chance that a land cell gets a higher P(land) than a water cell. Guessing gives 0.5.",
    "brier_score": "The mean squared error of P(land). Lower is better.",
    "calibration_error": "The mean gap between P(land) and the true share of land. Lower is better.",
    "rollouts_with_p_land": "P(land) is the model's own probability for the answer 1.",
}


def _last_words(heading: str, text: str) -> str:
    """The end of a reply, where the answer stands."""
    text = " ".join(text[-2 * _QUOTED :].split())
    return f"{heading}: {'…' if len(text) > _QUOTED else ''}{text[-_QUOTED:] or '(empty)'}"


def _cell_areas(lats: Floats, lons: Floats, resolution: float | None) -> Floats:
    """The area of each cell, in any unit. The last row and column are clipped; a point counts by cos(latitude)."""
    if resolution is None:
        return np.cos(np.radians(lats))
    half = np.radians(np.minimum(resolution / 2, 90 + lats))
    return np.cos(np.radians(lats)) * np.sin(half) * np.minimum(resolution / 2, 180 - lons)


def _near_coast(lats: Floats, lons: Floats, reach: float) -> Any:
    steps = np.array([-reach, 0, reach])
    around = is_land(np.clip(lats[:, None, None] + steps[:, None], -90, 90), lons[:, None, None] + steps)
    return around.any(axis=(1, 2)) & ~around.all(axis=(1, 2))


def _accuracy_table(rows: Rows, key: str, title: str, groups: Mapping[str, Any], note: str = "") -> Table:
    by_group: dict[str, dict[str, Cell]] = {}
    for name, where in groups.items():
        if where.any():
            examples = len(np.unique(rows.example[where]))
            by_group[name] = {"examples": examples, "accuracy": rows.mean(rows["pixel_accuracy_reward"], where)}
    return Table(key, title, by_group, note)


def _by_latitude(rows: Rows) -> Table:
    band = np.minimum((90 - rows["lat"]) // 30, 5)
    names = ("90–60° N", "60–30° N", "30° N–0°", "0°–30° S", "30–60° S", "60–90° S")
    groups = {name: band == at for at, name in enumerate(names)}
    return _accuracy_table(rows, "by_latitude", "Accuracy by latitude", groups)


def _by_coast(rows: Rows, resolution: float | None) -> Table:
    reach = resolution / 2 if resolution else POINT_REACH
    coast, land = _near_coast(rows["lat"], rows["lon"], reach), rows["land"]
    groups = {"coast": coast, "inland": ~coast & land, "open water": ~coast & ~land}
    note = f"A place is on a coast if the built-in mask has both land and water at it and {reach:g}° around it."
    return _accuracy_table(rows, "by_coast", "Coast and interior", groups, note)


def _by_shore(rows: Rows) -> Table:
    groups = {}
    for level, band in BANDS.items():
        for label, surface in enumerate(SURFACES):
            groups[f"{surface}, {band}"] = (rows["level"] == level) & (rows["land"] == label)
    note = "A guess gives 0.5 as the mean of the two rows of a distance."
    return _accuracy_table(rows, "by_shore", "Accuracy by distance from the shore", groups, note)


class _Variant(BaseModel):
    resolution: PositiveFloat | None


class _Info(BaseModel, strict=True, allow_inf_nan=False):
    lat: float = Field(ge=-90, le=90)
    lon: float
    variant: _Variant
    bbox: list[float] | None = Field(None, min_length=4, max_length=4)
    p_land: float | None = None
    difficulty: int | None = None
    shore_km: float | None = None


class CartographerView(View):
    """Shows a run on geography: the model's map beside the true one, and accuracy by region."""

    needs = _Info
    terms = _TERMS

    def __init__(self) -> None:
        self._info: Mapping[str, Any] = {}
        self._replies: list[str] = []
        self._quotes: dict[str, str] = {}  # so that equal ones are kept once
        self._failures: dict[tuple[float, float], Failure] = {}

    def _quote(self, line: str) -> str:
        if line not in self._quotes and len(self._quotes) >= _MOST_QUOTES:
            return "The reply is only in the run's own file."
        return self._quotes.setdefault(line, line)

    def categories(self, rollout: Rollout) -> list[str]:
        """Files a rollout under its true surface, land or water."""
        return [SURFACES[round(rollout.truth)]]

    def note_failure(self, rollout: Rollout) -> None:
        """Remembers the place of a rollout that ended in an API error, so that the maps can show it."""
        place = rollout.info["lat"], rollout.info["lon"]
        error = self._quote(f"Error: {(rollout.error or '')[:_QUOTED]}")
        self._failures[place] = Failure(*place, rollout.truth, error)

    def _only_failed(self, rows: Rows) -> list[Failure]:
        if not self._failures:
            return []
        scored = set(zip(rows["lat"].tolist(), rows["lon"].tolist(), strict=True))
        return [failure for place, failure in self._failures.items() if place not in scored]

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Keeps the rollout's place, its truth, its P(land), and what was said: 1, 0, or -1 for no answer."""
        self._info = info = rollout.info
        self._replies.append(self._quote(_last_words("Reply", rollout.reply)))
        right = rollout.scores["pixel_accuracy_reward"] == 1
        if rollout.unreadable:
            said = -1
        elif right:
            said = rollout.truth
        else:
            said = 1 - rollout.truth
        p_land = info.get("p_land")
        return {
            "lat": float(info["lat"]),
            "lon": float(info["lon"]),
            "land": rollout.truth == 1,
            "said": said,
            "level": info.get("difficulty") or 0,
            "p_land": np.nan if p_land is None else p_land,
        }

    def blocks(self, rows: Rows) -> list[Block]:
        """Builds the tables of accuracy, and those of P(land) if the run saved it."""
        land, right = rows["land"], rows["pixel_accuracy_reward"]
        variant = self._info["variant"]
        overall = {"accuracy": rows.mean(right)}
        if "shore_level" in variant:  # such a point stands for no area
            by_terrain = _by_shore(rows)
        else:
            by_terrain = _by_coast(rows, variant["resolution"])
            areas = _cell_areas(rows["lat"], rows["lon"], variant["resolution"])
            overall["accuracy_by_area"] = rows.ratio(right * areas, areas)
        land_share = float(rows.per_example(land).mean())
        rarity = np.where(land, 1 - land_share, land_share)
        overall["balanced_accuracy"] = rows.ratio(right * rarity, rarity)
        overall["land_iou"] = rows.ratio(right * land, land | (rows["said"] == 1))
        return [
            Table.of_values("map_accuracy", "The map as a whole", overall),
            _by_latitude(rows),
            by_terrain,
            *_probability_tables(rows),
        ]

    def costly_figures(self, rows: Rows) -> list[Figure]:
        """Paints the maps."""
        return [maps_of(rows, self._info, self._replies, self._only_failed(rows))]

    def card(self, rollout: Rollout) -> Card:
        """Tells of one rollout: the place, what it is, and what the model said."""
        answer = read_answer(rollout.reply, rollout.options["starts_in_think"])
        text = f"{write_coordinates(rollout.info['lat'], rollout.info['lon'])} is {SURFACES[rollout.truth]}."
        if rollout.info.get("shore_km") is not None:
            text += f" The nearest shore is {rollout.info['shore_km']:,} km away."
        if answer:
            text += f" The model said {SURFACES[answer.label]}."
        if rollout.info.get("p_land") is not None:
            text += f" P(land) = {rollout.info['p_land']:.3f}."
        return Card(text=text, category=SURFACES[rollout.truth])

    def preview(self, examples: Examples, count: int) -> list[tuple[Image.Image, str]]:
        """Shows one map of all the places, whatever `count` is."""
        places = []
        for example in examples[:_PREVIEWED_PLACES]:
            question = example.question
            places.append((question.facts["lat"], question.facts["lon"], question.truth))
        lats, lons, land = np.array(places).T
        image = map_for(examples[0].info, lats, lons).paint(shades(land))
        caption = f"{len(land):,} of {len(examples):,} places, {land.mean():.1%} land (sand). Grey is not asked."
        return [(image, caption)]


def _probability_tables(rows: Rows) -> list[Table]:
    saved = ~np.isnan(rows["p_land"])
    if not saved.any():
        return []
    p_land, land = rows.per_example(rows["p_land"], saved), rows.per_example(rows["land"], saved) > 0
    tenth = np.minimum(rows["p_land"] * 10 // 1, 9)
    calibration: dict[str, dict[str, Cell]] = {}
    error = 0.0
    for step in np.unique(tenth[saved]):
        inside = tenth == step
        stated = float(rows["p_land"][inside].mean())
        error += abs(stated - float(rows["land"][inside].mean())) * inside.sum() / saved.sum()
        calibration[f"{step / 10:.1f}–{(step + 1) / 10:.1f}"] = {
            "rollouts": int(inside.sum()),
            "mean_p_land": stated,
            "share_of_land": rows.mean(rows["land"], inside),
        }
    figures: dict[str, Cell] = {
        "auc": area_under_roc(p_land, land),
        "brier_score": rows.mean(np.nan_to_num(rows["p_land"] - rows["land"]) ** 2, saved),
        "calibration_error": float(error),
        "rollouts_with_p_land": int(saved.sum()),
    }
    return [
        Table.of_values("probabilities", "Probabilities", figures),
        Table("calibration", "Calibration", calibration, "In a calibrated model the last two columns agree."),
    ]
