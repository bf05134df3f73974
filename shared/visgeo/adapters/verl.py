"""Rows and a reward function for verl."""

import json
from collections.abc import Mapping
from typing import Any

from visgeo.benchmark import find
from visgeo.errors import VisgeoError
from visgeo.examples import Example

_PREFIX = "visgeo/"
_PLACEHOLDER = "<image>"


def row(example: Example, index: int) -> dict[str, Any]:
    info, image, messages = example.info, example.image_bytes, example.text_messages()
    if any(_PLACEHOLDER in message["content"] for message in messages):
        raise VisgeoError(f"verl takes {_PLACEHOLDER} for a picture. Remove it from the prompts and the labels.")
    if image is not None:
        text = messages[-1]["content"]
        messages[-1]["content"] = _PLACEHOLDER + text if example.image_first else text + _PLACEHOLDER
    return {
        "data_source": _PREFIX + info["environment"],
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


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Mapping[str, Any] | None = None, **_: Any
) -> dict[str, float]:
    """The same keys for every environment, since verl stacks each key across a batch."""
    benchmark = find(data_source)
    if not extra_info or "score_options" not in extra_info:
        raise VisgeoError("extra_info lacks score_options. Train on rows from `visgeo export --format verl`.")
    scores, readable = benchmark.grade(solution_str, json.loads(ground_truth), json.loads(extra_info["score_options"]))
    return {"score": scores["reward"], "acc": float(scores[benchmark.pass_metric] == 1), "readable": float(readable)}
