"""Tools under TRL and verl, as far as they can be tested without those."""

import json
import pickle
import shutil

import datasets
import pytest

from tests.support import data
from tests.support.commands import visgeo
from tests.support.mixes import ENTRIES, exported, rows_of, suite_file
from tests.support.one_episode import CURVES, TURNS, Stage
from tests.support.tool_models import fill, pixels, zoom, zoom_on_an_object
from visgeo.adapters import trl
from visgeo.adapters.verl import compute_score
from visgeo.benchmark import find
from visgeo.episodes.calls import calling
from visgeo.episodes.results import USED_UP

SMALL = ENTRIES["count"][1] | {"size": 1, "train_size": 1}
RIGHT, WRONG = "<answer>3</answer>", "<answer>4</answer>"
CALL = calling([zoom(0, 0, 9, 9)], "text")["content"]


def export(folder, arguments, export_format, status=0):
    visgeo("export", CURVES, "-a", arguments, "--format", export_format, "-j", 1, "-o", folder, status=status)
    return folder


def loaded(folder, subset="eval"):
    return datasets.load_dataset(str(folder), split=subset, cache_dir=str(folder.with_name("cache")))


def started(rows, row):
    """The environment that TRL gives a rollout of `row`."""
    environment = trl.environment_factory(rows)[row["environment"]]()
    environment.reset(**row)
    return environment


def call(environment, asked):
    return getattr(environment, asked.name)(**asked.arguments)


@pytest.mark.slow
def test_the_script_gets_the_same_pictures_from_lazy_and_exported_rows(tmp_path):
    stage = Stage(tmp_path / "drawings")
    lazy = pickle.loads(pickle.dumps(trl.dataset(CURVES, "eval", **stage.arguments)))
    for rows in (lazy, loaded(export(tmp_path / "out", stage.arguments | {"subset": "eval"}, "trl"))):
        environment = started(rows, rows[0])
        for row in rows:
            environment.reset(**row)  # TRL uses each for many rollouts
            results = [call(environment, asked) for turn in TURNS for asked in turn]
            assert [parts[0]["text"] for parts in results] == [*(one.text for one in stage.calls[row["id"]]), USED_UP]
            assert [pixels(parts[1]["image"]) for parts in results if parts[1:]] == stage.bare.seen[row["id"]][1:]
            assert environment.episode.metrics == {"tool_calls": 4, "bad_tool_calls": 1}


def test_each_row_of_a_mix_gets_only_its_own_tools(tmp_path):
    given = {"count": {"tools": ["zoom", "fill"]}, "depth": {"tools": ["zoom"]}, "land": {}}
    entries = {name: (kind, own | given[name] | {"train_size": 1}) for name, (kind, own) in ENTRIES.items()}
    rows = trl.dataset(suite_file(tmp_path, entries))
    offered = {}
    for row in rows:
        methods = set(dir(started(rows, row))) - {"reset", "episode"}
        offered[row["entry"]] = sorted(name for name in methods if not name.startswith("_"))
    assert offered == {"count": ["fill_regions", "image_zoom_in_tool"], "depth": ["image_zoom_in_tool"], "land": []}
    assert trl.environment_factory(trl.dataset(CURVES, **SMALL)) is None


def test_trl_scores_the_one_turn_after_the_limit_and_logs_the_calls():
    rows = trl.dataset(CURVES, **SMALL, tools=["zoom"], max_tool_calls=2)
    environment, logged = started(rows, rows[0]), {}
    bad, last = (environment.image_zoom_in_tool(**given) for given in ({"self": 1}, {"bbox_2d": [0, 0, 9, 9]}))
    right, wrong = ({"role": "assistant", "content": text} for text in (rows[0]["truth"], "No idea."))
    bad, last = ({"role": "tool", "content": parts} for parts in (bad, last))
    echo = {"role": "tool", "content": right["content"]}
    completions = [
        [wrong, bad, right],
        [right, bad, wrong],
        [wrong, last, right, echo, wrong],
        [wrong, last, wrong, echo, right],
        [wrong, echo],
    ]
    columns = rows[[0] * 5] | {"completions": completions, "log_metric": logged.__setitem__}
    assert trl.reward(**columns, environments=[environment]) == [1, 0, 1, 0, 0]
    assert logged == {"tool_calls": 2, "bad_tool_calls": 1}
    with pytest.raises(ValueError, match="the model was given none.*environment_factory"):
        trl.reward(**columns)


def test_without_its_source_a_row_zooms_on_its_own_picture_unless_it_has_marks(tmp_path, caplog):
    data.write(tmp_path / "drawings/a.png", data.circles(scale=2))
    arguments = {"source": tmp_path / "drawings", "subset": "eval", "max_size": 448, "tools": ["zoom", "fill"]}
    count, depth = (loaded(export(tmp_path / one, arguments | {"question": one}, "trl")) for one in ("count", "depth"))
    shutil.rmtree(tmp_path / "drawings")
    environment = started(count, count[0])
    assert [len(call(environment, asked)) for asked in (zoom(0, 0, 500, 500), fill((5, 5)))] == [2, 2]
    assert "can't show what shrinking lost" in caplog.text
    with pytest.raises(ValueError, match="need the data that its row was made from"):
        started(depth, depth[0])


