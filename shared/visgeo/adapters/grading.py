"""Scores a reply inside an event loop without holding up the other rollouts."""

import asyncio
from typing import Any

from visgeo.benchmark import Benchmark, Options

# A shorter reply is scored in less time than a thread takes to wake.
_LONG_REPLY = 4000


async def grade(benchmark: Benchmark, reply: str, truth: Any, options: Options) -> tuple[dict[str, float], bool]:
    if len(reply) > _LONG_REPLY:
        return await asyncio.to_thread(benchmark.grade, reply, truth, options)
    return benchmark.grade(reply, truth, options)
