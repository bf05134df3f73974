"""Examples, and where they came from. Nothing is read or drawn until it is asked for."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

from PIL import Image

from visgeo import images
from visgeo.config import Config
from visgeo.errors import VisgeoError
from visgeo.inputs.origin import Origin as Origin
from visgeo.prompts import PromptConfig

Message = dict[str, Any]


# The keys of `info` that the core writes. A fact with one of these names is kept under `info["facts"]`.
PROVENANCE_KEYS = ("environment", "subset", "source", "dataset", "revision", "variant", "fallback", "scoring_version")
RESULT_KEYS = ("readable", "measures", "blind")
RESERVED_KEYS = frozenset({"id", "facts", "score_options", "arguments", "index", *PROVENANCE_KEYS, *RESULT_KEYS})


def beside_provenance(facts: Mapping[str, Any]) -> dict[str, Any]:
    """`facts` as keys of `info`, where they can overwrite nothing that the core writes."""
    if RESERVED_KEYS.isdisjoint(facts):
        return dict(facts)
    free = {name: value for name, value in facts.items() if name not in RESERVED_KEYS}
    return free | {"facts": {name: value for name, value in facts.items() if name in RESERVED_KEYS}}


@dataclass(frozen=True)
class Question:
    text: str
    truth: Any
    facts: dict[str, Any] = field(default_factory=dict)
    picture: Callable[[], Image.Image | bytes] | None = None  # bytes are sent as they are
    score_options: Callable[[], dict[str, Any]] = dict  # those that differ between examples
    fields: Callable[[], dict[str, Any]] | None = None  # for a user's prompt; without them, `text` is final
    scene: Any = None  # what a generator knows of the picture, for a worked trace


@dataclass(frozen=True)
class Split:
    origin: Origin
    count: int
    id_at: Callable[[int], str]
    question_at: Callable[[int], Question]

    def select(self, indices: Any) -> "Split":
        return replace(
            self,
            count=len(indices),
            id_at=lambda index: self.id_at(int(indices[index])),
            question_at=lambda index: self.question_at(int(indices[index])),
        )

    def positions(self, ids: Collection[str]) -> dict[str, int]:
        """Where each of `ids` stands. Those that the split lacks are left out."""
        wanted, found = set(ids), {}
        for index in range(self.count):
            if (name := self.id_at(index)) in wanted:
                found[name] = index
                if len(found) == len(wanted):
                    break
        return found


@dataclass(frozen=True)
class Data:
    """What an environment's `load` returns. The two splits share no example."""

    format: str
    eval: Split
    train: Callable[[], Split]
    labels: Sequence[str] = ()
    blind_reply: str | None = None  # where it was fitted beforehand, as for an export
    fallback: bool = False  # the built-in data stands in for a hub that was not reached


def chat_messages(
    text: str, image_url: str | None, system_prompt: str | None, image_first: bool = True
) -> list[Message]:
    content: Any = text
    if image_url is not None:
        content = [{"type": "image_url", "image_url": {"url": image_url}}, {"type": "text", "text": text}]
        content = content if image_first else content[::-1]
    system = [{"role": "system", "content": system_prompt}] if system_prompt else []
    return [*system, {"role": "user", "content": content}]


def image_url_in(content: Any) -> str | None:
    """The inline image of a message's content. An address elsewhere is never followed."""
    for part in content if isinstance(content, list) else ():
        found = part.get("image_url") if isinstance(part, dict) else None
        url = found.get("url") if isinstance(found, dict) else found
        if isinstance(url, str) and url.startswith("data:image/"):
            return url
    return None


