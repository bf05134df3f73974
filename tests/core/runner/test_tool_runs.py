"""Runs with tools: what is sent, what is stored, and what is reported."""

import json
import threading

import pytest

import visgeo as package
from tests.support import data
from tests.support.commands import figures, saved_rows, vf_eval, visgeo
from tests.support.scripted import comparisons, own_rows
from tests.support.server import serve
from tests.support.tool_models import ToolUser, fill, pixels, play, zoom, zoom_on_an_object
from visgeo.benchmark import find
from visgeo.episodes.calls import calling
from visgeo.images import as_seen
from visgeo.runs.reading import find_runs

pytestmark = pytest.mark.usefixtures("no_charts")

CURVES, BOXES = "curvebench-hard", "object-detection-vl"
TURNS = [zoom(0, 0, 500, 500), zoom(9, 9, 1, 1)], [fill((312, 800))], [zoom(0, 0, 500, 500, img_idx=2)]
EXTRAS = {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}], "extra_content": {"signature": "y"}}


@pytest.fixture
def plain(tmp_path):
    for number in range(3):
        data.write(tmp_path / f"drawings/{number}.png", data.circles(width=3 + number))
    return {"source": str(tmp_path / "drawings")}


@pytest.fixture
def arguments(plain):
    return plain | {"tools": ["zoom", "fill"]}


@pytest.fixture
def model(arguments):
    return ToolUser(find(CURVES).examples(**arguments), *TURNS, **EXTRAS)


def run(folder, arguments, url, *flags, status=0):
    return visgeo("run", CURVES, "-a", arguments, "-m", "m", "-b", url, "-o", folder, *flags, status=status)


def evaluate(model, folder, arguments, **settings):
    return package.evaluate(model, CURVES, folder, arguments=arguments, report=False, **settings)[CURVES]


def rollouts(folder):
    (saved,) = find_runs([folder])
    return sorted((line.rollout for line in saved.lines()), key=lambda rollout: (rollout.id, rollout.number))


def stored_pictures(folder):
    return sorted(path.read_bytes() for path in folder.glob("**/pictures/*"))


@pytest.mark.parametrize("style", ["native", "text"])
def test_an_endpoint_and_a_function_get_the_same_episode(tmp_path, arguments, style):
    arguments |= {"tool_style": style}
    examples = find(CURVES).examples(**arguments)
    bare, served, called = (ToolUser(examples, *TURNS, style=style, **EXTRAS) for _ in range(3))
    for example in examples:
        play(example, bare)
    with serve(served.respond) as server:
        run(tmp_path / "served", arguments, server.url)
    result = evaluate(called, tmp_path / "called", arguments)
    assert served.conversations == called.conversations == bare.conversations
    assert [len(seen) for seen in bare.seen.values()] == [4] * 3
    assert result.reward.mean == figures(tmp_path / "served")[0]["metrics"]["reward"]["mean"] == 1
    sent = examples[0].tools if style == "native" else None
    assert [request.body.get("tools") for request in server.requests] == [sent] * 12
    assert server.requests[-1].body["messages"][1].items() >= EXTRAS.items()


def test_a_run_stores_every_turn_and_each_picture_once_and_rescoring_keeps_them(tmp_path, arguments, model):
    with serve(model.respond) as server:
        printed = run(tmp_path / "run", arguments, server.url, "-r", 2, "-t", 10)
    visgeo("rescore", tmp_path / "run", "-a", {"partial_credit": True}, "-o", tmp_path / "again")
    for folder in (tmp_path / "run", tmp_path / "again"):
        assert len(stored_pictures(folder)) == len(set(stored_pictures(folder))) == 12
        for rollout in rollouts(folder):
            conversation = []
            for turn in rollout.turns:
                conversation += [turn.message, *turn.answers()]
            assert conversation[:-1] == model.conversations[rollout.id][1:]
            assert conversation[-1]["content"] == rollout.reply
            assert [(call.is_good, call.picture_number) for call in rollout.calls] == [
                *((True, 1), (False, None), (True, 2), (True, 3))
            ]
            assert (rollout.calls[2].name, json.loads(rollout.calls[2].arguments)) == TURNS[1][0]
            assert pixels(as_seen(rollout.calls[3].image_bytes())) == model.seen[rollout.id][3]
            assert (rollout.input_tokens, rollout.output_tokens) == (44, 28)
            assert rollout.completion.seconds == pytest.approx(sum(turn.seconds for turn in rollout.turns))
        (report,) = figures(folder)
        assert report["per_rollout"].items() >= {"tool_calls": 4, "bad_tool_calls": 1, "output_tokens": 28}.items()
        assert report["metrics"]["bad_tool_calls"] == {"mean": 1, "low": None, "high": None, "n": 3}
    assert "4.00 / 1.00" in printed and "with zoom and fill" in printed and "longer than the limit" not in printed
    assert "<b>4.00</b> <small>for each rollout, 1.00 of them bad" in (tmp_path / "run/report.html").read_text()
    assert "base64" not in next(tmp_path.glob("run/*/*/rollouts.jsonl")).read_text()


