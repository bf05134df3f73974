"""Takes an episode through a turn inside a framework's event loop, and notes the turn for the saved run."""

from typing import Any

from anyio import to_thread

from visgeo.episodes import Episode, tool_metrics
from visgeo.examples import TURNS_KEY, Message
from visgeo.rollouts import Turn


async def take_turn(episode: Episode, message: Message, info: dict[str, Any], **cost: Any) -> list[Message]:
    """`Episode.advance`. If there are tools, it runs on another thread, and adds the turn to `info`.

    Args:
        episode: The rollout's episode.
        message: The model's message, in OpenAI's chat format.
        info: What the framework saves with the rollout. Pictures stay out, since its messages hold them.
        cost: What is known of the `cut_off`, the tokens and the `seconds` of a `Turn`.
    """
    if not episode.has_tools:
        return episode.advance(message)
    answers = await to_thread.run_sync(episode.advance, message)
    turn = Turn(message=message, calls=episode.exchanges[-1].calls, **cost)
    info.setdefault(TURNS_KEY, []).append(turn.model_dump(exclude={"calls": {"__all__": {"picture"}}}))
    return answers


def tool_metrics_in(info: dict[str, Any]) -> dict[str, float]:
    """`tool_calls` and `bad_tool_calls` of the turns in `info`. A rollout without tools has neither."""
    if TURNS_KEY not in info:
        return {}
    calls = []
    for turn in info[TURNS_KEY]:
        calls += Turn.model_validate(turn).calls
    return tool_metrics(calls)
