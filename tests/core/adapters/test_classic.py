"""The classic environment under the real vf-eval, against endpoints that misbehave."""

import asyncio
import json
import math
import threading
from collections import Counter
from dataclasses import replace

import pytest
import verifiers as vf

from tests.support import data
from tests.support.commands import (
    BIN,
    ENVIRONMENTS,
    NO_SERVER,
    figures,
    only_run,
    run,
    saved_rows,
    vf_eval,
    vf_eval_flags,
)
from tests.support.server import DROP, completion, serve
from visgeo import images
from visgeo.adapters.grading import grade
from visgeo.benchmark import find

BUILTIN = {"source": "builtin"}


def test_the_program_with_its_worker_process(tmp_path):
    """With the published id and the default source, as users type it."""
    with serve(lambda request: f"<answer>{request.image.width // 1344 * 9999}</answer>") as server:
        flags = vf_eval_flags(tmp_path, {"split": "maze"}, "test", server.url, n=2, r=2)
        finished = run(BIN / "vf-eval", "amirmohseni/curvebench-hard-env", *flags, cwd=tmp_path)
    assert (finished.stdout + finished.stderr).count("not the published benchmark's numbers") == 1
    rows = saved_rows(only_run(tmp_path))
    assert [(row["info"]["category"], row["info"]["fallback"], row["format_reward"]) for row in rows] == [
        ("maze", True, 1)
    ] * 4


def test_wrong_replies_earn_their_known_rewards(tmp_path):
    curves = data.write_parquet(tmp_path / "curves.parquet", data.curve_rows({"polygon": 1}))
    boxes = data.write_parquet(tmp_path / "boxes.parquet", data.elevation_rows(1))
    points = data.write(tmp_path / "points.csv", "lat,lon,label\n41,-73,1\n")
    cases = {
        "curvebench-hard": (curves, "<answer>3\n1 0\n2 0\n3 0</answer>", 0.3),
        "object-detection-vl": (boxes, '[{"bbox_2d": [100, 250, 200, 375], "label": "door"}]', 0.1 + 0.9 * 0.7 * 0.5),
        "blind-cartographer": (points, r"\boxed{0}", 0),
    }
    for name, (source, reply, reward) in cases.items():
        with serve(lambda request, reply=reply: reply) as server:
            (row,) = saved_rows(vf_eval(name, tmp_path / name, {"source": source}, model="test", url=server.url))
        assert (row["reward"], row["format_reward"]) == (pytest.approx(reward), 1)


def test_five_examples_cost_five_images(tmp_path, monkeypatch):
    encoded = []
    encode = images.encode
    monkeypatch.setattr(images, "encode", lambda image: encoded.append(image) or encode(image))
    rows = data.elevation_rows(20)
    rows[10]["image"] = {"bytes": b"never opened", "path": None}
    source = data.write_parquet(tmp_path / "rows.parquet", rows)
    assert len(saved_rows(vf_eval("object-detection-vl", tmp_path, {"source": source}, n=5, r=3))) == 15
    assert len(encoded) == 5
    with pytest.raises(ValueError, match="Example 10 .* not an image"):
        vf_eval("object-detection-vl", tmp_path / "all", {"source": source})


@pytest.mark.parametrize(
    ("status", "key", "message"),
    [
        (401, "", "set TEST_KEY"),
        (403, "", "set TEST_KEY"),
        (401, "k", "refused the key in TEST_KEY"),
        (402, "", "credit is gone"),
    ],
)
def test_a_refusal_names_the_key_variable(tmp_path, monkeypatch, status, key, message):
    monkeypatch.setenv("TEST_KEY", key)
    with serve(lambda request: status) as server, pytest.raises(ValueError, match=message):
        vf_eval("blind-cartographer", tmp_path, BUILTIN, model="test", url=server.url, n=1)


def _with_logprobs():
    top = [{"token": "0", "logprob": math.log(0.2)}, {"token": "1", "logprob": math.log(0.6)}]
    tokens = [{"token": text, "logprob": 0.0, "top_logprobs": top} for text in ("\\boxed{", "1", "}")]
    return completion(r"\boxed{1}", logprobs={"content": tokens})


@pytest.mark.parametrize(
    ("respond", "p_land"),
    [
        (lambda request: _with_logprobs() if request.body["top_logprobs"] == 20 else 500, 0.75),
        (lambda request: _with_logprobs() if request.body["top_logprobs"] <= 5 else 400, 0.75),
        (lambda request: 400 if "logprobs" in request.body else r"\boxed{1}", None),
        (lambda request: 403 if "logprobs" in request.body else r"\boxed{1}", None),
        (lambda request: r"\boxed{1}", None),
    ],
    ids=["gives them", "gives five", "refuses", "forbids", "ignores"],
)
def test_logprobs_are_saved_where_the_endpoint_gives_them(tmp_path, respond, p_land):
    with serve(respond) as server:
        folder = vf_eval(
            "blind-cartographer", tmp_path, BUILTIN | {"logprobs": True}, "-c", "1", model="test", url=server.url, n=4
        )
    assert [(row["error"], row["info"].get("p_land")) for row in saved_rows(folder)] == [
        (None, pytest.approx(p_land))
    ] * 4
    assert len(server.requests) <= 6  # a refusal is remembered


