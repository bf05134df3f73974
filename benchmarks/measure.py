"""Timers, and the row that every benchmark yields."""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

# A child's ru_maxrss starts from its parent's, so Linux's own figure for the new program is read.
_PRINT_PEAK = "\nprint([line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"


class Row(NamedTuple):
    work: str
    ratio: float
    target: str  # such as ">= 1" or "<= 4"
    detail: str

    @property
    def holds(self) -> bool:
        sign, bound = self.target.split()
        return self.ratio >= float(bound) if sign == ">=" else self.ratio <= float(bound)


def per_call(*functions: Callable[[], Any]) -> list[float]:
    """The best time of each. They take turns, so that a busy spell slows all alike."""
    timers = [timeit.Timer(function) for function in functions]
    counts = [max(1, timer.autorange()[0] // 4) for timer in timers]
    rounds = [[timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(7)]
    return [min(times) for times in zip(*rounds, strict=True)]


def once(function: Callable[[], Any]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def in_new_process(program: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    finished = subprocess.run([sys.executable, "-c", program + _PRINT_PEAK], capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(finished.stderr[-2000:])
    return time.perf_counter() - start, int(finished.stdout.split()[-1]) / 1024


def against(one: float, other: float) -> str:
    unit, scale = ("µs", 1e6) if min(one, other) < 1e-3 else ("ms", 1e3) if min(one, other) < 1 else ("s", 1)
    return f"{one * scale:,.1f} against {other * scale:,.1f} {unit}"
