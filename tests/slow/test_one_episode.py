"""The same scripted model gets the same pictures and the same score wherever it runs.

verl has test_verl_tools.py, and TRL and `hf:` checkpoints have their tests in tests/real.
"""

import json
import os

import pytest

import visgeo as package
from tests.support.commands import BIN, only_run, run, saved_rows, vf_eval, visgeo
from tests.support.one_episode import CURVES, Stage
from tests.support.server import serve
from visgeo.runs.reading import find_runs

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_charts")]


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    return {
        "native, after a shot": Stage(tmp_path_factory.mktemp("drawings"), "native", shots=1),
        "text": Stage(tmp_path_factory.mktemp("drawings"), "text"),
    }


@pytest.fixture(params=["native, after a shot", "text"])
def stage(request, stages):
    return stages[request.param]


def test_under_visgeo_run(stage, tmp_path):
    model = stage.model()
    with serve(model.respond) as server:
        visgeo("run", CURVES, "-a", stage.arguments, "-m", "m", "-b", server.url, "-o", tmp_path / "run")
    stage.check_run(model, server, tmp_path / "run")


def test_under_evaluate(stage, tmp_path):
    model = stage.model()
    package.evaluate(model, CURVES, tmp_path, arguments=stage.arguments, report=False)
    (saved,) = find_runs([tmp_path])
    stage.check(model, {line.rollout.id: line.rollout.scores["reward"] for line in saved.lines()})


def test_under_classic_verifiers(stage, tmp_path):
    model = stage.model()
    with serve(model.respond) as server:
        folder = vf_eval(CURVES, tmp_path, stage.arguments, model="m", url=server.url)
    stage.check_run(model, server, folder)
    assert model.conversations[stage.right] == stage.bare.conversations[stage.right]
    saved = [(row["reward"], row["tool_calls"], row["bad_tool_calls"]) for row in saved_rows(folder)]
    assert sorted(saved) == [(0, 2, 1), (0, 4, 1), (1, 4, 1)]


def test_under_verifiers_v1(stage, v1_eval, tmp_path):
    model, taskset = stage.model(), []
    for name, value in stage.arguments.items():
        taskset += [f"--env.taskset.{name}", json.dumps(value) if name == "tools" else value]
    with serve(model.respond) as server:
        client = "--client.base-url", server.url, "--client.api-key-var", "TEST_KEY"
        run(v1_eval, CURVES, "--no-push", "--no-rich", "-m", "m", *client, *taskset, cwd=tmp_path)
    folder = only_run(tmp_path, "traces.jsonl")
    stage.check_run(model, server, folder)
    assert model.conversations[stage.right] == stage.bare.conversations[stage.right]
    metrics = [episode["traces"][0]["metrics"] for episode in saved_rows(folder, "traces.jsonl") if episode["ok"]]
    assert [(one["tool_calls"], one["bad_tool_calls"]) for one in metrics] == [(4, 1)] * 2


def test_under_inspect(stage, tmp_path):
    model = stage.model()
    task = ["curvebench_hard/curvebench_hard"]
    for name, value in stage.arguments.items():
        task += ["-T", f"{name}={','.join(value) if name == 'tools' else value}"]
    with serve(model.respond) as server:
        flags = "--model", "openai-api/local/m", "--model-base-url", server.url, "--no-fail-on-error"
        run(BIN / "inspect", "eval", *task, *flags, cwd=tmp_path, env=os.environ | {"LOCAL_API_KEY": "none"})
    stage.check_run(model, server, tmp_path / "logs")