def test_a_zoom_on_the_whole_picture_is_not_stored_again(tmp_path):
    arguments = {"source": "builtin", "size": 1, "difficulty": 1, "max_size": 320, "tools": ["zoom"]}
    evaluate(ToolUser(find(CURVES).examples(**arguments), [zoom(0, 0, 1000, 1000)]), tmp_path, arguments)
    assert len(stored_pictures(tmp_path)) == 1 and rollouts(tmp_path)[0].calls[0].image_bytes()


def test_an_api_error_in_a_later_turn_fails_just_that_rollout(tmp_path, arguments, model):
    def respond(request):
        messages = request.body["messages"]
        is_doomed = model.example_in(messages).id.startswith("1") and len(messages) > 5
        return (400, "tool messages are bad") if is_doomed else model.respond(request)

    with serve(respond) as server:
        run(tmp_path / "run", arguments, server.url)
    _, failed, _ = rollouts(tmp_path / "run")
    assert (len(failed.turns), failed.output_tokens, failed.scores) == (2, 14, {}) and "tool_style" in failed.error
    (report,) = figures(tmp_path / "run")
    assert (report["counts"]["answered"], report["tokens"]["output"]) == (2, 70)
    assert report["per_rollout"]["output_tokens"] == 28
    model.turns = ()
    with serve(model.respond) as server:
        run(tmp_path / "run", arguments, server.url)
    assert [len(rollout.turns) for rollout in rollouts(tmp_path / "run")] == [4, 1, 4] and len(server.requests) == 1
    assert len(stored_pictures(tmp_path / "run")) == 3 + 2 * 3


def test_a_model_that_never_gets_past_its_first_turn_has_no_score(tmp_path, arguments, model, capsys):
    with serve(lambda request: 400 if len(request.body["messages"]) > 1 else model.respond(request)) as server:
        run(tmp_path / "run", arguments, server.url, status=1)
    assert "no scored rollout" in capsys.readouterr().err


def test_a_message_that_cannot_go_back_fails_just_its_rollout(tmp_path, arguments, model):
    def respond(request):
        model.extras = {"note": "\ud800"} if request.number == 0 else {}
        return model.respond(request)

    with serve(respond) as server:
        run(tmp_path / "run", arguments, server.url, "-c", 1)
    assert sorted(rollout.status for rollout in rollouts(tmp_path / "run")) == ["answered", "answered", "api_error"]


def test_a_slow_request_holds_up_no_other_episode(tmp_path, arguments, model):
    others_ended = threading.Event()

    def respond(request):
        if request.number == 0:
            assert others_ended.wait(20)
        if request.number == 8:
            others_ended.set()
        return model.respond(request)

    with serve(respond) as server:
        run(tmp_path / "run", arguments, server.url)
    assert len(server.requests) == 12


def test_a_run_that_is_stopped_in_mid_episode_resumes_with_nothing_lost_or_doubled(tmp_path, arguments, model):
    asked = []

    def interrupted(messages):
        asked.append(messages)
        if len(asked) == 7:
            raise KeyboardInterrupt
        return model(messages)

    with pytest.raises(KeyboardInterrupt):
        evaluate(interrupted, tmp_path / "stopped", arguments, name="m")
    assert len(own_rows(tmp_path / "stopped")) == 1
    evaluate(interrupted, tmp_path / "stopped", arguments, name="m", resume=True)
    evaluate(model, tmp_path / "whole", arguments)
    assert len(asked) == 7 + 2 * 4 and [len(row["turns"]) for row in own_rows(tmp_path / "stopped")] == [4] * 3
    assert stored_pictures(tmp_path / "stopped") == stored_pictures(tmp_path / "whole")


