"""Which rollout each row of a file of replies stands for, and which rows stand for none."""

import json

import pytest

import blind_cartographer
from tests.support import data
from tests.support.commands import visgeo
from tests.support.scripted import BUILTIN, MAP, own_rows
from tests.support.server import completion

BOXES = "object-detection-vl"
FIRST, SECOND = (one.id for one in blind_cartographer.examples(**BUILTIN, size=2))

pytestmark = pytest.mark.usefixtures("no_charts")


def score(folder, rows, *flags, suite=MAP, status=0):
    """Returns the reply of each saved rollout, or None for an API error."""
    file = data.write(folder / "replies.json", rows)
    command = "run", suite, "-a", BUILTIN, "-n", 1, "-m", "m", "-o", folder / "runs"
    visgeo(*command, "--replies", file, *flags, status=status)
    return [None if row["completion"]["error"] else row["completion"]["text"] for row in own_rows(folder)]


def batch_output(folder, replies, *flags, suite=MAP):
    """The output of a batch that gives each of `replies` to the first example."""
    file = folder / "requests.jsonl"
    visgeo("requests", suite, "-a", BUILTIN, "-n", 1, "-r", len(replies), "-m", "m", "-o", file, *flags)
    return [
        {"custom_id": json.loads(line)["custom_id"], "response": {"status_code": 200, "body": completion(reply)}}
        for line, reply in zip(file.read_text().splitlines(), replies, strict=True)
    ]


def test_replies_past_n_are_left_out_with_a_warning(tmp_path, caplog):
    rows = [{"id": SECOND, "reply": "b"}, {"id": SECOND, "reply": "c"}, {"id": FIRST, "reply": "a"}]
    assert score(tmp_path, rows) == ["a"]
    assert "2 replies" in caplog.text and "past -n" in caplog.text


def test_a_file_that_is_named_twice_counts_once(tmp_path):
    (tmp_path / "other").mkdir()
    again = tmp_path / "other/../replies.json"
    assert score(tmp_path, [{"id": FIRST, "reply": "a"}], again, "-r", 2) == ["a", None]


def test_a_row_may_name_its_environment_and_quote_its_id_as_a_spreadsheet_does(tmp_path):
    suite = data.write(tmp_path / "suite.toml", f'[[eval]]\nid = "{MAP}"\nname = "mine"')
    assert score(tmp_path, [{"id": f"'{FIRST}", "entry": MAP, "reply": "a"}], suite=suite) == ["a"]


def test_a_row_whose_columns_tell_of_a_failure_is_no_reply(tmp_path):
    rows = [{"id": FIRST, "reply": "a"} | more for more in ({}, {"error": "timeout"}, {"finish_reason": "abort"})]
    assert score(tmp_path, [*rows, {"id": FIRST, "reply": "retried"}], "-r", 3) == ["a", "retried", None]
    assert score(tmp_path / "one", [rows[2], {"id": FIRST, "reply": "retried"}]) == ["retried"]


def test_a_failed_row_does_not_contradict_a_saved_reply(tmp_path):
    score(tmp_path, [{"id": FIRST, "reply": "a"}])
    assert score(tmp_path, [{"id": FIRST, "error": "timeout"}]) == ["a"]


def test_batch_output_keeps_the_rollouts_that_it_was_requested_for(tmp_path, capsys):
    score(tmp_path, batch_output(tmp_path, ["a"]))
    assert score(tmp_path, batch_output(tmp_path, ["b", "a"]), "-r", 2, status=1) == ["a"]
    assert "another reply" in capsys.readouterr().err


def test_batch_output_is_taken_where_its_examples_are_only_chosen_otherwise(tmp_path):
    assert score(tmp_path, batch_output(tmp_path, ["a"]), "-a", BUILTIN | {"ids": [FIRST], "eval_set_size": 0.2}) == [
        "a"
    ]


def test_batch_output_finds_any_id_but_not_once_its_truth_has_changed(tmp_path, capsys):
    def labelled(label):
        data.write(tmp_path / "mine/a|b.png", data.circles())
        data.write(tmp_path / "mine/a|b.json", [{"bbox_2d": [0, 0, label, label], "label": "cat"}])
        return "-a", {"source": tmp_path / "mine", "evaluate_on": "all", "truth_format": "xyxy_1000"}

    rows = batch_output(tmp_path, ["a"], *labelled(500), suite=BOXES)
    assert score(tmp_path / "same", rows, *labelled(500), suite=BOXES) == ["a"]
    assert score(tmp_path / "changed", rows, *labelled(1000), suite=BOXES, status=1) == []
    assert "other arguments" in capsys.readouterr().err


def test_writing_requests_keeps_output_that_is_named_like_their_parts(tmp_path):
    output = data.write(tmp_path / "requests-part-1-of-2.jsonl", batch_output(tmp_path, ["a"])[0])
    batch_output(tmp_path, ["a"])
    assert output.exists()