class Example:
    def __init__(self, examples: "Examples", index: int) -> None:
        self._examples = examples
        self._index = index
        self._question: Question | None = None
        self._encoded: bytes | None = None
        self._encoding = threading.Lock()

    def __repr__(self) -> str:
        return f"<Example {self.id}>"

    @property
    def id(self) -> str:
        return self._examples.split.id_at(self._index)

    @property
    def question(self) -> Question:
        if self._question is None:
            question, config = self._examples.split.question_at(self._index), self._examples.config
            if isinstance(config, PromptConfig) and config.prompt and question.fields:
                question = replace(question, text=config.own_question(self._named(question.fields)))
            self._question = question
        return self._question

    @property
    def truth(self) -> Any:
        return self.question.truth

    @property
    def score_options(self) -> dict[str, Any]:
        """What to pass to `score()` beside the reply and the truth."""
        return self._examples.config.score_options() | self._named(self.question.score_options)

    @property
    def info(self) -> dict[str, Any]:
        """The example's id, where it came from, its facts and its score options."""
        facts = beside_provenance(self.question.facts)
        return {"id": self.id, **self._examples.info, **facts, "score_options": self.score_options}

    @property
    def answer(self) -> str:
        """The right reply, as a model should write it."""
        reply = self._examples.teacher.answer(self.truth, self.score_options)
        return "</think>" + reply if self._examples.config.starts_in_think else reply

    @property
    def worked_answer(self) -> str:
        """`answer` after a short trace in `<think>`, where there is anything to work out."""
        teacher = self._examples.teacher
        if teacher.trace is None:
            return self.answer
        return f"<think>\n{teacher.trace(self)}\n</think>\n{teacher.answer(self.truth, self.score_options)}"

    @property
    def image_first(self) -> bool:
        """Whether the picture stands before the text."""
        config = self._examples.config
        return not isinstance(config, PromptConfig) or config.image_first

    def use_picture(self, encoded: bytes) -> None:
        """Takes `encoded` as the example's picture, which was drawn earlier or in another process."""
        self._encoded = encoded

    @property
    def image_bytes(self) -> bytes | None:
        """The PNG or JPEG that the model gets. It is made once, however many rollouts ask at a time."""
        make = self.question.picture
        if make is None:
            return None

        def encoded() -> bytes:
            picture = make()
            return picture if isinstance(picture, bytes) else images.encode(picture)

        with self._encoding:
            if self._encoded is None:
                self._encoded = self._named(encoded)
            return self._encoded

    @property
    def image(self) -> Image.Image | None:
        encoded = self.image_bytes
        return None if encoded is None else images.as_seen(encoded)

    def messages(self) -> list[Message]:
        """The prompt in OpenAI's chat format."""
        encoded = self.image_bytes
        url = None if encoded is None else images.to_data_url(encoded)
        return chat_messages(self.question.text, url, self._examples.config.system_prompt, self.image_first)

    def text_messages(self) -> list[Message]:
        """The prompt with plain strings as content, for frameworks that carry the image beside it."""
        return chat_messages(self.question.text, None, self._examples.config.system_prompt)

    def _named(self, read: Callable[[], Any]) -> Any:
        try:
            return read()
        except VisgeoError as error:
            raise VisgeoError(f"Example {self.id} of {self._examples.split.origin.dataset}: {error}") from None


def _no_answer(truth: Any, options: Mapping[str, Any]) -> str:
    raise VisgeoError("These examples belong to no benchmark, so they have no answer. Get them from `examples()`.")


@dataclass(frozen=True)
class Teacher:
    """How a benchmark writes the replies that a model should learn."""

    answer: Callable[[Any, Mapping[str, Any]], str] = _no_answer
    trace: Callable[[Example], str] | None = None


@dataclass(frozen=True, repr=False)
class Examples(Sequence[Example]):
    """A lazy sequence. `info` is what all its examples have in common."""

    split: Split
    config: Config
    info: dict[str, Any]
    teacher: Teacher = field(default_factory=Teacher, compare=False)

    def __repr__(self) -> str:
        return f"<{len(self)} examples of {self.split.origin.dataset}>"

    def __len__(self) -> int:
        return self.split.count

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "Examples": ...
    def __getitem__(self, index: int | slice) -> "Example | Examples":
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return replace(self, split=self.split.select(chosen))
        return Example(self, chosen)
