"""The ids and hashes that tie each reply to the request that it answers."""

from typing import NamedTuple

from visgeo.config import Role
from visgeo.examples import Example
from visgeo.models.base import Task
from visgeo.sampling import digest

_HASH_LENGTH = 8
_HASH_LENGTH_OF_0_2_0 = 6
_NOT_IN_A_REQUEST = (Role.SOURCE, Role.SELECTS, Role.LIMITS_TRAIN, Role.SCORE, Role.PROBABILITIES)


class CustomId(NamedTuple):
    """Names a request, so that its reply finds its way back."""

    entry: str
    number: int
    question: str  # a hash, which shows if a reply was made for other arguments
    example: str

    def __str__(self) -> str:
        return "|".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "CustomId | None":
        """The id that `text` spells, or None if `visgeo requests` did not write it."""
        parts = text.split("|", 3)
        if len(parts) < 4 or not parts[1].isdecimal():
            return None
        return cls(parts[0], int(parts[1]), parts[2], parts[3])

    def is_for(self, task: Task, example: Example) -> bool:
        """Whether the request asked what `example` of `task` asks."""
        if len(self.question) == _HASH_LENGTH_OF_0_2_0:
            return self.question == digest(*_question_of(example))[:_HASH_LENGTH_OF_0_2_0]
        return self.question == question_hash(task, example)


def _question_of(example: Example) -> tuple[object, ...]:
    return example.question.text, example.truth, example.question.score_options()


def _shaping_arguments(task: Task) -> dict[str, object]:
    config = task.loaded.config
    left_out = {"subset", *config.having(*_NOT_IN_A_REQUEST)}
    return config.model_dump(mode="json", exclude=left_out, exclude_defaults=True)


def question_hash(task: Task, example: Example) -> str:
    """A hash of what `example` asks: its text, its truth, and arguments such as `system_prompt` or `max_size`."""
    return digest(*_question_of(example), _shaping_arguments(task))[:_HASH_LENGTH]


def prompt_hash(task: Task, example: Example) -> str:
    """A hash of the example's id, text and arguments. Whoever answers sees it, so the truth has no part in it."""
    return digest(example.id, example.question.text, _shaping_arguments(task))[:_HASH_LENGTH]
