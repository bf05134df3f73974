"""shore_level: points that are chosen by their distance from the nearest shore."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from scipy.spatial import KDTree

from blind_cartographer import examples, is_land
from blind_cartographer.maps import LAND, UNASKED, ShoreMap, rgb, shades
from blind_cartographer.prompt import read_coordinates
from blind_cartographer.shores.pool import pairs_of
from blind_cartographer.view import CartographerView
from tests.support import data, shores
from tests.support.commands import figures, saved_rows, vf_eval, visgeo
from tests.support.scripted import MAP
from visgeo.benchmark import find
from visgeo.errors import Problems, VisgeoError
from visgeo.sampling import digest

KILOMETRES = {1: (500, math.inf), 2: (75, 500), 3: (30, 75), 4: (15, 30), 5: (5, 15)}
BASELINE = {1: 0.997, 2: 0.926, 3: 0.5, 4: 0.5, 5: 0.5}
SUBSETS = ("eval", "train")

of_every_level = pytest.mark.parametrize("level", KILOMETRES)


def ids(subset="eval", **arguments):
    return [example.id for example in examples(subset, **arguments)]


def check_by_brute_force(level, counts):
    nearest, farthest = KILOMETRES[level]
    for subset in SUBSETS:
        for example in examples(subset, shore_level=level, size=counts[level - 1]):
            stated = example.info["shore_km"]
            label, to_centre = shores.by_brute_force(*read_coordinates(example.question.text), stated + 5)
            assert label == example.truth
            assert -0.1 < to_centre - stated < shores.HALF_DIAGONAL_KM + 0.1  # the shore is that pixel's edge
            assert nearest < stated <= farthest and nearest < to_centre <= farthest


@of_every_level
def test_labels_and_distances_agree_with_brute_force(level):
    check_by_brute_force(level, (2, 6, 30, 30, 100))


@pytest.mark.slow
@of_every_level
def test_many_labels_and_distances_agree_with_brute_force(level):
    check_by_brute_force(level, (20, 200, 1000, 2000, 5000))


def test_every_stored_point_is_distinct_rightly_labelled_and_in_its_band():
    by_level = {level: np.vstack([pairs_of(subset, level) for subset in SUBSETS]) for level in KILOMETRES}
    for level, pairs in by_level.items():
        assert KILOMETRES[level][0] < pairs[..., 2].min() / 10 and pairs[..., 2].max() / 10 < KILOMETRES[level][1]
    places = np.vstack(list(by_level.values()))[..., :2]
    assert len(np.unique(places @ (1, 1j))) == 100_000
    assert (places % 10).all() and places[..., 0].min() > -6000 and abs(places[..., 1]).max() < 18_000
    assert (is_land(places[..., 0] / 100, places[..., 1] / 100) == (False, True)).all()


def test_no_train_point_is_within_25_km_of_an_eval_point():
    vectors = {}
    for subset in SUBSETS:
        lats, lons, _ = np.radians(np.vstack([pairs_of(subset, level) for level in KILOMETRES]).reshape(-1, 3).T / 100)
        vectors[subset] = np.column_stack([np.cos(lats) * np.cos(lons), np.cos(lats) * np.sin(lons), np.sin(lats)])
    assert KDTree(vectors["eval"]).count_neighbors(KDTree(vectors["train"]), 24.99 / 6371) == 0


@pytest.mark.parametrize("levels", [1, 5, [3, 5], {"2": 3, "4": 1}])
@pytest.mark.parametrize("subset", SUBSETS)
def test_any_prefix_is_half_land_and_every_prompt_has_two_decimals(subset, levels):
    asked = examples(subset, shore_level=levels, size=201)
    truths = np.array([example.truth for example in asked])
    assert len(asked) == 201 and abs(np.cumsum(2 * truths - 1)).max() == 1 and 0.35 < truths[::2].mean() < 0.65
    assert ids(subset, shore_level=levels, size=7) == [example.id for example in asked[:7]]
    for example in asked:
        assert re.search(r" \d+\.\d\d° [NS], \d+\.\d\d° [EW] ", example.question.text)
        assert read_coordinates(example.question.text) == (example.info["lat"], example.info["lon"])


@pytest.mark.parametrize("levels", [3, 4, 5, [3, 5]])
def test_each_region_has_as_much_land_as_water_and_none_has_many_points(levels):
    lats, lons, land = shores.table(shore_level=levels)
    squares = lats // 5 * 100 + lons // 5
    assert Counter(squares[land == 1]) == Counter(squares[land == 0]) and len(set(squares)) > 200
    _, sizes = np.unique(lats // 30 * 100 + lons // 30, return_counts=True)
    assert len(sizes) > 35 and sizes.max() < 100


def test_levels_mix_as_difficulty_does():
    def shares(levels):
        return Counter(example.info["difficulty"] for example in examples(shore_level=levels, size=48))

    assert shares([3, 5]) == shares("3-5") == {3: 16, 4: 16, 5: 16}
    assert shares({1: 3, "4": 1, 5: 0}) == {1: 36, 4: 12} and shares("2") == {2: 48}


def test_sizes_and_seeds():
    assert (len(examples(shore_level=5)), len(examples("train", shore_level=5))) == (1000, 10_000)
    assert len(examples("train", shore_level=5, train_size=0)) == 0
    assert len(set(ids("train", shore_level=[4, 5], size=3, train_size=16_001))) == 16_001
    for subset in SUBSETS:
        assert not set(ids(subset, shore_level=5, size=10)) & set(ids(subset, shore_level=5, size=10, seed=1))
    assert not set(ids(shore_level=5, size=5000)) & set(ids("train", shore_level=5, seed=1))


def test_asking_for_more_than_there_is_warns():
    problems = Problems()
    loaded = find(MAP).open({"shore_level": 2, "train_size": 20_000}, problems)
    (warning,) = problems.warnings
    assert len(loaded.examples("train")) == 15_000 and "only 15,000 train points, not 20,000" in str(warning)


def test_examples_say_where_they_came_from_and_change_only_with_the_revision():
    info = examples(shore_level="3-5")[0].info
    assert (info["source"], info["fallback"]) == ("builtin", False)
    assert info["variant"] == {"resolution": None, "shore_level": [3, 5]}
    asked = [example for subset in SUBSETS for example in examples(subset, shore_level=[1, 5], size=200)]
    fingerprint = digest([(example.id, example.question.text, example.truth, example.facts) for example in asked])
    assert (info["revision"], fingerprint) == ("mask-1-shores-1", "5d4777b637f2237d")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"shore_level": bad}, "Bad argument shore_level") for bad in (0, 6, 2.5, True, "x", [5, 3], {}, {"3": -1})),
        ({"shore_level": [3, 4, 5]}, "A shore_level range is"),
        *(({name: 0.5}, f"{name} does not apply") for name in ("resolution", "eval_set_size", "land_threshold")),
        ({"bbox": [0, 0, 9, 9]}, "bbox does not apply"),
        ({"holdout": "blocks"}, "holdout does not apply"),
        ({"evaluate_on": "all"}, "does not apply"),
        *(({name: value}, 'Set source="builtin"') for name, value in (("source", "hub"), ("source", __file__))),
        *(({name: "a/b"}, 'Set source="builtin"') for name in ("dataset_repo_id", "revision")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(VisgeoError, match=message):
        examples(**{"shore_level": 3} | arguments)


@pytest.mark.slow
@of_every_level
def test_digits_earn_nothing_and_coarse_position_nothing_from_level_3(level):
    earned = shores.cheats(level)
    if level < 3:
        earned = {name: earned[name] for name in ("last digits", "first decimals", "place in the set")}
    if level == 3:  # such squares are small enough to begin to draw the coast
        assert earned.pop("squares of 5°, shifted by half") == pytest.approx(0.646, abs=0.001)
    assert max(earned.values()) < 0.54


@pytest.mark.parametrize(("level", "reward"), BASELINE.items())
def test_the_baseline_is_no_better_than_guessing_from_level_3(level, reward):
    asked = examples(shore_level=level)
    right = sum(find(MAP).baseline(example.question.text, None) == example.answer for example in asked)
    assert right / len(asked) == reward


def test_a_report_goes_by_distance_and_not_by_area(tmp_path, no_charts):
    arguments = {"shore_level": [4, 5], "size": 40}
    rows = ["id,reply"]
    for example in examples(**arguments):  # right at level 4, and always "land" at level 5
        rows.append(f'"{example.id}",{example.truth if example.info["difficulty"] == 4 else 1}')
    replies = data.write(tmp_path / "replies.csv", "\n".join(rows))
    visgeo("run", MAP, "-a", arguments, "-m", "mine", "--replies", replies, "-o", tmp_path / "runs")
    (run,) = figures(tmp_path / "runs")
    by_shore = {name: (row["examples"], row["accuracy"]["mean"]) for name, row in run["by_shore"].items()}
    right, wrong = (10, 1), (10, 0)
    assert by_shore == {
        "water, 15–30 km": right,
        "land, 15–30 km": right,
        "water, 5–15 km": wrong,
        "land, 5–15 km": right,
    }
    assert {level: row["reward"]["mean"] for level, row in run["by_level"].items()} == {"4": 1, "5": 0.5}
    whole = {name: figure["mean"] for name, figure in run["map_accuracy"].items()}
    assert whole == pytest.approx({"accuracy": 0.75, "balanced_accuracy": 0.75, "land_iou": 2 / 3})
    assert "by_coast" not in run and "The nearest shore is" in (tmp_path / "runs/report.html").read_text()


@pytest.mark.slow
def test_runs_of_single_levels_share_a_chart(tmp_path):
    for level in (2, 3):
        visgeo("run", MAP, "-a", {"shore_level": level}, "-n", 200, "-m", "baseline", "-o", tmp_path / str(level))
    visgeo("report", tmp_path / "2", tmp_path / "3", "-o", tmp_path / "both.html")
    assert f"{MAP}: reward by difficulty" in (tmp_path / "both.html").read_text()


def test_the_map_shows_each_point_as_a_dot_above_the_coast():
    ((picture, _),) = CartographerView().preview(examples(shore_level=5, size=60), 1)
    lats, lons, land = shores.table(shore_level=5, size=60)
    pixels = np.asarray(picture)
    spots = list(zip(((90 - lats) * 3).astype(int), ((lons + 180) * 3).astype(int), strict=True))
    alone = [index for index, spot in enumerate(spots) if spots.count(spot) == 1]
    assert len(alone) > 50 and all((pixels[spots[index]] == shades(land)[index]).all() for index in alone)
    corner = np.asarray(ShoreMap(np.array([-59.99]), np.array([179.99])).paint(rgb(LAND)[None]))
    assert (corner[449, 1079] == rgb(LAND)).all() and (corner[449, 1070] == rgb(UNASKED)).all()


@pytest.mark.slow
def test_an_export_opens_as_the_same_points(tmp_path):
    arguments = {"shore_level": [3, 5], "size": 6}
    visgeo("export", MAP, "-a", arguments, "--format", "hf", "-o", tmp_path / "out")
    assert [one.info for one in examples(source=tmp_path / "out")] == [one.info for one in examples(**arguments)]


@pytest.mark.slow
def test_vf_eval_asks_them(tmp_path):
    rows = saved_rows(vf_eval(MAP, tmp_path, {"shore_level": [3, 5]}, n=12))
    assert sum(row["reward"] for row in rows) == 6 and {row["info"]["difficulty"] for row in rows} == {3, 4, 5}
