"""The record of one rollout, whichever program made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from visgeo import images
from visgeo.examples import beside_provenance

STATUSES = ("answered", "unreadable", "cut_off", "api_error")


def without_open_reasoning(options: Mapping[str, Any]) -> dict[str, Any]:
    """Score `options` for a text that does not begin inside reasoning, whatever the chat template does."""
    return {**options, "starts_in_think": False} if options.get("starts_in_think") else dict(options)


def options_for_reply(options: Mapping[str, Any], split_off_reasoning: str) -> dict[str, Any]:
    """Score `options` for the text of a reply. If its reasoning has been split off, the text is all answer."""
    return without_open_reasoning(options) if split_off_reasoning else dict(options)


class Record(BaseModel):
    """Unknown keys are passed over, and a key that an older file lacks takes its default."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Provenance(Record):
    """Where a rollout's example came from, and how it was scored."""

    environment: str
    subset: str = "eval"
    source: str
    dataset: str
    revision: str
    variant: dict[str, Any] = {}
    fallback: bool = False
    scoring_version: int
    arguments: dict[str, Any] = {}  # these load the same data again


class Completion(Record):
    """What a model returned. An empty text is a reply too; only a request with no completion has an `error`."""

    text: str = ""
    reasoning: str = ""  # where a server has split it off
    cut_off: bool = False
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float | None = None
    measures: dict[str, float] = {}  # read from log-probabilities


class Blind(Record):
    """The best constant reply and what it earns on an example, or why there is none."""

    reply: str | None = None
    reward: float | None = None
    problem: str | None = None


class Rollout(Record):
    """One answer to one example. Provenance, the example's facts and the results are kept apart."""

    id: str
    number: int = Field(0, ge=0, lt=2**20)  # among the example's rollouts
    provenance: Provenance
    facts: dict[str, Any] = {}
    truth: Any = None
    score_options: dict[str, Any] = {}
    prompt: str = ""
    picture: str | Path | None = None  # a data URL, or a file of the run
    completion: Completion
    scores: dict[str, float] = {}
    readable: bool = True
    blind: Blind | None = None  # None in runs of visgeo 0.1.0

    @property
    def info(self) -> dict[str, Any]:
        """Provenance, facts and measures as one dict, in the shape of an example's `info`."""
        own = {"id": self.id, **vars(self.provenance), "score_options": self.score_options, "readable": self.readable}
        return beside_provenance(self.facts | self.completion.measures) | own

    @property
    def options(self) -> dict[str, Any]:
        """What to pass to `score()` beside `reply` and `truth`."""
        return options_for_reply(self.score_options, self.completion.reasoning)

    @property
    def reply(self) -> str:
        return self.completion.text

    @property
    def error(self) -> str | None:
        return self.completion.error

    @property
    def cut_off(self) -> bool:
        return self.completion.cut_off

    @property
    def input_tokens(self) -> int:
        return self.completion.input_tokens

    @property
    def output_tokens(self) -> int:
        return self.completion.output_tokens

    @property
    def unreadable(self) -> bool:
        return not self.readable

    @property
    def status(self) -> str:
        """One of `STATUSES`."""
        if self.error is not None:
            return "api_error"
        if self.cut_off:
            return "cut_off"
        return "answered" if self.readable else "unreadable"

    def image_bytes(self) -> bytes | None:
        """The PNG or JPEG that the model saw, if there was one and the run still holds it."""
        if isinstance(self.picture, Path):
            return self.picture.read_bytes() if self.picture.is_file() else None
        return images.data_url_bytes(self.picture) if self.picture else None

    def image(self) -> Image.Image | None:
        """The picture of `image_bytes`."""
        encoded = self.image_bytes()
        return None if encoded is None else images.as_seen(encoded)
