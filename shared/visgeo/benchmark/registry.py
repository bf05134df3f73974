"""Finds the installed benchmarks."""

import json
from functools import cache, lru_cache
from importlib.metadata import entry_points

from visgeo.benchmark.definition import Benchmark
from visgeo.benchmark.loading import LoadedBenchmark
from visgeo.errors import Problems, VisgeoError, suggestion

ENTRY_POINT_GROUP = "visgeo.benchmarks"


def installed() -> list[str]:
    """The names of the installed environments."""
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


@cache
def find(name: str) -> Benchmark:
    """The installed benchmark with this name, or with this id as `vf-eval` takes it."""
    entries = entry_points(group=ENTRY_POINT_GROUP)
    plain = name.rpartition("/")[2].partition("@")[0].replace("_", "-").lower()
    for spelling in (plain, plain.removesuffix("-env")):
        if spelling in entries.names:
            return entries[spelling].load()
    raise VisgeoError(f"No environment named {name!r} is installed. {suggestion(plain, installed())}")


@lru_cache(maxsize=64)  # a mix reads from all its entries in turn
def reopen(name: str, address: str) -> LoadedBenchmark:
    """Loads in a worker process the data that has this `address` in its parent, without repeating the warnings."""
    arguments, revision = json.loads(address)
    loaded = find(name).open(arguments, Problems())
    if loaded.data.eval.origin.revision != revision:
        raise VisgeoError(
            "A worker sees other data than its job began with. Give all the same files and visgeo version."
        )
    return loaded
