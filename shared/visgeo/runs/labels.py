"""Names runs by the settings in which they differ."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from visgeo.config import Role
from visgeo.models.baselines import BASELINES
from visgeo.runs.identity import effective_arguments
from visgeo.runs.summary import Summary
from visgeo.sampling import digest

_LONGEST_VALUE = 32
_SIZES = ("size", "train_size")


def _sampling_of(summary: Summary) -> dict[str, Any]:
    saved = summary.run.settings
    sampling = {name: value for name, value in (saved.sampling or {}).items() if name != "n" and value != {}}
    return sampling | {"forced_prefix": saved.method.get("forced_prefix")}


def settings_of(summary: Summary, sampling: bool = True) -> dict[str, Any]:
    """Everything that was chosen for a run but for its model and its size, with or without its `sampling`."""
    provenance = summary.provenance
    left_out = (*_SIZES, *summary.benchmark.config.having(Role.SOURCE))
    arguments = {name: value for name, value in effective_arguments(provenance).items() if name not in left_out}
    data = {"data": provenance.dataset, "subset": provenance.subset, "scoring version": provenance.scoring_version}
    return arguments | data | (_sampling_of(summary) if sampling else {})


def _written(name: str, value: Any) -> str:
    if value is None:
        return f"no {name}"
    text = " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_VALUE:  # the hash keeps two long values apart
        text = f"{text[: _LONGEST_VALUE - 8]}… #{digest(value)[:4]}"
    return f"{name} {text}"


def differences(all_settings: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """For each of `all_settings`, those in which any two differ, each written as in `difficulty 3`."""
    names = dict.fromkeys(name for settings in all_settings for name in settings)
    varying = [name for name in names if any(one.get(name) != all_settings[0].get(name) for one in all_settings)]
    return [[_written(name, settings.get(name)) for name in varying] for settings in all_settings]


def differing(all_settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """`differences`, joined as in `difficulty 3, max_size 320`."""
    return [", ".join(parts) for parts in differences(all_settings)]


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


def _distinct_places(summaries: Sequence[Summary]) -> list[str]:
    """For runs that nothing else tells apart, the nearest folder of each that does."""
    paths = [summary.run.location.resolve().parts[::-1] for summary in summaries]
    for names in zip(*paths, strict=False):
        if len(set(names)) == len(names):
            return list(names)
    return [str(summary.run.location) for summary in summaries]


def label_parts(group: Sequence[Summary]) -> dict[Summary, list[str]]:
    """For each run of `group`, which are of one environment, what tells it from the others."""
    parts = dict(zip(group, differences([settings_of(summary, sampling=False) for summary in group]), strict=True))
    # A baseline does not sample, so it differs from nobody in that.
    sampled = [summary for summary in group if summary.run.model not in BASELINES]
    for summary, more in zip(sampled, differences([_sampling_of(one) for one in sampled]), strict=True):
        parts[summary] += more
    found = {}
    for summary in group:
        twins = [one for one in group if (one.run.model, parts[one]) == (summary.run.model, parts[summary])]
        place = [_distinct_places(twins)[twins.index(summary)]] if len(twins) > 1 else []
        found[summary] = parts[summary] + place
    return found


def labels(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """The model of each of `summaries`, with the settings in which the runs of its environment differ."""
    found = {}
    for environment in dict.fromkeys(summary.benchmark.name for summary in summaries):
        group = [summary for summary in summaries if summary.benchmark.name == environment]
        for summary, parts in label_parts(group).items():
            found[summary] = with_detail(summary.run.model, ", ".join(parts))
    return found
