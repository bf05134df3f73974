"""What causes and findings add to the report on a large run, in which most replies are wrong."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, against, in_new_process
from benchmarks.scale import repeated_run
from tests.support import flawed
from tests.support.flawed import BOXES, CURVES, MAP

ROLLOUTS = 100_000

_REPORT = "from visgeo.cli import main\nassert main({!r}) == 0"
# The floor is the same report, in which no cause is worked out and no fact is kept.
_WITHOUT_CAUSES = """
from visgeo.analysis.causes import tally
tally.cause_of = lambda benchmark, rollout: "right" if rollout.error is None else "api_error"
tally.Tally.add_example = lambda self, rollout: None
"""
_RUNS = (
    (CURVES, {"size": 100}, flawed.drops_a_leaf),
    (MAP, {}, flawed.other_surface),
    (BOXES, {"size": 100}, flawed.swaps_the_axes),  # the costliest cause to tell
)


def _report(run: Path, preamble: str = "") -> tuple[float, float]:
    """Seconds of processor time, which other work on the machine disturbs least, and peak megabytes."""
    before = os.times()
    _, peak = in_new_process(preamble + _REPORT.format(["report", str(run), "-o", str(run / "page.html")]))
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system, peak


def causes() -> Iterator[Row]:
    for environment, arguments, mistake in _RUNS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            seed_run = flawed.flawed_run(folder / "seed", environment, arguments, flawed.at_random(mistake, 0, 0.7))
            _, small_peak = _report(repeated_run(seed_run, folder / "small", ROLLOUTS // 10))
            run = repeated_run(seed_run, folder / "large", ROLLOUTS)
            bare, bare_peak = _report(run, _WITHOUT_CAUSES)
            whole, peak = _report(run)
        work = f"Report, {ROLLOUTS:,} rollouts of {environment}"
        yield Row(f"{work}: time with causes over without", whole / bare, "<= 1.5", against(whole, bare))
        detail = f"{peak:.0f} against {bare_peak:.0f} MB"
        yield Row(f"{work}: memory with causes over without", peak / bare_peak, "<= 1.25", detail)
        detail = f"{peak:.0f} against {small_peak:.0f} MB"
        yield Row(f"{work}: memory over that for a tenth of them", peak / small_peak, "<= 1.6", detail)
