"""`visgeo run` beside `vf-eval` and `inspect eval`, as whole programs against an instant loopback server."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import Row, against, in_new_process
from tests.support.commands import BIN
from tests.support.server import Request, serve
from visgeo.benchmark import find
from visgeo.workers import process_pool, usable_cores

_BUILTIN = '{"source": "builtin"}'
_MAP = "blind-cartographer"


class _Timing(NamedTuple):
    first_request: float  # seconds from the program's start
    rate: float  # requests a second, once the first tenth has warmed it up


@contextmanager
def _instant_server(arrivals: list[float]) -> Iterator[str]:
    def respond(request: Request) -> str:
        arrivals.append(time.perf_counter())
        server.requests.clear()
        return r"\boxed{0}"

    with serve(respond) as server:
        yield server.url


def _timed(program: str, *words: object) -> _Timing:
    """The word URL stands for the server's."""
    arrivals: list[float] = []
    with _instant_server(arrivals) as url, tempfile.TemporaryDirectory() as folder:
        command = [BIN / program, *(url if word == "URL" else str(word) for word in words)]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=os.environ | {"LOCAL_API_KEY": "none"}, check=True, capture_output=True)
    warm = arrivals[len(arrivals) // 10 :]
    return _Timing(arrivals[0] - start, (len(warm) - 1) / (warm[-1] - warm[0]))


def speed() -> Iterator[Row]:
    flags = ["-a", _BUILTIN, "-m", "m", "-b", "URL", "-k", "LOCAL_API_KEY", "-n", -1, "-r", 4, "-c", 32]
    ours = _timed("visgeo", "run", _MAP, *flags)
    vf_eval = _timed("vf-eval", _MAP, *flags, "-s", "--disable-tui")
    model = ["--model", "openai-api/local/m", "--model-base-url", "URL", "--max-connections", 32, "--display", "none"]
    inspect = _timed(
        "inspect", "eval", "blind_cartographer/blind_cartographer", *model, "-T", "source=builtin", "--epochs", 4
    )
    waits = ours.first_request, vf_eval.first_request
    yield Row("Time to the first request: over vf-eval's", waits[0] / waits[1], "<= 0.333", against(*waits))
    for name, peer in (("vf-eval", vf_eval), ("inspect eval", inspect)):
        detail = f"{ours.rate:.0f} against {peer.rate:.0f}"
        yield Row(f"Geography rollouts a second: over {name}", ours.rate / peer.rate, ">= 2", detail)


def _draw(name: str, indices: range) -> float:
    """Pictures a second, on one core."""
    examples = find(name).examples(source="builtin", size=indices.stop)
    start = time.perf_counter()
    for index in indices:
        _ = examples[index].image_bytes
    return len(indices) / (time.perf_counter() - start)


def drawing_ahead() -> Iterator[Row]:
    cores = usable_cores()
    for name, each in (("curvebench-hard", 200), ("object-detection-vl", 500)):
        count = each * cores
        with process_pool(cores) as pool:
            drawn = sum(pool.map(partial(_draw, name), [range(core, count, cores) for core in range(cores)]))
        arguments = json.dumps({"source": "builtin", "size": count})
        ours = _timed("visgeo", "run", name, "-a", arguments, "-m", "m", "-b", "URL").rate
        detail = f"{ours:.0f} against {drawn:.0f} on {cores} cores"
        yield Row(f"Rollouts a second, {name}: over drawing alone", ours / drawn, ">= 0.8", detail)


def _in_process(name: str, arguments: str, *flags: object) -> tuple[float, int]:
    """The peak memory in megabytes, and the bytes of the pictures that were stored."""
    with _instant_server([]) as url, tempfile.TemporaryDirectory() as folder:
        words = ["run", name, "-a", arguments, "-m", "m", "-b", url, "-o", folder, *map(str, flags)]
        _, peak = in_new_process(f"from visgeo.cli import main\nassert main({words!r}) == 0")
        return peak, sum(path.stat().st_size for path in Path(folder).rglob("*.png"))


def storage() -> Iterator[Row]:
    once, often = (_in_process("object-detection-vl", _BUILTIN, "-n", 20, "-r", count)[1] for count in (1, 8))
    yield Row("Pictures stored with -r 8: over -r 1", often / once, "<= 1", f"{often:,} against {once:,} bytes")
    fine = '{"source": "builtin", "resolution": 0.5, "evaluate_on": "all"}'
    usual, large = (_in_process(_MAP, fine, "-n", count)[0] for count in (10_000, 100_000))
    detail = f"{large:.0f} against {usual:.0f} MB"
    yield Row("A run and its report: memory at 100,000 rollouts over 10,000", large / usual, "<= 1.25", detail)
