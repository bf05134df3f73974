"""The figures of one run. `collector` gathers what they are worked out from, and the report puts them in words."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visgeo.analysis import groups
from visgeo.analysis.causes.findings import Finding, findings_of
from visgeo.analysis.causes.tally import CauseRow, Tally
from visgeo.analysis.majority import majority_reward
from visgeo.analysis.pairs import Outcome
from visgeo.benchmark import Benchmark, QuestionType, find
from visgeo.episodes import TOOL_METRICS
from visgeo.rollouts import STATUSES, Provenance
from visgeo.runs import identity
from visgeo.runs.prices import Tokens
from visgeo.runs.reading import Run
from visgeo.stats.estimates import Estimate, Floats, Rows, estimate, pass_at
from visgeo.view import Block, Figure, View


def hash_of_truth(truth: Any) -> int:
    """What `Summary.truth_hash` gives for an example with this `truth`."""
    return zlib.crc32(json.dumps(truth).encode())


@dataclass(frozen=True)
class RolloutIndex:
    """One value for each rollout, scored or not, in the run's order."""

    positions: Sequence[int]  # by these, `Run.rollout_at` finds the rollouts again
    statuses: Sequence[int]  # places in `STATUSES`
    categories: Sequence[tuple[str, ...]]  # what the gallery can filter by


@dataclass(frozen=True)
class ExampleIndex:
    """What is known of each example."""

    numbers: dict[str, int]  # by id, of the scored examples. `Summary.rows` and the two lists below go by these.
    truth_hashes: Sequence[int]
    floors: Floats | None  # what the blind reply earns, if that is known for all
    failures: Counter[str]  # API errors by id
    truth_hashes_of_failed: dict[str, int]


@dataclass(frozen=True)
class Usage:
    """What the rollouts took."""

    input_tokens: int
    output_tokens: int
    median_seconds: float | None
    of_failed: Counter[str]  # the part of each count of tokens that went to turns before an API error
    uncounted: int = 0  # scored rollouts that came with no count of tokens


@dataclass(frozen=True)
class Caveats:
    """What a reader must be told before trusting the figures."""

    of_the_file: tuple[str, ...]  # as `Run.notes` words them
    is_unfinished: bool
    is_one_of_several_parts: bool  # the run mixes data or ways of scoring
    arguments_vary: bool
    metrics_computed_anew: frozenset[str]  # which the run did not save
    floor_is_computed_anew: bool
    why_no_floor: str | None
    replies_over_limit: int  # longer than the limit on tokens


