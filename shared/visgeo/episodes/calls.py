"""Finds the calls in a model's message, in time linear in it, and writes a message that makes calls."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from visgeo.answers import MAX_CHARACTERS, Reply, content_text, last_assistant_message, reply_text, split_off_reasoning
from visgeo.answers.reasoning import spans_outside_reasoning
from visgeo.examples import Message

OPENING, CLOSING = "<tool_call>", "</tool_call>"
LONGEST_CALL = 10_000  # characters


class BadCall(Exception):
    """A call makes no sense. The message is the line that tells the model why."""


class Asked(NamedTuple):
    """A call as the model made it, not yet checked."""

    name: Any
    arguments: Any  # an object, or JSON in a string


class Call(BaseModel):
    """A call that counted against the limit, with what the model got for it."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    name: str  # empty if none could be read
    arguments: str  # as the model wrote them, which in a good call is a JSON object; cut off at `LONGEST_CALL`
    is_good: bool
    text: str
    picture: bytes | Path | None = None  # a PNG or JPEG, or its file in a run
    picture_number: int | None = None  # the `img_idx` that names this picture
    # These two are in fractions of the question's picture, x first, whatever frame and picture the call used.
    box: list[float] | None = None  # the part that `picture` shows, unless that is the whole
    points: list[list[float]] = []

    def image_bytes(self) -> bytes | None:
        """The PNG or JPEG that the model got, if there was one and the run still holds it."""
        if isinstance(self.picture, Path):
            return self.picture.read_bytes() if self.picture.is_file() else None
        return self.picture


def json_in(text: str) -> Any:
    """The value that `text` spells. Raises `BadCall` if it is not JSON, or is too long to be worth reading."""
    if len(text) > LONGEST_CALL:
        raise BadCall(f"The call is longer than {LONGEST_CALL:,} characters.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise BadCall("The call is not valid JSON.") from None


def as_text(arguments: Any) -> str:
    """`arguments` as JSON, unless they are text already. Empty if JSON can't hold them."""
    if isinstance(arguments, str):
        return arguments
    try:
        return json.dumps(arguments)
    except (TypeError, ValueError, RecursionError):
        return ""


def native_calls(message: Message) -> Sequence[Any]:
    """The entries of the `tool_calls` of `message`."""
    entries = message.get("tool_calls")
    return entries if isinstance(entries, list | tuple) else ()


def read_native(entry: Any) -> Asked:
    """The call in one `entry` of `tool_calls`."""
    if not isinstance(entry, Mapping):
        return Asked(None, entry)
    function = entry.get("function", entry)
    if not isinstance(function, Mapping):
        return Asked(None, function)
    return Asked(function.get("name"), function.get("arguments"))


def tagged_spans(text: str, starts_in_think: bool) -> Iterator[tuple[int, int]]:
    """Where each `<tool_call>` stands in `text`, outside its reasoning, with its tags.

    One that is never closed counts only if a call begins in it, as when a server stops at the closing tag.
    """
    if OPENING not in text or len(text) > MAX_CHARACTERS:
        return
    for start, end in spans_outside_reasoning(text, starts_in_think):
        opening = text.find(OPENING, start, end)
        while opening >= 0:
            inside = opening + len(OPENING)
            following = text.find(OPENING, inside, end)
            limit = end if following < 0 else following
            closing = text.find(CLOSING, inside, limit)
            if closing >= 0:
                yield opening, closing + len(CLOSING)
            elif text[inside:limit].lstrip().startswith(("{", "<function=")):
                yield opening, limit
            opening = following


def without_calls(text: str, starts_in_think: bool, spared: int = 0) -> str:
    """`text` less the calls that stand in it, of which the first `spared` stay."""
    kept, position = [], 0
    for start, end in islice(tagged_spans(text, starts_in_think), spared, None):
        kept.append(text[position:start])
        position = end
    return "".join([*kept, text[position:]])


def final_answer(reply: Reply, options: Mapping[str, Any]) -> Message:
    """What is graded of the `reply` of a model that had tools, under these score `options`.

    That is its last message less any call in the text, since the box of a zoom would pass for an answer.
    """
    reasoning = split_off_reasoning(last_assistant_message(reply))
    text = without_calls(reply_text(reply), bool(options.get("starts_in_think")) and not reasoning)
    return {"role": "assistant", "content": text, "reasoning_content": reasoning}


def read_tagged(block: str) -> Asked:
    """The call in a `block` that `tagged_spans` found. If it is no object, it has no name, and its text is kept."""
    inside = block.removeprefix(OPENING).removesuffix(CLOSING).strip()
    try:
        call = json_in(inside)
    except BadCall:
        return Asked(None, inside)
    if not isinstance(call, dict):
        return Asked(None, inside)
    return Asked(call.get("name"), call.get("arguments"))


def text_calls(message: Message, starts_in_think: bool) -> Iterator[Asked]:
    """The calls that stand in the text of `message`. Each is read only when it is asked for."""
    text = content_text(message.get("content"))
    for start, end in tagged_spans(text, starts_in_think and not split_off_reasoning(message)):
        yield read_tagged(text[start:end])


def calling(calls: Sequence[Asked], style: str, text: str = "", first_number: int = 1) -> Message:
    """An assistant message that says `text` and makes `calls` in this `style`. Their ids count from `first_number`."""
    if style == "text":
        lines = [text] if text else []
        for call in calls:
            lines.append(OPENING + json.dumps(call._asdict()) + CLOSING)
        return {"role": "assistant", "content": "\n".join(lines)}
    entries = []
    for number, call in enumerate(calls, first_number):
        function = {"name": call.name, "arguments": as_text(call.arguments)}
        entries.append({"id": f"call_{number}", "type": "function", "function": function})
    return {"role": "assistant", "content": text, "tool_calls": entries}
