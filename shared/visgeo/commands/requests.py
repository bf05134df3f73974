"""visgeo requests"""

import json
import os
import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from visgeo.commands.run import plan_of
from visgeo.episodes.arguments import refuse_tools
from visgeo.errors import VisgeoError, printable
from visgeo.models.base import Task
from visgeo.models.connection import Connection
from visgeo.runner.planning import distinct_tasks, load_tasks
from visgeo.runner.request_folder import write_request_folder
from visgeo.runner.requests import write_requests


def _scoring_command(options: Namespace, sheet: Path) -> str:
    """The command that scores the replies in `sheet` on the examples that `options` chose."""
    words = ["visgeo", "run", options.suite or "standard"]
    if options.env_args:
        words += ["-a", json.dumps(options.env_args)]
    for flag, count in (("-n", options.num_examples), ("-r", options.rollouts_per_example)):
        if count is not None:
            words += [flag, str(count)]
    return shlex.join([*words, "-m", options.model or "NAME", "--replies", str(sheet)])


def _write_folder(options: Namespace, tasks: Sequence[Task]) -> None:
    sheet = write_request_folder(tasks, Path(options.output))
    count = sum(len(task.examples) for task in tasks)
    print(printable(f"Wrote {count:,} examples to {sheet.parent}. Fill in the column reply of {sheet}, and then run:"))
    print(printable(_scoring_command(options, sheet)))


def _write_batch(options: Namespace, tasks: Sequence[Task]) -> None:
    files = write_requests(options.model, tasks, Path(options.output))
    count = sum(task.planned for task in tasks)
    print(printable(f"Wrote {count:,} requests to {', '.join(map(str, files))}"))
    if len(files) > 1:
        print("Each part is within the Batch API's limits. Submit each, and give all their output files to --replies.")


def main(options: Namespace) -> None:
    """Runs `visgeo requests`, which writes a suite's requests for a batch API, or as a folder to answer by hand."""
    is_folder = str(options.output).endswith(("/", os.sep)) or Path(options.output).is_dir()
    if not is_folder and options.model is None:
        raise VisgeoError("Batch input names a model. Give one with -m, or end -o in / to write a folder of prompts.")
    tasks = distinct_tasks(load_tasks(plan_of(options, Connection())))
    for task in tasks:
        kind = "A folder of prompts" if is_folder else "A batch file"
        refuse_tools(task.loaded.config, f"{kind} holds one turn of each rollout, and tools take several")
    if is_folder:
        _write_folder(options, tasks)
    else:
        _write_batch(options, tasks)
