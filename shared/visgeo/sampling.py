"""Seeded choices that are the same in every process and with every numpy."""

import hashlib
import json
import random
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.intp]


def digest(*key: Any) -> str:
    """Hashes JSON-like values to 16 hex digits that are the same in every process."""
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]


def seeded(*key: Any) -> random.Random:
    """A generator for `key`. The key is hashed, because `seed + index` makes neighbouring seeds overlap."""
    return random.Random(int(digest(*key), 16))


def shuffled(count: int, seed: int) -> Indices:
    """A permutation of range(count), by the SplitMix64 hash of each index."""
    keys = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(int(digest(seed), 16))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return np.argsort(keys)


def interleaved(groups: ArrayLike) -> Indices:
    """An order in which every prefix holds the groups in their overall shares. Each group keeps its own order."""
    labels = np.asarray(groups)
    progress = np.empty(len(labels))
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        progress[members] = (np.arange(len(members)) + 0.5) / len(members)
    return np.argsort(progress, kind="stable")


def stratified(groups: ArrayLike, seed: int) -> Indices:
    """An order in which every prefix holds the groups in their overall shares, with each group shuffled by `seed`."""
    labels = np.asarray(groups)
    order = shuffled(len(labels), seed)
    return order[interleaved(labels[order])]


def eval_count(total: int, share: float) -> int:
    """How many of `total` to hold out: at least one, and not all where there are two or more."""
    return min(total, max(1, min(total - 1, round(total * share))))
