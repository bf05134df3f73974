"""What users are told when their input is wrong."""

import difflib
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

log = logging.getLogger("visgeo")

# Control characters drive terminals, direction marks reorder what is shown, and lone surrogates can't be written.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class VisgeoError(ValueError):
    """Bad input. The message is one line that names the cause and the way out."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class MissingFile(VisgeoError):
    """An annotation names a file that is not there."""


def printable(text: object) -> str:
    """Escapes `text` so that it is one line, with nothing that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], str(text))


def brief(value: object, limit: int = 80) -> str:
    """The `repr` of `value`, cut to `limit` characters, for use in a message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def first_line(error: BaseException) -> str:
    """The first line of the error's message, cut to 200 characters, or the name of its type if it has none."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def suggestion(name: str, choices: Iterable[str]) -> str:
    """The way out of a wrong name: the nearest right one, or else the list."""
    choices = list(choices)
    nearest = difflib.get_close_matches(name, choices, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    more = ", …" if len(choices) > 30 else ""
    return f"Choose from: {', '.join(choices[:30])}{more}."


@dataclass(frozen=True)
class Problem:
    """One error or warning about a source, with the place that it concerns."""

    where: str
    message: str
    split: str | None = None  # of the dataset, if the problem concerns only one
    is_missing_file: bool = False

    def __str__(self) -> str:
        return printable(f"{self.where}: {self.message}" if self.where else self.message)


class Problems:
    """Collects everything wrong with a source: `visgeo check` lists it all, and a run stops at the first error."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self.deferred: list[Problem] = []  # errors in splits that are not evaluated
        self._split: str | None = None
        self._needed_split: str | None = None

    def error(self, where: object, message: str) -> None:
        """Records an error at `where`, to be raised or listed later."""
        self._add(Problem(str(where), message, self._split))

    def _add(self, error: Problem) -> None:
        can_wait = self._needed_split is not None and error.split not in (None, self._needed_split)
        if can_wait:
            self.deferred.append(error)
        else:
            self.errors.append(error)

    @contextmanager
    def within(self, split: str | None) -> Iterator[None]:
        """Marks the errors that are recorded in the block as concerning only `split`."""
        outer, self._split = self._split, split
        try:
            yield
        finally:
            self._split = outer

    def need_only(self, split: str) -> None:
        """Defers the errors of all other splits, both those found so far and those to come."""
        self._needed_split = split
        earlier, self.errors = self.errors, []
        for error in earlier:
            self._add(error)

    def warn(self, where: object, message: str) -> None:
        """Records a warning at `where`. A warning never stops a run."""
        self.warnings.append(Problem(str(where), message))

    @contextmanager
    def at(self, where: object = "") -> Iterator[None]:
        """Records a VisgeoError from the block as an error at `where`, and goes on."""
        try:
            yield
        except VisgeoError as error:
            self._add(Problem(str(where), str(error), self._split, isinstance(error, MissingFile)))

    @contextmanager
    def catching_logged(self) -> Iterator[None]:
        """Records the warnings that are logged in the block, as when a picture is opened, in place of showing them."""

        def record(entry: logging.LogRecord) -> bool:
            self.warn("", entry.getMessage())
            return False

        log.addFilter(record)
        try:
            yield
        finally:
            log.removeFilter(record)

    def raise_errors(self) -> None:
        """Raises the first error, if there is any, and says how many more there are."""
        if not self.errors:
            return
        message = str(self.errors[0])
        if len(self.errors) > 1:
            message += f" (`visgeo check` lists {len(self.errors) - 1} more)"
        raise SourceError(message)

    def raise_deferred(self, split: str) -> None:
        """Raises the first error of `split`, now that it is needed."""
        for error in self.deferred:
            if error.split == split:
                raise VisgeoError(str(error))

    def log_warnings(self) -> None:
        """Logs the first deferred error, and the first ten kinds of warning, each once."""
        if self.deferred:
            log.warning("A split that is not evaluated has errors, which `visgeo check` lists: %s", self.deferred[0])
        by_message = defaultdict(list)
        for problem in self.warnings:
            by_message[problem.message].append(problem)
        for same in list(by_message.values())[:10]:
            log.warning("%s%s", same[0], f" ({len(same)} in all)" if len(same) > 1 else "")
        if len(by_message) > 10:
            log.warning("`visgeo check` lists %d more kinds of warning.", len(by_message) - 10)


class SourceError(VisgeoError):
    """A source has errors. The message tells of the first, and its `Problems` holds them all."""
