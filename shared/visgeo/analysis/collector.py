"""Reads a run in one pass, and keeps only the columns of numbers that its summary needs."""

import math
import sys
from array import array
from collections import Counter
from collections.abc import MutableSequence, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from visgeo.analysis import groups, majority
from visgeo.analysis.causes.tally import Tally
from visgeo.analysis.summary import Caveats, ExampleIndex, RolloutIndex, Summary, Usage, hash_of_truth
from visgeo.benchmark import find
from visgeo.errors import log
from visgeo.models.baselines import BASELINES
from visgeo.rollouts import STATUSES, BlindReply, Rollout
from visgeo.runs import floors, identity
from visgeo.runs.grading import checked_rollout, is_viewable
from visgeo.runs.reading import Run
from visgeo.stats.estimates import Rows


class _Columns:
    """Numbers are kept packed, so that memory hardly grows with a run. A value that a row lacks is NaN."""

    def __init__(self) -> None:
        self.values: dict[str, MutableSequence[Any]] = {}
        self._length = 0

    def append(self, row: dict[str, Any]) -> None:
        for name, value in row.items():
            if name not in self.values:
                self.values[name] = array("d", [math.nan] * self._length) if type(value) is float else []
            self.values[name].append(value)
        self._length += 1
        if len(row) < len(self.values):
            for name in self.values.keys() - row.keys():
                self.values[name].append(math.nan)


class _Floors:
    """What the blind reply earns on each example. It is fitted again for a run that did not save it."""

    def __init__(self, first: Rollout) -> None:
        self._provenance = first.provenance
        self._rewards = array("d")
        self.is_computed_anew = False
        self.problem: str | None = None

    @cached_property
    def _fitted_again(self) -> BlindReply:
        return floors.fitted_again(self._provenance)

    def add(self, rollout: Rollout) -> None:
        self._provenance = rollout.provenance
        blind = rollout.blind or self._fitted_again
        if blind.reply is not None and blind.reward is None:
            benchmark = find(rollout.provenance.environment)
            blind = benchmark.scored_blind(blind, rollout.truth, rollout.options, rollout.prompt)
            self.is_computed_anew = True
        self.problem = self.problem or blind.problem
        self._rewards.append(math.nan if blind.reward is None else blind.reward)

    def rewards(self) -> Any:
        rewards = np.asarray(self._rewards)
        if not len(rewards) or np.isnan(rewards).any():
            return None
        return rewards


def _length_of(rollout: Rollout) -> int:
    """The tokens of a rollout's longest message. Where the server gave no count, its words are a lower bound."""
    completion = rollout.completion
    tokens = max((turn.output_tokens for turn in rollout.turns), default=completion.output_tokens)
    return tokens or len(completion.text.split()) + len(completion.reasoning.split())


