"""Reads Inspect's logs, in its `.eval` and its JSON format."""

import json
import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from visgeo.answers import content_text, split_off_reasoning
from visgeo.episodes import TOOL_METRICS
from visgeo.errors import VisgeoError, first_line
from visgeo.examples import LATE_TRUTH_KEY, TURNS_KEY
from visgeo.models.finish_reasons import is_cut_off
from visgeo.rollouts import Rollout
from visgeo.runs.readers.base import Foreign, Run, numbers_in, parsed, rollout_from, valid_settings
from visgeo.runs.readers.turns import with_turns
from visgeo.runs.record import Settings

_JSON_OPENING = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_ATTACHMENT = "attachment://"


class UnreadableLog(VisgeoError):
    """A log can't be opened, so it is unknown whose it is."""


class _Dataset(BaseModel):
    sample_ids: list[Any] | None = None


class _Spec(BaseModel):
    model: str
    model_generate_config: dict[str, Any] = {}
    dataset: _Dataset = _Dataset()
    config: dict[str, Any] = {}
    metadata: dict[str, Any] | None = None


class _Header(BaseModel):
    eval: _Spec


class _Choice(BaseModel):
    message: dict[str, Any]
    stop_reason: str | None = None


class _Usage(BaseModel):
    input_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    output_tokens: int = 0

    @property
    def all_input_tokens(self) -> int:
        """All tokens of the prompt. Inspect takes the cached ones out of `input_tokens`."""
        return self.input_tokens + (self.input_tokens_cache_read or 0) + (self.input_tokens_cache_write or 0)


class _Output(BaseModel):
    choices: list[_Choice] = []
    usage: _Usage | None = None
    time: float | None = None


class _Score(BaseModel):
    value: Any
    answer: str | None = None


class _Sample(BaseModel):
    id: str | int
    target: Any = None
    messages: list[dict[str, Any]] = []
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] = {}
    error: dict[str, Any] | None = None
    attachments: dict[str, str] = {}

    def resolved(self, value: Any) -> Any:
        """`value` with its attachments filled in. Inspect keeps long texts and pictures apart."""
        if isinstance(value, str):
            return self.attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, dict):
            return {name: self.resolved(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        return value

    def _content_of(self, message: dict[str, Any]) -> Any:
        content = self.resolved(message.get("content"))
        if not isinstance(content, list):
            return content
        return [part | {"image_url": part.get("image")} for part in content if isinstance(part, dict)]

    def _prompt_length(self) -> int:
        """How many messages come before the first that the model wrote."""
        for position, message in enumerate(self.messages):
            if message.get("source") == "generate":
                return position
        return len(self.messages)

    def question(self) -> Any:
        prompt = self.messages[: self._prompt_length()] if TURNS_KEY in self.metadata else self.messages
        asked = [message for message in prompt if message.get("role") == "user"]
        return self._content_of(asked[-1]) if asked else ""

    def after_prompt(self) -> Iterator[dict[str, Any]]:
        for message in self.messages[self._prompt_length() :]:
            yield message | {"content": self._content_of(message)}

    def completion(self) -> dict[str, Any]:
        if self.error or not self.output.choices:
            return {"error": str((self.error or {}).get("message") or "no reply")}
        choice, usage = self.output.choices[0], self.output.usage or _Usage()
        message = self.resolved(choice.message)
        return {
            "text": content_text(message.get("content")),
            "reasoning": split_off_reasoning(message),
            "cut_off": is_cut_off(choice.stop_reason),
            "seconds": self.output.time,
            "input_tokens": usage.all_input_tokens,
            "output_tokens": usage.output_tokens,
        }


def is_log(path: Path) -> bool:
    """Whether Inspect wrote the file `path`."""
    if path.suffix != ".json":
        return path.suffix == ".eval"
    with path.open("rb") as file:
        return bool(_JSON_OPENING.match(file.read(200)))


class InspectRun(Run):
    """A run that Inspect saved, as one log file."""

    @property
    def location(self) -> Path:
        """The log file itself, since one folder can hold many logs."""
        return self.path

    @cached_property
    def _document(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes())

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        try:
            import_module("zipfile_zstd")  # Inspect installs it, and it teaches zipfile their compression
        except ImportError:
            raise UnreadableLog(f'Reading {self.path} needs Inspect. Run `pip install ".[inspect]"`.') from None
        return zipfile.ZipFile(self.path)

    @cached_property
    def _sample_files(self) -> list[str]:
        return sorted({name for name in self._archive.namelist() if name.startswith("samples/")})

    def _read_settings(self) -> Settings:
        try:
            if self.path.suffix == ".json":
                header = self._document
            else:
                finished = "header.json" in self._archive.namelist()
                header = json.loads(self._archive.read("header.json" if finished else "_journal/start.json"))
            spec = _Header.model_validate(header).eval
        except (json.JSONDecodeError, ValidationError, zipfile.BadZipFile, KeyError) as error:
            raise UnreadableLog(f"{self.path} is no whole Inspect log ({first_line(error)}). Remove it.") from None
        self._shared_info = spec.metadata or {}
        return valid_settings(
            model=spec.model,
            sampling=spec.model_generate_config,
            examples=len(spec.dataset.sample_ids or ()),
            rollouts_per_example=spec.config.get("epochs") or 1,
        )

    def _text_at(self, position: int) -> bytes:
        if self.path.suffix == ".json":
            return json.dumps(self._document["samples"][position]).encode()
        return self._archive.read(self._sample_files[position])

    def _texts(self) -> Iterator[tuple[int, bytes]]:
        samples = self._document.get("samples") if self.path.suffix == ".json" else self._sample_files
        for position in range(len(samples or ())):
            yield position, self._text_at(position)

    def notes(self) -> list[str]:
        """The notes of any run, and one on replies for which Inspect did not keep why they ended."""
        notes = super().notes()
        if self.counts["unknown_end"]:
            notes.append(
                f"{self.counts['unknown_end']:,} reply(s) ended for a reason that Inspect did not keep. They are "
                "scored, though the server may have broken them off. `visgeo run` tells the two apart."
            )
        return notes

    def _rollout(self, saved: Any) -> Rollout:
        sample = _Sample.model_validate(saved)
        if "scoring_version" not in self._shared_info:
            raise Foreign
        if sample.output.choices and sample.output.choices[0].stop_reason == "unknown":
            self.counts["unknown_end"] += 1
        score = (sample.scores or {}).get("visgeo_scorer")
        scores = {}
        if score and isinstance(score.value, dict):
            scores = numbers_in(score.value)
        for name in TOOL_METRICS:  # a call is no answer
            scores.pop(name, None)
        rollout = rollout_from(
            self._shared_info | sample.metadata | {"id": str(sample.id)},
            sample.question(),
            sample.completion(),
            truth=parsed(str(sample.resolved(sample.target or sample.metadata.get(LATE_TRUTH_KEY, "")))),
            scores=scores,
            readable=score is None or score.answer is not None or any(scores.values()),
        )
        return with_turns(rollout, sample.resolved(sample.metadata.get(TURNS_KEY)), sample.after_prompt())
