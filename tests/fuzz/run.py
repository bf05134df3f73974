"""Runs atheris on each target: `python -m tests.fuzz.run SECONDS [TARGET...]`. Findings land in crash-* files."""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

OURS = ["visgeo", "curvebench_hard", "blind_cartographer", "object_detection_vl"]


def fuzz(name, seconds):
    import atheris

    with atheris.instrument_imports(include=OURS):
        from tests.fuzz.targets import TARGETS

        for package in OURS[1:]:
            __import__(f"{package}.benchmark")
    logging.disable(logging.WARNING)
    target, seeds = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder:
        for index, seed in enumerate(seeds()):
            Path(folder, str(index)).write_bytes(seed)
        flags = [f"-max_total_time={seconds}", "-timeout=20", "-seed=1", f"-artifact_prefix=crash-{name}-"]
        atheris.Setup([sys.argv[0], folder, *flags], target)
        atheris.Fuzz()


def main(seconds, *names):
    from tests.fuzz.targets import TARGETS

    failures = 0
    for name in names or TARGETS:
        program = f"from tests.fuzz.run import fuzz; fuzz({name!r}, {int(seconds)})"
        finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, errors="replace")
        failures += bool(finished.returncode)
        print(
            f"{name}:",
            finished.stdout[-2000:] if finished.returncode else "",
            finished.stderr.strip().splitlines()[-1],
            flush=True,
        )
    return failures


if __name__ == "__main__":
    raise SystemExit(main(*sys.argv[1:]))
