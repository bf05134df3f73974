"""visgeo requests, and visgeo run --replies."""

import csv
import json

import pytest

from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import true_reply
from tests.support.scripted import BUILTIN, MAP, cells, map_reply
from tests.support.server import completion
from visgeo.benchmark import find

EXAMPLES = [example for _, example in cells().values()][:4]
ROWS = [{"id": one.id, "reply": f'Hm, "so";\n{map_reply(one)}'} for one in EXAMPLES]


def jsonl(path, rows):
    return data.write(path, "".join(json.dumps(row) + "\n" for row in rows))


def score(path, *flags, suite=MAP, status=0):
    folder = path.parent / "runs"
    visgeo("run", suite, "-a", BUILTIN, "-n", 4, "-m", "m", "--replies", path, "-o", folder, *flags, status=status)
    return None if status else figures(folder)


def test_a_batch_goes_out_and_comes_back_in_any_order(tmp_path, capsys):
    visgeo("requests", "smoke", "-m", "big", "-n", 4, "-r", 2, "-t", 7, "-o", tmp_path / "in.jsonl")
    requests = [json.loads(line) for line in (tmp_path / "in.jsonl").read_text().splitlines()]
    examples = [
        one for name in (MAP, "curvebench-hard", "object-detection-vl") for one in find(name).examples(**BUILTIN)[:4]
    ]
    assert len({request["custom_id"] for request in requests}) == 24
    output = []
    for index, request in enumerate(requests):
        body = {"model": "big", "messages": examples[index // 2].messages(), "max_completion_tokens": 7}
        assert request == {
            "custom_id": request["custom_id"],
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": body,
        }
        response = {"status_code": 200, "body": completion(true_reply(examples[index // 2]))}
        output.append({"custom_id": request["custom_id"], "response": response, "error": None})
    retry = dict(output[1])
    output[1] |= {"response": None, "error": {"message": "expired"}}
    output[2]["response"]["status_code"] = 500
    reports = score(jsonl(tmp_path / "out.jsonl", output[:0:-1]), "-r", 2, suite="smoke")
    assert [(one["metrics"]["reward"]["mean"], one["counts"]["api_error"]) for one in reports] == [
        (1, 3),
        (1, 0),
        (1, 0),
    ]
    assert score(jsonl(tmp_path / "more.jsonl", [retry]), "-r", 2, suite="smoke")[0]["counts"]["api_error"] == 2
    score(tmp_path / "out.jsonl", "-r", 2, "-a", {"box_format": "xyxy_unit"}, suite="smoke", status=1)
    score(tmp_path / "in.jsonl", suite="smoke", status=1)
    errors = capsys.readouterr().err
    assert "other arguments" in errors and "this is a request" in errors


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16")])
def test_csv_as_people_save_it(tmp_path, delimiter, encoding):
    with (tmp_path / "r.csv").open("w", newline="", encoding=encoding) as file:
        rows = [[row["reply"].rjust(200_000, "."), row["id"]] for row in ROWS[::-1]]
        csv.writer(file, delimiter=delimiter).writerows([["My replies"], [], ["Reply", " ID "], *rows, ["", ""]])
    assert score(tmp_path / "r.csv")[0]["metrics"]["reward"].items() >= {"mean": 1, "n": 4}.items()


def test_missing_and_failed_rows_are_errors_and_an_empty_reply_is_not(tmp_path):
    rows = [ROWS[0], ROWS[1] | {"reply": None}, ROWS[2] | {"reply": "", "finish_reason": "length"}]
    (report,) = score(data.write(tmp_path / "r.json", json.dumps(rows, indent=2)))
    assert [report["counts"][name] for name in ("answered", "cut_off", "api_error")] == [1, 1, 2]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "1,1", "reply": "x"}, "r.jsonl:3: unknown id '1,1'"),
        (ROWS[0], "r.jsonl:3: .* -r"),
        ({"id": ROWS[2]["id"]}, "r.jsonl:3: a row needs id and reply"),
        (ROWS[2] | {"entry": "maps"}, "r.jsonl:3: the suite has no entry"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, capsys, row, message):
    import re

    score(jsonl(tmp_path / "r.jsonl", [*ROWS[:2], row]), status=1)
    assert re.search(message, capsys.readouterr().err) and not (tmp_path / "runs").exists()


def test_an_id_in_two_entries_needs_the_entry(tmp_path, capsys):
    suite = data.write(tmp_path / "s.toml", f'[[eval]]\nid = "{MAP}"\nname = "a"\n[[eval]]\nid = "{MAP}"\nname = "b"')
    score(jsonl(tmp_path / "r.jsonl", ROWS), suite=suite, status=1)
    assert "several entries (a, b)" in capsys.readouterr().err
    rows = [ROWS[0] | {"entry": "a"}, ROWS[0] | {"entry": "b", "reply": "no"}]
    assert [one["metrics"]["reward"]["mean"] for one in score(jsonl(tmp_path / "r.jsonl", rows), suite=suite)] == [1, 0]


def test_other_replies_do_not_pass_for_those_in_the_folder(tmp_path, capsys):
    score(jsonl(tmp_path / "r.jsonl", ROWS))
    score(jsonl(tmp_path / "r.jsonl", [ROWS[0] | {"reply": "changed"}]), status=1)
    assert "another reply" in capsys.readouterr().err
