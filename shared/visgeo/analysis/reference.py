"""The scores that a gate holds later runs to: one line for each example, and no picture or reply."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from visgeo.analysis.labels import settings_of
from visgeo.analysis.pairs import Outcome
from visgeo.analysis.summary import Summary
from visgeo.errors import VisgeoError, brief
from visgeo.files import parse_json, read_text, write_file
from visgeo.rollouts import Record
from visgeo.sampling import digest

FORMAT_VERSION = 1

_DIGITS = 6
_Share = Annotated[float, Field(ge=0, le=1)]


class ReferenceEntry(Record):
    """What a reference keeps of one run: how it was made, and the reward of each example."""

    name: str
    data: dict[str, Any]
    selection: dict[str, Any]  # with any help that the model had, so that older releases refuse the entry too
    scoring: dict[str, Any]
    settings: str  # a hash, which tells apart entries that ask the same examples in different ways
    truth: str  # a hash
    # References of release 0.2.0 lack these three.
    examples: int | None = None  # how many were asked, with any that are left out below
    size: int | None = None  # the argument, if it was given
    rollouts: int | None = None  # of each example, if all have the same number
    rewards: dict[str, _Share] = Field(min_length=1)
    failed: dict[str, _Share] = {}  # in release 0.2.0, the share of an example's rollouts that were API errors

    def outcomes(self) -> dict[str, Outcome]:
        """The examples to judge by. Those with an API error are left out, since no later run could make up for it."""
        return {example: Outcome(reward) for example, reward in self.rewards.items() if example not in self.failed}

    @property
    def asked(self) -> int:
        """How many examples the reference's run was asked."""
        return self.examples or len(self.rewards.keys() | self.failed.keys())

    @property
    def left_out(self) -> int:
        """How many of the reference's examples had an API error, and so are not judged."""
        return self.asked - len(self.outcomes())


class Reference(Record):
    """The contents of a reference file: one model's scores on each entry of a suite."""

    visgeo_reference: int  # the version of this format
    model: str
    entries: list[ReferenceEntry] = Field(min_length=1)


def rounded_outcomes(summary: Summary) -> dict[str, Outcome]:
    """The outcomes of `summary` as a reference keeps them, so that equal runs do not differ."""
    outcomes = {}
    for example, (reward, failed) in summary.outcomes.items():
        if reward is not None:
            reward = round(reward, _DIGITS)
        outcomes[example] = Outcome(reward, round(failed, _DIGITS))
    return outcomes


def truth_digest(summary: Summary, examples: Iterable[str]) -> str | None:
    """A hash of the truth of all `examples`, or None if the run does not tell it for each."""
    hashes = [summary.truth_hash(example) for example in sorted(examples)]
    return None if None in hashes else digest(hashes)


def settings_digest(summary: Summary) -> str:
    """A hash of the run's settings that are not at their defaults, apart from where its data is."""
    chosen = settings_of(summary)
    defaults = {name: field.default for name, field in summary.benchmark.config.model_fields.items()}
    changed = {}
    for name, value in chosen.items():
        if value != defaults.get(name) and name != "data":
            changed[name] = value
    return digest(changed)


def entry_of(summary: Summary, name: str) -> ReferenceEntry:
    """What a reference keeps of `summary`, under `name`."""
    rewards = {}
    for example, outcome in sorted(rounded_outcomes(summary).items()):
        if outcome.reward is not None and not summary.examples.failures[example]:
            rewards[example] = outcome.reward
    if not rewards:
        raise VisgeoError(f"Every example in {summary.run.location} has an API error. {summary.run.how_to_retry()}")
    return ReferenceEntry(
        name=name,
        data=summary.data_identity,
        selection=summary.selection | summary.help_given,
        scoring=summary.scoring_identity,
        settings=settings_digest(summary),
        truth=str(truth_digest(summary, rewards)),
        examples=len(summary.outcomes),
        size=summary.provenance.arguments.get("size"),
        rollouts=summary.rollouts_of_each(rewards),
        rewards=rewards,
    )


def write_reference(model: str, entries: Sequence[ReferenceEntry], path: Path) -> None:
    """Writes the file `path`. The same scores always give the same bytes."""
    if path.is_file() and path.stat().st_size and b'"visgeo_reference"' not in path.read_bytes():
        raise VisgeoError(f"{path} is not a reference, and is never overwritten. Name another file.")
    in_order = sorted(entries, key=lambda entry: entry.name)
    reference = Reference(visgeo_reference=FORMAT_VERSION, model=model, entries=in_order)
    write_file(path, json.dumps(reference.model_dump(exclude={"entries": {"__all__": {"failed"}}}), indent=1) + "\n")


def _what_is_wrong(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"] or (first["loc"] == ("visgeo_reference",) and first["type"] == "missing"):
        return "is not a reference of visgeo"
    place = "/".join(map(str, first["loc"]))
    return f"is not a reference as visgeo writes it, at {place!r}: {first['msg']}"


def read_reference(path: Path) -> Reference:
    """The reference in the file `path`."""
    if not path.exists():
        raise VisgeoError(f"{path} does not exist. Write it from a good run, with --update.")
    try:
        reference = Reference.model_validate(parse_json(read_text(path), path, unique_keys=True))
    except ValidationError as error:
        raise VisgeoError(f"{path} {_what_is_wrong(error)}. Write it again, with --update.") from None
    if reference.visgeo_reference > FORMAT_VERSION:
        raise VisgeoError(f"{path} is from a later visgeo. Upgrade, or write it again with --update.")
    ((name, count),) = Counter(entry.name for entry in reference.entries).most_common(1)
    if count > 1:
        raise VisgeoError(f"{path}: the entry {brief(name)} stands twice. Keep one of the two.")
    return reference
