"""What the readers of all kinds of run share."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from tqdm import tqdm

from visgeo.answers import content_text
from visgeo.errors import VisgeoError
from visgeo.examples import RESERVED_KEYS, image_url_in
from visgeo.files import read_json
from visgeo.rollouts import Rollout
from visgeo.runs.record import Settings


class Foreign(Exception):
    """The rollout is of an environment that is not built on visgeo."""


class Damaged(Exception):
    """A line is not as its program saves it. Only checks of the file raise this, so a bug of ours never looks so."""


class Line(NamedTuple):
    """A rollout as it was read from a run's file, with where it stands there."""

    position: int  # `rollout_at` finds it again by this
    saved: Any  # as it stands in the file
    rollout: Rollout


def parsed(text: str | bytes) -> Any:
    """The JSON in `text`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Damaged from None


def json_or_empty(path: Path) -> dict[str, Any]:
    """The object in the file `path`. A run can be read without its settings."""
    try:
        document = read_json(path)
    except VisgeoError:
        return {}
    return document if isinstance(document, dict) else {}


def valid_settings(**saved: Any) -> Settings:
    """Settings from what another program saved, less any value of the wrong type."""
    try:
        return Settings(**saved)
    except ValidationError as error:
        wrong = {problem["loc"][0] for problem in error.errors()}
        return Settings(**{name: value for name, value in saved.items() if name not in wrong})


def numbers_in(metrics: dict[str, Any] | None) -> dict[str, float]:
    """Those of `metrics` whose values are numbers, as floats."""
    numbers = {}
    for name, value in (metrics or {}).items():
        if isinstance(value, int | float):
            numbers[name] = float(value)
    return numbers


class _Info(BaseModel):
    facts: dict[str, Any] | None = None
    measures: dict[str, Any] | None = None


def rollout_from(info: Any, question: Any, completion: dict[str, Any], **results: Any) -> Rollout:
    """A rollout from the flat `info` that frameworks save, the content of its `question`, and its results."""
    info = parsed(info) if isinstance(info, str) else info
    if not isinstance(info, dict) or not {"environment", "scoring_version"} <= info.keys():
        raise Foreign
    nested = _Info.model_validate(info)
    measures = nested.measures or {}
    facts = {name: value for name, value in info.items() if name not in RESERVED_KEYS and name not in measures}
    known = {name: info[name] for name in ("score_options", "readable", "blind") if name in info}
    return Rollout.model_validate(
        {
            # A rollout that failed before its question was made has no id.
            "id": info.get("id", "" if completion.get("error") else None),
            "provenance": info,
            "facts": facts | (nested.facts or {}),
            "prompt": content_text(question),
            "picture": image_url_in(question),
            "completion": completion | {"measures": measures},
            **known,
            **results,
        }
    )


class Run:
    """A saved run. `path` is the file with its rollouts."""

    settings_file = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        self.settings = self._read_settings()
        self.counts: Counter[str] = Counter()  # of the lines that the last pass met, by kind

    @property
    def model(self) -> str:
        """The name under which the run's model was saved."""
        return self.settings.model

    @property
    def location(self) -> Path:
        """The path that names this run and no other."""
        return self.folder

    @property
    def started(self) -> float:
        """When the run began, in seconds since the epoch. If that was not saved, the file's time stands in."""
        return self.settings.started or self.path.stat().st_mtime

    @property
    def is_unfinished(self) -> bool:
        """Whether the last pass found fewer rollouts than were planned."""
        return self.counts["read"] + self.counts["foreign"] < self.settings.planned

    def _read_settings(self) -> Settings:
        raise NotImplementedError

    def _rollout(self, saved: Any) -> Rollout:
        raise NotImplementedError

    def _texts(self) -> Iterator[tuple[int, bytes]]:
        size = self.path.stat().st_size
        progress = tqdm(desc="Reading", total=size, unit="B", unit_scale=True, delay=1, leave=False, disable=None)
        with self.path.open("rb") as file, progress:
            offset = 0
            for text in file:
                if text.strip():
                    yield offset, text
                offset += len(text)
                progress.update(len(text))

    def _text_at(self, position: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(position)
            return file.readline()

    def _whole_lines(self) -> Iterator[Line]:
        for position, text in self._texts():
            try:
                saved = parsed(text)
                rollout = self._rollout(saved)
            except Foreign:
                self.counts["foreign"] += 1
            except (Damaged, ValidationError):
                self.counts["broken"] += 1
            else:
                yield Line(position, saved, rollout)

    def _without_repeats(self, lines: Iterator[Line]) -> Iterator[Line]:
        return lines

    def lines(self) -> Iterator[Line]:
        """Reads each whole rollout once, and counts the lines of each kind in `counts`."""
        self.counts = Counter()
        for line in self._without_repeats(self._whole_lines()):
            self.counts["read"] += 1
            yield line

    def rollout_at(self, position: int) -> Rollout:
        """The rollout of the line that had this `position`."""
        return self._rollout(parsed(self._text_at(position)))

    def notes(self) -> list[str]:
        """Sentences on what was amiss or unusual when the run's lines were last read."""
        counts, settings = self.counts, self.settings
        notes = []
        if settings.rescored_with is not None:
            changes = json.dumps(settings.rescored_with)
            notes.append(f"The replies were scored again, with {changes}. The prompts are the original run's.")
        if self.is_unfinished:
            done = f"{counts['read']:,} of {settings.planned:,} rollouts"
            notes.append(f"The run is incomplete: interrupted, or still going, at {done}. {self.how_to_finish()}")
        if counts["broken"]:
            notes.append(
                f"{counts['broken']:,} line(s) are cut off or damaged, as when a run is interrupted, and are left out."
            )
        if counts["repeated"]:
            notes.append(
                f"{counts['repeated']:,} rollout(s) past {settings.rollouts_per_example} for an example are left out."
            )
        if counts["foreign"]:
            notes.append(f"{counts['foreign']:,} rollout(s) are not of a visgeo environment, and are left out.")
        if counts["empty"]:
            notes.append(
                f"{counts['empty']:,} empty reply(s) were saved as errors. They count as cut off, and score 0."
            )
        if prefix := settings.method.get("forced_prefix"):
            notes.append(f"The model wrote no reply of its own: its answer is the likelier token after {prefix}.")
        return notes

    def how_to_finish(self) -> str:
        """A sentence that tells how to get the rollouts that this run lacks."""
        return "Resume it with the program that made it, or make a new run."

    def how_to_retry(self) -> str:
        """A sentence that tells how to get a run without this one's API errors."""
        return "Make a new run, and name that one."

    def nothing_read(self) -> VisgeoError:
        """The error for a run in which the last pass found no rollout."""
        cause = "is not a run of a visgeo environment" if self.counts["foreign"] else "holds no whole rollout"
        return VisgeoError(f"{self.path} {cause}. Name a folder that `visgeo run` or `vf-eval -s` wrote for one.")
