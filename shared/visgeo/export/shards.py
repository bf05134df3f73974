"""Writes one shard, and runs many on local processes or on Ray."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from visgeo.benchmark import reopen
from visgeo.errors import VisgeoError
from visgeo.examples import Example
from visgeo.export import episode_rows, rows
from visgeo.export.scenes import Thumbnail, as_metadata, scene_thumbnail
from visgeo.workers import process_pool

_IMAGES_PER_ROW_GROUP = 32  # reading one image costs its whole group
_RAY_TASKS_PER_CORE = 4

ShardT = TypeVar("ShardT")
Encoder = Callable[[ShardT], tuple[ShardT, bytes]]


class Pick(NamedTuple):
    """An example to write, with a model's own reply where that is kept."""

    position: int
    reply: str | None = None  # with tools, its `own_turns`


class Shard(NamedTuple):
    """One file of an export, described so that another machine can make its rows."""

    environment: str
    address: str
    format: str
    subset: str
    start: int
    stop: int
    reasoning: bool = False
    picks: tuple[Pick, ...] | None = None  # one for each row, in place of the examples from `start` to `stop`


def rows_of(shard: Shard, as_episodes: bool = False) -> Iterator[tuple[Example, dict[str, Any]]]:
    """Makes each row of `shard`, and yields it with its example. A mix may want even plain ones `as_episodes`."""
    examples = reopen(shard.environment, shard.address).examples(shard.subset)
    picks = shard.picks or [Pick(index) for index in range(shard.start, shard.stop)]
    for position, (index, reply) in enumerate(picks, shard.start):
        example = examples[index]
        if as_episodes or episode_rows.holds_episodes(shard.format, [example]):
            yield example, episode_rows.row(example, reply, shard.reasoning)
            continue
        if not reply:
            reply = example.worked_answer if shard.reasoning else None
        yield example, rows.row(shard.format, example, position, reply)


def as_parquet(table: Any, has_images: bool, scenes: Sequence[Thumbnail | None]) -> bytes:
    """The file that holds `table`, and the thumbnails of those `scenes` that its rows show with marks."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema) as writer:
        writer.write_table(table, _IMAGES_PER_ROW_GROUP if has_images else None)
        writer.add_key_value_metadata(as_metadata(scenes))
    return sink.getvalue().to_pybytes()


def encode(shard: Shard) -> tuple[Shard, bytes]:
    """Makes the rows of `shard`, and returns it with the bytes of its parquet file."""
    made, scenes = [], []
    for example, row in rows_of(shard):
        made.append(row)
        scenes.append(scene_thumbnail(example))
    table = episode_rows.table(made, rows.schema(shard.format, example))
    return shard, as_parquet(table, example.question.picture is not None, scenes)


def on_processes(shards: Sequence[ShardT], workers: int, encode: Encoder[ShardT]) -> Iterator[tuple[ShardT, bytes]]:
    """Encodes `shards` on up to `workers` local processes, and yields each as it is finished."""
    workers = min(workers, len(shards))
    if workers <= 1:
        yield from map(encode, shards)
        return
    with process_pool(workers) as pool:
        # as_completed lets go of each future that it yields, so finished shards do not pile up in memory.
        for done in as_completed({pool.submit(encode, shard) for shard in shards}):
            yield done.result()


def on_ray(shards: Sequence[ShardT], encode: Encoder[ShardT]) -> Iterator[tuple[ShardT, bytes]]:
    """Encodes `shards` on Ray. They come back to this machine, so the cluster needs no shared disk."""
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
