"""Says when two runs are on the same data and scored alike, and in what they differ."""

import json
from collections.abc import Mapping
from typing import Any

from visgeo.benchmark import find
from visgeo.config import Role
from visgeo.rollouts import Provenance


def effective_arguments(provenance: Provenance) -> dict[str, Any]:
    """Every argument's value as JSON, with the default for those that were not given or did not yet exist."""
    fields = find(provenance.environment).config.model_fields
    defaults = {name: field.get_default(call_default_factory=True) for name, field in fields.items()}
    return json.loads(json.dumps(defaults | provenance.arguments, default=str))


def data_identity(provenance: Provenance) -> dict[str, Any]:
    """What runs must share for an id to mean the same question. A folder may move, so its path is no part of it."""
    dataset = None if provenance.source == "local" else provenance.dataset
    own = {"environment": provenance.environment, "source": provenance.source, "revision": provenance.revision}
    return provenance.variant | own | {"dataset": dataset}


def entry_identity(provenance: Provenance) -> dict[str, Any]:
    """What the runs of one entry must share. As with -n, a larger size only adds examples to an eval set."""
    data = effective_arguments(provenance) | provenance.model_dump(exclude={"arguments", "fallback"})
    if provenance.subset == "eval":
        del data["size"]
    return data


def selection(provenance: Provenance) -> dict[str, Any]:
    """What runs on the same data must share to be asked the same examples."""
    arguments = effective_arguments(provenance)
    selecting = find(provenance.environment).config.having(Role.SELECTS)
    return {name: arguments[name] for name in selecting} | {"subset": provenance.subset}


def help_given(provenance: Provenance) -> dict[str, Any]:
    """The arguments that help a model, such as its tools, as far as they are not at their defaults."""
    arguments = effective_arguments(provenance)
    defaults = find(provenance.environment).config.defaults(Role.HELPS)
    return {name: arguments[name] for name, default in defaults.items() if arguments[name] != default}


def scoring_identity(provenance: Provenance, score_options: Mapping[str, Any]) -> dict[str, Any]:
    """What runs must share for their rewards to mean the same."""
    defaults = find(provenance.environment).config.defaults(Role.REWARD)
    options = {name: score_options.get(name, default) for name, default in defaults.items()}
    return {"scoring_version": provenance.scoring_version} | options


def first_difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> tuple[str, Any, Any] | None:
    """The first name whose values differ, with the two values."""
    for name in {**first, **second}:
        if first.get(name) != second.get(name):
            return name, first.get(name), second.get(name)
    return None
