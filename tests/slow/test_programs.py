"""Whole programs: typed as users have them, killed, and fed the worst replies."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from tests.core.adapters.test_training import rows_of
from tests.support import worst_cases
from tests.support.commands import BIN, ROOT, figures, only_run, run, vf_eval_flags, visgeo
from tests.support.server import DROP, serve

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "rollouts"),
    [
        ("""vf-eval curvebench-hard -m MODEL -n -1 -r 4 -a '{"split": "maze"}'""", 400),
        ("vf-eval blind-cartographer", 15),
        ("""vf-eval blind-cartographer -m gpt-4.1-mini -n 256 -a '{"resolution": 10.0}'""", 65 * 3),
        ("vf-eval object-detection-vl -m gpt-4.1-mini -n 20 -r 3 -t 1024 -T 0.7", 60),
    ],
)
def test_commands_as_typed(command, rollouts):
    with serve(lambda request: "No idea.") as server:
        typed = [os.environ.get("UV", "uv"), "run", *shlex.split(command), "-b", server.url, "-k", "TEST_KEY"]
        finished = run(*typed, cwd=ROOT)
    assert len(server.requests) == rollouts and "reward: avg - 0.000" in finished.stdout


@pytest.mark.parametrize(
    ("arguments", "message"), [({"source": "builtin"}, "set TEST_KEY"), ({"source": "hub"}, '"builtin"')]
)
def test_the_last_line_of_a_failed_run_names_the_way_out(tmp_path, arguments, message):
    with serve(lambda request: 401) as server:
        flags = vf_eval_flags(tmp_path, arguments, "test", server.url, n=1)
        finished = run(BIN / "vf-eval", "blind-cartographer", *flags, check=False, cwd=tmp_path)
    assert finished.returncode and message in finished.stderr.strip().splitlines()[-1]


def kill_when(command, is_time):
    with subprocess.Popen(
        [str(part) for part in command], start_new_session=True, stderr=subprocess.DEVNULL
    ) as process:
        while not is_time():
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)


def test_a_killed_run_resumes_with_each_rollout_once(tmp_path):
    killed = threading.Event()

    def respond(request):
        if request.number >= 20:
            killed.wait(300)
        return 429 if request.number % 7 == 3 else r"\boxed{0}"

    def saved_lines():
        return sum(path.read_text().count("\n") for path in tmp_path.rglob("results.jsonl"))

    with serve(respond) as server:
        flags = vf_eval_flags(tmp_path, {"source": "builtin"}, "test", server.url, n=30, r=2)
        command = [BIN / "vf-eval", "blind-cartographer", *flags, "--disable-env-server", "-c", 2]
        kill_when(command, lambda: saved_lines() >= 10)
        killed.set()
        results = only_run(tmp_path) / "results.jsonl"
        results.write_bytes(results.read_bytes()[:-30])  # as if killed mid-line
        assert "incomplete" in figures(tmp_path)[0]["notes"][0]
        run(*command, "--resume", results.parent)
    (report,) = figures(tmp_path)
    assert (report["counts"]["examples"], report["counts"]["answered"]) == (30, 60)
    whole = [json.loads(line) for line in results.read_text().splitlines() if line.endswith("}")]
    assert Counter(Counter(row["info"]["id"] for row in whole).values()) == {2: 30}


def test_a_killed_export_resumes_to_the_same_rows(tmp_path):
    arguments = json.dumps({"source": "builtin", "size": 40, "train_size": 80})
    command = ["export", "object-detection-vl", "-a", arguments, "-o"]
    kill_when([BIN / "visgeo", *command, tmp_path / "killed"], lambda: list(tmp_path.glob("killed/data/*.parquet")))
    assert len(rows_of(tmp_path / "killed")) < 120
    for name in ("killed", "whole"):
        run(BIN / "visgeo", *command, tmp_path / name)
    assert rows_of(tmp_path / "killed") == rows_of(tmp_path / "whole")


@pytest.mark.parametrize("name", worst_cases.TRUTHS)
def test_the_worst_replies_are_scored_under_a_memory_cap(name):
    """Anything slower than linear would take hours at this length. `make bench` has the times."""
    program = f"""
import resource, {name.replace("-", "_")} as environment
from tests.support.worst_cases import TRUTHS, replies
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
print(max(environment.score(reply, TRUTHS[{name!r}])["reward"] for reply in replies(2_000_000).values()))
"""
    assert (
        float(run(sys.executable, "-c", program, cwd=ROOT, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).stdout)
        <= 0.3
    )


@pytest.mark.parametrize("name", ["blind-cartographer", "object-detection-vl"])
def test_visgeo_run_killed_again_and_again_loses_and_doubles_nothing(name, tmp_path):
    def respond(request):
        time.sleep(0.02)
        return {3: 429, 5: 500, 8: DROP}.get(request.number % 11, r"\boxed{0}")

    def saved():
        return [line for path in tmp_path.rglob("rollouts.jsonl") for line in path.read_text().split("\n")[:-1]]

    with serve(respond) as server:
        flags = ["-a", '{"source": "builtin"}', "-n", 40, "-r", 3, "-c", 4, "-m", "m", "-b", server.url, "-o", tmp_path]
        command = [BIN / "visgeo", "run", name, *flags]
        for count in (1, 30, 70):
            kill_when(command, lambda count=count: len(saved()) >= count)
        before = [line for line in saved() if line.endswith("}") and '"error": null' in line]
        run(*command)
    assert set(before) <= set(saved())
    slots = Counter((row["info"]["id"], row["number"]) for row in map(json.loads, saved()))
    assert len(slots) == 120 and set(slots.values()) == {1} and not list(tmp_path.rglob("*.partial"))


def test_evaluate_does_not_run_a_script_again_in_its_workers(tmp_path):
    script = tmp_path / "train.py"
    script.write_text(
        "import visgeo\nprint('started')\n"
        "found = visgeo.evaluate(lambda _: '[]', 'object-detection-vl', arguments={'source': 'builtin'}, examples=40)\n"
        "print(found['object-detection-vl'].counts['answered'])"
    )
    assert run(sys.executable, script).stdout.split() == ["started", "40"]


def test_the_demo(tmp_path):
    command = run("make", "--dry-run", "demo", cwd=ROOT).stdout.split("visgeo")[-1].splitlines()[0].split()
    printed = run(BIN / "visgeo", *command, cwd=tmp_path).stdout
    assert printed.strip().endswith(str(next(tmp_path.rglob("report.html"))))
    assert len(json.loads(run(BIN / "visgeo", "report", "--json", cwd=tmp_path).stdout)["runs"]) == 6
    assert visgeo("compare", tmp_path / "outputs").count("Leaderboard") == 3
