"""Names runs by the settings in which they differ."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from visgeo.analysis.summary import Summary
from visgeo.config import Role
from visgeo.models.baselines import BASELINES
from visgeo.runs.identity import effective_arguments
from visgeo.sampling import digest

_LONGEST_VALUE = 32
_SIZES = ("size", "train_size")
_PROMPTS = ("prompt", "prompt_file", "system_prompt")


def _sampling_of(summary: Summary) -> dict[str, Any]:
    saved = summary.run.settings
    sampling = {}
    for name, value in (saved.sampling or {}).items():
        if name != "n" and value != {}:
            sampling[name] = value
    return sampling | {"forced_prefix": saved.method.get("forced_prefix")}


def settings_of(summary: Summary, sampling: bool = True) -> dict[str, Any]:
    """Everything that was chosen for a run but for its model and its size, with or without its `sampling`."""
    provenance = summary.provenance
    left_out = (*_SIZES, *summary.benchmark.config.having(Role.SOURCE))
    arguments = {name: value for name, value in effective_arguments(provenance).items() if name not in left_out}
    # The data may say that an argument does not apply to it, as shore points say of `resolution`.
    arguments |= {name: None for name, value in provenance.variant.items() if value is None and name in arguments}
    data = {"data": provenance.dataset, "subset": provenance.subset, "scoring version": provenance.scoring_version}
    settings = arguments | data
    if sampling:
        settings |= _sampling_of(summary)
    return settings


def _written(name: str, value: Any) -> str:
    if value is None:
        return f"no {name}"
    text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_VALUE:  # the hash keeps two long values apart
        text = f"{text[: _LONGEST_VALUE - 8]}… #{digest(value)[:4]}"
    return f"{name} {text}"


def differences(all_settings: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """For each of `all_settings`, those in which any two differ, each written as in `difficulty 3`."""
    names: dict[str, None] = {}
    for settings in all_settings:
        names |= dict.fromkeys(settings)
    written: list[list[str]] = [[] for _ in all_settings]
    for name in names:
        values = [settings.get(name) for settings in all_settings]
        if any(value != values[0] for value in values):
            for parts, value in zip(written, values, strict=True):
                parts.append(_written(name, value))
    return written


def differing(all_settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each of `all_settings`, its `differences` in one text, as in `difficulty 3, max_size 320`."""
    return [", ".join(parts) for parts in differences(all_settings)]


def data_differences(summary: Summary, other: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    """Each name in which the data of `summary` differs from the data identity `other`, with the two values.

    The source and the question come first, since other differences follow from them. An identity leaves out some
    arguments that are at their defaults, such as the original look. They are spelled out here.
    """
    own, fields = summary.data_identity, summary.benchmark.config.model_fields
    found = []
    for name in dict.fromkeys(["source", "question", *own, *other]):
        if own.get(name) != other.get(name):
            default = fields[name].default if name in fields else None
            found.append((name, own.get(name, default), other.get(name, default)))
    return found


def task_parts(summary: Summary, unless_in: str) -> list[str]:
    """The arguments that make a run another task than its environment's usual one, less those that a text has already.

    A score of `match` must never pass for one of plain detection, even in a table that has no other detection run.
    """
    config, arguments = summary.benchmark.config, effective_arguments(summary.provenance)
    parts = []
    for name in config.TASK_ARGUMENTS:
        if name in config.model_fields and arguments[name] != config.model_fields[name].default:
            parts.append(_written(name, arguments[name]))
    return [part for part in parts if part not in unless_in]


def with_detail(name: str, detail: str) -> str:
    """`name`, followed by `detail` in brackets if there is any."""
    return f"{name} ({detail})" if detail else name


def made_unique(names: Sequence[str], summaries: Sequence[Summary]) -> list[str]:
    """`names`, where any that two of `summaries` share is followed by the folder's name, or else by its path."""
    counts = Counter(names)
    with_folder, with_path = [], []
    for name, summary in zip(names, summaries, strict=True):
        folder = path = ""
        if counts[name] > 1:
            folder, path = summary.run.location.name, str(summary.run.location)
        with_folder.append(with_detail(name, folder))
        with_path.append(with_detail(name, path))
    if len(set(with_folder)) == len(with_folder):
        return with_folder
    return with_path


def _distinct_places(summaries: Sequence[Summary]) -> list[str]:
    """For runs that nothing else tells apart, the nearest folder of each that does."""
    paths = [summary.run.location.resolve().parts[::-1] for summary in summaries]
    for names in zip(*paths, strict=False):
        if len(set(names)) == len(names):
            return list(names)
    return [str(summary.run.location) for summary in summaries]


def _prompt_parts(group: Sequence[Summary]) -> dict[Summary, list[str]]:
    """How each run's prompts differ from the others on its question. Another question has another prompt anyway."""
    parts: dict[Summary, list[str]] = {}
    for question in dict.fromkeys(summary.question.name for summary in group):
        runs = [summary for summary in group if summary.question.name == question]
        prompts = []
        for summary in runs:
            arguments = effective_arguments(summary.provenance)
            prompts.append({name: arguments.get(name) for name in _PROMPTS})
        parts |= dict(zip(runs, differences(prompts), strict=True))
    return parts


def label_parts(group: Sequence[Summary]) -> dict[Summary, list[str]]:
    """For each run of `group`, which are of one environment, what tells it from the others."""
    settings = [settings_of(summary, sampling=False) | dict.fromkeys(_PROMPTS) for summary in group]
    parts = dict(zip(group, differences(settings), strict=True))
    for summary, more in _prompt_parts(group).items():
        parts[summary] += more
    # A baseline does not sample, so it differs from nobody in that.
    sampled = [summary for summary in group if summary.run.model not in BASELINES]
    samplings = [_sampling_of(summary) for summary in sampled]
    for summary, more in zip(sampled, differences(samplings), strict=True):
        parts[summary] += more
    distinct_parts = {}
    for summary in group:
        model, own_parts = summary.run.model, parts[summary]
        twins = [other for other in group if other.run.model == model and parts[other] == own_parts]
        distinct_parts[summary] = list(own_parts)
        if len(twins) > 1:
            distinct_parts[summary].append(_distinct_places(twins)[twins.index(summary)])
    return distinct_parts


def labels(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """The model of each of `summaries`, with the settings in which the runs of its environment differ."""
    label_of = {}
    for environment in dict.fromkeys(summary.benchmark.name for summary in summaries):
        group = [summary for summary in summaries if summary.benchmark.name == environment]
        for summary, parts in label_parts(group).items():
            label_of[summary] = with_detail(summary.run.model, ", ".join(parts))
    return label_of
