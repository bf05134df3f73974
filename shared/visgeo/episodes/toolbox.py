"""Carries out the calls of one episode, and counts them."""

from collections.abc import Iterator
from typing import Any

from visgeo import images
from visgeo.episodes.arguments import ToolConfig, with_tools
from visgeo.episodes.calls import (
    LONGEST_CALL,
    Asked,
    BadCall,
    Call,
    as_text,
    json_in,
    native_calls,
    read_native,
    text_calls,
)
from visgeo.episodes.canvas import WHOLE, Canvas, Shown
from visgeo.episodes.results import USED_UP
from visgeo.episodes.tools import Result, Tool
from visgeo.errors import brief
from visgeo.examples import Example, Message

_LONGEST_NAME = 100


class Toolbox:
    """The tools of one episode. Nothing is read or drawn before the first call."""

    def __init__(self, example: Example, config: ToolConfig) -> None:
        self.config = config
        self.calls: list[Call] = []
        self._example = example
        self._canvas: Canvas | None = None
        self._tools: dict[str, Tool] = {}

    @property
    def calls_left(self) -> int:
        """How many more calls will be carried out."""
        return self.config.max_tool_calls - len(self.calls)

    def asked_in(self, message: Message) -> Iterator[Asked]:
        """The calls that `message` makes. Native ones count in either style, since some servers parse the text."""
        entries = native_calls(message)
        if entries or self.config.tool_style == "native":
            return map(read_native, entries)
        return text_calls(message, self.config.starts_in_think)

    def _tool_named(self, name: str) -> Tool:
        offered = self.config.offered_tools
        if name not in offered:
            cause = f"There is no tool {brief(name)}." if name else 'The call has no "name".'
            raise BadCall(f"{cause} You can call {' or '.join(offered)}.")
        if self._canvas is None:
            self._canvas = Canvas(self._example)
        if name not in self._tools:
            self._tools[name] = offered[name](self._canvas, self.config.tool_frame)
        return self._tools[name]

    def _fields_of(self, result: Result, canvas: Canvas) -> dict[str, Any]:
        canvas.shown.append(Shown(result.window, result.picture.size))
        return {
            "text": result.text,
            "picture": images.encode(result.picture),
            "picture_number": len(canvas.shown) - 1,
            "box": None if result.window == WHOLE else list(result.window),
            "points": [list(point) for point in result.points],
        }

    def _outcome(self, name: str, written: str) -> dict[str, Any]:
        try:
            arguments = json_in(written)
            tool = self._tool_named(name)
            if not isinstance(arguments, dict):
                raise BadCall("The arguments must be a JSON object.")
            return {"is_good": True, **self._fields_of(tool.run(arguments), tool.canvas)}
        except BadCall as problem:
            return {"is_good": False, "text": f"Error: {problem}"}

    def run(self, asked: Asked) -> Call:
        """Carries out a call and counts it, whether it is good or bad. Past the limit it does neither."""
        name = asked.name[:_LONGEST_NAME] if isinstance(asked.name, str) else ""
        if not self.calls_left:
            return Call(name=name, arguments="", is_good=False, text=USED_UP)
        written = as_text(asked.arguments)
        outcome = self._outcome(name, written)
        if self.calls_left == 1:
            outcome["text"] += f"\n{USED_UP}"
        self.calls.append(Call(name=name, arguments=written[:LONGEST_CALL], **outcome))
        return self.calls[-1]

    def put_away(self) -> None:
        """Frees the pictures that the tools work on, since a framework may keep a finished episode for long."""
        self._canvas = None
        self._tools = {}


def toolbox_of(example: Example) -> Toolbox | None:
    """New tools for one rollout of `example`, or None if its arguments name none."""
    config = with_tools(example.config)
    return None if config is None else Toolbox(example, config)
