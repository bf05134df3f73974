"""Runs the real commands: in this process, which spares their imports, or as programs."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from visgeo import cli

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENTS = ("curvebench-hard", "blind-cartographer", "object-detection-vl")
NO_SERVER = "http://127.0.0.1:9/v1"  # for baselines, which call nothing


def run(*command, check=True, **settings):
    finished = subprocess.run([str(part) for part in command], capture_output=True, text=True, timeout=900, **settings)
    assert not check or finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-5000:]
    return finished


def only_run(folder, name="results.jsonl"):
    (results,) = Path(folder).rglob(name)
    return results.parent


def saved_rows(run_folder, name="results.jsonl"):
    rows = [json.loads(line) for line in (run_folder / name).read_text(encoding="utf-8").splitlines()]
    return sorted(rows, key=lambda row: row.get("example_id", 0))


def vf_eval_flags(folder, arguments, model="baseline", url=NO_SERVER, n=-1, r=1):
    flags = [
        "-m",
        model,
        "-b",
        url,
        "-k",
        "TEST_KEY",
        "-n",
        str(n),
        "-r",
        str(r),
        "-a",
        json.dumps(arguments, default=str),
    ]
    return [*flags, "-s", "-o", str(folder), "--disable-tui"]


def vf_eval(environment, folder, arguments, *more, **settings):
    """Returns the run's folder."""
    from verifiers.scripts.eval import main

    argv = ["vf-eval", environment, *vf_eval_flags(folder, arguments, **settings), "--disable-env-server", *more]
    with mock.patch.object(sys, "argv", argv), redirect_stdout(io.StringIO()):
        main()
    return only_run(folder)


def visgeo(*arguments, status=0):
    """Returns what the command printed. A dict stands for its JSON."""
    words = [json.dumps(one, default=str) if isinstance(one, dict) else str(one) for one in arguments]
    with redirect_stdout(io.StringIO()) as printed:
        assert cli.main(words) == status, printed.getvalue()
    return printed.getvalue()


def figures(*runs):
    return json.loads(visgeo("report", *runs, "--json"))["runs"]
