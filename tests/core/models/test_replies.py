"""visgeo requests, and visgeo run --replies."""

import csv
import json
import re

import pytest

from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import true_reply
from tests.support.scripted import BUILTIN, MAP, cells, map_reply, own_rows
from tests.support.server import completion
from visgeo.benchmark import find
from visgeo.runner import requests as batch
from visgeo.sampling import digest

EXAMPLES = [example for _, example in cells().values()][:4]
ROWS = [{"id": one.id, "reply": f'Hm, "so";\n{map_reply(one)}'} for one in EXAMPLES]

pytestmark = pytest.mark.usefixtures("no_charts")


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
    output[3]["response"]["status_code"] = "200"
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


RIGHT, WRONG = map_reply(EXAMPLES[0]), map_reply(EXAMPLES[0], right=False)


def saved_replies(folder):
    return sorted(row["completion"]["text"] for row in own_rows(folder) if row["completion"]["error"] is None)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([RIGHT], [WRONG, WRONG, RIGHT]),
        ([RIGHT, RIGHT], [WRONG, RIGHT, RIGHT]),
        ([None, RIGHT], [RIGHT]),
        ([None, WRONG, None], [WRONG, RIGHT, WRONG]),
    ],
)
def test_a_longer_file_in_another_order_counts_each_reply_once(tmp_path, first, second):
    for replies, rollouts in ((first, len(first)), (second, 3)):
        score(jsonl(tmp_path / "r.jsonl", [ROWS[0] | {"reply": reply} for reply in replies]), "-r", rollouts)
    assert saved_replies(tmp_path) == sorted(second)


def test_one_row_does_not_stand_for_two_saved_replies(tmp_path, capsys):
    for replies, status in (([RIGHT, RIGHT], 0), ([RIGHT, WRONG, WRONG], 1)):
        rows = [ROWS[0] | {"reply": reply} for reply in replies]
        score(jsonl(tmp_path / "r.jsonl", rows), "-r", len(rows), status=status)
    assert "another reply" in capsys.readouterr().err


def test_a_retry_replaces_a_failed_row_and_never_a_reply(tmp_path):
    rows = [ROWS[0] | changes for changes in ({"reply": "a"}, {"error": "x"}, {"reply": "b"}, {"error": "y"})]
    score(jsonl(tmp_path / "r.jsonl", [*rows, {"id": cells()[list(cells())[4]][1].id, "reply": "past -n"}]), "-r", 2)
    assert saved_replies(tmp_path) == ["a", "b"]


def test_a_reply_that_opens_like_a_comment_is_read(tmp_path):
    with (tmp_path / "r.csv").open("w", newline="") as file:
        rows = [[f"# Answer{gap}{map_reply(one)}", one.id] for one, gap in zip(EXAMPLES, " \n \n", strict=True)]
        csv.writer(file).writerows([["reply", "id"], ["# a note", ""], *rows])
    assert score(tmp_path / "r.csv")[0]["metrics"]["reward"].items() >= {"mean": 1, "n": 4}.items()


def responses_api(text, **more):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": WRONG}]}
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"object": "response", "status": "completed", "error": None, "output": [thought, message], **more}


def gemini(text, reason="STOP"):
    content = {"role": "model", "parts": [{"text": text}, {"text": WRONG, "thought": True}]}
    return {"candidates": [{"content": content, "finishReason": reason}], "usageMetadata": {"promptTokenCount": 3}}


