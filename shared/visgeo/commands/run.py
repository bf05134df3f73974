"""visgeo run"""

import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from visgeo.errors import printable
from visgeo.models.connection import Connection
from visgeo.runner import estimates, running
from visgeo.runner.folder import RunsFolder
from visgeo.runner.planning import Plan, plan_jobs
from visgeo.runner.spending import Budget
from visgeo.runs import record
from visgeo.runs.prices import Price, dollars


def plan_of(options: Namespace, connection: Connection) -> Plan:
    """What the flags that `run` and `requests` share ask for."""
    flags = {"max_tokens": options.max_tokens, "temperature": options.temperature}
    sampling = options.sampling_args | {name: value for name, value in flags.items() if value is not None}
    suite = options.suite or "standard"
    return Plan(suite, options.env_args, options.num_examples, options.rollouts_per_example, sampling, connection)


def _print_requests(works: Sequence[running.Work]) -> None:
    from visgeo.report.terminal import print_table

    counts = [work.count_missing() for work in works]
    rows = []
    for work, count in zip(works, counts, strict=True):
        model, task = work.job
        rows.append((model.name, task.name, len(task.examples), task.rollouts, count))
    print_table(("model", "entry", "examples", "rollouts of each", "requests to make"), rows)
    print(f"\n{sum(counts)} requests in all. None was made.")


def _print_estimate(works: Sequence[running.Work], price: Price) -> None:
    from visgeo.report.terminal import print_table

    rows, total = [], 0.0
    for work in works:
        model, task = work.job
        count = work.count_missing()
        if model.samples and count:
            tokens, basis = estimates.tokens_of_a_rollout(work)
            total += count * price.of(tokens)
            rows.append((model.name, task.name, tokens.input, tokens.output, dollars(count * price.of(tokens)), basis))
    if rows:
        print()
        print_table(("model", "entry", "tokens in,\nper rollout", "tokens\nout", "estimated\ncost", "going by"), rows)
    print(
        f"\nThe estimated cost is {dollars(total)}. This is only an estimate: in prompts it counts a token for "
        f"{estimates.CHARACTERS_PER_TOKEN} characters or {estimates.PIXELS_PER_TOKEN} pixels, and models differ. "
        "For a better one, run a few examples with -n into the same -o first."
    )


def _report(folder: Path, works: Sequence[running.Work]) -> None:
    # Imported only now, so that the first request does not wait for it.
    from visgeo.evaluation import write_report
    from visgeo.report.terminal import print_runs

    if any(path.stat().st_size for path in folder.glob(f"*/*/{record.ROLLOUTS_FILE}")):
        summaries, board, path = write_report(folder)
        print_runs(summaries, board)
        notes = list(filter(None, map(running.Work.note_on_reuse, works)))
        if notes:
            print("", *map(printable, notes), "To ask the models anew, name another folder with -o.", sep="\n")
        print(f"\nReport: {printable(path.resolve())}")


def _take_suite_back_from_replies(options: Namespace) -> None:
    """--replies takes several files, so it also takes a SUITE that stands behind them."""
    if options.suite is None and len(options.replies) > 1:
        last = options.replies[-1]
        if last.suffix.lower() == ".toml" or not (last.suffix or last.is_file()):
            options.suite = str(options.replies.pop())


def _new_folder() -> Path:
    """A folder that is named by the time. A quick command can follow another within one second."""
    name = time.strftime("run-%Y%m%d-%H%M%S")
    folder, number = Path("outputs", name), 1
    while folder.exists():
        number += 1
        folder = Path("outputs", f"{name}-{number}")
    return folder


def main(options: Namespace) -> int:
    """Runs `visgeo run`, which evaluates models on a suite, and returns the exit status."""
    _take_suite_back_from_replies(options)
    connection = Connection(options.api_base_url, options.api_key_var, options.timeout, options.max_concurrent)
    price = options.price and Price(input=options.price[0], output=options.price[1])
    budget = Budget(price, options.max_cost)
    folder = RunsFolder(options.output or _new_folder(), price)
    plan = replace(plan_of(options, connection), min_score=options.min_score)
    works = running.prepare(plan_jobs(plan, options.models, options.replies), folder)
    if options.dry_run:
        _print_requests(works)
        if price:
            _print_estimate(works, price)
        return 0
    problems = running.run(works, folder, budget)
    _report(folder.path, works)
    for problem in problems:
        print(f"visgeo: error: {printable(problem)}", file=sys.stderr)
    return 1 if problems else 0
