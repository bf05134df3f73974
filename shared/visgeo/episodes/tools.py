"""What a tool is, and the checks of arguments that tools share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from PIL import Image

from visgeo.episodes.calls import BadCall, json_in
from visgeo.episodes.canvas import WHOLE, Canvas, Window
from visgeo.episodes.frames import Frame
from visgeo.images import Size

_HUGE = 1e15  # past every picture, yet safe to compute with


class Result(NamedTuple):
    """What a tool gives for a good call."""

    text: str
    picture: Image.Image
    window: Window = WHOLE  # the part of the question's picture that `picture` shows
    points: Sequence[Sequence[float]] = ()  # those that the call named, in fractions of the question's picture


class Tool:
    """Something that a model can do to a picture. Each episode makes its own, which may remember earlier calls.

    An environment lists its tools in `TOOLS` of its `ToolConfig`.
    """

    function: ClassVar[str]  # the name by which a model calls it

    def __init__(self, canvas: Canvas, frame: Frame) -> None:
        self.canvas = canvas
        self.frame = frame

    @classmethod
    def description(cls, frame: Frame) -> str:
        """Tells a model what the tool does."""
        raise NotImplementedError

    @classmethod
    def parameters(cls, frame: Frame) -> dict[str, Any]:
        """The JSON schema of the tool's arguments."""
        raise NotImplementedError

    @classmethod
    def schema(cls, frame: Frame, max_calls: int) -> dict[str, Any]:
        """The tool in OpenAI's form, for a model that may make `max_calls` calls to all its tools together."""
        description = f"{cls.description(frame)} All your tools together allow {max_calls} call(s)."
        function = {"name": cls.function, "description": description, "parameters": cls.parameters(frame)}
        return {"type": "function", "function": function}

    @classmethod
    def trial_arguments(cls, frame: Frame, size: Size) -> dict[str, Any]:
        """The arguments of a good call on any picture of this `size`, which the baseline makes."""
        raise NotImplementedError

    def run(self, arguments: Mapping[str, Any]) -> Result:
        """Carries out a call. Raises `BadCall`, and changes nothing, if its `arguments` make no sense."""
        raise NotImplementedError


def unquoted(value: Any) -> Any:
    """What `value` spells, if it is JSON in a string. Some servers hand every argument over as text."""
    if isinstance(value, str):
        with suppress(BadCall):
            return json_in(value)
    return value


def numbers_in(value: Any, count: int) -> list[float] | None:
    """`value` if it is a list of `count` finite numbers, and else None."""
    if not isinstance(value, list) or len(value) != count:
        return None
    for number in value:
        if type(number) not in (int, float) or not -_HUGE < number < _HUGE:
            return None
    return value
