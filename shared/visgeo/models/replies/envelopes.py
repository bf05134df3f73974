"""Takes a reply out of the object in which a provider's API wraps it, and gives it as a chat completion."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from visgeo.errors import VisgeoError, brief

Body = dict[str, Any]

_MAY_BE_ENVELOPE = re.compile(r"""\s*+[\[{].*?["'](role|response|message|choices|candidates)["']""", re.DOTALL)
_WORD_OF_AN_API = re.compile(r"""["'](finish_?reason|done_reason|eval_count|output_text)["']""", re.IGNORECASE)
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_GEMINI_NUMBERS = {1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}
_THINKING_PARTS = ("reasoning", "thinking", "redacted_thinking")


class UnknownEnvelope(VisgeoError):
    """No reply can be found in an object."""

    def __init__(self, reply: Any) -> None:
        super().__init__(f"the reply is {brief(reply)}, which no known API returns as one object. Give its text.")


def _completion(message: Mapping[str, Any], finish_reason: Any, tokens_in: Any = None, tokens_out: Any = None) -> Body:
    choice = {"message": dict(message), "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}}


def _from_choices(reply: Mapping[str, Any]) -> Body:
    """A chat completion, or a completion of the older API, whose choices hold bare text."""
    choices = []
    for choice in reply["choices"]:
        if "message" not in choice and "error" not in choice:
            choice = {"message": {"content": choice["text"]}, "finish_reason": choice.get("finish_reason")}
        choices.append(choice)
    return {**reply, "choices": choices}


def _from_responses_api(reply: Mapping[str, Any]) -> Body:
    text, reasoning = "", ""
    for item in reply["output"]:
        if item["type"] == "message":
            text += "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
        elif item["type"] == "reasoning":
            parts = item.get("content") or item.get("summary") or []
            reasoning += "".join(part["text"] for part in parts) or "(hidden by the provider)"
    finish_reason = (reply.get("incomplete_details") or {}).get("reason") or reply.get("status")
    usage = reply.get("usage") or {}
    message = {"content": text, "reasoning": reasoning}
    return _completion(message, finish_reason, usage.get("input_tokens"), usage.get("output_tokens"))


def _from_gemini(reply: Mapping[str, Any]) -> Body:
    """Reads Gemini's response, whose keys are in camel case from its REST API and with underscores from Python."""
    candidate = (reply.get("candidates") or [{"finishReason": "SAFETY"}])[0]  # a blocked prompt gets none
    message = {"content": "", "reasoning": ""}
    for part in (candidate.get("content") or {}).get("parts") or []:
        message["reasoning" if part.get("thought") else "content"] += part.get("text") or ""
    usage = reply.get("usageMetadata") or reply.get("usage_metadata") or {}
    counts = {name.replace("_", "").lower(): count for name, count in usage.items() if count}
    tokens_out = counts.get("candidatestokencount", 0) + counts.get("thoughtstokencount", 0)
    finish_reason = candidate.get("finishReason") or candidate.get("finish_reason")
    finish_reason = _GEMINI_NUMBERS.get(finish_reason, finish_reason and str(finish_reason))
    return _completion(message, finish_reason, counts.get("prompttokencount"), tokens_out)


def _from_message(message: Mapping[str, Any], envelope: Mapping[str, Any]) -> Body:
    """An assistant `message`, which is its own `envelope` or lies in one, as with Anthropic and Ollama."""
    content = message.get("content") if "refusal" in message or "tool_calls" in message else message["content"]
    if isinstance(content, list):
        for part in content:
            if not (isinstance(part, str) or "text" in part or part.get("type") in (*_THINKING_PARTS, "tool_use")):
                raise UnknownEnvelope(content)
    elif not isinstance(content, str | None):
        raise UnknownEnvelope(content)
    finish_reason = None
    for key in _FINISH_KEYS:
        if envelope.get(key):
            finish_reason = envelope[key]
            break
    if envelope.get("done") is False:
        finish_reason = "not done"
    usage = envelope.get("usage") or {}
    tokens_in = usage.get("input_tokens") or envelope.get("prompt_eval_count")
    return _completion(message, finish_reason, tokens_in, usage.get("output_tokens") or envelope.get("eval_count"))


def _from_object(reply: Mapping[str, Any]) -> Body:
    if "choices" in reply:
        return _from_choices(reply)
    if reply.get("error"):
        return dict(reply)
    if isinstance(reply.get("output"), list):
        return _from_responses_api(reply)
    if reply.keys() & {"candidates", "promptFeedback", "prompt_feedback"}:
        return _from_gemini(reply)
    if "message" in reply:
        return _from_message(reply["message"], reply)
    if "response" in reply:
        return _from_message({"content": reply["response"], "thinking": reply.get("thinking")}, reply)
    return _from_message(reply, reply)


def _from_list(items: list[Any]) -> Body:
    """A conversation, the output items of the Responses API, or the parts of one message."""
    objects = [item for item in items if isinstance(item, Mapping)]
    if any(item.get("type") == "message" or "summary" in item for item in objects):
        return _from_responses_api({"output": items})
    if any("role" in item for item in objects):
        if objects[-1].get("role") != "assistant":
            raise UnknownEnvelope(items)
        return _from_object(objects[-1])
    if not items or (len(items) > 1 and not objects):  # these would be boxes, or several replies
        raise UnknownEnvelope(items)
    return _from_message({"content": items}, {})


def as_chat_completion(reply: Mapping[str, Any] | list[Any]) -> Body:
    """The body of a chat completion that says what `reply` does.

    Args:
        reply: What the API of OpenAI, Anthropic, Gemini or Ollama returned, an assistant message, or a conversation.

    Raises:
        UnknownEnvelope: For any other object, which would otherwise be scored as an empty reply.
    """
    try:
        if isinstance(reply, list):
            return _from_list(reply)
        return _from_object(reply)
    except (KeyError, TypeError, AttributeError):
        raise UnknownEnvelope(reply) from None


def _literal(text: str) -> Any:
    """What `text` spells in JSON or in Python, as pandas writes an object into a cell. None if it is neither."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return None


def _is_envelope(value: Any) -> bool:
    """Whether `value` has a structure that an API gives and that a model's own JSON would not have."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and "role" in item for item in value)
    if not isinstance(value, dict):
        return False
    if "role" in value or ("response" in value and value.keys() & {"done", "model"}):
        return True
    if isinstance(value.get("message"), dict) or _is_envelope(value.get("output")) or value.get("object") == "response":
        return True
    for key, parts in (("choices", {"message", "finish_reason"}), ("candidates", {"content", "finishReason"})):
        items = value.get(key)
        if isinstance(items, list) and items and isinstance(items[0], dict) and items[0].keys() & parts:
            return True
    return False


def envelope_in(cell: Any) -> Any:
    """The API's object, if the text in `cell` spells one. Any other reply is returned as it is.

    Raises:
        UnknownEnvelope: For an API's output that is not one whole object, such as the chunks of a stream.
    """
    if not isinstance(cell, str) or not _MAY_BE_ENVELOPE.match(cell):
        return cell
    value = _literal(cell.strip())
    if _is_envelope(value):
        return value
    if _WORD_OF_AN_API.search(cell):
        raise UnknownEnvelope(cell)
    return cell
