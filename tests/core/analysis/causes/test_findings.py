"""Models with one planted flaw each, and models that fail at random."""

import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import flawed
from tests.support.flawed import BOXES, CURVES, MAP, diagnosed, flawed_run, main_cause, when
from visgeo.analysis.causes.findings import findings_of
from visgeo.analysis.causes.tally import FactColumn
from visgeo.benchmark.facts import Amount, MixUp
from visgeo.report.causes.words import percent
from visgeo.stats.estimates import Rows
from visgeo.stats.exact import p_of_overlap

# Depth, number and level go together here, so a finding has companions to mistake for the flaw.
TREES = {"size": 80, "difficulty": [1, 5], "look": "mixed"}
FACADES = {"size": 60, "difficulty": [1, 5], "look": "mixed", "labels": ["window", "door"]}
SHORES = {"size": 200, "shore_level": [1, 5]}
NOISE = 0.05
slow = pytest.mark.slow

PLANTED = [
    pytest.param(
        *(CURVES, TREES, when(lambda one: one.facts["depth"] > 3, flawed.drops_a_leaf), "curves_missed"),
        "Right on 100% of pictures up to depth 3, and on 0% from depth 4.",
    ),
    pytest.param(
        *(CURVES, TREES, when(lambda one: len(one.truth) > 15, flawed.adds_a_curve, NOISE), "curves_invented"),
        "with at most 1[45] curves, and on . ?% with 1[67] curves or more",
    ),
    pytest.param(
        *(CURVES, TREES, when(lambda one: one.facts["look"] == "original", flawed.adds_a_curve), "curves_invented"),
        "Right on 0% of pictures with the look original, and on 100% otherwise.",
    ),
    pytest.param(
        *(CURVES, TREES | {"question": "count"}, when(lambda one: one.facts["category"] == "maze", flawed.off_by(1))),
        *("one_too_many", "Right on 0% of pictures in the category maze"),
    ),
    pytest.param(
        *(CURVES, {"size": 30, "question": "depth"}, when(lambda one: one.truth > 1, flawed.off_by(-1))),
        *("one_too_few", "Right on 100% of pictures with the dot up to depth 1, and on 0% from depth 2."),
        marks=slow,
    ),
    pytest.param(
        *(CURVES, {"size": 24, "question": "same_region"}, lambda one: "yes", "false_yes"),
        "Right on 0% of pictures where the right answer is no, and on 100% where the right answer is yes.",
        marks=slow,
    ),
    pytest.param(
        *(MAP, {}, flawed.reads_the_map_at(lambda lat, lon: (-lat, lon)), "water_far_from_shore"),
        "^The map is right when mirrored north to south. Right on 100% .* and on 0% where it does.",
    ),
    pytest.param(
        *(MAP, {}, flawed.reads_the_map_at(lambda lat, lon: (lat, abs(lon)))),
        *(".*", "^The west is drawn as the east"),
        marks=slow,
    ),
    pytest.param(
        *(MAP, {}, when(flawed.on_a_coast, flawed.other_surface, NOISE), ".*_near_shore"),
        r"Right on \d% of places near a shore, and on 9\d% far from any shore.",
    ),
    pytest.param(
        *(MAP, {}, lambda one: r"\boxed{0}", "land_far_from_shore"),
        "Right on 0% of places where the truth is land, and on 100% where the truth is water.",
        marks=slow,
    ),
    pytest.param(
        *(MAP, {}, when(lambda one: abs(one.facts["lat"]) > 60, flawed.other_surface, NOISE), ".*_far_from_shore"),
        "up to latitude 60°, north or south, and on .% from 64° to the poles",
        marks=slow,
    ),
    pytest.param(
        *(MAP, {}, when(lambda one: 30 < one.facts["lat"] < 60, flawed.other_surface, NOISE), ".*_far_from_shore"),
        r"Right on \d% of places from latitude 32° N to 56° N, and on 9\d% elsewhere.",
        marks=slow,
    ),
    pytest.param(
        *(MAP, SHORES, when(lambda one: one.facts["shore_km"] < 30, flawed.other_surface), ".*_near_shore"),
        r"Right on 0% of places up to 2\d(\.\d)? km from a shore, and on 100% at 3\d",
        marks=slow,
    ),
    pytest.param(
        *(BOXES, FACADES, flawed.finds_only(lambda item: item["label"] != "door"), "missed"),
        'the label "door"',
    ),
    pytest.param(
        *(BOXES, FACADES, flawed.finds_only(lambda item: flawed.area(item) > 2000), "missed"),
        r"0% of pictures whose smallest object has a size of at most 0\.1\d*% .* 100% where its size is 0\.2",
        marks=slow,
    ),
    pytest.param(
        *(BOXES, FACADES, flawed.finds_the_first(12), "missed"),
        "Right on 100% of pictures with at most 12 objects, and on 0% with 13 objects or more.",
        marks=slow,
    ),
    pytest.param(
        *(BOXES, FACADES, when(lambda one: one.facts["difficulty"] > 3, flawed.swaps_the_axes), "another_frame"),
        "Right on 100% of pictures up to level 3, and on 0% from level 4.",
        marks=slow,
    ),
    pytest.param(
        *(BOXES, FACADES | {"question": "count"}, when(lambda one: one.facts["label"] == "door", flawed.off_by(3))),
        *("further_off", 'Right on 0% of pictures for the label "door", and on 100% for the label "window".'),
        marks=slow,
    ),
]


