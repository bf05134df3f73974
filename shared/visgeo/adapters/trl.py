"""A dataset, a reward function and tools for TRL's trainers."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from visgeo.adapters import trl_tools
from visgeo.adapters.trl_tools import environment_factory as environment_factory
from visgeo.answers import Reply
from visgeo.benchmark import SUBSETS, find, reopen
from visgeo.benchmark.shots import refuse_shots
from visgeo.episodes.calls import final_answer
from visgeo.errors import VisgeoError, brief
from visgeo.examples import Example, Message
from visgeo.runner.mixes import (
    Order,
    distinct_entries,
    examples_of,
    has_ramp,
    mixed_id,
    mixed_order,
    names_environment,
    subsets_of,
)

if TYPE_CHECKING:
    from datasets import Dataset


def needs_parts(example: Example) -> bool:
    """Whether the content of `example` must be in parts, which alone lets TRL put the picture last."""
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
    """The columns of `example` but its image. Content is plain text and truth is JSON, which Arrow leaves alone."""
    return {
        "id": example.id,
        "prompt": prompt(example),
        "benchmark": example.info["environment"],
        "truth": json.dumps(example.truth),
        "score_options": json.dumps(example.score_options),
        **trl_tools.tool_columns(example),
    }


def sft_row(example: Example, reply: str) -> dict[str, Any]:
    """All columns but the image, for `SFTTrainer`. It puts the loss on a `completion` alone."""
    content = [{"type": "text", "text": reply}] if needs_parts(example) else reply
    return {"id": example.id, "prompt": prompt(example), "completion": [{"role": "assistant", "content": content}]}


@dataclass(frozen=True)
class _FillRows:
    """Makes the rows of a dataset. It holds no data, so that it can be sent to a data loader's worker processes."""

    environment: str
    subset: str
    address: str

    def __call__(self, indices: dict[str, list[int]]) -> dict[str, list[Any]]:
        examples = reopen(self.environment, self.address).examples(self.subset)
        chosen = [examples[index] for index in next(iter(indices.values()))]
        rows = [row(example) for example in chosen]
        columns: dict[str, list[Any]] = {}
        for name in indices:
            if name == "image":
                columns[name] = [example.image for example in chosen]
            else:
                columns[name] = [filled[name] for filled in rows]
        return columns


@dataclass(frozen=True)
class _FillMixedRows:
    """As `_FillRows`, for a mix. A row has the columns that an export of the mix gives it."""

    entries: list[tuple[str, _FillRows]]
    order: Order

    def _row(self, index: int, with_images: bool) -> dict[str, Any]:
        entry, source = self.entries[self.order.entries[index]]
        example = reopen(source.environment, source.address).examples(source.subset)[int(self.order.positions[index])]
        names = {"id": mixed_id(entry, example.id), "entry": entry, "example_id": example.id}
        images = [example.image] if with_images and example.question.picture else []
        return row(example) | names | {"images": images}

    def __call__(self, indices: dict[str, list[int]]) -> dict[str, list[Any]]:
        rows = [self._row(index, "images" in indices) for index in next(iter(indices.values()))]
        return {name: [filled.get(name) for filled in rows] for name in indices}


def _lazy_dataset(names: list[str], toolsets: Sequence[str | None], fill: Callable[..., Any]) -> "Dataset":
    """A dataset with a row for each of `toolsets`, which are None where a row has no tools."""
    import numpy as np
    import pyarrow as pa
    from datasets import Dataset
    from datasets.table import InMemoryTable

    # Every column holds the row's index, so that any selection of columns can be filled in.
    columns = dict.fromkeys(names, pa.array(np.arange(len(toolsets))))
    if any(toolsets):
        columns[trl_tools.EPISODE_COLUMN] = columns["id"]
        columns[trl_tools.TOOLSET_COLUMN] = pa.array(toolsets)
    rows = Dataset(InMemoryTable(pa.table(columns)))
    rows.set_transform(trl_tools.BesideToolsets(fill))
    return rows