def test_both_trainers_refuse_calls_in_text(tmp_path, capsys):
    arguments = SMALL | {"tools": ["zoom"], "tool_style": "text"}
    for export_format in ("trl", "verl"):
        export(tmp_path / "out", arguments, export_format, status=1)
        assert "takes native tool calls only" in capsys.readouterr().err and not (tmp_path / "out").exists()
    with pytest.raises(ValueError, match="TRL takes native tool calls only"):
        trl.dataset(CURVES, **arguments)


def test_verl_refuses_a_mix_that_describes_one_tool_in_two_ways(tmp_path, capsys):
    entries = {f"up-to-{most}": (CURVES, SMALL | {"tools": ["zoom"], "max_tool_calls": most}) for most in (2, 3)}
    exported(suite_file(tmp_path, entries), tmp_path / "out", "verl", status=1)
    assert "same max_tool_calls" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_cards_leave_room_for_every_call(tmp_path):
    arguments = SMALL | {"subset": "eval", "tools": ["zoom"], "max_tool_calls": 3}
    for_trl, for_verl = ((export(tmp_path / one, arguments, one) / "README.md").read_text() for one in ("trl", "verl"))
    # Each call has 512 tokens and a picture of 100, and the answer rounds that up.
    assert "max_completion_length=2048" in for_trl and "max_tool_calling_iterations=3" in for_trl
    for setting in ("max_response_length=2048", "max_assistant_turns=4", "max_parallel_calls=3"):
        assert setting in for_verl
    assert rows_of(tmp_path / "verl", "eval")[0]["agent_name"] == "tool_agent"


def results(*texts):
    """What stands between two turns of a Qwen model, once verl has dropped the special tokens."""
    return "\nuser" + "".join(f"\n<tool_response>\n{text}\n</tool_response>" for text in texts) + "\nassistant\n"


def verl_score(solution, turns, **options):
    info = {"score_options": json.dumps({"question": "count", **options}), "tools_kwargs": {"zoom": {}}}
    return compute_score("visgeo/curvebench-hard", solution, "3", info | {"num_turns": turns})["score"]


@pytest.mark.parametrize(
    ("solution", "turns", "score"),
    [
        (RIGHT, 2, 1),
        (RIGHT + "<tool_response>Made up.</tool_response>", 2, 1),
        (WRONG + CALL + results("Picture 1.") + RIGHT, 4, 1),
        (WRONG + CALL + results("Picture 1.") + RIGHT, None, 1),
        (CALL + results("Picture 1.", "Picture 2.") + "3", 4, 1),
        (CALL + results("Picture 1.") + "3\n" + CALL, 4, 1),
        (RIGHT + CALL + results("Picture 1.") + "No idea.", 4, 0),
        (RIGHT + CALL + results("Picture 1."), 3, 0),
        (CALL + results(RIGHT) + "No idea.", 4, 0),
        (CALL + "\nuser\n<tool_response>\n" + RIGHT, None, 0),
        (CALL + results(USED_UP, USED_UP) + "3" + CALL + results(USED_UP) + WRONG, 6, 1),
        (CALL + results(USED_UP) + CALL + results(USED_UP) + RIGHT, 6, 0),
    ],
)
def test_verl_scores_only_the_last_turn_that_counts(solution, turns, score):
    assert verl_score(solution, turns) == score


@pytest.mark.parametrize(("last", "score"), [(f"<think>\nSo.</think>{RIGHT}", 1), (f"<think>\n{RIGHT}", 0)])
def test_verl_takes_no_answer_from_reasoning_that_only_an_earlier_turn_closed(last, score):
    assert verl_score(f"Hm.</think>{CALL}{results('Picture 1.')}{last}", 4, starts_in_think=True) == score


def test_verl_stops_on_a_template_whose_turns_cannot_be_told_apart():
    with pytest.raises(ValueError, match="last turn can't be found"):
        verl_score(f"{RIGHT}{CALL}\ntool\nPicture 1.\nmodel\nNo idea.", 4)


def test_a_zoom_that_is_left_in_the_text_earns_nothing_under_trl():
    (row,) = trl.dataset("object-detection-vl", "eval", source="builtin", difficulty=1, size=1, tools="zoom")
    (example,) = find("object-detection-vl").examples(source="builtin", difficulty=1, size=1)
    looking = zoom_on_an_object(example, "text")
    answering = looking | {"content": looking["content"] + example.answer}
    columns = {name: [value] * 2 for name, value in row.items()}
    assert trl.reward(completions=[[looking], [answering]], **columns) == [0, pytest.approx(1, abs=0.05)]
