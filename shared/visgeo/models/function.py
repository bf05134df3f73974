"""A Python function as a model."""

from collections.abc import Callable, Mapping
from typing import Any

from visgeo.errors import VisgeoError, brief
from visgeo.examples import Message
from visgeo.models.base import Model, Request, Task, timed
from visgeo.models.chat import read_message
from visgeo.rollouts import Completion

Answerer = Callable[[list[Message]], Any]


class Function(Model):
    """Calls `answer` with one prompt at a time, on the caller's thread. What it raises is passed on."""

    kind = "function"

    def __init__(self, name: str, answer: Answerer) -> None:
        super().__init__(name)
        self._answer = answer

    def reply(self, task: Task, request: Request) -> Completion:
        messages = request.example.messages()
        return timed(lambda: self._completion(self._answer(messages)))

    def _completion(self, answer: Any) -> Completion:
        if isinstance(answer, str):
            return Completion(text=str(answer))
        if isinstance(answer, Mapping) and "content" in answer:
            return read_message(answer, answer.get("finish_reason"))
        raise VisgeoError(f"{self.name} returned {brief(answer)}. Return the reply's text, or an assistant message.")