@dataclass(frozen=True, eq=False)
class Summary:
    """The rollouts of one run that are on the same data and scored alike. Each figure is worked out when first used."""

    run: Run
    provenance: Provenance
    score_options: dict[str, Any]
    view: View  # it has measured every rollout
    causes: Tally
    rows: Rows  # the scored rollouts
    metrics: tuple[str, ...]  # the names of those that the run saved
    rollouts: RolloutIndex
    examples: ExampleIndex
    usage: Usage
    caveats: Caveats

    @property
    def benchmark(self) -> Benchmark:
        """The run's environment."""
        return find(self.provenance.environment)

    @property
    def question(self) -> QuestionType:
        """The question that the run asked."""
        return self.benchmark.question_in(self.score_options)

    def truth_hash(self, example_id: str) -> int | None:
        """A hash of an example's truth. None if its rollouts all failed before the question was made."""
        if example_id in self.examples.numbers:
            return self.examples.truth_hashes[self.examples.numbers[example_id]]
        return self.examples.truth_hashes_of_failed.get(example_id)

    @cached_property
    def _tries(self) -> NDArray[np.intp]:
        """How many scored rollouts each scored example has."""
        return np.bincount(self.rows.example)

    def rollouts_of_each(self, example_ids: Iterable[str]) -> int | None:
        """How many rollouts each of these examples has, failed ones included. None if they have different numbers."""
        counts = set()
        for example in example_ids:
            count = self.examples.failures[example]
            if example in self.examples.numbers:
                count += int(self._tries[self.examples.numbers[example]])
            counts.add(count)
        return counts.pop() if len(counts) == 1 else None

    @property
    def passed(self) -> NDArray[np.bool_]:
        """Whether each scored rollout is wholly right."""
        return self.rows[self.question.pass_metric] == 1

    @cached_property
    def rewards(self) -> Floats:
        """The mean reward of each scored example."""
        if not self.rows:
            return np.empty(0)
        return self.rows.per_example(self.rows["reward"])

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """How each example went, by id. Those with nothing but API errors are included."""
        failures = self.examples.failures
        outcomes = {example: Outcome(None, 1.0) for example in failures if example}
        rewards, tries = self.rewards.tolist(), self._tries.tolist()
        for example, number in self.examples.numbers.items():
            outcomes[example] = Outcome(rewards[number], failures[example] / (failures[example] + tries[number]))
        return outcomes

    @cached_property
    def reward(self) -> Estimate | None:
        """The mean reward, or None if no rollout was scored."""
        return estimate(self.rewards)

    @cached_property
    def blind_floor(self) -> Estimate | None:
        """What the best constant reply earns on the scored examples, or None if that is unknown."""
        return None if self.examples.floors is None else estimate(self.examples.floors)

    @cached_property
    def metric_estimates(self) -> dict[str, Estimate | None]:
        """The mean of each metric that the run saved."""
        estimates: dict[str, Estimate | None] = {}
        if self.rows:
            for name in dict.fromkeys(["reward", *self.metrics]):
                estimates[name] = self.rows.mean(self.rows[name], ~np.isnan(self.rows[name]))
        for name in TOOL_METRICS:
            count = estimates.get(name)
            if count is not None:  # our intervals are for values that can't pass 1
                estimates[name] = replace(count, low=None, high=None)
        return estimates

    @cached_property
    def pass_at_k(self) -> dict[int, Estimate | None]:
        """The chance that one of k rollouts passes, for the powers of two and for the most rollouts of an example."""
        passes = np.bincount(self.rows.example, self.passed).astype(int)
        most = int(self._tries.max())
        ks = {most, *(2**power for power in range(most.bit_length()))}
        return {k: pass_at(k, self._tries, passes) for k in sorted(ks)}

    @cached_property
    def majority(self) -> Estimate | None:
        """The reward of each example's commonest answer. It takes several rollouts, and answers that can be equal."""
        has_votes = self.question.vote is not None and self.run.settings.rollouts_per_example != 1
        if not has_votes or len(self.rows) == len(self.examples.numbers):
            return None
        return majority_reward(self.rows)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The numbers of rollouts, of scored examples, and of the rollouts with each status."""
        counts = {"rollouts": len(self.rollouts.statuses), "examples": len(self.examples.numbers)}
        by_status = Counter(self.rollouts.statuses)
        for place, status in enumerate(STATUSES):
            counts[status] = by_status[place]
        return counts

    @cached_property
    def by_fact(self) -> dict[str, dict[str, groups.Group]]:
        """The figures by each grouping fact, such as the difficulty, and then by its value."""
        if not self.rows:
            return {}
        return {fact: groups.groups_by(fact, self.rows, self.passed) for fact in groups.GROUPING_FACTS}

    @cached_property
    def cause_table(self) -> list[CauseRow]:
        """How many rollouts are right and how many have each cause, with the reward that they lose."""
        return self.causes.table(self.rows)

    @cached_property
    def findings(self) -> list[Finding]:
        """The facts about the examples on which the model's results really depend, the strongest first."""
        return findings_of(self.causes, self.rows, self.passed) if self.rows else []

    @cached_property
    def view_blocks(self) -> list[Block]:
        """The tables, figures and hints of the question's own view."""
        return self.view.blocks(self.rows) if self.rows else []

    @cached_property
    def view_figures(self) -> list[Figure]:
        """All figures of the question's own view."""
        costly = self.view.costly_figures(self.rows) if self.rows else []
        return [*costly, *(block for block in self.view_blocks if isinstance(block, Figure))]

    @property
    def per_rollout(self) -> dict[str, float | None]:
        """The mean tokens and tool calls and the median seconds of a scored rollout, where the run tells them."""
        figures: dict[str, float | None] = {}
        for name, count in (("input_tokens", self.usage.input_tokens), ("output_tokens", self.usage.output_tokens)):
            of_scored = count - self.usage.of_failed[name]
            figures[name] = of_scored / len(self.rows) if of_scored and self.rows else None
        for name in TOOL_METRICS:
            if name in self.metrics:
                figures[name] = float(np.nanmean(self.rows[name]))
        return figures | {"seconds": self.usage.median_seconds}

    @property
    def cost(self) -> float | None:
        """The dollars that all the run's turns cost. None if it has no price, or no count of tokens."""
        settings = self.run.settings
        tokens = Tokens(input=self.usage.input_tokens, output=self.usage.output_tokens) + settings.dropped_tokens
        if settings.price is None or not tokens:
            return None
        return settings.price.of(tokens)

    @cached_property
    def data_identity(self) -> dict[str, Any]:
        """What another run must share for an id to mean the same question."""
        return identity.data_identity(self.provenance)

    @cached_property
    def selection(self) -> dict[str, Any]:
        """What another run on the same data must share to be asked the same examples."""
        return identity.selection(self.provenance)

    @cached_property
    def help_given(self) -> dict[str, Any]:
        """The arguments that helped the model, such as its tools. Empty for a plain run."""
        return identity.help_given(self.provenance)

    @cached_property
    def scoring_identity(self) -> dict[str, Any]:
        """What another run must share for its rewards to mean the same."""
        return identity.scoring_identity(self.provenance, self.score_options)

    @property
    def has_old_scoring(self) -> bool:
        """Whether the run was scored under another version than the installed one."""
        return self.provenance.scoring_version != self.benchmark.scoring_version
