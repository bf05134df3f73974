"""visgeo export --from-run: which examples and replies it takes, and from which data."""

import json
from collections import Counter

import pyarrow.parquet as pq
import pytest

import blind_cartographer
from tests.support import data
from tests.support.commands import visgeo
from tests.support.mixes import ENTRIES, suite_file
from tests.support.saved_runs import API_ERROR, save_run
from tests.support.scripted import BUILTIN, MAP, map_reply, map_run
from visgeo import evaluate
from visgeo.benchmark import find

BOXES = "object-detection-vl"
CELLS = blind_cartographer.examples(**BUILTIN, size=3)

pytestmark = pytest.mark.usefixtures("no_charts")


def export(run, keep, folder, *flags, status=0):
    """Returns the rows of the train set."""
    visgeo("export", *flags, "--from-run", run, "--keep", keep, "-j", 1, "-o", folder, status=status)
    return [row for path in sorted(folder.glob("data/train-*")) for row in pq.read_table(path).to_pylist()]


def ids(rows):
    return sorted(row["id"] for row in rows)


def replies(rows):
    return sorted(row["completion"][0]["content"] for row in rows)


def test_an_api_error_is_no_failure(tmp_path):
    run = map_run(tmp_path, "m", "e01")
    assert ids(export(run, "failed", tmp_path / "out")) == [CELLS[1].id]


@pytest.mark.parametrize(
    ("keep", "kept"),
    [(["no_answer"], [1]), (["api_error"], [0, 2]), (["right"], [1, 2]), (["no_answer", "passed"], [1, 2])],
)
def test_a_cause_keeps_the_examples_on_which_a_rollout_has_it(tmp_path, keep, kept):
    def answer(example, index, rollout):
        return [[API_ERROR, API_ERROR], [map_reply(example), "Hm."], [API_ERROR, map_reply(example)]][index][rollout]

    run = save_run(tmp_path / "run", MAP, {"size": 3}, answer, rollouts=2)
    rows = export(run, keep[0], tmp_path / "out", *(f"--keep={name}" for name in keep[1:]))
    assert ids(rows) == sorted(CELLS[index].id for index in kept)


@pytest.mark.parametrize(
    ("keep", "message"),
    [("no answer", "Did you mean 'no_answer'?"), ("wrong_root", "no cause of these runs"), ("cut_off", "No example")],
)
def test_a_cause_that_the_run_lacks_is_refused(tmp_path, capsys, keep, message):
    assert not export(map_run(tmp_path, "m", "01"), keep, tmp_path / "out", status=1)
    assert message in capsys.readouterr().err


def test_passing_is_neither_a_full_reward_nor_a_part_of_the_objects(tmp_path):
    truth = [{"bbox_2d": [left, 0, left + 400, 400], "label": "cat"} for left in (0, 500)]
    for name in ("loose", "half"):
        data.write(tmp_path / f"mine/{name}.png", data.circles())
        data.write(tmp_path / f"mine/{name}.json", truth)
    loose = [one | {"bbox_2d": [*one["bbox_2d"][:3], 300]} for one in truth]

    def answer(example, *_):
        return json.dumps(loose if "loose" in example.id else truth[:1])

    arguments = {"source": str(tmp_path / "mine"), "evaluate_on": "all", "truth_format": "xyxy_1000"}
    (kept,) = ids(export(save_run(tmp_path / "run", BOXES, arguments, answer), "passed", tmp_path / "out"))
    assert "loose" in kept


def test_the_hf_format_takes_the_runs_of_one_environment(tmp_path, capsys):
    map_run(tmp_path / "runs", "m", "01")
    save_run(tmp_path / "runs/boxes", BOXES, {"size": 1, "difficulty": 1}, with_image=False)
    export(tmp_path / "runs", "passed", tmp_path / "out", status=1)
    assert "holds 2 runs on different data" in capsys.readouterr().err
    assert ids(export(tmp_path / "runs", "passed", tmp_path / "out", MAP)) == [CELLS[1].id]


def test_a_run_on_train_gives_its_train_examples_without_a_warning(tmp_path, caplog):
    arguments = BUILTIN | {"subset": "train", "size": 3}
    evaluate(lambda messages: "?", MAP, tmp_path / "run", arguments=arguments, report=False)
    trained = sorted(one.id for one in blind_cartographer.examples("train", **BUILTIN, size=3))
    assert ids(export(tmp_path / "run", "failed", tmp_path / "out")) == trained
    assert "eval data" not in caplog.text


def test_a_reply_keeps_its_reasoning_and_is_written_once(tmp_path):
    right = map_reply(CELLS[0])
    given = [{"reply": right, "reasoning": "split off"}, {"reply": f"opened</think>{right}"}, *[{"reply": right}] * 2]
    file = data.write(tmp_path / "r.json", [{"id": CELLS[0].id} | row for row in given])
    visgeo("run", MAP, "-a", BUILTIN, "-n", 1, "-r", 4, "-m", "m", "--replies", file, "-o", tmp_path / "run")
    rows = export(tmp_path / "run", "passed", tmp_path / "out", "--format", "sft")
    assert replies(rows) == [f"<think>\nsplit off\n</think>\n{right}", f"<think>opened</think>{right}", right]


