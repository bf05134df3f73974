"""Works out how many tokens the rows of an export can take, since trainers cut off what passes their limits."""

import json
import math
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from visgeo.benchmark import find
from visgeo.examples import Message
from visgeo.export.trainer_tools import tools_of
from visgeo.images import read_header

_PIXELS_PER_TOKEN = 28  # along each side, in Qwen2.5-VL. Qwen3-VL has 32, and so needs fewer.
_BYTES_PER_TOKEN = 2  # in a prompt, since English takes about four, and digits one. A reply may be all digits.
_TEMPLATE_TOKENS = 64
_ENDING_TOKENS = 8  # with which a template closes a reply
_TURN_TOKENS = 32  # around each later message of an episode
_TOOL_PREAMBLE_TOKENS = 256  # with which a template explains how to call
_CALL_TOKENS = 512  # a call with its result's text
_ROUNDED_TO = 256


class Lengths(NamedTuple):
    """Limits in tokens that no row passes with Qwen's vision models."""

    prompt: int
    reply: int  # the row's own, or else its right answer; of an episode, all that follows the prompt
    whole: int  # a prompt with its reply
    tool_calls: int = 0  # the most that a trainer may let one rollout make; `reply` has room for them


def _text_bytes(messages: list[Message]) -> int:
    texts: list[str] = []
    for message in messages:
        content = message["content"]
        texts += [content] if isinstance(content, str) else [part.get("text") or "" for part in content]
    return len("".join(texts).encode())


def _picture_tokens(row: dict[str, Any]) -> int:
    tokens = 0
    for image in [row["image"]] if "image" in row else row.get("images", ()):
        width, height = read_header(image["bytes"]).size
        tokens += math.ceil(width / _PIXELS_PER_TOKEN) * math.ceil(height / _PIXELS_PER_TOKEN)
    return tokens


def _prompt_tokens(row: dict[str, Any]) -> float:
    return _TEMPLATE_TOKENS + _text_bytes(row["prompt"]) / _BYTES_PER_TOKEN + _picture_tokens(row)


@lru_cache(maxsize=256)
def _answer_bytes(environment: str, truth: str, score_options: str) -> int:
    options = json.loads(score_options)
    question = find(environment).question_in(options)
    write = question.answer or question.true_reply
    return len(write(json.loads(truth), options).encode())


def _reply_bytes(row: dict[str, Any]) -> int:
    if "completion" in row:
        return _text_bytes(row["completion"])
    if "benchmark" in row:
        return _answer_bytes(row["benchmark"], row["truth"], row["score_options"])
    return _answer_bytes(row["data_source"], row["reward_model"]["ground_truth"], row["extra_info"]["score_options"])


def _episode_tokens(row: dict[str, Any]) -> tuple[float, float]:
    messages = list(map(json.loads, row["messages"]))
    start = [message["role"] for message in messages].index("assistant")
    prompt = _prompt_tokens({"prompt": messages[:start], "images": row["images"][:1]})
    later = _prompt_tokens({"prompt": [], "images": row["images"][1:]})
    for message in messages[start:]:
        later += _TURN_TOKENS + _text_bytes([message]) + len(json.dumps(message.get("tool_calls", "")))
    return prompt + len(row["tools"] or "") / _BYTES_PER_TOKEN, later


def _tokens(row: dict[str, Any]) -> tuple[float, float]:
    """Those of the prompt of `row`, and those of its reply."""
    if "messages" in row:
        return _episode_tokens(row)
    return _prompt_tokens(row), _reply_bytes(row) + _ENDING_TOKENS


def _rounded_up(tokens: float) -> int:
    return math.ceil(tokens / _ROUNDED_TO) * _ROUNDED_TO


def lengths_of(shards: Iterable[Path]) -> Lengths:
    """The limits that fit every row of `shards`, which are in the format `sft`, `trl` or `verl`."""
    longest_prompt = longest_reply = longest_whole = 0.0
    most_calls = 0
    for path in shards:
        with pq.ParquetFile(path) as shard:
            for batch in shard.iter_batches(64):
                for row in batch.to_pylist():
                    prompt, reply = _tokens(row)
                    tools = tools_of(row)
                    if tools is not None:  # no result is larger than the row's own picture
                        prompt += _TOOL_PREAMBLE_TOKENS + len(json.dumps(tools.tool_schemas())) / _BYTES_PER_TOKEN
                        reply += tools.max_tool_calls * (_CALL_TOKENS + _picture_tokens(row))
                        most_calls = max(most_calls, tools.max_tool_calls)
                    longest_prompt = max(longest_prompt, prompt)
                    longest_reply = max(longest_reply, reply)
                    longest_whole = max(longest_whole, prompt + reply)
    return Lengths(_rounded_up(longest_prompt), _rounded_up(longest_reply), _rounded_up(longest_whole), most_calls)
