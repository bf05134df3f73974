"""Takes episodes through their turns, and adds up what the turns cost."""

from collections import deque
from collections.abc import Callable, Iterator

from visgeo.models.base import Request, Response
from visgeo.rollouts import Completion, Turn


class Queue(Iterator[Request]):
    """The requests that wait. An episode under way goes before any new one, so that few are open at a time.

    Args:
        openings: The first request of each rollout.
        may_ask: Whether to hand out requests at present.
    """

    def __init__(self, openings: Iterator[Request], may_ask: Callable[[], bool]) -> None:
        self._openings = openings
        self._may_ask = may_ask
        self._under_way: deque[Request] = deque()
        self._has_openings = True

    @property
    def may_have_more(self) -> bool:
        """Whether it is worth asking for a request."""
        return (self._has_openings or bool(self._under_way)) and self._may_ask()

    @property
    def has_episodes_under_way(self) -> bool:
        """Whether any episode waits for its next turn."""
        return bool(self._under_way)

    def __next__(self) -> Request:
        if not self._may_ask():
            raise StopIteration
        if self._under_way:
            return self._under_way.popleft()
        request = next(self._openings, None)
        if request is None:
            self._has_openings = False
            raise StopIteration
        return request

    def ask_again(self, response: Response) -> None:
        """Queues the next turn of the episode that got `response`."""
        request = response.request
        self._under_way.append(request._replace(earlier=(*request.earlier, response.completion)))


def goes_on(response: Response) -> bool:
    """Hands a model's message to its episode, and tells whether that wants another."""
    episode, completion = response.request.episode, response.completion
    if completion.error is not None:
        return False
    episode.advance(completion.message or {"role": "assistant", "content": completion.text})
    return not episode.is_over


def totalled(response: Response) -> Completion:
    """The completion of a rollout's last `response`, with the tokens and the seconds of all its turns."""
    if not response.request.earlier:
        return response.completion
    completions = [*response.request.earlier, response.completion]
    times = [completion.seconds for completion in completions if completion.seconds is not None]
    totals = {
        "input_tokens": sum(completion.input_tokens for completion in completions),
        "output_tokens": sum(completion.output_tokens for completion in completions),
        "seconds": round(sum(times), 4) if times else None,
    }
    return response.completion.model_copy(update=totals)


def turns_of(response: Response) -> list[Turn]:
    """The turns to save of the rollout that ended with `response`. One without tools has only its reply."""
    episode = response.request.episode
    if not episode.has_tools:
        return []
    completions = [*response.request.earlier, response.completion]
    turns = []
    for (message, calls), completion in zip(episode.exchanges, completions, strict=False):  # an error is no turn
        cost = completion.model_dump(include={"cut_off", "input_tokens", "output_tokens", "seconds"})
        turns.append(Turn(message=message, calls=calls, **cost))
    return turns
