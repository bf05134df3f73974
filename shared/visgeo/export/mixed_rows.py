"""The columns of a mix, and the making of one of its shards from the rows that its entries have alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from visgeo.adapters import verl
from visgeo.adapters.verl_turns import PLAIN_AGENT
from visgeo.examples import Example, Message
from visgeo.export import episode_rows, rows, shards
from visgeo.export.scenes import scene_thumbnail
from visgeo.export.shards import Shard
from visgeo.export.trainer_tools import with_tool_columns

_NAMES = {"entry": pa.string(), "example_id": pa.string()}


@dataclass(frozen=True)
class MixedShard:
    """One file of a mix, described so that another machine can make its rows."""

    start: int
    stop: int
    subset: str
    rows: tuple[tuple[str, str], ...]  # the entry and the id of each
    sources: tuple[tuple[str, Shard], ...]  # each entry, with its rows in the order in which they come
    schema: Any

    def __hash__(self) -> int:
        return hash((self.subset, self.start))


def schema(export_format: str, examples: Sequence[Example]) -> Any:
    """The columns for a mix of examples like each of `examples`."""
    if episode_rows.holds_episodes(export_format, examples):
        return pa.schema([*episode_rows.schema(), *_NAMES.items()], episode_rows.IMAGES_FEATURE)
    columns: dict[str, Any] = {}
    for example in examples:
        for column in rows.schema(export_format, example):
            # A column has one type, so if any entry needs its messages in parts, all get them so.
            if columns.get(column.name) != rows.MESSAGES_IN_PARTS:
                columns[column.name] = column.type
    columns = with_tool_columns(export_format, columns, [example.config for example in examples])
    if export_format == "verl":
        columns["extra_info"] = pa.struct([*columns["extra_info"], *_NAMES.items()])
        return pa.schema(columns)
    if "image" not in columns:
        return pa.schema(columns | _NAMES)
    # TRL takes an empty list of pictures, where it fails on a picture that is None.
    columns["images"] = pa.list_(columns.pop("image"))
    return pa.schema(columns | _NAMES, episode_rows.IMAGES_FEATURE)


def _in_parts(messages: list[Message], picture_count: int) -> list[Message]:
    """`messages` with content in parts. Pictures stand first in the user's, as TRL puts them for plain text."""
    converted = []
    for message in messages:
        content = message["content"]
        if isinstance(content, str):
            pictures = [{"type": "image"}] * picture_count if message["role"] == "user" else []
            content = [*pictures, {"type": "text", "text": content}]
        converted.append(message | {"content": content})
    return converted


def _trl_row(alone: dict[str, Any], names: dict[str, str], columns: Any) -> dict[str, Any]:
    row: dict[str, Any] = alone | names
    if "image" in row:
        row["images"] = [] if row["image"]["bytes"] is None else [row["image"]]
    for column in columns:
        if column.type == rows.MESSAGES_IN_PARTS:
            row[column.name] = _in_parts(row[column.name], len(row["images"]))
    return row


def _verl_row(alone: dict[str, Any], names: dict[str, str], example: Example, index: int) -> dict[str, Any]:
    info = alone["extra_info"] | names | {"index": index}
    source = verl.data_source(example.environment, names["entry"])
    # If some rows have tools, verl wants an agent in every row. Otherwise the mix has no such column.
    return {"agent_name": PLAIN_AGENT} | alone | {"data_source": source, "extra_info": info}


def encode(shard: MixedShard) -> tuple[MixedShard, bytes]:
    """Makes the rows of `shard`, and returns it with the bytes of its parquet file."""
    waiting = {entry: shards.rows_of(source, "messages" in shard.schema.names) for entry, source in shard.sources}
    made, scenes = [], []
    for index, (entry, row_id) in enumerate(shard.rows, shard.start):
        example, alone = next(waiting[entry])
        names = {"id": row_id, "entry": entry, "example_id": example.id}
        if "extra_info" in alone:
            made.append(_verl_row(alone, names, example, index))
        else:
            made.append(_trl_row(alone, names, shard.schema))
        scenes.append(scene_thumbnail(example))
    table = episode_rows.table(made, shard.schema)
    return shard, shards.as_parquet(table, "images" in shard.schema.names, scenes)
