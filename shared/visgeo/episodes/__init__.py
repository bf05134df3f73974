"""The turns of one rollout. Only an episode knows whether a model's message is its last."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

from visgeo.episodes.calls import Asked, Call
from visgeo.episodes.results import answers_to
from visgeo.episodes.toolbox import Toolbox, toolbox_of
from visgeo.examples import Example, Message

TOOL_METRICS = ("tool_calls", "bad_tool_calls")


def tool_metrics(calls: Sequence[Call]) -> dict[str, float]:
    """The figures that stand beside the scores of a rollout that had tools and made `calls`. They have no weight."""
    counts = len(calls), sum(not call.is_good for call in calls)
    return dict(zip(TOOL_METRICS, map(float, counts), strict=True))


class Exchange(NamedTuple):
    """One message of the model, with those of its calls that were carried out."""

    message: Message
    calls: list[Call]


class Episode:
    """One conversation between an example and a model. The runner and every adapter drive it in the same way:

        episode = Episode.of(example)
        while not episode.is_over:
            episode.advance(model(episode.messages, episode.native_tools))

    The model's last message is the reply, which `Benchmark.grade` scores.

    Args:
        opening: Gives the prompt's messages. It is called only if they are needed, since that encodes the picture.
        toolbox: The model's tools, if it has any.
    """

    def __init__(self, opening: Callable[[], list[Message]], toolbox: Toolbox | None = None) -> None:
        self._opening = opening
        self._toolbox = toolbox
        self._turns: list[Message] = []
        self.exchanges: list[Exchange] = []
        self.is_over = False

    @classmethod
    def of(cls, example: Example) -> Self:
        """A new episode on `example`, with the tools that its arguments name."""
        return cls(example.messages, toolbox_of(example))

    @cached_property
    def _prompt(self) -> list[Message]:
        return self._opening()

    @property
    def messages(self) -> list[Message]:
        """The whole conversation so far, in OpenAI's chat format."""
        return [*self._prompt, *self._turns]

    @property
    def has_tools(self) -> bool:
        """Whether the model was given tools, in either style."""
        return self._toolbox is not None

    @property
    def native_tools(self) -> list[dict[str, Any]]:
        """The schemas to send with each request. There are none if the prompt describes the tools."""
        return [] if self._toolbox is None else self._toolbox.config.native_tools()

    @property
    def calls(self) -> list[Call]:
        """The calls so far that counted against the limit, good and bad."""
        return [] if self._toolbox is None else list(self._toolbox.calls)

    @property
    def metrics(self) -> dict[str, float]:
        """`tool_calls` and `bad_tool_calls` so far. An episode without tools has neither."""
        return tool_metrics(self.calls) if self.has_tools else {}

    def call(self, name: Any, arguments: Any) -> Call:
        """Carries out one call and counts it, for a framework that writes the messages itself.

        Args:
            name: The function that the model called.
            arguments: Its arguments, as a dict or as JSON.

        Returns:
            The text and the picture for the model. A bad call, or one past the limit, gets a line that says why.
        """
        assert self._toolbox is not None, "This episode has no tools."
        return self._toolbox.run(Asked(name, arguments))

    def advance(self, message: Message) -> list[Message]:
        """Takes the model's `message`, and returns the messages that answer it. If there are none, it is over."""
        self.exchanges.append(Exchange(message, self._carry_out(message)))
        answers = self._answers_to(message)
        self._turns += [message, *answers]
        self.is_over = not answers
        if self.is_over and self._toolbox is not None:
            self._toolbox.put_away()
        return answers

    def _carry_out(self, message: Message) -> list[Call]:
        toolbox = self._toolbox
        if toolbox is None:
            return []
        return [toolbox.run(asked) for asked in islice(toolbox.asked_in(message), toolbox.calls_left)]

    def _answers_to(self, message: Message) -> list[Message]:
        return answers_to(message, self.exchanges[-1].calls)
