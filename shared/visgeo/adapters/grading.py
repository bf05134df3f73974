"""Scores a reply inside an event loop without holding up the other rollouts."""

from typing import Any

from anyio import to_thread

from visgeo.answers import Reply, reply_text
from visgeo.benchmark import Benchmark, Grade, Options

# A shorter reply is scored in less time than a thread takes to wake.
_LONG_REPLY = 4000


async def grade(benchmark: Benchmark, reply: Reply, truth: Any, options: Options) -> Grade:
    """`Benchmark.grade`, on another thread if `reply` is long."""
    if len(reply_text(reply)) > _LONG_REPLY:
        return await to_thread.run_sync(benchmark.grade, reply, truth, options)
    return benchmark.grade(reply, truth, options)
