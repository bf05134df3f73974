"""Rows and a reward function for verl."""

import json
from collections.abc import Mapping
from typing import Any

from visgeo.adapters.verl_turns import last_turn, with_tools_of
from visgeo.benchmark import find
from visgeo.errors import VisgeoError
from visgeo.examples import Example

_PREFIX = "visgeo/"
_PLACEHOLDER = "<image>"


def data_source(environment: str, entry: str | None = None) -> str:
    """The name by which verl groups its figures. It ends with the environment, by which a reply is graded."""
    if entry in (None, environment):
        return _PREFIX + environment
    return f"{_PREFIX}{entry}/{environment}"


def row(example: Example, index: int) -> dict[str, Any]:
    """The row of `example` as verl reads it, which stands at `index` in its subset."""
    info, image, messages = example.info, example.image_bytes, example.text_messages()
    if any(_PLACEHOLDER in message["content"] for message in messages):
        raise VisgeoError(f"verl takes {_PLACEHOLDER} for a picture. Remove it from the prompts and the labels.")
    if image is not None:
        text = messages[-1]["content"]
        messages[-1]["content"] = _PLACEHOLDER + text if example.image_first else text + _PLACEHOLDER
    columns = {
        "data_source": data_source(info["environment"]),
        "prompt": messages,
        "images": [] if image is None else [{"bytes": image}],
        "ability": "spatial",
        "reward_model": {"style": "rule", "ground_truth": json.dumps(example.truth)},
        "extra_info": {
            "index": index,
            "split": info["subset"],
            "id": example.id,
            "score_options": json.dumps(info["score_options"]),
        },
    }
    return with_tools_of(example, columns)


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Mapping[str, Any] | None = None, **_: Any
) -> dict[str, float]:
    """Grades a reply for verl. All environments give the same keys, since verl stacks each across a batch."""
    benchmark = find(data_source)
    if not extra_info or "score_options" not in extra_info:
        raise VisgeoError("extra_info lacks score_options. Train on rows from `visgeo export --format verl`.")
    options = json.loads(extra_info["score_options"])
    reply = last_turn(solution_str, extra_info, options.get("starts_in_think", False))
    scores, readable = benchmark.grade(reply, json.loads(ground_truth), options)
    has_passed = scores[benchmark.question_in(options).pass_metric] == 1
    return {"score": scores["reward"], "acc": float(has_passed), "readable": float(readable)}