OUT_OF_TOKENS = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (responses_api(RIGHT), "answered"),
        (responses_api(RIGHT)["output"], "answered"),
        (responses_api(RIGHT, **OUT_OF_TOKENS), "cut_off"),
        (responses_api(RIGHT, status="cancelled"), "api_error"),
        (gemini(RIGHT), "answered"),
        (json.dumps(gemini(RIGHT)), "answered"),
        (gemini(RIGHT, "MAX_TOKENS"), "cut_off"),
        (gemini(RIGHT, 2), "cut_off"),
        (responses_api(RIGHT, output=responses_api(RIGHT)["output"] + responses_api("Bye.")["output"]), "answered"),
        (json.dumps(responses_api(RIGHT)["output"]), "answered"),
        (json.dumps({"candidates": gemini(RIGHT)["candidates"]}), "answered"),
        (repr({"model": "m", "message": {"content": RIGHT, "thinking": WRONG}}), "answered"),
        (f'{{"response": "{RIGHT}", "candidates": [1]}}', "answered"),
        ({"message": {"role": "assistant", "content": RIGHT}, "done": True, "done_reason": "stop"}, "answered"),
        ({"response": RIGHT, "thinking": WRONG, "done": True, "done_reason": "length"}, "cut_off"),
        ({"response": RIGHT, "done": False}, "api_error"),
        ({"role": "assistant", "content": [{"type": "text", "text": RIGHT}], "stop_reason": "max_tokens"}, "cut_off"),
        ({"choices": [{"text": RIGHT, "finish_reason": "stop"}]}, "answered"),
        (completion(RIGHT, "abort"), "api_error"),
        ([{"role": "user", "content": WRONG}, {"role": "assistant", "content": RIGHT}], "answered"),
        ({"error": {"message": "overloaded"}}, "api_error"),
    ],
)
def test_a_reply_is_taken_out_of_its_providers_object(tmp_path, reply, status):
    (report,) = score(jsonl(tmp_path / "r.jsonl", [ROWS[0] | {"reply": reply}, *ROWS[1:]]))
    assert report["counts"][status] == (4 if status == "answered" else 1)
    assert report["metrics"]["reward"]["mean"] == 1


@pytest.mark.parametrize(
    "reply",
    [
        {"text": RIGHT},
        {"content": {"parts": [RIGHT]}},
        [{"bbox_2d": [1, 2, 3, 4]}],
        [],
        [RIGHT, WRONG],
        {"output": [1]},
        json.dumps([gemini(RIGHT[:4], None), gemini(RIGHT[4:])]),
        json.dumps({"response": RIGHT, "done": False}) + '\n{"response": "", "done": true, "done_reason": "stop"}',
        repr(gemini(RIGHT)).replace("'STOP'", "<FinishReason.STOP: 'STOP'>"),
        json.dumps(responses_api(RIGHT))[:-9],
    ],
)
def test_an_unknown_object_is_refused_with_its_line(tmp_path, capsys, reply):
    score(jsonl(tmp_path / "r.jsonl", [ROWS[1], ROWS[0] | {"reply": reply}]), status=1)
    assert "r.jsonl:2: the reply is" in capsys.readouterr().err


def test_an_id_may_be_put_into_the_providers_own_object(tmp_path):
    broken_off = [responses_api(RIGHT, status="cancelled"), {"response": RIGHT, "done": False}]
    rows = [{"id": row["id"]} | reply for row, reply in zip(ROWS, broken_off, strict=False)]
    (report,) = score(jsonl(tmp_path / "r.jsonl", [*rows, {"id": ROWS[2]["id"]} | responses_api("?"), ROWS[3]]))
    assert [report["counts"][name] for name in ("api_error", "unreadable", "answered")] == [2, 1, 1]


def test_a_row_with_a_key_twice_is_refused(tmp_path, capsys):
    score(data.write(tmp_path / "r.jsonl", json.dumps(ROWS[0])[:-1] + ', "reply": "x"}'), status=1)
    assert "r.jsonl:1: the key 'reply' stands twice" in capsys.readouterr().err


def batch_output(requests_file, answer=RIGHT):
    response = {"status_code": 200, "body": completion(answer)}
    lines = requests_file.read_text().splitlines()
    return [{"custom_id": json.loads(line)["custom_id"], "response": response} for line in lines]


def write_requests(path, *flags, suite=MAP):
    return visgeo("requests", suite, "-a", BUILTIN, "-n", 4, "-m", "m", "-o", path, *flags)