@pytest.mark.parametrize(("environment", "arguments", "model", "cause", "finding"), PLANTED)
def test_the_main_cause_and_the_only_finding_name_a_planted_flaw(
    tmp_path, environment, arguments, model, cause, finding
):
    report = diagnosed(flawed_run(tmp_path, environment, arguments, model))
    assert re.fullmatch(cause, main_cause(report))
    (only,) = report["findings"]
    assert re.search(finding, only), only


def test_a_gradual_flaw_is_named_once_and_a_second_flaw_too(tmp_path):
    rng = random.Random(0)

    def fails(one):
        return rng.random() < one.facts["depth"] / 9 or one.facts["look"] == "original"

    run = flawed_run(tmp_path, CURVES, TREES | {"size": 400}, when(fails, flawed.adds_a_curve))
    named = [re.search("depth|look original|$", finding)[0] for finding in diagnosed(run)["findings"]]
    assert sorted(named) == ["depth", "look original"]


def test_rollouts_of_one_example_count_once(tmp_path):
    """Four pictures in twelve are too few to tell, however often they are asked."""
    model = when(lambda one: one.facts["category"] == "maze", flawed.adds_a_curve)
    report = diagnosed(flawed_run(tmp_path, CURVES, {"size": 12}, model, rollouts=16))
    assert report["causes"]["curves_invented"] >= 32 and not report["findings"]


@slow
@pytest.mark.parametrize(
    ("environment", "arguments", "model_for", "rollouts"),
    [
        (CURVES, TREES | {"size": 40}, lambda seed: flawed.at_random(flawed.drops_a_leaf, seed), 4),
        (BOXES, FACADES | {"size": 40}, lambda seed: flawed.at_random(lambda one: "[]", seed), 1),
        (MAP, {"size": 200}, lambda seed: flawed.at_random(flawed.other_surface, seed, 0.7), 1),
        (MAP, {}, flawed.in_patches, 1),
    ],
)
def test_a_model_that_fails_at_random_gets_a_finding_in_at_most_1_of_20_seeds(
    tmp_path, environment, arguments, model_for, rollouts
):
    found = []
    for seed in range(20):
        found += diagnosed(flawed_run(tmp_path, environment, arguments, model_for(seed), rollouts))["findings"][:1]
    assert len(found) <= 1, found


def found_in(rewards, *facts):
    """The findings of a run with these rewards. Each of `facts` is a fact with its value for every example."""
    columns = {fact: FactColumn(fact) for fact, _ in facts}
    for fact, values in facts:
        for example, value in enumerate(values):
            columns[fact].add(example, value)
    rows = Rows(range(len(rewards)), {"reward": np.array(rewards, float)})
    return findings_of(SimpleNamespace(columns=columns, groups=lambda: None), rows, rows["reward"] == 1)


def amount(values):
    return Amount("up to {}", "from {}"), values


def test_a_finding_must_survive_a_correction_for_every_fact_and_every_split():
    """Five passes and five failures fall apart so neatly with a chance of 2 in 252, which is just under 1%."""
    rewards = [1] * 5 + [0] * 5
    assert len(found_in(rewards, amount(rewards))) == 1
    assert not found_in(rewards, amount(rewards), amount([0, 1] * 5))
    assert not found_in(rewards, amount(range(10)))


@pytest.mark.parametrize(("lower", "count"), [(0.84, 1), (0.86, 0)])
def test_where_nothing_passes_a_gap_in_reward_is_a_finding_unless_it_is_slight(lower, count):
    found = found_in([0.9] * 10 + [lower] * 10, amount([0] * 10 + [1] * 10))
    assert [finding.is_of_reward for finding in found] == [True] * count


@pytest.mark.parametrize(("wrong", "count"), [(24, 1), (16, 0)])
def test_a_mix_up_is_claimed_only_if_most_answers_follow_it(wrong, count):
    rewards = [1] * (80 - wrong) + [0] * wrong
    assert len(found_in(rewards, (MixUp("Mirrored."), [False] * 40 + [True] * 40))) == count


def test_the_exact_test_on_cases_that_can_be_counted():
    half = np.arange(8) < 4
    assert p_of_overlap(half, half, np.zeros(8, int)) == pytest.approx(2 / 70)
    assert p_of_overlap(half, ~half, np.arange(8) % 2) == pytest.approx(2 / 6**2)
    assert p_of_overlap(half, half, half.astype(int)) == 1  # the strata explain it all


def test_only_none_is_0_percent_and_only_all_is_100():
    assert list(map(percent, (0, 0.004, 0.5, 0.996, 1))) == ["0%", "under 1%", "50%", "over 99%", "100%"]
