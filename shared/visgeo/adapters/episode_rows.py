"""What a row holds of an example with tools, and the toolbox that another process makes of that."""

import json
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache, partial
from typing import Any

from PIL import Image
from pydantic import BaseModel, ConfigDict

from visgeo import images
from visgeo.benchmark import find
from visgeo.config import Config
from visgeo.episodes.arguments import ToolConfig, with_tools
from visgeo.episodes.toolbox import Toolbox
from visgeo.errors import Problems, VisgeoError, log
from visgeo.examples import Example, Question, Split

_RECENT_QUESTIONS = 64  # the rollouts of one example run close together


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    environment: str
    arguments: str  # JSON
    subset: str
    revision: str
    id: str
    for_tools: tuple[str, ...]  # what its question has beside the picture that is sent, such as its `original`


def record_of(example: Example, arguments: Mapping[str, Any] | None = None) -> str:
    """A text from which `toolbox_for` makes the tools of `example`. It holds no truth.

    `arguments` load the example's data in another process. By default they are those that it was loaded with.
    """
    given = dict(arguments or example.config.given())
    given.pop("ids", None)  # a long list would stand in every row
    info = example.info
    return _Record(
        environment=example.environment,
        arguments=json.dumps(given),
        subset=info["subset"],
        revision=info["revision"],
        id=example.id,
        for_tools=example.question.for_tools,
    ).model_dump_json()


def check_native(config: Config, trainer: str) -> None:
    """Raises if `config` has tools in text style, which `trainer` has no way to answer."""
    helped = with_tools(config)
    if helped is not None and helped.tool_style != "native":
        raise VisgeoError(
            f'{trainer} takes native tool calls only. Set tool_style="native", and train a model whose chat '
            "template renders tools."
        )


@cache
def _config(environment: str, arguments: str) -> ToolConfig:
    config = find(environment).config.parse(json.loads(arguments))
    assert isinstance(config, ToolConfig)
    return config


@cache
def _source(environment: str, arguments: str, subset: str, revision: str) -> Split | str:
    """The examples that rows were made from, or why this machine lacks them."""
    try:
        data = find(environment).open(json.loads(arguments), Problems()).data
        split = data.eval if subset == "eval" else data.train()
    except VisgeoError as error:
        return str(error)
    return split if split.origin.revision == revision else "It has changed since then."


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _source_of(record: _Record) -> Split | str:
    return _source(record.environment, record.arguments, record.subset, record.revision)


def _unusable(record: _Record, reason: str) -> VisgeoError:
    return VisgeoError(
        f"The tools of {record.id} need the data that its row was made from. {reason} "
        "Give every machine that data at the same path, or export again."
    )


@lru_cache(maxsize=_RECENT_QUESTIONS)
def _whole_question(record: _Record) -> Question:
    split = _source_of(record)
    if isinstance(split, str):
        raise _unusable(record, split)
    position = split.positions([record.id]).get(record.id)
    if position is None:
        raise _unusable(record, "It no longer has that example.")
    return split.question_at(position)


def _from_source(record: _Record, name: str, *arguments: Any) -> Any:
    return getattr(_whole_question(record), name)(*arguments)


def _within_reach(record: _Record) -> tuple[str, ...]:
    """Those of the record's `for_tools` that can be had. As on an `hf` export, only the original can be spared."""
    source = _source_of(record) if record.for_tools else None
    if not isinstance(source, str):
        return record.for_tools
    if record.for_tools != ("original",):
        raise _unusable(record, source)
    _warn_once(f"A zoom can't show what shrinking lost, without the data that the rows were made from. {source}")
    return ()


class _RowExample(Example):
    """As much of an example as tools use. Its source is read only for what the row's picture can't give."""

    def __init__(self, record: _Record, picture: images.ImageSource | None) -> None:
        self._record = record
        self._picture = picture
        self._for_tools = _within_reach(record)

    # The rollouts of one row are equal, so that they share a decoded original.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, _RowExample) and other._record == self._record

    def __hash__(self) -> int:
        return hash(self._record)

    @property
    def id(self) -> str:
        return self._record.id

    @cached_property
    def question(self) -> Question:
        functions: dict[str, Any] = {name: partial(_from_source, self._record, name) for name in self._for_tools}
        return Question("", None, **functions)

    @property
    def image(self) -> Image.Image:
        picture = self._picture
        if picture is None:
            drawn = _from_source(self._record, "picture")
            picture = drawn if isinstance(drawn, bytes) else images.encode(drawn)
        return images.as_seen(picture)


def config_in(record: str) -> ToolConfig:
    """The arguments that a `record_of` holds."""
    known = _Record.model_validate_json(record)
    return _config(known.environment, known.arguments)


def toolbox_for(record: str, picture: images.ImageSource | None) -> Toolbox:
    """New tools for one rollout of a row, from its `record_of` and its `picture` as the model got it."""
    return Toolbox(_RowExample(_Record.model_validate_json(record), picture), config_in(record))
