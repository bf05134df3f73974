"""What is known of an example that may explain a failure, with the words in which a finding names it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from visgeo.rollouts import Rollout


@dataclass(frozen=True, eq=False)
class Amount:
    """A number, such as a depth. A finding sets the examples up to some value against those above it.

    Attributes:
        up_to: The words for the lower examples, such as "up to depth {}".
        at_least: The words for the higher ones, such as "from depth {}".
        between: If given, a finding may also set a band against the rest, as in "from {} to {}".
        write: Puts a value in words.
        default: The value of an example that does not list this fact. None leaves such examples out.
        only_harms: Whether to name it only where more of it goes with worse results. Of shares that add up to 1, that
            picks the one to blame.
    """

    up_to: str
    at_least: str
    between: str = ""
    write: Callable[[float], str] = "{:,g}".format
    default: float | None = None
    only_harms: bool = False


@dataclass(frozen=True, eq=False)
class Kind:
    """One of several names, such as a look. A finding sets the examples with some of them against the rest.

    Attributes:
        words: The words for the examples with some names, such as "with the look {}".
        default: The name for an example that does not list this fact. None leaves such examples out.
    """

    words: str = "{}"
    default: str | None = None


@dataclass(frozen=True, eq=False)
class MixUp:
    """A way to misread every question, such as mirroring the map. It is True where that changes the right answer.

    Attributes:
        claim: What a finding says if the model fails mostly on just those examples.
    """

    claim: str
    default: None = None


Fact = Amount | Kind | MixUp
# An example's value of each fact, or None if that is unknown. Of two facts that explain as much, the first is named.
Facts = dict[Fact, Any]


def number_of(noun: str, at_most: str = "with at most {}", at_least: str = "with {} or more") -> Amount:
    """The fact of how many there are of `noun`, which is given in the singular."""
    return Amount(at_most, at_least, write=lambda count: f"{count:,g} {noun}{'' if count == 1 else 's'}")


LOOK = Kind("with the look {}")
LEVEL = Amount("up to level {}", "from level {}")


def look_and_level(rollout: Rollout) -> Facts:
    """The facts that generators give their examples."""
    return {LOOK: rollout.facts.get("look"), LEVEL: rollout.facts.get("difficulty")}
