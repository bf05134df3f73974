"""Gives each rollout of a run its cause, and keeps the facts of each example in packed columns."""

import math
import zlib
from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visgeo.benchmark import Benchmark
from visgeo.benchmark.causes import API_ERROR, RIGHT, Diagnosis
from visgeo.benchmark.facts import Fact, Kind
from visgeo.rollouts import Rollout, without_open_reasoning
from visgeo.stats.estimates import Floats, Rows


def cause_of(benchmark: Benchmark, rollout: Rollout) -> str:
    """The name of the cause of `rollout`, or "right". It depends on nothing but the rollout."""
    if rollout.error is not None:
        return API_ERROR
    question = benchmark.question_in(rollout.score_options)
    if rollout.scores[question.pass_metric] == 1:
        return RIGHT

    def passes(reply: str) -> bool:
        scores = benchmark.scores_of(reply, rollout.truth, without_open_reasoning(rollout.score_options))
        return scores[question.pass_metric] == 1

    return question.diagnosis.cause_of(rollout, passes)


class FactColumn:
    """The values of one fact. Only the examples that list it take room, since a run may have many labels."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact
        self.names: dict[str, int] = {}  # the number that stands for each name of a `Kind`
        self._examples, self._values = array("I"), array("f")
        self._is_kind = isinstance(fact, Kind)
        self._default = math.nan if fact.default is None else self._as_number(fact.default)

    def _as_number(self, value: Any) -> float:
        if self._is_kind:
            return self.names.setdefault(str(value), len(self.names))
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):  # another program saved the run
            return math.nan

    def add(self, example: int, value: Any) -> None:
        """Keeps the `value` of the example with this number."""
        self._examples.append(example)
        self._values.append(self._as_number(value))

    def values(self, count: int) -> Floats:
        """A number for each of `count` examples, which is NaN where the fact is unknown."""
        values = np.full(count, self._default, float)
        values[np.asarray(self._examples)] = self._values
        return values


@dataclass(frozen=True)
class CauseRow:
    """How much one cause matters in a run."""

    name: str
    meaning: str
    rollouts: int
    share: float  # of all rollouts
    cost: float | None  # how much higher the run's reward would be if they all earned 1; None if they are not scored


class Tally:
    """The causes of a run's rollouts, and the facts of its examples."""

    def __init__(self, benchmark: Benchmark, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        self.names = tuple(diagnosis.meanings)
        self.columns: dict[Fact, FactColumn] = {}
        self._benchmark = benchmark
        self._causes = array("H")
        self._groups = array("I")
        self._examples = 0

    def add_rollout(self, rollout: Rollout) -> None:
        """Takes in the run's next rollout, scored or not."""
        self._causes.append(self.names.index(cause_of(self._benchmark, rollout)))

    def add_example(self, rollout: Rollout) -> None:
        """Takes in the next example, from its first scored `rollout`."""
        for fact, value in self.diagnosis.facts(rollout).items():
            if value is not None:
                if fact not in self.columns:
                    self.columns[fact] = FactColumn(fact)
                self.columns[fact].add(self._examples, value)
        if self.diagnosis.group is not None:
            self._groups.append(zlib.crc32(ascii(self.diagnosis.group(rollout)).encode()))
        self._examples += 1

    @property
    def of_all(self) -> NDArray[np.uint16]:
        """The cause of each rollout, as its place in `names`."""
        return np.asarray(self._causes)

    @property
    def of_scored(self) -> NDArray[np.uint16]:
        """The same, for each scored rollout."""
        return self.of_all[self.of_all != self.names.index(API_ERROR)]

    def name_at(self, index: int) -> str:
        """The cause of the rollout at `index`."""
        return self.names[self._causes[index]]

    def groups(self) -> NDArray[np.intp] | None:
        """The number of each example's group, or None if the question puts them in no groups."""
        if not self._groups:
            return None
        return np.unique(self._groups, return_inverse=True)[1]

    def table(self, rows: Rows) -> list[CauseRow]:
        """A row for `right` and for each cause, in their order. The costs add up to 1 less the run's reward."""
        counts = np.bincount(self.of_all, minlength=len(self.names)).tolist()
        costs = np.zeros(len(self.names))
        if rows:
            tries = np.bincount(rows.example)
            losses = (1 - rows["reward"]) / tries[rows.example] / len(tries)
            costs += np.bincount(self.of_scored, losses, len(self.names))
        table = []
        for name, count, cost in zip(self.names, counts, costs.tolist(), strict=True):
            share = count / len(self._causes)
            table.append(
                CauseRow(name, self.diagnosis.meanings[name], count, share, None if name == API_ERROR else cost)
            )
        return table