def _mixed_dataset(suite: str, subset: str, arguments: dict[str, Any]) -> "Dataset":
    if subset not in SUBSETS:
        raise VisgeoError(f'subset is {brief(subset)}. Give "train" or "eval".')
    if arguments.get("ids"):
        arguments = arguments | {"subset": subset}
    sources, parts = [], []
    for entry in distinct_entries(suite, arguments):
        loaded = find(entry.environment).open(entry.arguments)
        if subset not in subsets_of(loaded):
            continue
        refuse_shots(loaded.config)
        examples = examples_of(entry, loaded, subset)
        if examples:
            sources.append((entry.name, _FillRows(entry.environment, subset, loaded.address)))
            parts.append(examples)
    if not parts:
        raise VisgeoError(
            f"No entry of {suite} has {subset} examples with these arguments. Check subset and train_size."
        )
    names = [*row(parts[0][0]), "entry", "example_id"]
    if any(examples[0].question.picture for examples in parts):
        names.append("images")
    order = mixed_order(list(map(len, parts)), list(map(has_ramp, parts)))
    toolsets = [trl_tools.toolset_name(examples[0]) for examples in parts]
    return _lazy_dataset(names, [toolsets[entry] for entry in order.entries], _FillMixedRows(sources, order))


def dataset(environment: str | os.PathLike[str], subset: str = "train", **args: Any) -> "Dataset":
    """The examples of an environment as a dataset for TRL, whose rows are made as they are read.

    The name of a suite or of a TOML file gives a shuffled mix of its entries, of which each takes those `args` that
    it knows. For rows on disk, use `visgeo export --format trl`.
    """
    environment = os.fspath(environment)
    if not names_environment(environment):
        return _mixed_dataset(environment, subset, args)
    loaded = find(environment).open_for(subset, args)
    refuse_shots(loaded.config)
    examples = loaded.nonempty(subset)
    names = list(row(examples[0]))
    if examples[0].question.picture:
        names.append("image")
    toolsets = [trl_tools.toolset_name(examples[0])] * len(examples)
    return _lazy_dataset(names, toolsets, _FillRows(environment, subset, loaded.address))


def _of_all_processes(figures: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """`figures` joined with those of the trainer's other processes, each of which must call this too.

    TRL averages a figure across processes by its place among the names. If one process has met an entry that another
    has not, it mixes up their figures, or waits for ever.
    """
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return figures
    from accelerate.utils import gather_object

    return gather_object(figures)


def reward(
    prompts: Any = None,
    completions: Sequence[Reply] = (),
    *,
    benchmark: Sequence[str | None],
    truth: Sequence[str],
    score_options: Sequence[str],
    entry: Sequence[str | None] = (),
    episode: Sequence[str | None] = (),
    environments: Sequence[Any] | None = None,
    log_metric: Callable[[str, float], None] | None = None,
    **_: Any,
) -> list[float | None]:
    """`score()["reward"]` for rows of any environment, and None for rows of other tasks mixed in.

    The rows of a mix name their `entry`, whose rewards go to the trainer's `log_metric` as `rewards/ENTRY/mean`.
    So do the `tool_calls` and `bad_tool_calls` of rows that have an `episode`.
    """
    figures: list[tuple[str, float]] = []
    if any(episode) and log_metric:
        trl_tools.log_calls(environments, lambda name, value: figures.append((name, value)))
    rewards: list[float | None] = []
    rows = zip(completions, benchmark, truth, score_options, episode or [None] * len(completions), strict=True)
    for completion, name, answer, written_options, record in rows:
        if not name:
            rewards.append(None)
            continue
        options = json.loads(written_options)
        reply = final_answer(trl_tools.within_limit(completion), options) if record else completion
        rewards.append(find(name).grade(reply, json.loads(answer), options).scores["reward"])
    for name, earned in zip(entry, rewards, strict=False):
        if name and earned is not None:
            figures.append((f"rewards/{name}/mean", earned))
    if log_metric and (entry or episode):  # every process has the same columns, whatever its rows hold
        for name, value in _of_all_processes(figures):
            log_metric(name, value)
    return rewards
