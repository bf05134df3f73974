"""Examples, and where they came from. Nothing is read or drawn until it is asked for."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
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
LATE_TRUTH_KEY = "late_truth"  # holds the truth where a framework has no other place for one that is not known at once
TURNS_KEY = "tool_turns"  # holds the turns of a rollout that had tools under another framework
RESULT_KEYS = ("readable", "measures", "blind", LATE_TRUTH_KEY, TURNS_KEY)
RESERVED_KEYS = frozenset({"id", "facts", "score_options", "arguments", "index", *PROVENANCE_KEYS, *RESULT_KEYS})


def beside_provenance(facts: Mapping[str, Any]) -> dict[str, Any]:
    """`facts` as keys of `info`, where they can overwrite nothing that the core writes."""
    if RESERVED_KEYS.isdisjoint(facts):
        return dict(facts)
    free = {name: value for name, value in facts.items() if name not in RESERVED_KEYS}
    return free | {"facts": {name: value for name, value in facts.items() if name in RESERVED_KEYS}}


@dataclass(frozen=True)
class Question:
    """What is asked of one scene, and the right answer. Whatever is costly is a function, called when it is needed."""

    text: str
    truth: Any
    facts: dict[str, Any] = field(default_factory=dict)  # what reports can group by, such as the level
    picture: Callable[[], Image.Image | bytes] | None = None  # bytes are sent as they are
    score_options: Callable[[], dict[str, Any]] = dict  # those that differ between examples
    fields: Callable[[], dict[str, Any]] | None = None  # for a user's prompt; without them, `text` is final
    scene: Any = None  # what a generator knows of the picture, for a worked trace
    marks: Callable[[], list[list[int]]] | None = None  # the [x, y] of each mark on the picture, in its pixels
    unmarked: Callable[[], Image.Image] | None = None  # the picture at the size that is sent, without those marks
    paint_marks: Callable[[Image.Image], Image.Image] | None = None  # adds them to an RGB copy of the scene of any size
    original: Callable[[], Image.Image] | None = None  # the scene before any shrinking and without marks, for zooming

    @property
    def for_tools(self) -> tuple[str, ...]:
        """The names of those of its functions that only tools call."""
        return tuple(name for name in ("unmarked", "paint_marks", "original") if getattr(self, name))


@dataclass(frozen=True)
class Drawn:
    """All that a rollout needs of an example, as plain values that one process can send to another."""

    text: str
    truth: Any
    facts: dict[str, Any]
    score_options: dict[str, Any]
    picture: bytes
    for_tools: tuple[str, ...] = ()  # the functions for tools that its question has


@dataclass(frozen=True)
class Split:
    """The examples of one subset, each made from its index when it is asked for."""

    origin: Origin
    count: int
    id_at: Callable[[int], str]
    question_at: Callable[[int], Question]
    is_costly: bool = False  # `question_at` takes about as long as drawing, so nothing calls it just to list examples

    def select(self, indices: Any) -> "Split":
        """The split of the examples at `indices`, in that order."""
        return replace(
            self,
            count=len(indices),
            id_at=lambda index: self.id_at(int(indices[index])),
            question_at=lambda index: self.question_at(int(indices[index])),
        )

    def positions(self, ids: Collection[str]) -> dict[str, int]:
        """Where each of `ids` stands. Those that the split lacks are left out."""
        wanted = set(ids)
        positions = {}
        for index in range(self.count):
            example_id = self.id_at(index)
            if example_id in wanted:
                positions[example_id] = index
                if len(positions) == len(wanted):
                    break
        return positions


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
    """A prompt in OpenAI's chat format: any system message, and a user message with `text` and any image."""
    content: Any = text
    if image_url is not None:
        content = [{"type": "image_url", "image_url": {"url": image_url}}, {"type": "text", "text": text}]
        content = content if image_first else content[::-1]
    system = [{"role": "system", "content": system_prompt}] if system_prompt else []
    return [*system, {"role": "user", "content": content}]


def image_url_in(content: Any) -> str | None:
    """The inline image of a message's content. An address elsewhere is never followed."""
    for part in content if isinstance(content, list) else ():
        image = part.get("image_url") if isinstance(part, dict) else None
        url = image.get("url") if isinstance(image, dict) else image
        if isinstance(url, str) and url.startswith("data:image/"):
            return url
    return None