class Collector:
    """Takes in those rollouts of a `run` that are on the same data as its `first` one, and scored alike."""

    def __init__(self, run: Run, first: Rollout) -> None:
        self._run = run
        self._provenance, self._score_options = first.provenance, first.score_options
        self.benchmark = find(first.provenance.environment)
        question = self.benchmark.question_in(first.score_options)
        self._view = question.view()
        self._voted_on = question if question.vote and run.settings.rollouts_per_example != 1 else None
        self._causes = Tally(self.benchmark, question.diagnosis)
        self._token_limit = None if run.model in BASELINES else run.settings.token_limit
        # For every rollout.
        self._positions, self._statuses = array("q"), array("b")
        self._categories: list[tuple[str, ...]] = []
        self._category_sets: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that equal ones are kept once
        self._input_tokens = self._output_tokens = 0
        self._tokens_of_failed: Counter[str] = Counter()
        # For every scored rollout.
        self._example, self._seconds = array("q"), array("d")
        self._columns = _Columns()
        self._saved_metrics: dict[str, None] = {}
        self._metrics_computed_anew: set[str] = set()
        self._arguments_vary = False
        self._uncounted = 0
        self._replies_over_limit = 0
        # For every example.
        self._numbers: dict[str, int] = {}
        self._truth_hashes = array("L")
        self._floors = _Floors(first)
        self._failures: Counter[str] = Counter()
        self._truth_hashes_of_failed: dict[str, int] = {}

    def add(self, position: int, rollout: Rollout) -> None:
        """Takes in the `rollout` that stands at `position` in the run."""
        self._positions.append(position)
        self._statuses.append(STATUSES.index(rollout.status))
        self._input_tokens += rollout.input_tokens
        self._output_tokens += rollout.output_tokens
        is_whole = rollout.error is None or is_viewable(rollout)
        categories = tuple(self._view.categories(rollout)) if is_whole else ()
        self._categories.append(self._category_sets.setdefault(categories, categories))
        if rollout.error is None:
            self._add_scored(rollout)
            return
        self._causes.add_rollout(rollout)
        self._failures[rollout.id] += 1
        self._tokens_of_failed.update(input_tokens=rollout.input_tokens, output_tokens=rollout.output_tokens)
        if is_whole:
            self._view.note_failure(rollout)
            self._truth_hashes_of_failed[rollout.id] = hash_of_truth(rollout.truth)

    def _add_scored(self, rollout: Rollout) -> None:
        if not self._example:  # a rollout that failed may lack some of these
            self._provenance, self._score_options = rollout.provenance, rollout.score_options
        self._arguments_vary |= rollout.provenance.arguments != self._provenance.arguments
        self._uncounted += not (rollout.input_tokens or rollout.output_tokens)
        if self._token_limit is not None:
            self._replies_over_limit += _length_of(rollout) > self._token_limit
        if rollout.completion.seconds is not None:
            self._seconds.append(rollout.completion.seconds)
        if rollout.id not in self._numbers:
            self._numbers[rollout.id] = len(self._numbers)
            self._truth_hashes.append(hash_of_truth(rollout.truth))
            self._floors.add(rollout)
            self._causes.add_example(rollout)
        self._example.append(self._numbers[rollout.id])
        self._saved_metrics |= dict.fromkeys(rollout.scores)
        rollout = self._with_every_metric(rollout)
        self._causes.add_rollout(rollout)
        row = rollout.scores | self._view.measure(rollout)
        for fact in groups.GROUPING_FACTS:
            row[groups.column_of(fact)] = sys.intern(str(rollout.facts.get(fact, "")))
        if self._voted_on:
            row[majority.BALLOT] = majority.ballot_of(self._voted_on, rollout)
        self._columns.append(row)

    @cached_property
    def _needed_metrics(self) -> set[str]:
        return {"reward", *self.benchmark.question_in(self._score_options).weights(self._score_options)}

    def _with_every_metric(self, rollout: Rollout) -> Rollout:
        """`rollout` with any metric that is newer than its run, since a view may use it."""
        lacking = self._needed_metrics - rollout.scores.keys()
        if not lacking:
            return rollout
        self._metrics_computed_anew |= lacking
        scores = self.benchmark.scores_of(rollout.reply, rollout.truth, rollout.options)
        return rollout.model_copy(update={"scores": scores | rollout.scores})

    def summary(self, is_one_of_several_parts: bool) -> Summary:
        """The summary of all that was added. Call it once the whole run has been read."""
        caveats = Caveats(
            of_the_file=tuple(self._run.notes()),
            is_unfinished=self._run.is_unfinished,
            is_one_of_several_parts=is_one_of_several_parts,
            arguments_vary=self._arguments_vary,
            metrics_computed_anew=frozenset(self._metrics_computed_anew),
            floor_is_computed_anew=self._floors.is_computed_anew,
            why_no_floor=self._floors.problem,
            replies_over_limit=self._replies_over_limit,
        )
        examples = ExampleIndex(
            self._numbers, self._truth_hashes, self._floors.rewards(), self._failures, self._truth_hashes_of_failed
        )
        median_seconds = float(np.median(self._seconds)) if self._seconds else None
        return Summary(
            run=self._run,
            provenance=self._provenance,
            score_options=self._score_options,
            view=self._view,
            causes=self._causes,
            rows=Rows(self._example, self._columns.values),
            metrics=tuple(self._saved_metrics),
            rollouts=RolloutIndex(self._positions, self._statuses, self._categories),
            examples=examples,
            usage=Usage(
                self._input_tokens, self._output_tokens, median_seconds, self._tokens_of_failed, self._uncounted
            ),
            caveats=caveats,
        )


def _summaries_of(run: Run) -> list[Summary]:
    identities: list[Any] = []
    collectors: list[Collector] = []
    for position, _, saved in run.lines():
        rollout = checked_rollout(run, saved)
        provenance = rollout.provenance
        own = identity.data_identity(provenance), identity.scoring_identity(provenance, rollout.score_options)
        if own not in identities:
            identities.append(own)
            collectors.append(Collector(run, rollout))
        collectors[identities.index(own)].add(position, rollout)
    parts = Counter(collector.benchmark.name for collector in collectors)
    return [collector.summary(parts[collector.benchmark.name] > 1) for collector in collectors]


def summarise(runs: Sequence[Run]) -> list[Summary]:
    """A summary of each part of each of `runs`. Among several, a run with nothing to report only gets a warning."""
    summaries, empty_runs = [], []
    for run in runs:
        parts = _summaries_of(run)
        summaries += parts
        if not parts:
            empty_runs.append(run)
    for run in empty_runs:
        if not summaries:
            raise run.nothing_read()
        log.warning("Skipped: %s", run.nothing_read())
    return summaries
