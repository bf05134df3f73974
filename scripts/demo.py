"""Runs every environment with both baselines through `vf-eval`, and reports on the runs. Needs no network."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from visgeo.cli import main as visgeo

RUNS = {
    "blind-cartographer": ("-n", "-1", "-a", '{"source": "builtin", "resolution": 7.5, "evaluate_on": "all"}'),
    "curvebench-hard": ("-n", "32", "-a", '{"source": "builtin"}'),
    "object-detection-vl": ("-n", "48", "-a", '{"source": "builtin"}'),
}
# The baselines call no endpoint. Naming one keeps vf-eval from asking its hosted API for prices.
FLAGS = ("-r", "1", "-s", "-b", "http://127.0.0.1:9/v1", "--disable-env-server", "--disable-tui")


def evaluate(environment: str, model: str, folder: Path) -> None:
    print(f"vf-eval {environment} -m {model}\n", end="", flush=True)  # one write, as threads share the line
    vf_eval = Path(sys.executable).with_name("vf-eval")
    command = [str(vf_eval), environment, "-m", model, *RUNS[environment], *FLAGS, "-o", str(folder)]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        raise SystemExit(finished.stdout + finished.stderr)


def main() -> int:
    folder = Path("outputs", time.strftime("demo-%Y%m%d-%H%M%S"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for run in [
            pool.submit(evaluate, name, model, folder) for name in RUNS for model in ("baseline", "baseline-blind")
        ]:
            run.result()
    print()
    return visgeo(["report", str(folder), "-o", str(folder / "report.html")])


if __name__ == "__main__":
    raise SystemExit(main())
