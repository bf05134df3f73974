"""An extra run of one model takes no rank away."""

import json
import shutil

import pytest

from tests.support.commands import visgeo
from tests.support.saved_runs import save_run, true_reply
from tests.support.scripted import MAP

BOXES = "object-detection-vl"


def add_run(folder, model, environment, right, size=4, temperature=None, **arguments):
    def answer(example, index, _):
        return true_reply(example) if index < right else "no"

    save_run(folder, environment, {"size": size} | arguments, answer, model, with_image=False)
    if temperature is not None:
        metadata = json.loads((folder / "metadata.json").read_text())
        (folder / "metadata.json").write_text(json.dumps(metadata | {"sampling_args": {"temperature": temperature}}))


def board_of(*folders):
    return json.loads(visgeo("report", *folders, "--json"))["leaderboard"]


def ranked(board):
    return [(row["model"], row["rank"], row["overall"]) for row in board["rows"] if row["rank"]]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    for model, right in (("good", 3), ("poor", 1)):
        for environment in (MAP, BOXES):
            add_run(folder / model / environment, model, environment, right)
    return folder


@pytest.mark.parametrize("model", ["good", "poor"])
@pytest.mark.parametrize(
    "change", [{"max_size": 320}, {"max_size": 320, "size": 8}, {"temperature": 1}, {}, {"difficulty": 1}], ids=str
)
def test_ranks_and_overall_figures_stay_as_they_were(demo, tmp_path, model, change):
    add_run(tmp_path / "extra", model, BOXES, 8, **change)
    before = ranked(board_of(demo))
    assert [row[:2] for row in before] == [("good", 1), ("poor", 2)]
    assert ranked(board_of(tmp_path, demo)) == before == ranked(board_of(demo, tmp_path))


def test_an_entry_that_overall_leaves_out_is_named(demo, tmp_path, no_charts):
    add_run(tmp_path / "extra", "poor", BOXES, 4, difficulty=1)
    assert [entry["in_overall"] for entry in board_of(demo, tmp_path)["entries"]] == [True, False, True]
    page, table = tmp_path / "page.html", tmp_path / "table.md"
    printed = visgeo("report", demo, tmp_path, "-o", page, "--table", table)
    for text in (printed, page.read_text(), table.read_text()):
        assert f"Overall leaves out what only one model ran: {BOXES} (difficulty 1)." in text


def test_a_model_that_ran_half_of_the_entries_has_no_rank(demo):
    board = board_of(demo / "good", demo / "poor" / MAP)
    assert [(row["model"], row["rank"]) for row in board["rows"]] == [("good", 1), ("poor", None)]


def test_two_ways_of_running_every_entry_keep_their_rows_beside_a_third(tmp_path):
    for environment in (MAP, BOXES):
        add_run(tmp_path / f"cold-{environment}", "m", environment, 4, temperature=0)
        add_run(tmp_path / f"warm-{environment}", "m", environment, 2, temperature=1)
    add_run(tmp_path / "a", "m", BOXES, 0, temperature=1, max_size=320)
    rows = board_of(tmp_path)["rows"]
    assert [(row["rank"], [score["reward"]["mean"] for score in row["scores"].values()]) for row in rows] == [
        (1, [1, 1]),
        (2, [0.5, 0.5]),
        (None, [0]),
    ]


def test_a_repeat_of_every_entry_is_a_ranked_row_of_its_own(demo, tmp_path):
    shutil.copytree(demo / "good", tmp_path / "again")
    rows = board_of(demo, tmp_path)["rows"]
    assert {row["label"]: row["rank"] for row in rows} == {"good (good)": 1, "good (again)": 1, "poor": 3}


@pytest.mark.parametrize("size", [1, 8])
def test_an_earlier_run_of_another_size_does_not_stand_for_its_model(demo, tmp_path, size):
    """Each run of vf-eval has a parent folder of its own, so nothing but its size tells a trial from the real run."""
    add_run(tmp_path / "trial/run", "good", BOXES, size, size)
    for environment in (MAP, BOXES):
        add_run(tmp_path / environment / "run", "good", environment, 3)
    assert ranked(board_of(tmp_path, demo / "poor")) == ranked(board_of(demo))