def test_only_the_last_message_is_scored_and_a_function_may_take_the_schemas(tmp_path, arguments):
    arguments |= {"max_tool_calls": 2}
    example = find(CURVES).examples(**arguments)[0]

    def answers_too_early(messages, tools):
        assert tools == example.tools
        if len(messages) == 1:
            return calling([zoom(0, 0, 9, 9)], "native", example.answer)
        return {"tool_calls": calling([zoom(0, 0, 9, 9)], "native")["tool_calls"]}

    result = evaluate(answers_too_early, tmp_path / "run", arguments)
    assert (result.reward.mean, result.metrics["tool_calls"].mean) == (0, 2)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        (CURVES, {"tools": ["fill"], "difficulty": 1, "max_size": 320}),
        (CURVES, {"tools": ["zoom"], "difficulty": 1, "max_size": 320, "tool_style": "text", "starts_in_think": True}),
        pytest.param(
            "object-detection-vl",
            {"tools": ["zoom"], "box_format": "xyxy_pixels", "tool_style": "text"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_baseline_makes_one_call_and_then_answers_as_usual(name, more):
    arguments = {"source": "builtin", "size": 1, **more}
    (helped,), (usual,) = (package.evaluate("baseline", name, arguments=arguments | own) for own in ({}, {"tools": []}))
    assert (helped.metrics["tool_calls"].mean, helped.metrics["bad_tool_calls"].mean) == (1, 0)
    assert helped.reward == usual.reward and usual.reward.mean > 0.2 and "tool_calls" not in usual.metrics


def test_runs_with_and_without_tools_are_paired_but_never_taken_for_each_other(tmp_path, plain, arguments, capsys):
    helped, usual = tmp_path / "runs/helped", tmp_path / "runs/usual"
    evaluate("baseline", helped, arguments)
    evaluate("baseline", usual, plain)
    assert not any("turns" in row or "message" in row["completion"] for row in own_rows(usual))
    (comparison,) = comparisons(helped, usual)
    assert [pair["difference"]["n"] for pair in comparison["differences"].values()] == [3]
    board = json.loads(visgeo("report", tmp_path / "runs", "--json"))["leaderboard"]
    assert sorted(row["label"] for row in board["rows"]) == ["baseline (no tools)", 'baseline (tools ["zoom", "fill"])']
    with pytest.raises(ValueError, match="tools is None there and"):
        evaluate("baseline", usual, arguments, resume=True)
    for made_from, other in ((helped, usual), (usual, helped)):
        visgeo("gate", made_from, "--reference", tmp_path / "reference.json", "--update")
        visgeo("gate", made_from, "--reference", tmp_path / "reference.json")
        printed = visgeo("gate", other, "--reference", tmp_path / "reference.json", status=2)
        assert "help differs: tools is" in printed + capsys.readouterr().err


def test_whatever_has_one_turn_refuses_tools(tmp_path, arguments, capsys):
    replies = data.write(tmp_path / "replies.csv", "id,reply\n")
    for command in (
        ("requests", CURVES, "-o", tmp_path / "out/batch.jsonl"),
        ("requests", CURVES, "-o", f"{tmp_path}/out/"),
        ("run", CURVES, "-o", tmp_path / "out", "--replies", replies),
    ):
        visgeo(*command, "-m", "m", "-a", arguments, status=1)
        assert "holds one turn of each rollout" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize(("style", "written"), [("native", "native"), ("native", "text"), ("text", "text")])
def test_a_zoom_in_the_last_message_is_no_answer(style, written):
    arguments = {"source": "builtin", "difficulty": 1, "size": 1, "tools": "zoom", "max_tool_calls": 1}
    message = zoom_on_an_object(find(BOXES).examples(**arguments)[0], written)
    result = package.evaluate(lambda messages: message, BOXES, arguments=arguments | {"tool_style": style})[BOXES]
    assert (result.reward.mean, result.counts["unreadable"]) == (0, 1)


@pytest.mark.slow
def test_a_zoom_in_the_last_message_is_no_answer_under_vf_eval(tmp_path):
    arguments = {"source": "builtin", "difficulty": 1, "size": 1, "tools": "zoom", "tool_style": "text"}
    message = zoom_on_an_object(find(BOXES).examples(**arguments)[0], "text")
    with serve(lambda request: message["content"]) as server:
        run = vf_eval(BOXES, tmp_path, arguments | {"max_tool_calls": 1}, model="m", url=server.url)
    assert [row["reward"] for row in saved_rows(run)] == [0] and len(server.requests) == 2
