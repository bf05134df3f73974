"""Translates an episode's tools and messages between OpenAI's chat format and Inspect's classes."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageTool, ChatMessageUser, ContentImage, ContentText, ModelOutput
from inspect_ai.tool import Tool, ToolDef, ToolParams

from visgeo.answers import split_off_reasoning
from visgeo.examples import Message
from visgeo.models.finish_reasons import is_cut_off


def declared(schema: dict[str, Any]) -> Tool:
    """The tool of `schema`, for Inspect to offer. The episode runs its calls, so that bad ones count too."""

    async def execute(**kwargs: Any) -> str:
        raise RuntimeError("This tool runs only under the task's own solver.")

    function = schema["function"]
    parameters = ToolParams.model_validate(function["parameters"])
    return ToolDef(execute, function["name"], function["description"], parameters).as_tool()


def message_in(output: ModelOutput) -> Message:
    """The model's message. Of arguments that are no JSON, Inspect keeps only its complaint, which stands in."""
    message: Message = {"role": "assistant", "content": output.completion}
    if not output.choices:
        return message
    reasoning = split_off_reasoning(output.message)
    if reasoning:
        message["reasoning_content"] = reasoning
    for call in output.message.tool_calls or ():
        function = {"name": call.function, "arguments": call.parse_error or json.dumps(call.arguments)}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return message


def cost_of(output: ModelOutput) -> dict[str, Any]:
    """What a `Turn` records of the request that gave `output`."""
    cost = {"cut_off": bool(output.choices) and is_cut_off(output.stop_reason), "seconds": output.time}
    usage = output.usage
    if usage:
        # Inspect leaves cached tokens out of `input_tokens`, and in a later turn most are cached.
        cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
        cost |= {"input_tokens": usage.input_tokens + cached, "output_tokens": usage.output_tokens}
    return cost


def _part(part: dict[str, Any]) -> ContentText | ContentImage:
    if part["type"] == "text":
        return ContentText(text=part["text"])
    return ContentImage(image=part["image_url"]["url"])


def as_inspects(answers: Sequence[Message], output: ModelOutput) -> Iterator[ChatMessage]:
    """The `answers` to the calls of `output`, as Inspect's messages."""
    for position, answer in enumerate(answers):
        if answer["role"] == "tool":
            call = output.message.tool_calls[position]
            yield ChatMessageTool(content=answer["content"], tool_call_id=call.id, function=call.function)
        elif isinstance(answer["content"], str):
            yield ChatMessageUser(content=answer["content"])
        else:
            yield ChatMessageUser(content=list(map(_part, answer["content"])))
