"""A Python function as a model."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from visgeo.errors import VisgeoError, brief
from visgeo.models.base import Model, Request, Task, timed
from visgeo.models.chat import read_body
from visgeo.models.replies.envelopes import UnknownEnvelope, as_chat_completion
from visgeo.rollouts import Completion

Answerer = Callable[..., Any]  # it gets the messages, and perhaps `tools`


def _takes_tools(answer: Answerer) -> bool:
    try:
        return "tools" in inspect.signature(answer).parameters
    except (TypeError, ValueError):  # some built-in functions have no signature
        return False


def _plain(value: Any) -> Any:
    """What JSON keeps of an object in a message, such as a call from OpenAI's SDK."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_unset=True)
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Function(Model):
    """Calls `answer` with one prompt at a time, on the caller's thread. What it raises is passed on."""

    kind = "function"

    def __init__(self, name: str, answer: Answerer) -> None:
        super().__init__(name)
        self._answer = answer

    def reply(self, task: Task, request: Request) -> Completion:
        """Calls the function with the episode's messages, and with the schemas if it has a parameter `tools`."""
        messages, tools = request.episode.messages, request.episode.native_tools
        more = {"tools": tools} if tools and _takes_tools(self._answer) else {}
        return timed(lambda: self._completion(self._answer(messages, **more), task, request))

    def _completion(self, answer: Any, task: Task, request: Request) -> Completion:
        if isinstance(answer, str):
            return Completion(text=str(answer))
        if isinstance(answer, Mapping):
            if request.episode.has_tools:  # the run saves the message
                answer = json.loads(json.dumps(answer, default=_plain))
            with suppress(UnknownEnvelope):
                return read_body(as_chat_completion(answer), task, request)
        raise VisgeoError(f"{self.name} returned {brief(answer)}. Return the reply's text, or an assistant message.")
