"""Works out how many tokens the longest prompt of a verl export can take."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from visgeo.images import read_header

_PIXELS_PER_TOKEN = 28  # along each side, in Qwen2.5-VL. Qwen3-VL has 32, and so needs fewer.
_BYTES_PER_TOKEN = 2  # English takes about four, and digits one
_TEMPLATE_TOKENS = 64
_ROUNDED_TO = 256


def _tokens(row: dict[str, Any]) -> float:
    tokens = _TEMPLATE_TOKENS + sum(len(one["content"].encode()) for one in row["prompt"]) / _BYTES_PER_TOKEN
    for image in row["images"]:
        tokens += math.prod(math.ceil(side / _PIXELS_PER_TOKEN) for side in read_header(image["bytes"]).size)
    return tokens


def prompt_limit(shards: Iterable[Path]) -> int:
    """A value of `data.max_prompt_length` that no row of `shards` passes with Qwen's vision models."""
    longest = 0.0
    for path in shards:
        with pq.ParquetFile(path) as shard:
            for batch in shard.iter_batches(64, columns=["prompt", "images"]):
                longest = max(longest, *map(_tokens, batch.to_pylist()))
    return math.ceil(longest / _ROUNDED_TO) * _ROUNDED_TO
