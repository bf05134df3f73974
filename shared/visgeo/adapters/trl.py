"""A dataset and a reward function for TRL's trainers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from visgeo.answers import Reply
from visgeo.benchmark import find, reopen
from visgeo.examples import Example, Message

if TYPE_CHECKING:
    from datasets import Dataset


def needs_parts(example: Example) -> bool:
    """TRL puts the picture before a text that is a plain string, so only content in parts can put it last."""
    return example.question.picture is not None and not example.image_first


def prompt(example: Example) -> list[Message]:
    """The messages of `example` as TRL takes them, with the picture left to the `image` column."""
    messages = example.text_messages()
    if needs_parts(example):
        for message in messages:
            message["content"] = [{"type": "text", "text": message["content"]}]
        messages[-1]["content"].append({"type": "image"})
    return messages


def row(example: Example) -> dict[str, Any]:
    """All columns but the image. Content is plain text and truth is JSON, which Arrow leaves as they are."""
    return {
        "id": example.id,
        "prompt": prompt(example),
        "benchmark": example.info["environment"],
        "truth": json.dumps(example.truth),
        "score_options": json.dumps(example.score_options),
    }


def sft_row(example: Example, reply: str) -> dict[str, Any]:
    """All columns but the image, for `SFTTrainer`. It puts the loss on a `completion` alone."""
    content = [{"type": "text", "text": reply}] if needs_parts(example) else reply
    return {"id": example.id, "prompt": prompt(example), "completion": [{"role": "assistant", "content": content}]}


@dataclass(frozen=True)
class _FillRows:
    """Holds no data, so that it can be sent to a data loader's worker processes."""

    environment: str
    subset: str
    address: str

    def __call__(self, indices: dict[str, list[int]]) -> dict[str, list[Any]]:
        examples = reopen(self.environment, self.address).examples(self.subset)
        chosen = [examples[index] for index in next(iter(indices.values()))]
        rows = [row(example) for example in chosen]
        return {
            name: [one.image for one in chosen] if name == "image" else [one[name] for one in rows] for name in indices
        }


def dataset(environment: str, subset: str = "train", **args: Any) -> "Dataset":
    """Rows are made as they are read. For rows on disk, or to mix environments, use `visgeo export --format trl`."""
    import numpy as np
    import pyarrow as pa
    from datasets import Dataset
    from datasets.table import InMemoryTable

    loaded = find(environment).open_for(subset, args)
    examples = loaded.nonempty(subset)
    names = [*row(examples[0]), *(["image"] if examples[0].question.picture else [])]
    # Every column holds the row's index, so that any selection of columns can be filled in.
    indices = pa.array(np.arange(len(examples)))
    rows = Dataset(InMemoryTable(pa.table(dict.fromkeys(names, indices))))
    rows.set_transform(_FillRows(environment, subset, loaded.address))
    return rows


def reward(
    prompts: Any = None,
    completions: Sequence[Reply] = (),
    *,
    benchmark: Sequence[str | None],
    truth: Sequence[str],
    score_options: Sequence[str],
    **_: Any,
) -> list[float | None]:
    """`score()["reward"]` for rows of any environment, and None for rows of other tasks mixed in."""
    return [
        find(name).score(completion, json.loads(answer), **json.loads(options))["reward"] if name else None
        for completion, name, answer, options in zip(completions, benchmark, truth, score_options, strict=True)
    ]
