"""Thumbnails, by which a picture is known again. A shard keeps those of its marked pictures as they are unmarked."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image

from visgeo.examples import Example

Thumbnail = NDArray[np.float32]

_SIZE = (32, 32)
_STORED_TYPE = "<f2"
_KEY = "visgeo.unmarked"


def thumbnail(picture: Image.Image) -> Thumbnail:
    """The brightness of `picture`, on a small square, as one row of numbers."""
    return np.asarray(picture.convert("F").resize(_SIZE, Image.Resampling.BICUBIC)).ravel()


def scene_thumbnail(example: Example) -> Thumbnail | None:
    """The thumbnail of the picture of `example` without its marks, or None if it has no marks."""
    unmarked = example.question.unmarked
    return None if unmarked is None else thumbnail(unmarked())


def as_metadata(scenes: Sequence[Thumbnail | None]) -> dict[str, str]:
    """The entry of a parquet file's footer that holds the `scenes` of its rows, if any row has one."""
    stored = {}
    for row, scene in enumerate(scenes):
        if scene is not None:
            stored[row] = base64.b64encode(scene.astype(_STORED_TYPE).tobytes()).decode()
    return {_KEY: json.dumps(stored)} if stored else {}


def stored_scenes(shards: Iterable[Path]) -> Iterator[tuple[int, Thumbnail]]:
    """Each thumbnail that `shards` keep, with the number of its row among all of theirs."""
    first_row = 0
    for path in shards:
        footer = pq.read_metadata(path)
        for row, text in json.loads((footer.metadata or {}).get(_KEY.encode(), "{}")).items():
            yield first_row + int(row), np.frombuffer(base64.b64decode(text), _STORED_TYPE).astype(np.float32)
        first_row += footer.num_rows