def test_only_sft_of_what_passed_takes_the_models_own_replies(tmp_path):
    def answer(example, index, rollout):
        return API_ERROR if index == 2 else f"Try {rollout}: {map_reply(example, index == 0 or rollout == 0)}"

    run = save_run(tmp_path / "run", MAP, {"size": 3}, answer, rollouts=2)
    assert ids(export(run, "passed", tmp_path / "hf")) == [CELLS[0].id]
    assert replies(export(run, "mixed", tmp_path / "sft", "--format", "sft")) == [CELLS[1].answer]


def points(path, count=6):
    rows = "".join(f"{at},{at},{at % 2}\n" for at in range(count))
    return {"source": str(data.write(path, "lat,lon,label\n" + rows)), "evaluate_on": "all"}


def test_data_that_has_moved_is_taken_and_data_that_has_changed_is_not(tmp_path, capsys):
    run = save_run(tmp_path / "run", MAP, points(tmp_path / "old/points.csv"))
    (tmp_path / "old/points.csv").unlink()
    export(run, "passed", tmp_path / "out", "-a", points(tmp_path / "more/points.csv", 7), status=1)
    assert "The run's revision was" in capsys.readouterr().err
    assert len(export(run, "passed", tmp_path / "out", "-a", points(tmp_path / "new/points.csv"))) == 6


def test_an_example_whose_truth_has_changed_is_refused(tmp_path, capsys):
    def answer(example, index, _):
        return {"reply": map_reply(example), "answer": str(1 - example.truth if index == 1 else example.truth)}

    assert not export(save_run(tmp_path / "run", MAP, {"size": 3}, answer), "passed", tmp_path / "out", status=1)
    assert f"{CELLS[1].id} has another truth" in capsys.readouterr().err


def test_a_file_of_two_environments_gives_only_the_examples_of_the_one_named(tmp_path):
    results = map_run(tmp_path, "both", "10") / "results.jsonl"
    boxes = save_run(tmp_path / "boxes", "object-detection-vl", {"size": 1}, with_image=False) / "results.jsonl"
    results.write_text(results.read_text() + boxes.read_text().replace('"example_id": 0', '"example_id": 2'))
    assert len(export(results.parent, "passed", tmp_path / "out", MAP)) == 1


def test_a_folder_of_runs_gives_one_mix(tmp_path):
    two = {name: ENTRIES[name] for name in ("count", "land")}
    visgeo("run", suite_file(tmp_path, two), "-a", {"subset": "train"}, "-m", "baseline", "-o", tmp_path / "runs")
    map_run(tmp_path / "runs", "baseline", "01")
    rows = export(tmp_path / "runs", "passed", tmp_path / "out", "--format", "trl")
    assert Counter(row["entry"] for row in rows) == {"count": 3, "land": 5, MAP: 1} and len(set(ids(rows))) == 9
    assert all(len(row["images"]) == (row["entry"] == "count") for row in rows)
    assert ids(export(tmp_path / "runs", "failed", tmp_path / "failed", "--format", "trl")) == [f"{MAP}/{CELLS[0].id}"]


def test_several_right_replies_in_a_mix_get_ids_of_their_own(tmp_path):
    for size in (1, 2):
        save_run(
            tmp_path / f"runs/{size}", MAP, {"size": 1, "seed": size}, lambda one, _, n: f"{n} {one.answer}", rollouts=2
        )
    rows = export(tmp_path / "runs", "passed", tmp_path / "out", "--format", "sft")
    assert len(set(ids(rows))) == 4 and Counter(row["entry"] for row in rows) == {MAP: 2, f"{MAP}-2": 2}


def test_the_rollouts_of_all_models_count_unless_one_is_named(tmp_path, caplog, capsys):
    map_run(tmp_path / "runs", "weak", "001")
    map_run(tmp_path / "runs", "strong", "011")
    assert ids(export(tmp_path / "runs", "mixed", tmp_path / "all")) == [CELLS[1].id]
    assert "2 models are taken together" in caplog.text
    assert ids(export(tmp_path / "runs", "passed", tmp_path / "one", "-m", "strong")) == sorted(
        one.id for one in CELLS[1:]
    )
    export(tmp_path / "runs", "passed", tmp_path / "none", "-m", "strnog", status=1)
    assert "no run of the model 'strnog'" in capsys.readouterr().err


@pytest.mark.parametrize("tools", [None, "zoom"])
@pytest.mark.parametrize("change", [{"box_format": "yxyx_1000"}, {"starts_in_think": True}])
def test_own_replies_are_refused_under_arguments_that_make_them_wrong(tmp_path, capsys, change, tools):
    arguments = BUILTIN | {"size": 1, "difficulty": 1, "tools": tools}
    (example,) = find(BOXES).examples(**arguments)
    evaluate(lambda messages: example.answer, BOXES, arguments=arguments, name="m", output=tmp_path / "run")
    assert not export(tmp_path / "run", "passed", tmp_path / "out", "--format", "sft", "-a", change, status=1)
    assert "is no longer right" in capsys.readouterr().err
    assert export(tmp_path / "run", "passed", tmp_path / "out", "--format", "sft", "-a", {"system_prompt": "Look."})
