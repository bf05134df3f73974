"""The argument that chooses how generated pictures are drawn."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from visgeo.config import GeneratorConfig
from visgeo.errors import suggestion
from visgeo.sampling import seeded

ORIGINAL = "original"


class LookConfig(GeneratorConfig):
    """Adds the argument that chooses how a generator draws its pictures."""

    LOOKS: ClassVar[Mapping[str, float]] = {ORIGINAL: 1}  # each with its share of "mixed"
    GENERATOR_ARGUMENTS: ClassVar[tuple[str, ...]] = ("difficulty", "look")

    look: str | list[str] = Field(ORIGINAL, description='How pictures are drawn: a name, a list of names, or "mixed"')

    @model_validator(mode="after")
    def _looks_exist(self) -> Self:
        choices = [*self.LOOKS, "mixed"]
        names = [self.look] if isinstance(self.look, str) else self.look
        for name in names or [""]:  # an empty list is refused too
            if name not in choices:
                raise ValueError(f"Bad argument look={self.look!r}. {suggestion(name, choices)}")
        return self

    def look_weights(self) -> dict[str, float]:
        """The looks that are drawn, each with its share. The order in which they were given plays no part."""
        names = [self.look] if isinstance(self.look, str) else self.look
        if "mixed" in names:
            return dict(self.LOOKS)
        return {name: 1 for name in self.LOOKS if name in names}

    def look_at(self, subset: str, index: int) -> str:
        """The look of one generated example."""
        weights = self.look_weights()
        if len(weights) == 1:
            return next(iter(weights))
        return seeded("look", self.seed, subset, index).choices(list(weights), list(weights.values()))[0]

    def generator_variant(self) -> dict[str, Any]:
        """The arguments that decide which examples the generator makes, with their look.

        The original look is left out, so that runs of release 0.1.0 are on the same data.
        """
        weights = self.look_weights()
        if list(weights) == [ORIGINAL]:
            return super().generator_variant()
        look: str | list[str]
        if len(weights) == 1:
            look = next(iter(weights))
        elif weights == self.LOOKS:
            look = "mixed"
        else:
            look = list(weights)
        return super().generator_variant() | {"look": look}


def id_part(look: str) -> str:
    """What an example's id says of its `look`."""
    return "" if look == ORIGINAL else f"-{look}"
