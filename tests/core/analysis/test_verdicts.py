"""What `visgeo compare` concludes, against values worked out apart from it."""

import json

import pytest
from scipy import stats

from tests.support.commands import ENVIRONMENTS, figures, visgeo
from tests.support.saved_runs import save_run, true_reply
from tests.support.scripted import MAP, comparisons, map_reply, map_run


@pytest.mark.parametrize(("wins", "verdict"), [(5, "within noise"), (6, "real")])
def test_the_verdict_turns_at_five_percent(tmp_path, wins, verdict):
    map_run(tmp_path, "a", "1" * (40 - wins) + "0" * wins)
    map_run(tmp_path, "b", "1" * 40)
    (found,) = comparisons(tmp_path)
    row = found["differences"]["b vs a"]
    assert (row["verdict"], row["difference"]["mean"]) == (verdict, wins / 40)
    assert row["p_value"] == row["p_adjusted"] == pytest.approx(2 * 0.5**wins, rel=0.04)
    assert (row["difference"]["low"] > 0) == (verdict == "real")
    assert {name: row["rank"] for name, row in found["leaderboard"].items()} == {"b": 1, "a": 2}


def test_more_pairs_need_more_evidence(tmp_path):
    for model, wrong in (("a", 0), ("b", 0), ("c", 6)):
        map_run(tmp_path, model, "1" * (40 - wrong) + "0" * wrong)
    (found,) = comparisons(tmp_path)
    row = found["differences"]["a vs c"]
    assert row["p_value"] < 0.05 and row["p_adjusted"] == pytest.approx(3 * row["p_value"])
    assert row["verdict"] == "within noise" and [row["rank"] for row in found["leaderboard"].values()] == [1, 1, 3]


def test_failures_on_the_hard_cells_win_no_verdict(tmp_path):
    map_run(tmp_path, "failing", "1" * 174 + "e" * 26)
    map_run(tmp_path, "steady", "0" * 12 + "1" * 188)
    (found,) = comparisons(tmp_path)
    assert [row["verdict"] for row in found["differences"].values()] == ["no verdict"]
    assert [(name, row["coverage"]) for name, row in found["leaderboard"].items()] == [("steady", 1), ("failing", 0.87)]
    assert any("failing: Low coverage" in note for note in found["notes"])


def test_a_verdict_that_holds_either_way_is_given(tmp_path):
    map_run(tmp_path, "failing", "1" * 174 + "e" * 26)
    map_run(tmp_path, "weak", "0" * 100 + "1" * 100)
    assert comparisons(tmp_path)[0]["differences"]["failing vs weak"]["verdict"] == "real"


@pytest.mark.parametrize("third", ["1" * 10 + "e" * 20 + "1" * 70, "1" * 10])
def test_a_third_run_does_not_change_what_is_said_of_the_other_two(tmp_path, third):
    runs = [map_run(tmp_path, "a", "0" * 10 + "1" * 90), map_run(tmp_path, "b", "1" * 10 + "0" * 20 + "1" * 70)]
    (alone,), (joined,) = comparisons(*runs), comparisons(*runs, map_run(tmp_path, "c", third))
    assert [joined["leaderboard"][name] for name in "ab"] == [alone["leaderboard"][name] for name in "ab"]
    assert joined["differences"]["a vs b"]["difference"] == alone["differences"]["a vs b"]["difference"]
    assert joined["differences"]["a vs b"]["p_value"] == pytest.approx(stats.binomtest(10, 30).pvalue, rel=0.02)
    assert any(note.startswith("c: Low coverage") for note in joined["notes"])


def test_two_folders_of_three_environments_give_three_comparisons(tmp_path):
    for model in ("a", "b"):
        for name in ENVIRONMENTS:
            save_run(tmp_path / model / name, name, {"size": 2}, model=model, with_image=False)
    found = comparisons(tmp_path / "a", tmp_path / "b")
    assert [one["data"].partition(",")[0] for one in found] == sorted(ENVIRONMENTS)