class Example:
    """One question about one scene, with its truth. Its picture is drawn or read when it is first used."""

    def __init__(self, examples: "Examples", index: int) -> None:
        self._examples = examples
        self._index = index
        self._question: Question | None = None
        self._encoded: bytes | None = None
        self._posing = threading.Lock()
        self._encoding = threading.Lock()

    def __repr__(self) -> str:
        return f"<Example {self.id}>"

    @property
    def id(self) -> str:
        """The name of the example's scene, which is the same under every question."""
        return self._examples.split.id_at(self._index)

    @property
    def environment(self) -> str:
        """The name of the environment that the example belongs to."""
        return self._examples.info["environment"]

    @property
    def config(self) -> Config:
        """The arguments with which the example was loaded."""
        return self._examples.config

    @property
    def variant(self) -> dict[str, Any]:
        """The arguments that say what the example's id stands for. Unlike `info`, this never opens the picture."""
        return self._examples.split.origin.variant

    @property
    def question(self) -> Question:
        """The question as it is asked, in the words of the user's own prompt if there is one."""
        with self._posing:  # a costly one is worked out once, however many rollouts ask at a time
            if self._question is None:
                question, config = self._examples.split.question_at(self._index), self._examples.config
                if isinstance(config, PromptConfig) and config.prompt and question.fields:
                    question = replace(question, text=config.own_question(self._named(question.fields)))
                self._question = question
            return self._question

    @property
    def prompt(self) -> str:
        """The text that the model gets: the question's, and a description of any tools that it calls in text."""
        return self.config.with_tools_described(self.question.text)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The schemas of the tools that the model may call, in OpenAI's form. Without `tools`, there are none."""
        return self.config.tool_schemas()

    @property
    def truth(self) -> Any:
        """The right answer, as `score()` takes it."""
        return self.question.truth

    @property
    def facts(self) -> dict[str, Any]:
        """What is known of the example beside its truth. To list its `marks`, this draws a picture that has any."""
        if self.question.marks is None:
            return self.question.facts
        return self.question.facts | {"marks": self._named(self.question.marks)}

    @property
    def score_options(self) -> dict[str, Any]:
        """What to pass to `score()` beside the reply and the truth."""
        return self._examples.config.score_options() | self._named(self.question.score_options)

    @property
    def info(self) -> dict[str, Any]:
        """The example's id, where it came from, its facts and its score options."""
        facts = beside_provenance(self.facts)
        return {"id": self.id, **self._examples.info, **facts, "score_options": self.score_options}

    @property
    def answer(self) -> str:
        """The right reply, as a model should write it."""
        reply = self.shown_answer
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

    def draw(self) -> Drawn:
        """Works out everything about an example that has a picture, for `use_drawn` in another process."""
        picture = self.image_bytes
        assert picture is not None
        question = self.question
        options = self._named(question.score_options)
        return Drawn(question.text, self.truth, self.facts, options, picture, question.for_tools)

    def use_drawn(self, drawn: Drawn) -> None:
        """Takes over what another process has worked out for this example."""
        # The question is made in this process too only if a tool needs more than the picture that was sent.
        whole = cache(partial(self._examples.split.question_at, self._index))

        def call(name: str, *arguments: Any) -> Any:
            return getattr(whole(), name)(*arguments)

        for_tools: dict[str, Any] = {name: partial(call, name) for name in drawn.for_tools}
        self._encoded = drawn.picture
        self._question = Question(
            drawn.text, drawn.truth, drawn.facts, lambda: drawn.picture, lambda: drawn.score_options, **for_tools
        )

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
        """The picture as the model gets it, or None if the question has none."""
        encoded = self.image_bytes
        return None if encoded is None else images.as_seen(encoded)

    @property
    def shots(self) -> list["Example"]:
        """The solved train examples that come before this one's question. It is never among them."""
        wanted = self.config.shots
        others = [shot for shot in self._examples.shots if shot.id != self.id]
        if len(others) < wanted:
            raise VisgeoError(f"shots={wanted} needs as many train examples beside {self.id}. Lower shots.")
        return others[:wanted]

    @property
    def shown_answer(self) -> str:
        """The right reply as an earlier turn shows it. A chat template opens no reasoning there."""
        return self._examples.teacher.answer(self.truth, self.score_options)

    def _asking(self, text: str, system_prompt: str | None = None) -> list[Message]:
        encoded = self.image_bytes
        url = None if encoded is None else images.to_data_url(encoded)
        return chat_messages(text, url, system_prompt, self.image_first)

    def messages(self) -> list[Message]:
        """The prompt in OpenAI's chat format: any system message, two messages for each shot, and the question."""
        *messages, question = self._asking(self.prompt, self.config.system_prompt)
        for shot in self.shots:
            messages += [*shot._asking(shot.question.text), {"role": "assistant", "content": shot.shown_answer}]
        return [*messages, question]

    def text_messages(self) -> list[Message]:
        """The prompt without shots and with plain strings as content, for frameworks that carry the image beside it."""
        return chat_messages(self.prompt, None, self._examples.config.system_prompt)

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
    shots: Sequence[Example] = field(default=(), compare=False)  # with a spare, for when one of them is asked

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
