"""A suite as one set to train on: its entries' data, the order of their rows, and ids that name the entry."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from visgeo.benchmark import SUBSETS, LoadedBenchmark, find
from visgeo.errors import VisgeoError, log
from visgeo.examples import Examples
from visgeo.runner.suite_files import Entry
from visgeo.runner.suites import SUITES, entries_of
from visgeo.sampling import Indices, shuffled


def names_environment(suite: str) -> bool:
    """Whether `suite` is the name of one environment, and not that of a suite or of a TOML file."""
    if suite not in SUITES and not suite.lower().endswith(".toml"):
        with suppress(VisgeoError):
            find(suite)
            return True
    return False


def distinct_entries(suite: str, arguments: Mapping[str, Any]) -> list[Entry]:
    """Each entry of `suite` once, since a file may list it for each of several models."""
    by_name: dict[str, Entry] = {}
    for entry in entries_of(suite, arguments):
        first = by_name.setdefault(entry.name, entry)
        if (first.environment, first.arguments) != (entry.environment, entry.arguments):
            raise VisgeoError(f"{suite} has different entries called {entry.name!r}. Give each a name of its own.")
    return list(by_name.values())


def subsets_of(loaded: LoadedBenchmark) -> tuple[str, ...]:
    """The subsets to which an entry adds rows: both, unless its arguments name a `subset` or `ids`."""
    if loaded.config.model_fields_set & {"subset", "ids"}:
        return (loaded.config.subset,)
    return SUBSETS


def examples_of(entry: Entry, loaded: LoadedBenchmark, subset: str) -> Examples:
    """What `entry` adds to one subset of a mix. Its `num_examples` limits eval alone, so that it changes no share."""
    examples = loaded.examples(subset)
    if subset == "eval":
        return examples[: entry.examples]
    wanted = loaded.config.train_size or 0
    if len(examples) < wanted:
        log.warning(
            "WARNING: %s has only %s train examples, so its share is less than train_size=%s asks for.",
            *(entry.name, f"{len(examples):,}", wanted),
        )
    return examples


def mixed_id(entry: str, example_id: str) -> str:
    """The id of an example in a mix, where several entries may ask about one scene."""
    return f"{entry}/{example_id}"


@dataclass(frozen=True)
class Order:
    """For each row of a mix, the number of its entry and its position among that entry's rows."""

    entries: Indices
    positions: Indices

    def __len__(self) -> int:
        return len(self.entries)


def mixed_order(counts: list[int], is_ramp: list[bool]) -> Order:
    """A shuffled order for entries with these `counts` of rows, which is the same in every process.

    The rows of an entry with a ramp are spread through the mix, but stay in their own order.
    """
    order = shuffled(sum(counts), 0)
    entries = np.repeat(np.arange(len(counts)), counts)[order]
    positions = order - np.cumsum([0, *counts])[entries]
    for number in np.flatnonzero(is_ramp):
        positions[entries == number] = np.arange(counts[number])
    return Order(entries, positions)


def has_ramp(examples: Examples) -> bool:
    """Whether `examples` run from the easiest to the hardest."""
    return examples.info["subset"] == "train" and getattr(examples.config, "ramp", False)
