"""The arguments that give a model tools."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from visgeo.config import Config, Role
from visgeo.episodes.calls import CLOSING, OPENING
from visgeo.episodes.frames import Frame
from visgeo.episodes.tools import Tool
from visgeo.episodes.zoom import Zoom
from visgeo.errors import VisgeoError, suggestion

_TEXT_STYLE = """\
Before you answer, you may look again with these tools:

<tools>
{schemas}
</tools>

To call one, write this in your reply, outside your reasoning, and then stop to wait for the result:

{opening}{{"name": "...", "arguments": {{...}}}}{closing}

A reply with no call in it is your final answer."""


class ToolConfig(Config):
    """Adds the arguments for tools. An environment with pictures takes it as a base, and lists its own in `TOOLS`."""

    TOOLS: ClassVar[Mapping[str, type[Tool]]] = {"zoom": Zoom}

    tools: Annotated[list[str] | str | None, Role.HELPS, Role.NOT_IN_ROWS] = Field(
        None, description='Tools with which the model may look again, such as ["zoom"]'
    )
    max_tool_calls: Annotated[int, Role.HELPS, Role.NOT_IN_ROWS] = Field(
        8, ge=1, description="How many calls one rollout may make"
    )
    tool_style: Annotated[Literal["native", "text"], Role.HELPS, Role.NOT_IN_ROWS] = Field(
        "native", description='"text" describes the tools in the prompt, for a server or template that has no support'
    )

    @field_validator("tools")
    @classmethod
    def _in_standard_order(cls, given: list[str] | str | None) -> list[str] | None:
        """The order of the names plays no part, so that runs with the same tools have the same arguments."""
        names = [given] if isinstance(given, str) else given or []
        for name in names:
            if name not in cls.TOOLS:
                raise ValueError(f"this environment has no tool {name!r}. {suggestion(name, cls.TOOLS).rstrip('.')}")
        return [name for name in cls.TOOLS if name in names] or None

    @property
    def tool_frame(self) -> Frame:
        """How calls write coordinates. An environment in which the user chooses that overrides this."""
        return Frame()

    @property
    def offered_tools(self) -> dict[str, type[Tool]]:
        """The tools that `tools` names, by the name that a model calls."""
        return {self.TOOLS[name].function: self.TOOLS[name] for name in self.tools or ()}

    def tool_schemas(self) -> list[dict[str, Any]]:
        """The schemas of the tools that the model may call, in OpenAI's form."""
        return [tool.schema(self.tool_frame, self.max_tool_calls) for tool in self.offered_tools.values()]

    def native_tools(self) -> list[dict[str, Any]]:
        """The schemas to send with each request. There are none if the prompt describes the tools."""
        return self.tool_schemas() if self.tool_style == "native" else []

    def with_tools_described(self, text: str) -> str:
        """A question's `text`, followed by a description of the tools if they are called in text."""
        if not self.tools or self.tool_style != "text":
            return text
        schemas = "\n".join(json.dumps(schema["function"]) for schema in self.tool_schemas())
        return f"{text}\n\n{_TEXT_STYLE.format(schemas=schemas, opening=OPENING, closing=CLOSING)}"


def with_tools(config: Config) -> ToolConfig | None:
    """`config` if it gives the model any tools, and else None."""
    return config if isinstance(config, ToolConfig) and config.tools else None


def refuse_tools(config: Config, reason: str) -> None:
    """Raises if `config` has tools. `reason` is the sentence, without its full stop, that says why it may not."""
    if with_tools(config):
        raise VisgeoError(f"{reason}. Leave tools out, or ask the model with `visgeo run` and an endpoint.")
