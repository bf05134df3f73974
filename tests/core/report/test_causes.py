"""Causes and findings as the commands give them."""

import json
import re

import pytest

from tests.support import flawed
from tests.support.commands import ROOT, figures, visgeo
from tests.support.flawed import CURVES, flawed_run
from tests.support.saved_runs import API_ERROR, save_run
from tests.support.scripted import comparisons, map_run
from visgeo.benchmark import find, installed
from visgeo.report import page
from visgeo.report.causes.words import NOTHING_STANDS_OUT

COUNT = {"question": "count", "size": 40, "difficulty": [1, 5]}
FINDING = "Right on 100% of pictures up to depth 3, and on 0% from depth 4."


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, error in (("old", -1), ("new", 1)):
        flawed_run(folder / name, CURVES, COUNT, flawed.when(lambda one: one.facts["depth"] > 3, flawed.off_by(error)))
    return folder


def test_counts_and_costs_add_up(tmp_path):
    """Each of two examples counts for half of the reward, though only one of the second's rollouts is scored."""

    def answer(one, index, rollout):
        return [[str(one.truth), str(one.truth + 1)], [API_ERROR, "Hm."]][index][rollout]

    save_run(tmp_path, CURVES, COUNT | {"size": 2}, answer, rollouts=2, with_image=False)
    (run,) = figures(tmp_path)
    assert {name: count for name, count in run["causes"].items() if count} == dict.fromkeys(
        ("right", "api_error", "no_answer", "one_too_many"), 1
    )
    assert run["causes"]["further_off"] == 0 and run["findings"] == []
    assert {name: cost for name, cost in run["cause_costs"].items() if cost} == {"one_too_many": 0.25, "no_answer": 0.5}
    assert run["cause_costs"]["api_error"] is None
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert f"{NOTHING_STANDS_OUT} The run is too small to show much." in printed
    assert 'One of the commonest causes is "no answer"' in printed
    assert f"<span>{CURVES}: count</span></h2>" in (tmp_path / "page.html").read_text()


def test_the_costliest_cause_is_named_if_it_is_not_the_commonest(tmp_path):
    def answer(one, index, _):
        return flawed.finds_the_first(-1)(one) if index else "Hm."

    save_run(tmp_path, flawed.BOXES, {"size": 3}, answer, with_image=False)
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert 'cause is "missed", in 67%' in printed and 'The costliest is "no answer", at 0.333.' in printed


def test_a_cost_says_that_it_leaves_api_errors_out(tmp_path):
    save_run(tmp_path, flawed.BOXES, {"size": 3}, lambda _, index, __: "Hm." if index else API_ERROR, with_image=False)
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert "in 67% of the rollouts. It costs 1.000 of the reward of those that were scored." in printed


def test_api_errors_alone_are_not_said_to_have_no_pattern(tmp_path):
    map_run(tmp_path, "m", "1111ee")
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert 'The commonest cause is "API error"' in printed and NOTHING_STANDS_OUT not in printed


def test_a_run_that_scored_nothing_is_not_called_too_small(tmp_path):
    save_run(tmp_path, flawed.MAP, {"size": 30}, lambda *_: API_ERROR)
    printed = visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert 'test: The commonest cause is "API error", in 100% of the rollouts.' in printed


def test_the_page_the_terminal_and_json_say_the_same(runs, tmp_path):
    (run,) = figures(runs / "new")
    share = run["causes"]["one_too_many"] / 40
    main = f"in {share:.0%} of the rollouts. It costs {share:.3f} of the reward."
    printed = visgeo("report", runs / "new", "-o", tmp_path / "page.html")
    assert run["findings"] == [FINDING] and f'{FINDING} The commonest cause is "one too many", {main}' in printed
    html = (tmp_path / "page.html").read_text()
    assert html.index(FINDING) < html.index(main) < html.index('class="tiles"')


def test_a_page_with_no_room_still_has_a_card_of_every_cause(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_PICTURE_BUDGET", 0)
    visgeo("report", runs / "new", "-o", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    assert sorted(re.findall(r'<article[^>]* data-cause="(\w+)"', html)) == ["one_too_many", "right"]


def test_compare_says_which_causes_grew_from_the_run_named_first(runs, tmp_path):
    share = figures(runs / "new")[0]["causes"]["one_too_many"] / 40
    (growth,) = comparisons(runs / "old", runs / "new")[0]["causes"]
    assert (growth["from"], growth["to"], growth["grew"]) == ("old", "new", ["one_too_many"])
    assert (growth["shares"]["one_too_few"]["before"], growth["shares"]["one_too_few"]["after"]) == (share, 0)
    printed = visgeo("compare", runs / "new", runs / "old", "-o", tmp_path / "page.html")
    assert f'From new to old, "one too few" grew from 0% to {share:.0%}; "one too many" shrank from' in printed
    assert f"grew from 0% to {share:.0%}" in (tmp_path / "page.html").read_text()


def test_one_more_failure_is_no_growth(tmp_path):
    for name, failures in (("a", 1), ("b", 2)):
        replies = ["Hm."] * failures + [API_ERROR] + ["0"] * 9
        save_run(tmp_path / name, CURVES, COUNT | {"size": 8}, lambda _, at, __, own=replies: own[at], name, 1, False)
    (growth,) = comparisons(tmp_path / "a", tmp_path / "b")[0]["causes"]
    assert growth["sentence"] == "From a to b, no cause grew by more than noise."
    assert growth["shares"]["api_error"] == {
        "before": 1 / 8,
        "after": 1 / 8,
        "p_adjusted": 1,
        "verdict": "within noise",
    }


@pytest.mark.slow
def test_the_runs_of_earlier_releases_get_causes():
    runs = json.loads(visgeo("report", *ROOT.glob("tests/releases/0.[12].0/runs"), "--json"))["runs"]
    assert all(sum(run["causes"].values()) == run["counts"]["rollouts"] for run in runs)
    seen = {name for run in runs for name, count in run["causes"].items() if count}
    assert seen == {"right", "land_near_shore", "loose_boxes"}


def test_the_manual_lists_every_cause():
    text = (ROOT / "docs/causes.md").read_text()
    for benchmark in map(find, installed()):
        for question in benchmark.questions.values():
            assert question.diagnosis.causes
            assert not [name for name in question.diagnosis.meanings if f"`{name}`" not in text]
