"""Writes the messages that answer a model's calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from visgeo.episodes.calls import Call, native_calls
from visgeo.examples import Message
from visgeo.images import to_data_url

USED_UP = "Your tool calls are used up, and no more will be run. Give your final answer now."


def _picture_parts(call: Call) -> list[dict[str, Any]]:
    encoded = call.image_bytes()
    if encoded is None:
        return []
    return [{"type": "image_url", "image_url": {"url": to_data_url(encoded)}}]


def _as_tool_messages(entries: Sequence[Any], calls: Sequence[Call]) -> list[Message]:
    """Providers want every call answered, even one past the limit, and take only text in a `tool` message."""
    messages: list[Message] = []
    for position, entry in enumerate(entries):
        call_id = entry.get("id") if isinstance(entry, Mapping) else None
        if not isinstance(call_id, str):
            call_id = f"call_{position + 1}"
        text = calls[position].text if position < len(calls) else "Not run: your tool calls are used up."
        messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
    parts = []
    for call in calls:
        pictures = _picture_parts(call)
        if pictures:
            parts += [{"type": "text", "text": f"Picture {call.picture_number}:"}, *pictures]
    if parts:
        messages.append({"role": "user", "content": parts})
    return messages


def _as_user_message(calls: Sequence[Call]) -> list[Message]:
    """A template with no tool support may refuse the `tool` role, and two `user` messages in a row."""
    parts = []
    for call in calls:
        parts += [{"type": "text", "text": f"<tool_response>\n{call.text}\n</tool_response>"}, *_picture_parts(call)]
    return [{"role": "user", "content": parts}]


def answers_to(message: Message, calls: Sequence[Call]) -> list[Message]:
    """The messages that follow the model's `message`, of which these `calls` were carried out. None if none was."""
    if not calls:
        return []
    entries = native_calls(message)
    if entries:
        return _as_tool_messages(entries, calls)
    return _as_user_message(calls)
