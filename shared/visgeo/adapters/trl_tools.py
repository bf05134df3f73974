"""Tools for TRL's `GRPOTrainer`, which takes the public methods of an environment as tools."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from visgeo import images
from visgeo.adapters.episode_rows import check_native, record_of, toolbox_for
from visgeo.answers import Reply, content_text
from visgeo.benchmark import find
from visgeo.episodes import Episode
from visgeo.episodes.arguments import ToolConfig, with_tools
from visgeo.episodes.frames import Frame
from visgeo.episodes.results import USED_UP
from visgeo.errors import VisgeoError
from visgeo.examples import Example

if TYPE_CHECKING:
    from datasets import Dataset

TOOLSET_COLUMN = "environment"  # TRL picks a row's factory by this one
EPISODE_COLUMN = "episode"

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


def toolset_name(example: Example) -> str | None:
    """All that decides how the tools of `example` are described, such as "curvebench-hard zoom+fill 8 xyxy_1000"."""
    check_native(example.config, "TRL")
    helped = with_tools(example.config)
    if helped is None:
        return None
    return f"{example.environment} {'+'.join(helped.tools or ())} {helped.max_tool_calls} {helped.tool_frame.name}"


def tool_columns(example: Example) -> dict[str, Any]:
    """The columns that the row of `example` has for its tools, if it has any."""
    name = toolset_name(example)
    if name is None:
        return {}
    return {TOOLSET_COLUMN: name, EPISODE_COLUMN: record_of(example)}


@dataclass(frozen=True)
class BesideToolsets:
    """Fills the rows of a lazy dataset that stores its column of toolsets, for `environment_factory` to read."""

    fill: Callable[[dict[str, list[Any]]], dict[str, list[Any]]]

    def __call__(self, stored: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """The columns for these `stored` ones, of which all but the toolsets hold the rows' indices."""
        indices = {name: values for name, values in stored.items() if name != TOOLSET_COLUMN}
        return stored | self.fill(indices) if indices else stored


class ToolEnvironment:
    """The tools of one rollout at a time. A subclass has a method for each, and this class serves rows with none."""

    episode: Episode | None = None

    def reset(self, episode: str | None = None, image: Any = None, images: Any = None, **_: Any) -> None:
        """Starts the episode of a row, which TRL passes column by column."""
        self.episode = None
        if episode is not None:
            self.episode = Episode(list, toolbox_for(episode, images[-1] if images else image))

    def _call(self, name: str, arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
        assert self.episode is not None, "TRL resets an environment before it calls a tool."
        call = self.episode.call(name, arguments)
        parts: list[dict[str, Any]] = [{"type": "text", "text": call.text}]
        encoded = call.image_bytes()
        if encoded is not None:
            parts.append({"type": "image", "image": images.as_seen(encoded)})
        return parts


def _type_of(schema: Mapping[str, Any]) -> Any:
    if schema["type"] == "array":
        return list[_type_of(schema["items"])]  # type: ignore[misc]
    return _TYPES[schema["type"]]


def _method(function: Mapping[str, Any]) -> Callable[..., Any]:
    """A method from whose signature and docstring transformers reads the schema `function`.

    It takes any arguments, so that the episode judges and counts a bad call.
    """

    def method(self: ToolEnvironment, /, **arguments: Any) -> list[dict[str, Any]]:
        return self._call(function["name"], arguments)

    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    lines = [function["description"], "", "Args:"]
    method.__annotations__ = {}
    for name, schema in function["parameters"]["properties"].items():
        parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=_type_of(schema))
        if name not in function["parameters"]["required"]:
            parameter = parameter.replace(default=None)
        parameters.append(parameter)
        method.__annotations__[name] = parameter.annotation
        lines.append(f"    {name}: {schema['description']}")
    method.__name__, method.__doc__ = function["name"], "\n".join(lines)
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return method


def _environment_class(toolset: str | None) -> type[ToolEnvironment]:
    if toolset is None:
        return ToolEnvironment
    environment, names, max_calls, frame = toolset.split()
    config = find(environment).config
    assert issubclass(config, ToolConfig)
    methods = {}
    for name in names.split("+"):
        function = config.TOOLS[name].schema(Frame(frame), int(max_calls))["function"]
        methods[function["name"]] = _method(function)
    return type("ToolEnvironment", (ToolEnvironment,), methods)


def environment_factory(*datasets: "Dataset") -> dict[str | None, type[ToolEnvironment]] | None:
    """What `GRPOTrainer` takes as its `environment_factory`, so that each row gets its own tools.

    Args:
        datasets: The trainer's datasets, from `visgeo.adapters.trl.dataset` or from an export in the `trl` format.

    Returns:
        A factory for each set of tools that some row has, and one for rows with none. None if no row has any.
    """
    toolsets: set[str | None] = set()
    for rows in datasets:
        if TOOLSET_COLUMN in rows.column_names:
            toolsets.update(rows.data.column(TOOLSET_COLUMN).unique().to_pylist())
    if not any(toolsets):
        return None
    return {toolset: _environment_class(toolset) for toolset in sorted(toolsets | {None}, key=str)}


def within_limit(completion: Reply) -> Reply:
    """`completion` up to the model's one turn after its calls were used up. TRL would let it go on."""
    if isinstance(completion, str) or not isinstance(completion, Sequence):
        return completion
    is_used_up = False
    for position, message in enumerate(completion):
        if not isinstance(message, Mapping):
            continue
        if message.get("role") == "tool":
            is_used_up |= content_text(message.get("content")).endswith(USED_UP)
        elif is_used_up:
            return completion[: position + 1]
    return completion


def log_calls(environments: Sequence[Any] | None, log_metric: Callable[[str, float], None]) -> None:
    """Gives the trainer's `log_metric` the calls of each rollout. Raises if the trainer has no `environments`."""
    if environments is None:
        raise VisgeoError(
            "These rows have tools, but the model was given none. "
            "Pass environment_factory=visgeo.adapters.trl.environment_factory(rows) to GRPOTrainer."
        )
    for environment in environments:
        if isinstance(environment, ToolEnvironment) and environment.episode is not None:
            for name, value in environment.episode.metrics.items():
                log_metric(name, value)
