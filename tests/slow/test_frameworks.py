"""verifiers v1 in both versions, Inspect and Ray, each through its own command."""

import json
import os

import pytest

from tests.core.adapters.test_training import rows_of
from tests.support.commands import BIN, ENVIRONMENTS, NO_SERVER, figures, only_run, run, saved_rows, visgeo
from tests.support.saved_runs import true_reply
from tests.support.server import completion, serve
from visgeo.benchmark import find

pytestmark = pytest.mark.slow


def scripted(name):
    """Three examples' replies, by what the server sees: right, the third's answer, and unreadable."""
    examples = list(find(name).examples(source="builtin", size=3))
    replies = [true_reply(examples[0]), true_reply(examples[2]), "No idea."]
    scores = [
        find(name).score(reply, one.truth, **one.score_options) for reply, one in zip(replies, examples, strict=True)
    ]

    def respond(request):
        return next(reply for reply, one in zip(replies, examples, strict=True) if shows(request, one))

    def shows(request, example):
        return request.text == example.question.text and (
            not example.image or request.image.tobytes() == example.image.tobytes()
        )

    return respond, dict(zip((one.id for one in examples), scores, strict=True))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_v1_gives_the_same_rewards(name, v1_eval, tmp_path):
    respond, expected = scripted(name)
    # v1 turns a reply that was broken off into a 502, which is asked again. A 400 fails its rollout.
    failure, errors = (completion("So", "abort"), 0) if name == "blind-cartographer" else (400, 1)
    with serve(lambda request: failure if request.number == 0 else respond(request)) as server:
        client = ["--client.base-url", server.url, "--client.api-key-var", "TEST_KEY"]
        taskset = ["--env.taskset.source", "builtin", "--env.taskset.size", 3]
        run(v1_eval, name, "--no-push", "--no-rich", "-m", "test", "-r", 2, *client, *taskset, cwd=tmp_path)
    folder = only_run(tmp_path, "traces.jsonl")
    traces = [episode["traces"][0] for episode in saved_rows(folder, "traces.jsonl") if episode["ok"]]
    assert len(traces) == 6 - errors
    for trace in traces:
        assert {"reward": trace["rewards"]["reward"]["score"], **trace["metrics"]} == expected[
            trace["task"]["data"]["name"]
        ]

    (report,) = figures(folder)
    assert (report["model"], report["counts"]["api_error"]) == ("test", errors)
    assert report["tokens"]["output"] == 7 * len(traces)
    assert report["metrics"]["reward"]["mean"] == pytest.approx(sum(one["reward"] for one in expected.values()) / 3)
    visgeo("report", folder, "-o", tmp_path / "page.html")
    visgeo("rescore", folder, "-a", {"starts_in_think": True}, "-o", tmp_path / "rescored")
    (comparison,) = json.loads(visgeo("compare", folder, tmp_path / "rescored", "--json"))["comparisons"]
    assert [row["reward"]["mean"] for row in comparison["leaderboard"].values()] == [
        pytest.approx(report["metrics"]["reward"]["mean"]),
        0,
    ]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_inspect_gives_the_same_scores(name, tmp_path):
    respond, expected = scripted(name)
    package = name.replace("-", "_")
    with serve(respond) as server:
        model = ["--model", "openai-api/local/test", "--model-base-url", server.url]
        flags = [
            "-T",
            "source=builtin",
            "-T",
            "system_prompt=Look.",
            "--limit",
            3,
            "--log-format",
            "json",
            "--log-dir",
            "logs",
        ]
        run(
            BIN / "inspect",
            "eval",
            f"{package}/{package}",
            *model,
            *flags,
            cwd=tmp_path,
            env=os.environ | {"LOCAL_API_KEY": "none"},
        )
    assert [request.body["messages"][0]["content"] for request in server.requests] == ["Look."] * 3
    log = json.loads(next(tmp_path.glob("logs/2*.json")).read_text())
    assert {sample["id"]: sample["scores"]["visgeo_scorer"]["value"] for sample in log["samples"]} == expected
    assert log["eval"]["metadata"]["source"] == "builtin"
    (report,) = figures(tmp_path / "logs")
    assert report["metrics"]["reward"]["mean"] == pytest.approx(sum(one["reward"] for one in expected.values()) / 3)
    assert (report["counts"]["unreadable"], report["tokens"]["output"]) == (1, 21) and report["blind_floor"]


def split_off_or_cut_off(request):
    return (400, completion("", "length"), completion("[]", reasoning_content="I see none."))[request.number]


def test_inspects_own_format_is_read_with_errors_cut_offs_and_reasoning(tmp_path):
    with serve(split_off_or_cut_off) as server:
        model = ["--model", "openai-api/local/test", "--model-base-url", server.url]
        flags = ["-T", "source=builtin", "-T", "starts_in_think=true", "--limit", 3, "--no-fail-on-error"]
        task = "object_detection_vl/object_detection_vl"
        run(BIN / "inspect", "eval", task, *model, *flags, cwd=tmp_path, env=os.environ | {"LOCAL_API_KEY": "none"})
    visgeo("rescore", tmp_path / "logs", "-o", tmp_path / "rescored")
    for report in figures(tmp_path / "logs", tmp_path / "rescored"):
        assert [report["counts"][name] for name in ("api_error", "cut_off", "answered")] == [1, 1, 1]
    assert len(list(tmp_path.glob("rescored/pictures/*.png"))) == 3


def test_v1_tells_errors_cut_offs_and_reasoning_apart(v1_eval, tmp_path):
    with serve(split_off_or_cut_off) as server:
        client = ["--client.base-url", server.url, "--client.api-key-var", "TEST_KEY"]
        taskset = ["--env.taskset.source", "builtin", "--env.taskset.size", 3, "--env.taskset.starts_in_think", "true"]
        run(v1_eval, "object-detection-vl", "--no-push", "--no-rich", "-m", "test", *client, *taskset, cwd=tmp_path)
    (report,) = figures(tmp_path)
    assert [report["counts"][name] for name in ("api_error", "cut_off", "answered")] == [1, 1, 1]
    run(v1_eval.with_name("visgeo"), "run", "smoke", "-m", "baseline", "-n", 1, cwd=tmp_path)


def test_ray_gives_the_same_rows(tmp_path):
    arguments = json.dumps({"source": "builtin", "size": 20, "train_size": 10})
    # Without this file, Ray asks cloud metadata servers where it runs, even with its usage reports off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    only_loopback = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "http_proxy": NO_SERVER,
        "no_proxy": "127.0.0.1,localhost",
    }
    local_ray = os.environ | only_loopback | {"RAY_ADDRESS": "local", "HOME": str(tmp_path)}
    run(
        BIN / "visgeo", "export", "object-detection-vl", "-a", arguments, "-o", tmp_path / "ray", "--ray", env=local_ray
    )
    visgeo("export", "object-detection-vl", "-a", arguments, "-o", tmp_path / "local", "-j", 1)
    assert rows_of(tmp_path / "ray") == rows_of(tmp_path / "local") and len(rows_of(tmp_path / "ray")) == 30