@pytest.mark.parametrize("changes", [{"system_prompt": "Guess."}, {"image_first": False}, {"max_size": 700}])
def test_output_for_another_prompt_or_picture_is_refused(tmp_path, capsys, changes):
    suite, arguments = "curvebench-hard", BUILTIN | {"size": 1, "difficulty": 1}
    write_requests(tmp_path / "in.jsonl", "-a", arguments | changes, suite=suite)
    output = jsonl(tmp_path / "out.jsonl", batch_output(tmp_path / "in.jsonl"))
    score(output, "-a", arguments, suite=suite, status=1)
    assert "other arguments" in capsys.readouterr().err
    scored_otherwise = arguments | changes | {"partial_credit": True, "train_size": 5}
    assert score(output, "-a", scored_otherwise, suite=suite)[0]["counts"]["api_error"] == 0


def test_output_for_the_requests_of_release_0_2_0_is_accepted(tmp_path):
    response = {"status_code": 200, "body": completion(RIGHT)}
    example, rows = EXAMPLES[0], []
    for truth in (1 - example.truth, example.truth):
        question = digest(example.question.text, truth, {})[:6]
        rows.append({"custom_id": f"{MAP}|0|{question}|{example.id}", "response": response})
    score(jsonl(tmp_path / "other.jsonl", rows[:1]), status=1)
    assert score(jsonl(tmp_path / "out.jsonl", rows[1:]))[0]["counts"]["answered"] == 1


def test_a_repeated_line_counts_once_and_two_replies_to_one_request_are_refused(tmp_path, capsys):
    write_requests(tmp_path / "in.jsonl")
    rows, others = (batch_output(tmp_path / "in.jsonl", answer) for answer in (RIGHT, WRONG))
    score(jsonl(tmp_path / "out.jsonl", [*rows, others[1]]), status=1)
    assert re.search(r"out.jsonl:5: .*out.jsonl:2 .* Remove one", capsys.readouterr().err)
    broken_off = rows[0] | {"response": {"body": completion("", "abort")}}
    (report,) = score(jsonl(tmp_path / "out.jsonl", [broken_off, *rows, rows[1], broken_off]))
    assert (report["counts"]["rollouts"], report["counts"]["answered"]) == (4, 4)


@pytest.mark.parametrize("is_batch", [False, True])
def test_the_r_that_an_error_names_is_enough(tmp_path, capsys, is_batch):
    write_requests(tmp_path / "in.jsonl", "-r", 3)
    rows = batch_output(tmp_path / "in.jsonl") if is_batch else [ROWS[0]] * 2 + [ROWS[1]] * 3
    score(jsonl(tmp_path / "out.jsonl", rows), status=1)
    advice = re.search(r"give (-r \d+)", capsys.readouterr().err)[1]
    assert score(tmp_path / "out.jsonl", *advice.split())[0]["counts"]["answered"] == len(rows)


@pytest.mark.parametrize(("limit", "most"), [("MOST_REQUESTS", 5), ("MOST_BYTES", 3000)])
def test_a_large_batch_goes_out_in_parts_and_comes_back_together(tmp_path, monkeypatch, limit, most):
    assert (batch.MOST_REQUESTS, batch.MOST_BYTES) == (50_000, 200_000_000)
    write_requests(tmp_path / "in/r.jsonl", "-r", 3)
    whole = (tmp_path / "in/r.jsonl").read_bytes()
    monkeypatch.setattr(batch, limit, most)
    printed = write_requests(tmp_path / "in/r.jsonl", "-r", 3)
    parts = sorted((tmp_path / "in").iterdir())
    contents = [part.read_bytes() for part in parts]
    assert b"".join(contents) == whole and all(str(part) in printed for part in parts)
    largest = max(len(one) if limit == "MOST_BYTES" else one.count(b"\n") for one in contents)
    assert most // 2 < largest <= most
    outputs = [jsonl(tmp_path / part.name, batch_output(part)) for part in parts]
    visgeo("run", "-a", BUILTIN, "-n", 4, "-r", 3, "-m", "m", "-o", tmp_path / "runs", "--replies", *outputs, MAP)
    assert [report["counts"]["answered"] for report in figures(tmp_path / "runs")] == [12]
