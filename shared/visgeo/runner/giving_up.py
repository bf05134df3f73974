"""Tells when it is pointless to ask a model any more."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from visgeo.models.base import Response
from visgeo.models.refusals import Blame

# After so many failures in a row, no new request is made unless one that is under way succeeds.
_DENIED_IN_A_ROW = 8  # requests
_FAILED_IN_A_ROW = 40  # examples


@dataclass
class Failures:
    """The failed requests of one model on one entry."""

    has_scored: bool  # in this command or an earlier one
    last: str = ""
    no_credit: str = ""  # the error that said so
    are_all_denied: bool = True
    _denied_in_a_row: int = 0
    _forbidden_in_a_row: set[str] = field(default_factory=set)
    _failed_in_a_row: set[str] = field(default_factory=set)

    def note(self, response: Response, is_retry: bool) -> None:
        """Takes in a `response`. It `is_retry` if its example had an error in an earlier command."""
        error, blame, example = response.completion.error, response.blame, response.request.example.id
        self._denied_in_a_row = self._denied_in_a_row + 1 if blame is Blame.ACCESS else 0
        self.are_all_denied &= blame in (Blame.ACCESS, Blame.CREDIT)
        if error is None:
            self.has_scored = True
            self._forbidden_in_a_row.clear()
            self._failed_in_a_row.clear()
            return
        self.last = error
        if blame is Blame.CREDIT:
            self.no_credit = error
        if blame is not Blame.EXAMPLE:
            self._failed_in_a_row.add(example)
        if blame is Blame.EXAMPLE_OR_ACCESS and not is_retry:
            self._forbidden_in_a_row.add(example)

    @property
    def why_to_stop_the_model(self) -> str | None:
        """Why no request of the model would succeed, on any entry. None if one may."""
        if self.no_credit:
            return f"the credit is gone ({self.no_credit})."
        if self._denied_in_a_row >= _DENIED_IN_A_ROW:
            return f"its requests are refused: {self.last}"
        if len(self._forbidden_in_a_row) >= _FAILED_IN_A_ROW:
            return f"{_FAILED_IN_A_ROW} examples in a row were forbidden. Check what the key may use. ({self.last})"
        return None

    def note_on_stop(self, model: str, folder: Path) -> str:
        """A sentence on why `model` was stopped. It names the `folder`, as a command without -o would start anew."""
        note = f"{model} was stopped, since {self.why_to_stop_the_model}"
        if self.no_credit:
            note += f" Add more, and give the same command with -o {shlex.quote(str(folder))}"
        return note

    @property
    def too_many(self) -> bool:
        """Whether to make no more requests on this entry."""
        never_worked = not self.has_scored and len(self._failed_in_a_row) >= _FAILED_IN_A_ROW
        return never_worked or self.why_to_stop_the_model is not None
