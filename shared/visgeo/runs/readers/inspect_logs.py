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
from visgeo.errors import VisgeoError, first_line
from visgeo.rollouts import Rollout
from visgeo.runs.readers.base import Foreign, Run, numbers_in, parsed, rollout_from, usable_settings
from visgeo.runs.record import Settings

_JSON_OPENING = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_ATTACHMENT = "attachment://"
_OUT_OF_TOKENS = ("max_tokens", "model_length")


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
    output_tokens: int = 0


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
        """Inspect keeps long texts and pictures apart from the messages."""
        if isinstance(value, str):
            return self.attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, dict):
            return {name: self.resolved(one) for name, one in value.items()}
        return [self.resolved(one) for one in value] if isinstance(value, list) else value

    def question(self) -> Any:
        asked = [message.get("content") for message in self.messages if message.get("role") == "user"]
        content = self.resolved(asked[-1]) if asked else ""
        if not isinstance(content, list):
            return content
        return [part | {"image_url": part.get("image")} for part in content if isinstance(part, dict)]

    def completion(self) -> dict[str, Any]:
        if self.error or not self.output.choices:
            return {"error": str((self.error or {}).get("message") or "no reply")}
        choice, usage = self.output.choices[0], self.output.usage or _Usage()
        message = self.resolved(choice.message)
        return {
            "text": content_text(message.get("content")),
            "reasoning": split_off_reasoning(message),
            "cut_off": choice.stop_reason in _OUT_OF_TOKENS,
            "seconds": self.output.time,
            **usage.model_dump(),
        }


def is_log(path: Path) -> bool:
    """Whether Inspect wrote the file `path`."""
    if path.suffix != ".json":
        return path.suffix == ".eval"
    with path.open("rb") as file:
        return bool(_JSON_OPENING.match(file.read(200)))


class InspectRun(Run):
    @property
    def location(self) -> Path:
        return self.path

    @cached_property
    def _document(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes())

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        try:
            import_module("zipfile_zstd")  # Inspect installs it, and it teaches zipfile their compression
        except ImportError:
            raise VisgeoError(f'Reading {self.path} needs Inspect. Run `pip install ".[inspect]"`.') from None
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
            raise VisgeoError(f"{self.path} is no whole Inspect log ({first_line(error)}). Remove it.") from None
        self._shared_info = spec.metadata or {}
        return usable_settings(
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

    def _rollout(self, saved: Any) -> Rollout:
        sample = _Sample.model_validate(saved)
        if "scoring_version" not in self._shared_info:
            raise Foreign
        score = (sample.scores or {}).get("visgeo_scorer")
        scores = numbers_in(score.value) if score and isinstance(score.value, dict) else {}
        return rollout_from(
            self._shared_info | sample.metadata | {"id": str(sample.id)},
            sample.question(),
            sample.completion(),
            truth=parsed(str(sample.resolved(sample.target))),
            scores=scores,
            readable=score is None or score.answer is not None or any(scores.values()),
        )
