"""The scores that a gate holds later runs to: one line for each example, and no picture or reply."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from visgeo.errors import VisgeoError
from visgeo.files import read_json, write_file
from visgeo.rollouts import Record
from visgeo.runs.labels import settings_of
from visgeo.runs.pairs import Outcome
from visgeo.runs.summary import Summary
from visgeo.sampling import digest

FORMAT_VERSION = 1

_DIGITS = 6
_Share = Annotated[float, Field(ge=0, le=1)]


class ReferenceEntry(Record):
    name: str
    data: dict[str, Any]
    selection: dict[str, Any]
    scoring: dict[str, Any]
    settings: str  # a hash, which tells apart entries that ask the same examples in different ways
    truth: str  # a hash
    rewards: dict[str, _Share] = Field(min_length=1)
    failed: dict[str, _Share] = {}  # the share of an example's rollouts that ended in an API error

    def outcomes(self) -> dict[str, Outcome]:
        examples = self.rewards | self.failed
        return {example: Outcome(self.rewards.get(example), self.failed.get(example, 0.0)) for example in examples}


class Reference(Record):
    visgeo_reference: int  # the version of this format
    model: str
    entries: list[ReferenceEntry] = Field(min_length=1)


def rounded_outcomes(summary: Summary) -> dict[str, Outcome]:
    """The outcomes of `summary` as a reference keeps them, so that equal runs do not differ."""
    found = {}
    for example, (reward, failed) in summary.outcomes.items():
        found[example] = Outcome(None if reward is None else round(reward, _DIGITS), round(failed, _DIGITS))
    return found


def truth_digest(summary: Summary, examples: Iterable[str]) -> str:
    return digest([summary.truth_hash(example) for example in sorted(examples)])


def settings_digest(summary: Summary) -> str:
    chosen = settings_of(summary)
    defaults = {name: field.default for name, field in summary.benchmark.config.model_fields.items()}
    return digest({name: value for name, value in chosen.items() if value != defaults.get(name) and name != "data"})


def entry_of(summary: Summary, name: str) -> ReferenceEntry:
    """What a reference keeps of `summary`, under `name`."""
    outcomes = dict(sorted(rounded_outcomes(summary).items()))
    rewards = {example: one.reward for example, one in outcomes.items() if one.reward is not None}
    return ReferenceEntry(
        name=name,
        data=summary.data_identity,
        selection=summary.selection,
        scoring=summary.scoring_identity,
        settings=settings_digest(summary),
        truth=truth_digest(summary, rewards),
        rewards=rewards,
        failed={example: one.failed for example, one in outcomes.items() if one.failed},
    )


def write_reference(model: str, entries: Sequence[ReferenceEntry], path: Path) -> None:
    """Writes the file `path`. The same scores always give the same bytes."""
    if path.is_file() and path.stat().st_size and b'"visgeo_reference"' not in path.read_bytes():
        raise VisgeoError(f"{path} is not a reference, and is never overwritten. Name another file.")
    in_order = sorted(entries, key=lambda entry: entry.name)
    reference = Reference(visgeo_reference=FORMAT_VERSION, model=model, entries=in_order)
    write_file(path, json.dumps(reference.model_dump(), indent=1) + "\n")


def read_reference(path: Path) -> Reference:
    """The reference in the file `path`."""
    if not path.exists():
        raise VisgeoError(f"{path} does not exist. Write it from a good run, with --update.")
    try:
        reference = Reference.model_validate(read_json(path))
    except ValidationError:
        raise VisgeoError(f"{path} is not a reference of visgeo. Write it again, with --update.") from None
    if reference.visgeo_reference > FORMAT_VERSION:
        raise VisgeoError(f"{path} is from a later visgeo. Upgrade, or write it again with --update.")
    return reference
