"""Writes one shard, and runs many on local processes or on Ray."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from visgeo.benchmark import reopen
from visgeo.errors import VisgeoError
from visgeo.export import rows
from visgeo.workers import process_pool

_IMAGES_PER_ROW_GROUP = 32  # reading one image costs its whole group
_RAY_TASKS_PER_CORE = 4


class Pick(NamedTuple):
    """An example to write, with a model's own reply where that is kept."""

    position: int
    reply: str | None = None


class Shard(NamedTuple):
    """All that another machine needs to make these rows."""

    environment: str
    address: str
    format: str
    subset: str
    start: int
    stop: int
    reasoning: bool = False
    picks: tuple[Pick, ...] | None = None  # one for each row, in place of the examples from `start` to `stop`


def encode(shard: Shard) -> tuple[Shard, bytes]:
    examples = reopen(shard.environment, shard.address).examples(shard.subset)
    picks = shard.picks or [Pick(index) for index in range(shard.start, shard.stop)]
    made = []
    for position, (index, reply) in enumerate(picks, shard.start):
        example = examples[index]
        reply = reply or (example.worked_answer if shard.reasoning else None)
        made.append(rows.row(shard.format, example, position, reply))
    has_images = example.question.picture is not None
    table = pa.Table.from_pylist(made, rows.schema(shard.format, example))
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=_IMAGES_PER_ROW_GROUP if has_images else None)
    return shard, sink.getvalue().to_pybytes()


def on_processes(shards: Sequence[Shard], workers: int) -> Iterator[tuple[Shard, bytes]]:
    workers = min(workers, len(shards))
    if workers <= 1:
        yield from map(encode, shards)
        return
    with process_pool(workers) as pool:
        # as_completed lets go of each future that it yields, so finished shards do not pile up in memory.
        for done in as_completed({pool.submit(encode, shard) for shard in shards}):
            yield done.result()


def on_ray(shards: Sequence[Shard]) -> Iterator[tuple[Shard, bytes]]:
    """Shards come back to this machine, so the cluster needs no shared disk."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # under `uv run`, Ray would upload the project
    try:
        import ray
    except ImportError:
        raise VisgeoError("--ray needs Ray. Install it with `pip install ray`.") from None
    ray.init(ignore_reinit_error=True, include_dashboard=False, log_to_driver=False)
    task = ray.remote(encode)
    waiting = list(reversed(shards))
    running: list[object] = []
    while waiting or running:
        room = _RAY_TASKS_PER_CORE * max(1, int(ray.cluster_resources().get("CPU", 1)))
        while waiting and len(running) < room:
            running.append(task.remote(waiting.pop()))
        done, running = ray.wait(running)
        try:
            yield ray.get(done[0])
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
