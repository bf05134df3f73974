"""visgeo run"""

import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from visgeo.errors import printable
from visgeo.models.endpoint import Connection
from visgeo.runs import record, running
from visgeo.runs.folder import RunsFolder
from visgeo.runs.planning import Plan, plan_jobs


def plan_of(options: Namespace, connection: Connection) -> Plan:
    """What the flags that `run` and `requests` share ask for."""
    flags = {"max_tokens": options.max_tokens, "temperature": options.temperature}
    sampling = options.sampling_args | {name: value for name, value in flags.items() if value is not None}
    return Plan(
        options.suite, options.env_args, options.num_examples, options.rollouts_per_example, sampling, connection
    )


def _print_requests(works: Sequence[running.Work]) -> None:
    from visgeo.report.terminal import print_table

    counts = [work.count_missing() for work in works]
    rows = []
    for work, count in zip(works, counts, strict=True):
        model, task = work.job
        rows.append((model.name, task.name, len(task.examples), task.rollouts, count))
    print_table(("model", "entry", "examples", "rollouts of each", "requests to make"), rows)
    print(f"\n{sum(counts)} requests in all. None was made.")


def _report(folder: Path) -> None:
    # Imported only now, so that the first request does not wait for it.
    from visgeo.evaluation import write_report
    from visgeo.report.terminal import print_runs

    if any(path.stat().st_size for path in folder.glob(f"*/*/{record.ROLLOUTS_FILE}")):
        summaries, board, path = write_report(folder)
        print_runs(summaries, board)
        print(f"\nReport: {printable(path.resolve())}")


def main(options: Namespace) -> int:
    connection = Connection(options.api_base_url, options.api_key_var, options.timeout, options.max_concurrent)
    folder = RunsFolder(options.output or Path("outputs", time.strftime("run-%Y%m%d-%H%M%S")))
    works = running.prepare(plan_jobs(plan_of(options, connection), options.models, options.replies), folder)
    if options.dry_run:
        _print_requests(works)
        return 0
    problems = running.run(works, folder)
    _report(folder.path)
    for problem in problems:
        print(f"visgeo: error: {printable(problem)}", file=sys.stderr)
    return 1 if problems else 0
