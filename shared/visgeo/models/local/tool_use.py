"""Native tool calls for a checkpoint: what its chat template is given, and the calls in the text that it writes."""

import re
from collections.abc import Callable
from typing import Any

from visgeo.episodes.calls import (
    LONGEST_CALL,
    Asked,
    calling,
    native_calls,
    read_native,
    read_tagged,
    tagged_spans,
)
from visgeo.episodes.tools import unquoted
from visgeo.errors import VisgeoError, first_line, log
from visgeo.examples import Message
from visgeo.rollouts import Completion

# From Qwen3.5 on, a call is written in tags and not in JSON.
_FUNCTION = re.compile(r"<tool_call>\s*+<function=([^<>\n]*+)>")
_PARAMETER = re.compile(r"<parameter=([^<>\n]*+)>([^<]*+)")
_PROBE = "visgeo-probe"
_WAY_OUT = 'Set tool_style="text", which describes the tools in the prompt.'


def _read(block: str) -> Asked:
    function = _FUNCTION.match(block)
    if function is None or len(block) > LONGEST_CALL:
        return read_tagged(block)
    return Asked(function[1], {name: unquoted(value.strip()) for name, value in _PARAMETER.findall(block)})


def with_calls(completion: Completion, starts_in_think: bool, calls_before: int) -> Completion:
    """`completion` with the calls in its text moved to `tool_calls`, as a server does it."""
    text = completion.text
    calls, pieces, position = [], [], 0
    for start, end in tagged_spans(text, starts_in_think):
        calls.append(_read(text[start:end]))
        pieces.append(text[position:start])
        position = end
    if not calls:
        return completion
    rest = ("".join(pieces) + text[position:]).strip()
    named = [call._replace(name=call.name or "") for call in calls]
    return completion.model_copy(update={"text": rest, "message": calling(named, "native", rest, calls_before + 1)})


def for_template(message: Message, in_parts: bool) -> Message:
    """`message` as chat templates take it, with arguments as objects.

    For a processor its content is `in_parts`, with a placeholder where each picture stands.
    """
    content = message["content"]
    if in_parts and isinstance(content, str):
        content = [{"type": "text", "text": content}]
    elif in_parts:
        content = [part if part["type"] == "text" else {"type": "image"} for part in content]
    entries = []
    for entry in native_calls(message):
        name, arguments = read_native(entry)
        arguments = unquoted(arguments)
        function = {"name": str(name), "arguments": arguments if isinstance(arguments, dict) else {}}
        entries.append(entry | {"function": function})
    if entries:
        return message | {"content": content, "tool_calls": entries}
    return message | {"content": content}


def check_template(render: Callable[[list[Message]], str], tools: list[dict[str, Any]]) -> None:
    """Raises unless the chat template behind `render` shows the model its `tools` and their results."""
    name = tools[0]["function"]["name"]
    question = {"role": "user", "content": "Look."}
    call = calling([Asked(name, {"label": _PROBE})], "native")
    result = {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": f"{_PROBE}-result"}
    try:
        opening, whole = render([question]), render([question, call, result])
    except Exception as error:  # a template can raise anything
        raise VisgeoError(f"The checkpoint's chat template fails on tools ({first_line(error)}). {_WAY_OUT}") from None
    if name not in opening or result["content"] not in whole:
        raise VisgeoError(f"The checkpoint's chat template drops tools, so the model would not see them. {_WAY_OUT}")
    read_back = [_read(whole[start:end]) for start, end in tagged_spans(whole, False)]
    if Asked(name, {"label": _PROBE}) not in read_back:
        log.warning(
            "The chat template writes calls in a form that visgeo does not read, so none may count. %s", _WAY_OUT
        )
