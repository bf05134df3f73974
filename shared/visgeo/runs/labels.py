"""Names runs by the settings in which they differ."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from visgeo.config import Role
from visgeo.runs.identity import effective_arguments
from visgeo.runs.summary import Summary
from visgeo.sampling import digest

_LONGEST_VALUE = 32
_SIZES = ("size", "train_size")


def settings_of(summary: Summary) -> dict[str, Any]:
    """Everything that was chosen for a run, but for its model and its size."""
    provenance, saved = summary.provenance, summary.run.settings
    left_out = (*_SIZES, *summary.benchmark.config.having(Role.SOURCE))
    arguments = {name: value for name, value in effective_arguments(provenance).items() if name not in left_out}
    sampling = {name: value for name, value in (saved.sampling or {}).items() if name != "n" and value != {}}
    data = {"data": provenance.dataset, "subset": provenance.subset, "scoring version": provenance.scoring_version}
    return arguments | data | sampling | {"forced_prefix": saved.method.get("forced_prefix")}


def _written(name: str, value: Any) -> str:
    if value is None:
        return f"no {name}"
    text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_VALUE:  # the hash keeps two long values apart
        text = f"{text[: _LONGEST_VALUE - 8]}… #{digest(value)[:4]}"
    return f"{name} {text}"


def differing(all_settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each of `all_settings`, those in which any two differ, as in `difficulty 3, max_size 320`."""
    names = dict.fromkeys(name for settings in all_settings for name in settings)
    varying = [name for name in names if any(one.get(name) != all_settings[0].get(name) for one in all_settings)]
    return [", ".join(_written(name, settings.get(name)) for name in varying) for settings in all_settings]


def with_detail(name: str, detail: str) -> str:
    return f"{name} ({detail})" if detail else name


def made_unique(names: Sequence[str], summaries: Sequence[Summary]) -> list[str]:
    """`names`, where any that two of `summaries` share is followed by the folder's name, or else by its path."""
    counts = Counter(names)
    pairs = list(zip(names, (summary.run.location for summary in summaries), strict=True))
    short = [with_detail(name, place.name if counts[name] > 1 else "") for name, place in pairs]
    if len(set(short)) == len(short):
        return short
    return [with_detail(name, str(place) if counts[name] > 1 else "") for name, place in pairs]


def labels(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """The model of each of `summaries`, with the settings in which the runs of its environment differ."""
    found: dict[Summary, str] = {}
    for environment in dict.fromkeys(summary.benchmark.name for summary in summaries):
        group = [summary for summary in summaries if summary.benchmark.name == environment]
        all_settings = [settings_of(summary) for summary in group]
        details = differing(all_settings)
        names = [with_detail(summary.run.model, detail) for summary, detail in zip(group, details, strict=True)]
        found |= dict(zip(group, made_unique(names, group), strict=True))
    return found
