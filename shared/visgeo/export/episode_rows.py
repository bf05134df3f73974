"""The SFT row of an episode with tools. TRL takes pictures in later turns only as `messages` with `images`."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from visgeo.episodes import Episode
from visgeo.episodes.arguments import with_tools
from visgeo.errors import VisgeoError
from visgeo.examples import Example, Message
from visgeo.export.episodes import own_episode, worked_episode
from visgeo.models.local.tool_use import for_template

_TEXT = pa.string()
_IMAGES = pa.list_(pa.struct({"bytes": pa.binary(), "path": _TEXT}))
_MOST_DIGITS = 18
# Tells `datasets` to decode the column as lists of images.
IMAGES_FEATURE = {"huggingface": json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})}


def holds_episodes(export_format: str, examples: Sequence[Example]) -> bool:
    """Whether an export of examples like these has the rows of this module."""
    return export_format == "sft" and any(with_tools(example.config) for example in examples)


def schema() -> Any:
    """The columns of episodes. A message is JSON, since a struct would pad a call with the keys of every other."""
    if not hasattr(pa, "json_"):
        raise VisgeoError("Episodes with tools need pyarrow 19 or later. Upgrade it with `pip install -U pyarrow`.")
    columns = {"id": _TEXT, "messages": pa.list_(pa.json_()), "images": _IMAGES, "tools": _TEXT}
    return pa.schema(columns, IMAGES_FEATURE)


def table(rows: list[dict[str, Any]], columns: Any) -> Any:
    """`rows` as a table with these `columns`, whether or not they are episodes."""
    if "messages" not in columns.names:
        return pa.Table.from_pylist(rows, columns)
    # Arrow can't fill a nested JSON field from Python, but it can cast text to it.
    as_text = columns.set(columns.get_field_index("messages"), pa.field("messages", pa.list_(_TEXT)))
    return pa.Table.from_pylist(rows, as_text).cast(columns)


def _episode(example: Example, own: str | None, reasoning: bool) -> Episode:
    if with_tools(example.config):
        return own_episode(example, own) if own else worked_episode(example, reasoning)
    episode = Episode.of(example)  # of a mix's entry that has no tools
    episode.advance({"role": "assistant", "content": own or (example.worked_answer if reasoning else example.answer)})
    return episode


def _loadable_number(digits: str) -> int | float:
    """`datasets` fails on a row with an integer past 64 bits, which a model's absurd call may hold."""
    return int(digits) if len(digits) <= _MOST_DIGITS else float(digits)


def _as_json(message: Message) -> str:
    written = json.dumps(for_template(message, in_parts=True))
    return json.dumps(json.loads(written, parse_int=_loadable_number))


def row(example: Example, own: str | None, reasoning: bool) -> dict[str, Any]:
    """The row of a worked episode on `example`, or of a model's `own`: its `own_turns`, or its reply with no tools."""
    episode = _episode(example, own, reasoning)
    pictures = [example.image_bytes, *(call.image_bytes() for call in episode.calls)]
    return {
        "id": example.id,
        "messages": [_as_json(message) for message in episode.messages],
        "images": [{"bytes": picture, "path": None} for picture in pictures if picture],
        "tools": json.dumps(episode.native_tools) if episode.native_tools else None,
    }
