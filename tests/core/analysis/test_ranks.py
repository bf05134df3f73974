"""Who is ranked, on which examples, and what a report concludes from that."""

import json

import pytest

from tests.support import data
from tests.support.commands import visgeo
from tests.support.saved_runs import API_ERROR, save_run
from tests.support.scripted import MAP, comparisons, map_reply, map_run

pytestmark = pytest.mark.usefixtures("no_charts")


def leaderboard(*runs):
    return json.loads(visgeo("report", *runs, "--json"))["leaderboard"]


def ranks(board):
    return {row["model"]: row["rank"] for row in board["rows"]}


def unfinished(run):
    metadata = json.loads((run / "metadata.json").read_text())
    data.write(run / "metadata.json", metadata | {"num_examples": 100})


@pytest.mark.parametrize(("examples", "expected"), [(16, {"long": 2, "short": 1}), (15, {"long": 1, "short": 2})])
def test_a_run_with_four_fifths_of_the_examples_decides_which_are_ranked(tmp_path, examples, expected):
    map_run(tmp_path, "long", "0" + "1" * 19)
    map_run(tmp_path, "short", "1" * examples)
    assert ranks(leaderboard(tmp_path)) == expected


def test_a_smaller_run_is_measured_against_the_floor_of_its_own_examples(tmp_path):
    for model, count in (("baseline", 40), ("baseline-blind", 7)):
        visgeo("run", MAP, "-a", {"source": "builtin"}, "-m", model, "-n", count, "-o", tmp_path)
    board = leaderboard(tmp_path)
    blind = next(row for row in board["rows"] if row["model"] == "baseline-blind")
    assert blind["scores"][MAP]["reward"]["mean"] != pytest.approx(board["entries"][0]["floor"], abs=0.01)
    assert blind["overall"]["mean"] == pytest.approx(0)


def test_an_unfinished_run_has_no_rank_and_changes_no_other(tmp_path):
    map_run(tmp_path, "a", "00" + "1" * 18)
    map_run(tmp_path, "b", "1" * 17 + "000")
    unfinished(map_run(tmp_path, "c", "1" * 19))
    unfinished(map_run(tmp_path, "d", "1" * 17))
    board = leaderboard(tmp_path)
    assert ranks(board) == {"a": 1, "b": 2, "c": None, "d": None}
    assert [row["scores"][MAP]["rank"] for row in board["rows"]] == [1, 2, None, None]


def test_runs_that_are_scored_otherwise_are_not_ranked_together(tmp_path):
    for version in (1, 2):
        changes = {"info": {"scoring_version": version}}
        save_run(tmp_path / str(version), MAP, {"size": 2}, lambda *_, changes=changes: dict(changes), f"v{version}")
    assert len(leaderboard(tmp_path)["entries"]) == 2


def test_where_guessing_is_perfect_the_one_entry_gives_the_ranks(tmp_path):
    pacific = {"bbox": [-150, -50, -110, -30]}
    map_run(tmp_path, "a", "101", pacific)
    map_run(tmp_path, "b", "111", pacific)
    board = leaderboard(tmp_path)
    assert (board["entries"][0]["floor"], ranks(board)) == (1, {"b": 1, "a": 2})


def test_entries_that_go_opposite_ways_narrow_the_overall_interval_no_more_than_unrelated_ones(tmp_path):
    def width(*runs):
        overall = leaderboard(*runs)["rows"][0]["overall"]
        return overall["high"] - overall["low"]

    def run(name, right, **arguments):
        def answer(example, index, _):
            return map_reply(example, example.truth == 0 or index % 2 == right)

        return save_run(tmp_path / name, MAP, {"size": 60, **arguments}, answer)

    runs = run("even", 0), run("odd", 1, eval_set_size=0.11)
    unrelated = sum(width(one) ** 2 for one in runs) ** 0.5 / 2
    assert width(*runs) == pytest.approx(unrelated, rel=0.02)


@pytest.mark.parametrize(
    ("first", "second"), [("1" * 20, "1" * 12 + "e" * 8), ("1" * 12 + "e" * 8, "0" * 6 + "1" * 14)]
)
def test_failed_requests_that_could_turn_a_verdict_leave_none(tmp_path, first, second):
    map_run(tmp_path, "a", first)
    map_run(tmp_path, "b", second)
    assert [row["verdict"] for row in comparisons(tmp_path)[0]["differences"].values()] == ["no verdict"]


@pytest.mark.parametrize("fails", [lambda index, rollout: index >= 40, lambda index, rollout: rollout == 1])
def test_a_model_does_not_beat_guessing_by_failing_half_of_its_requests(tmp_path, fails):
    def answer(example, index, rollout):
        return API_ERROR if fails(index, rollout) else map_reply(example)

    save_run(tmp_path, MAP, {"size": 80}, answer, "m", rollouts=2)
    assert leaderboard(tmp_path)["entries"][0]["sentence"].endswith("; it is not clearly better than guessing.")
