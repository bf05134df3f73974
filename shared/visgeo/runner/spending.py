"""Adds up what a command's runs have cost, and tells when --max-cost allows no further request."""

import shlex
from pathlib import Path

from visgeo.errors import VisgeoError
from visgeo.models.base import Model, Response
from visgeo.runs.prices import Price, Tokens, dollars

_ROUNDING = 1e-9  # of the limit
_NO_COUNTS = "so --max-cost can't tell what is spent. Have the server report `usage`, or leave --max-cost out."


class Budget:
    """A limit on the dollars that some runs cost in all, in this command and in earlier ones.

    Args:
        price: What tokens cost.
        most: The limit, or None if there is none.
    """

    def __init__(self, price: Price | None = None, most: float | None = None) -> None:
        if most is not None and price is None:
            raise VisgeoError("--max-cost needs a price. Give --price IN,OUT, in dollars for a million tokens.")
        self._price = price
        self._most = most
        self._tokens = Tokens()
        self._uncounted: set[Model] = set()

    def _binds(self, model: Model) -> bool:
        """A baseline is free, and a file of replies has been paid for."""
        return self._most is not None and model.samples

    @property
    def _spent(self) -> float:
        assert self._price is not None
        return self._price.of(self._tokens)

    def note_earlier(self, model: Model, tokens: Tokens, has_replies: bool) -> None:
        """Takes in the `tokens` that earlier commands spent on one run of `model`."""
        if not self._binds(model):
            return
        if has_replies and not tokens:
            raise VisgeoError(f"The saved replies of {model.name} have no count of tokens, {_NO_COUNTS}")
        self._tokens += tokens

    def note(self, model: Model, response: Response) -> None:
        """Takes in the `response` to one turn."""
        if not self._binds(model):
            return
        tokens = Tokens.of(response.completion)
        if response.completion.error is None and not tokens:
            self._uncounted.add(model)
        self._tokens += tokens

    def allows(self, model: Model) -> bool:
        """Whether `model` may be asked once more."""
        if self._most is None or not self._binds(model):
            return True
        return not self._uncounted and self._spent < self._most * (1 - _ROUNDING)

    def why_it_stopped(self, missing: int, folder: Path) -> str | None:
        """A sentence for the user, if the budget has left rollouts `missing` in `folder`, or could not be kept."""
        if self._uncounted:
            names = ", ".join(sorted(model.name for model in self._uncounted))
            return f"A reply of {names} came with no count of tokens, {_NO_COUNTS}"
        if self._most is None or not missing:
            return None
        return (
            f"The run was stopped, since {dollars(self._spent)} is spent and --max-cost is {dollars(self._most)}. "
            f"{missing:,} rollout(s) are missing. To go on, give the same command with a higher --max-cost, "
            f"and with -o {shlex.quote(str(folder))}"
        )
