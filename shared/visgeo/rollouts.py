"""The record of one rollout, whichever program made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, field_validator

from visgeo import images
from visgeo.episodes.calls import Call, without_calls
from visgeo.episodes.results import answers_to
from visgeo.examples import Message, beside_provenance
from visgeo.redaction import without_evident_keys

STATUSES = ("answered", "unreadable", "cut_off", "api_error")


def without_open_reasoning(options: Mapping[str, Any]) -> dict[str, Any]:
    """Score `options` for a text that does not begin inside reasoning, whatever the chat template does."""
    return {**options, "starts_in_think": False} if options.get("starts_in_think") else dict(options)


def options_for_reply(options: Mapping[str, Any], split_off_reasoning: str) -> dict[str, Any]:
    """Score `options` for the text of a reply. If its reasoning has been split off, the text is all answer."""
    return without_open_reasoning(options) if split_off_reasoning else dict(options)


class Record(BaseModel):
    """The base of all saved records. Unknown keys are passed over, and a missing key takes its default."""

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
    message: Message | None = Field(default=None, exclude=True)  # as it came, if there are tools; a `Turn` saves it
    results: dict[str, Any] | None = None  # all that a detector found, with confidences; `text` has only the sure ones

    @field_validator("error")
    @classmethod
    def _without_keys(cls, error: str | None) -> str | None:
        """Other programs, and older releases, save an error as the server wrote it."""
        return error and without_evident_keys(error)


class Turn(Record):
    """One message of a model that had tools, with its calls and what the message cost."""

    message: Message  # as it came
    calls: list[Call] = []  # those that counted against the limit
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float | None = None

    def answers(self) -> list[Message]:
        """The messages that the model got for its calls, in OpenAI's chat format."""
        return answers_to(self.message, self.calls)


class BlindReply(Record):
    """The best constant reply and what it earns on an example, or why there is none."""

    reply: str | None = None
    reward: float | None = None
    problem: str | None = None


Blind = BlindReply  # its name in release 0.2.0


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
    completion: Completion  # the last message, with the tokens and the seconds of all turns
    scores: dict[str, float] = {}
    readable: bool = True
    blind: BlindReply | None = None  # None in runs of visgeo 0.1.0
    turns: list[Turn] = Field(default_factory=list)  # every message of a model that had tools, its last one too

    @property
    def calls(self) -> list[Call]:
        """The calls of all turns, in order."""
        calls = []
        for turn in self.turns:
            calls += turn.calls
        return calls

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
        """The text that the model returned, less any reasoning that a server split off.

        If the model had tools, calls are left out too, since the box of a zoom would pass for an answer.
        """
        if self.turns or self.provenance.arguments.get("tools"):
            return without_calls(self.completion.text, bool(self.options.get("starts_in_think")))
        return self.completion.text

    @property
    def error(self) -> str | None:
        """Why the request failed, or None if the model replied."""
        return self.completion.error

    @property
    def cut_off(self) -> bool:
        """Whether the reply was stopped at the token limit."""
        return self.completion.cut_off

    @property
    def input_tokens(self) -> int:
        """How many tokens the prompt took, or 0 if that was not reported."""
        return self.completion.input_tokens

    @property
    def output_tokens(self) -> int:
        """How many tokens the model wrote, or 0 if that was not reported."""
        return self.completion.output_tokens

    @property
    def unreadable(self) -> bool:
        """Whether no answer could be read in the reply."""
        return not self.readable

    @property
    def status(self) -> str:
        """How the rollout ended, as one of `STATUSES`."""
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