def test_rows_keep_their_keys_and_gain_a_label(tmp_path):
    for size in (320, 640):
        save_run(tmp_path / str(size), "object-detection-vl", {"size": 2, "max_size": size}, with_image=False)
    labels = {key: row["label"] for key, row in comparisons(tmp_path)[0]["leaderboard"].items()}
    assert labels == {"test (320)": "test (max_size 320)", "test (640)": "test (max_size 640)"}
    assert "test (max_size 320) vs test (max_size 640)" in visgeo("compare", tmp_path)


def test_empty_replies_that_were_saved_as_errors_are_cut_off(tmp_path):
    chain = "EmptyModelResponseError('Model returned no content and did not call any tools')"
    empty = {"error": {"error": "EmptyModelResponseError", "error_chain_repr": chain}, "completion": []}
    save_run(
        tmp_path / "old", MAP, {"size": 100}, lambda one, index, _: true_reply(one) if index < 29 else empty, "old"
    )
    map_run(tmp_path, "other", "1" * 73 + "0" * 27)
    report = figures(tmp_path / "old")[0]
    assert (report["metrics"]["reward"]["mean"], report["counts"]["cut_off"]) == (0.29, 71)
    assert comparisons(tmp_path)[0]["differences"]["other vs old"]["verdict"] == "real"


def test_two_suites_on_other_data_are_told_how_their_like_runs_differ(tmp_path, capsys):
    for model, look in (("a", "original"), ("b", "mixed")):
        for name, arguments in enumerate([{}, {"difficulty": 2}, {"question": "count"}]):
            arguments = {"size": 1, "difficulty": 1, "look": look} | arguments
            save_run(tmp_path / model / str(name), "curvebench-hard", arguments, model=model, with_image=False)
    visgeo("compare", tmp_path, status=1)
    assert f"look is 'original' in {tmp_path / 'a/0'} and 'mixed' in {tmp_path / 'b/0'}." in capsys.readouterr().err
    board = json.loads(visgeo("report", tmp_path / "a/0", tmp_path / "b/0", "--json"))["leaderboard"]
    assert [entry["name"] for entry in board["entries"]] == [
        "curvebench-hard (look mixed)",
        "curvebench-hard (look original)",
    ]


def test_runs_that_differ_in_a_truth_are_not_compared(tmp_path, capsys):
    map_run(tmp_path, "a", "11")
    save_run(tmp_path / "b", MAP, {"size": 2}, lambda one, *_: {"answer": str(1 - one.truth)}, "b")
    visgeo("compare", tmp_path, status=1)
    assert "has another truth in each" in capsys.readouterr().err


def test_an_example_flips_only_if_most_of_its_rollouts_pass_in_one_run(tmp_path):
    for model, passes in (("a", (2, 1)), ("b", (1, 0))):

        def answer(example, index, rollout, passes=passes):
            return map_reply(example, rollout < passes[index])

        save_run(tmp_path / model, MAP, {"size": 2}, answer, model, rollouts=2)
    flips = comparisons(tmp_path)[0]["flipped"]["a vs b"]
    assert (len(flips["only_first_passes"]), flips["only_second_passes"]) == (1, [])


def test_the_growth_of_a_cause_allows_for_the_others_that_were_tested(tmp_path):
    def run(model, first_reply):
        def answer(_, index, __):
            return "Hm." if index else first_reply

        return save_run(tmp_path / model, MAP, {"size": 6}, answer, model)

    good = map_run(tmp_path, "good", "1" * 6)
    alone = comparisons(good, run("a", "Hm."))[0]["causes"][0]
    assert alone["grew"] == ["no_answer"]
    among_three = comparisons(good, tmp_path / "a", run("b", {"is_truncated": True}))[0]["causes"][0]
    assert (among_three["to"], among_three["grew"]) == ("a", [])
