"""How a question says why a rollout failed. docs/causes.md has the rules."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from visgeo.answers.loose import in_usual_wrappers, text_to_reread
from visgeo.benchmark.facts import Facts, look_and_level
from visgeo.errors import VisgeoError, brief
from visgeo.rollouts import Rollout

RIGHT, API_ERROR, CUT_OFF = "right", "api_error", "cut_off"
NO_ANSWER, UNREAD_FORM, OTHER = "no_answer", "unread_form", "other"

_COMMON = {
    RIGHT: "The answer passes.",
    API_ERROR: "The request failed, so there is no reply.",
    CUT_OFF: "The reply stopped at the token limit.",
    NO_ANSWER: "The reply holds no answer that the rules can read.",
    UNREAD_FORM: "The answer is right, but in a form that the rules don't read.",
}
_OTHER = "The answer is wrong, and no other cause applies."
OUTCOMES = ("failed", "mixed", "passed")  # `export --keep` takes these beside the causes


@dataclass(frozen=True)
class Cause:
    """One way in which an answer can be wrong.

    Attributes:
        name: Its key under `--json`, such as "one_too_many". A page shows it with spaces.
        meaning: A sentence that explains it.
        applies: Tells whether it applies, from what `Diagnosis.examine` gave for a rollout.
        hides_answer: Whether it can make a reply unreadable, and so is tried on such replies too.
    """

    name: str
    meaning: str
    applies: Callable[[Any], object]
    hides_answer: bool = False


def _itself(rollout: Rollout) -> Rollout:
    return rollout


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnosis:
    """How a question explains its failures. Each function must depend on nothing but what it is given.

    Attributes:
        causes: The question's own causes. The first that applies to a wrong answer is its cause.
        examine: Works out, once for a rollout, what the causes look at. By default that is the rollout itself.
            If it gives None, none of them applies.
        reread: Yields what an unreadable reply may have meant, as replies in the form that is asked for. It gets the
            text of the answer, and the rollout.
        facts: Gives what is known of a rollout's example, for the findings. It must not look at the reply.
        group: Gives the same value for examples that tend to fail together, such as neighbours on a map.
        things: What a finding calls the examples.
    """

    causes: Sequence[Cause] = ()
    examine: Callable[[Rollout], Any] = _itself
    reread: Callable[[str, Rollout], Iterable[str]] | None = None
    facts: Callable[[Rollout], Facts] = look_and_level
    group: Callable[[Rollout], Hashable] | None = None
    things: str = "examples"

    def __post_init__(self) -> None:
        taken = {*_COMMON, OTHER, *OUTCOMES}
        for cause in self.causes:
            if cause.name in taken or not cause.name.isidentifier():
                raise VisgeoError(
                    f"A cause can't be called {brief(cause.name)}. Give it a name of its own, such as one_too_many."
                )
            taken.add(cause.name)

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What `right` and each cause mean, by name: the common ones, the question's own, and `other`."""
        return _COMMON | {cause.name: cause.meaning for cause in self.causes} | {OTHER: _OTHER}

    def cause_of(self, rollout: Rollout, passes: Callable[[str], bool]) -> str:
        """The cause of a `rollout` that has a reply and did not pass. `passes` tells whether another reply would."""
        if rollout.cut_off:
            return CUT_OFF
        if rollout.readable:
            return self._first_of(self.causes, rollout) or OTHER
        text = text_to_reread(rollout.reply, bool(rollout.options.get("starts_in_think")))
        if not text:
            return NO_ANSWER
        rereadings = chain(in_usual_wrappers(text), self.reread(text, rollout) if self.reread else ())
        if any(map(passes, rereadings)):
            return UNREAD_FORM
        return self._first_of([cause for cause in self.causes if cause.hides_answer], rollout) or NO_ANSWER

    def _first_of(self, causes: Sequence[Cause], rollout: Rollout) -> str | None:
        evidence = self.examine(rollout) if causes else None
        if evidence is None:
            return None
        for cause in causes:
            if cause.applies(evidence):
                return cause.name
        return None


# For a question that defines no causes of its own.
COMMON_DIAGNOSIS = Diagnosis()
