"""The files of a run that visgeo made: `run.json`, `rollouts.jsonl` and a folder of pictures."""

import json
import time
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from visgeo.redaction import as_recorded
from visgeo.rollouts import Provenance, Record, Rollout, Turn
from visgeo.runs.prices import Price, Tokens

FORMAT_VERSION = 2  # 1 had no turns
SETTINGS_FILE = "run.json"
ROLLOUTS_FILE = "rollouts.jsonl"
PICTURES_FOLDER = "pictures"


class Settings(Record):
    """What all rollouts of a run share. Other programs' runs are read into it too, as far as they tell."""

    format_version: int = FORMAT_VERSION
    visgeo_version: str | None = None
    started: float | None = None  # seconds since 1970
    model: str = "unknown model"
    kind: str | None = None  # of the model
    fingerprint: str | None = None  # of a checkpoint's files
    method: dict[str, Any] = {}
    sampling: dict[str, Any] | None = None
    entry: str | None = None
    suite: list[str] = []  # the names of all entries that were run together
    provenance: Provenance | None = None
    examples: int | None = None
    rollouts_per_example: int | None = None
    rescored_with: dict[str, Any] | None = None
    shots: list[str] = []  # the ids of the solved examples, and last the spare that stands in for an asked one
    price: Price | None = None
    dropped_tokens: Tokens = Tokens()  # of episodes that failed and were retried, or that --max-cost broke off

    @field_validator("sampling")
    @classmethod
    def _without_secrets(cls, sampling: dict[str, Any] | None) -> dict[str, Any] | None:
        """Keeps secrets out of what is written, and of what is read from other programs and older releases."""
        return sampling and as_recorded(sampling)

    def repeats(self, other: "Settings") -> bool:
        """Whether these are the `other` settings, but for the time of the start."""
        return self.model_dump(exclude={"started"}) == other.model_dump(exclude={"started"})

    @property
    def start_time(self) -> str:
        """`started` as a date and a time of day."""
        return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.started))

    @property
    def token_limit(self) -> int | None:
        """The most tokens that a reply was allowed, if any limit was set."""
        sampling = self.sampling or {}
        extra = sampling.get("extra_body")
        for settings in (extra if isinstance(extra, dict) else {}, sampling):
            for name in ("max_tokens", "max_completion_tokens"):
                if isinstance(settings.get(name), int):
                    return settings[name]
        return None

    @property
    def planned(self) -> int:
        """How many rollouts the run has when it is finished, or 0 if that is unknown."""
        return max(0, self.examples or 0) * (self.rollouts_per_example or 0)


def _name_of(picture: object) -> str | None:
    return picture.name if isinstance(picture, Path) else None


def _saved_turn(turn: Turn) -> dict[str, Any]:
    calls = [call.model_dump(exclude={"picture"}) | {"picture": _name_of(call.picture)} for call in turn.calls]
    return {"message": turn.message, "calls": calls, **turn.model_dump(exclude={"message", "calls"})}


def to_line(rollout: Rollout) -> bytes:
    """`rollout` as a line of `rollouts.jsonl`. Its `info` holds the id and the provenance."""
    saved = rollout.model_dump(exclude={"id", "provenance", "picture", "turns"})
    if rollout.completion.results is None:
        del saved["completion"]["results"]
    if rollout.turns:
        saved["turns"] = list(map(_saved_turn, rollout.turns))
    # The arguments are in run.json, since a list of ids can be long.
    info = {"id": rollout.id, **rollout.provenance.model_dump(exclude={"arguments"})}
    return json.dumps({"info": info, **saved, "picture": _name_of(rollout.picture)}).encode() + b"\n"


class _WithPicture(Record):
    picture: str | None = None

    def path_in(self, folder: Path) -> Path | None:
        """Only the file's own name counts, so that a run from elsewhere can't point outside its folder."""
        return folder / PICTURES_FOLDER / Path(self.picture).name if self.picture else None


class _Turn(Record):
    calls: list[_WithPicture] = []


class _Line(_WithPicture):
    info: dict[str, Any]
    turns: list[_Turn] = Field(default_factory=list)


def _with_paths(saved: dict[str, Any], turn: _Turn, folder: Path) -> dict[str, Any]:
    calls = []
    for saved_call, call in zip(saved.get("calls", ()), turn.calls, strict=True):
        calls.append(saved_call | {"picture": call.path_in(folder)})
    return saved | {"calls": calls}


def from_line(saved: Any, folder: Path, arguments: dict[str, Any]) -> Rollout:
    """The rollout that `to_line` has `saved` in the run's `folder`. Raises a ValidationError if it is damaged."""
    line = _Line.model_validate(saved)
    own: dict[str, Any] = {"id": line.info.get("id"), "provenance": line.info | {"arguments": arguments}}
    own["picture"] = line.path_in(folder)
    own["turns"] = [_with_paths(saved["turns"][at], turn, folder) for at, turn in enumerate(line.turns)]
    return Rollout.model_validate(saved | own)
