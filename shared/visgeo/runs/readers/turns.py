"""Puts together the turns of a rollout that had tools under another framework."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import TypeAdapter

from visgeo.episodes import tool_metrics
from visgeo.errors import VisgeoError
from visgeo.examples import image_url_in
from visgeo.images import data_url_bytes
from visgeo.rollouts import Rollout, Turn

_TURNS = TypeAdapter(list[Turn])


def _decoded(part: dict[str, Any]) -> bytes | None:
    url = image_url_in([part])
    try:
        return data_url_bytes(url) if url else None
    except VisgeoError:
        return None


def _pictures_in(messages: Iterable[Any]) -> Iterator[bytes | None]:
    """Each picture that the model got, or None for one that the framework did not keep."""
    for message in messages:
        is_answer = isinstance(message, dict) and message.get("role") == "user"
        if is_answer and isinstance(message.get("content"), list):
            for part in message["content"]:
                if isinstance(part, dict) and part.get("type") != "text":
                    yield _decoded(part)


def _with_pictures(turn: Turn, pictures: Iterator[bytes | None]) -> Turn:
    calls = []
    for call in turn.calls:
        picture = None if call.picture_number is None else next(pictures, None)
        calls.append(call.model_copy(update={"picture": picture}))
    return turn.model_copy(update={"calls": calls})


def with_turns(rollout: Rollout, noted: Any, messages: Iterable[Any]) -> Rollout:
    """`rollout` with the turns that its adapter has `noted`, if any, and the pictures of its `messages`.

    The messages are those after the prompt. Tokens and seconds become those of all turns.
    """
    if not noted:
        return rollout
    pictures = _pictures_in(messages)
    turns = [_with_pictures(turn, pictures) for turn in _TURNS.validate_python(noted)]
    totals = {
        "cut_off": turns[-1].cut_off and rollout.error is None,
        "input_tokens": sum(turn.input_tokens for turn in turns),
        "output_tokens": sum(turn.output_tokens for turn in turns),
        "seconds": sum(turn.seconds or 0 for turn in turns) or None,
    }
    rollout = rollout.model_copy(update={"turns": turns, "completion": rollout.completion.model_copy(update=totals)})
    return rollout.model_copy(update={"scores": rollout.scores | tool_metrics(rollout.calls)})
