"""The columns of each export format."""

import json
from typing import Any

import pyarrow as pa

from visgeo.adapters import trl, verl
from visgeo.examples import Example
from visgeo.export import episode_rows
from visgeo.export.trainer_tools import with_tool_columns

_TEXT = pa.string()
_MESSAGES = pa.list_(pa.struct({"role": _TEXT, "content": _TEXT}))
MESSAGES_IN_PARTS = pa.list_(pa.struct({"role": _TEXT, "content": pa.list_(pa.struct({"type": _TEXT, "text": _TEXT}))}))
_IMAGE = pa.struct({"bytes": pa.binary(), "path": _TEXT})
# Tells `datasets` to decode the column as images.
_IMAGE_FEATURE = {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}
_COLUMNS = {
    "hf": dict.fromkeys(("id", "prompt", "truth", "facts", "score_options", "info"), _TEXT),
    "trl": {"id": _TEXT, "prompt": _MESSAGES, "benchmark": _TEXT, "truth": _TEXT, "score_options": _TEXT},
    "sft": {"id": _TEXT, "prompt": _MESSAGES, "completion": _MESSAGES},
    "verl": {
        "data_source": _TEXT,
        "prompt": _MESSAGES,
        "images": pa.list_(pa.struct({"bytes": pa.binary()})),
        "ability": _TEXT,
        "reward_model": pa.struct({"style": _TEXT, "ground_truth": _TEXT}),
        "extra_info": pa.struct({"index": pa.int64(), "split": _TEXT, "id": _TEXT, "score_options": _TEXT}),
    },
}


def schema(export_format: str, example: Example) -> Any:
    """The columns for examples like `example`."""
    if episode_rows.holds_episodes(export_format, [example]):
        return episode_rows.schema()
    columns = with_tool_columns(export_format, _COLUMNS[export_format], [example.config])
    if export_format == "verl" or example.question.picture is None:
        return pa.schema(columns)
    if export_format != "hf" and trl.needs_parts(example):
        columns = {name: MESSAGES_IN_PARTS if kind == _MESSAGES else kind for name, kind in columns.items()}
    return pa.schema(columns | {"image": _IMAGE}, _IMAGE_FEATURE)


def _hf_row(example: Example) -> dict[str, Any]:
    return {
        "id": example.id,
        "prompt": example.question.text,
        "truth": json.dumps(example.truth),
        "facts": json.dumps(example.facts),
        "score_options": json.dumps(example.question.score_options()),
        "info": json.dumps(example.info),
    }


def row(export_format: str, example: Example, index: int, reply: str | None = None) -> dict[str, Any]:
    """The row of `example`, which stands at `index`. Only `sft` holds a `reply`; by default it is the bare answer."""
    if export_format == "verl":
        return verl.row(example, index)
    if export_format == "sft":
        columns = trl.sft_row(example, reply or example.answer)
    elif export_format == "trl":
        columns = trl.row(example)
    else:
        columns = _hf_row(example)
    return columns | {"image": {"bytes": example.image_bytes, "path": None}}
