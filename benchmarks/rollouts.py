import asyncio
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import verifiers as vf
from datasets import Dataset

from benchmarks.measure import Row, once
from tests.support.saved_runs import true_reply
from visgeo.benchmark import find
from visgeo.export.writing import export

_SERVER = """
import sys
from tests.support.server import serve
with serve(lambda request: server.requests.clear() or sys.argv[1]) as server:
    print(server.url, flush=True)
    sys.stdin.read()
"""
_ROLLOUTS = 4
_REPEATS = 7


def _rate(environment: Any, url: str, count: int) -> float:
    client = vf.ClientConfig(api_base_url=url, api_key_var="NO_KEY")
    settings = {
        "rollouts_per_example": _ROLLOUTS,
        "max_concurrent": 8,
        "on_start": lambda *_: None,
        "on_log": lambda _: None,
    }
    environment.get_eval_dataset()
    return count * _ROLLOUTS / once(lambda: asyncio.run(environment.evaluate(client, "instant", **settings)))


def _compare(name: str, arguments: dict[str, Any], kind: str) -> Row:
    examples = find(name).examples(**arguments)
    rows = Dataset.from_list(
        [{"prompt": example.messages(), "answer": json.dumps(example.truth)} for example in examples]
    )
    command = [sys.executable, "-c", _SERVER, true_reply(examples[0])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        url = server.stdout.readline().strip()
        rates = [
            (
                _rate(vf.load_environment(name, **arguments), url, len(examples)),
                _rate(
                    vf.SingleTurnEnv(eval_dataset=rows, rubric=vf.Rubric([lambda completion: 0.0])), url, len(examples)
                ),
            )
            for _ in range(_REPEATS)
        ]
    ours, bare = sorted(rates, key=lambda pair: pair[0] / pair[1])[len(rates) // 2]  # the median pair
    return Row(
        f"Rollouts a second, {name}{kind}: over a bare env", ours / bare, ">= 0.85", f"{ours:.0f} against {bare:.0f}"
    )


def rollouts() -> Iterator[Row]:
    yield _compare("blind-cartographer", {"source": "builtin", "size": 100}, "")
    for name in ("curvebench-hard", "object-detection-vl"):
        arguments = {"source": "builtin", "size": 48}
        with tempfile.TemporaryDirectory() as folder:
            export(find(name), arguments | {"subset": "eval"}, Path(folder), "hf")
            yield _compare(name, {"source": folder}, " from an export")
