"""visgeo requests"""

from argparse import Namespace

from visgeo.commands.run import plan_of
from visgeo.errors import printable
from visgeo.models.batch import write_requests
from visgeo.models.endpoint import Connection
from visgeo.runs.planning import distinct_tasks, load_tasks


def main(options: Namespace) -> None:
    tasks = distinct_tasks(load_tasks(plan_of(options, Connection())))
    count = write_requests(options.model, tasks, options.output)
    print(printable(f"Wrote {count:,} requests to {options.output}"))
