"""The files of a run that visgeo made: `run.json`, `rollouts.jsonl` and a folder of pictures."""

import json
from pathlib import Path
from typing import Any

from visgeo.rollouts import Provenance, Record, Rollout

FORMAT_VERSION = 1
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

    @property
    def planned(self) -> int:
        """How many rollouts the run has when it is finished, or 0 if that is unknown."""
        return max(0, self.examples or 0) * (self.rollouts_per_example or 0)


def to_line(rollout: Rollout) -> bytes:
    """`rollout` as a line of `rollouts.jsonl`. Its `info` holds the id and the provenance."""
    saved = rollout.model_dump(exclude={"id", "provenance", "picture"})
    # The arguments are in run.json, since a list of ids can be long.
    info = {"id": rollout.id, **rollout.provenance.model_dump(exclude={"arguments"})}
    picture = rollout.picture.name if isinstance(rollout.picture, Path) else None
    return json.dumps({"info": info, **saved, "picture": picture}).encode() + b"\n"


class _Line(Record):
    info: dict[str, Any]
    picture: str | None = None


def from_line(saved: Any, folder: Path, arguments: dict[str, Any]) -> Rollout:
    """The rollout that `to_line` has `saved` in the run's `folder`. Raises a ValidationError if it is damaged."""
    line = _Line.model_validate(saved)
    # Only the file's own name counts, so that a run from elsewhere can't point outside its folder.
    picture = folder / PICTURES_FOLDER / Path(line.picture).name if line.picture else None
    own = {"id": line.info.get("id"), "provenance": line.info | {"arguments": arguments}, "picture": picture}
    return Rollout.model_validate(saved | own)