def test_faults_lose_no_rollout_and_are_told_from_wrong_answers(tmp_path):
    examples = list(find("blind-cartographer").examples(**BUILTIN, size=8))
    position = {example.question.text: index for index, example in enumerate(examples)}
    tries = Counter()

    def respond(request):
        index = position[request.text]
        tries[index] += 1
        truth = examples[index].truth
        if index < 3:  # passing faults, which the client retries
            return (429, 500, DROP)[index] if tries[index] == 1 else rf"\boxed{{{truth}}}"
        return (500, "", completion("Let me think", "length"), "Who knows?", rf"\boxed{{{1 - truth}}}")[index - 3]

    with serve(respond) as server:
        folder = vf_eval(
            "blind-cartographer", tmp_path, BUILTIN, "--max-retries", "0", model="test", url=server.url, n=8
        )
    assert [row["example_id"] for row in saved_rows(folder)] == list(range(8))
    (report,) = figures(folder)
    assert report["counts"] == {
        "rollouts": 8,
        "examples": 7,
        "answered": 4,
        "unreadable": 2,
        "cut_off": 1,
        "api_error": 1,
    }
    assert report["metrics"]["reward"]["mean"] == pytest.approx(3 / 7)


@pytest.mark.parametrize("content", ["", None])
def test_a_model_that_runs_out_of_tokens_is_cut_off_and_scores_zero(tmp_path, content):
    with serve(lambda request: completion(content, "length")) as server:
        (report,) = figures(vf_eval("blind-cartographer", tmp_path, BUILTIN, model="test", url=server.url, n=3))
    assert (report["counts"]["cut_off"], report["metrics"]["reward"]["mean"], len(server.requests)) == (3, 0, 3)
    assert report["tokens"]["output"] == 21 and not report["notes"]


def test_broken_truth_is_never_the_models_failure():
    rubric = vf.load_environment("curvebench-hard", **BUILTIN).rubric
    state = vf.State(
        prompt=[], completion=[{"role": "assistant", "content": "x"}], answer="[[1, 2]]", info={}, trajectory=[]
    )
    with pytest.raises(ValueError, match="not a tree"):
        asyncio.run(rubric.score_rollout(state))


def test_a_long_reply_does_not_hold_up_the_others():
    other_ran = threading.Event()
    slow = replace(find("blind-cartographer"), score=lambda *_, **__: {"reward": float(other_ran.wait(30))})

    async def both():
        scoring = asyncio.create_task(grade(slow, "x" * 100_000, 1, {"starts_in_think": False}))
        await asyncio.sleep(0)
        other_ran.set()
        return await scoring

    assert asyncio.run(both())[0] == {"reward": 1}


def test_large_sets_have_rows_that_only_point(tmp_path):
    (row,) = saved_rows(vf_eval("curvebench-hard-env", tmp_path, BUILTIN | {"size": 100_000, "difficulty": 1}, n=1))
    assert row["reward"] == 1 and row["info"]["curve_count"] == len(json.loads(row["answer"]))


def test_the_three_work_in_an_env_group(tmp_path):
    group = vf.EnvGroup([vf.load_environment(name, **BUILTIN, size=2) for name in ENVIRONMENTS], list(ENVIRONMENTS))
    assert len(group.get_dataset()) == 6
    client = vf.ClientConfig(api_base_url=NO_SERVER, api_key_var="TEST_KEY")
    outputs = asyncio.run(group.evaluate(client, "baseline", results_path=tmp_path / "run", save_results=True))[
        "outputs"
    ]
    assert [output["info"]["environment"] for output in outputs] == [name for name in ENVIRONMENTS for _ in range(2)]
    assert outputs[0]["reward"] == 1 and "lat" not in outputs[0]["info"]
    assert sorted(report["environment"] for report in figures(tmp_path)) == sorted(ENVIRONMENTS)


def test_a_reply_that_is_broken_off_or_moderated_is_that_rollouts_error_and_names_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "hunter2hunter2")
    answers = [403, (403, "Your input was flagged"), completion(r"\boxed{0}", "abort"), "?", (400, "hunter2hunter2")]
    with serve(lambda request: answers[request.number]) as server:
        folder = vf_eval("blind-cartographer", tmp_path, BUILTIN, "-c", "1", model="test", url=server.url, n=5)
    assert figures(folder)[0]["counts"]["api_error"] == 4
    assert "hunter2" not in (folder / "results.jsonl").read_text()
