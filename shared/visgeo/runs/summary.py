"""Boils a run down to columns of numbers in one pass, and computes its figures."""

import json
import math
import sys
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, MutableSequence, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from visgeo.benchmark import find
from visgeo.errors import VisgeoError, log
from visgeo.estimates import Estimate, Rows, estimate, pass_at
from visgeo.rollouts import STATUSES, Blind, Rollout
from visgeo.runs import floors, groups, identity
from visgeo.runs.grading import is_viewable, up_to_date
from visgeo.runs.pairs import Outcome
from visgeo.runs.reading import Run
from visgeo.view import Block, Hint, Table

_PASS_AT_K = "pass@k is the chance that at least one of k rollouts passes. A rollout passes if it is wholly right."


def hash_of_truth(truth: Any) -> int:
    """What `Summary.truth_hash` gives for an example with this `truth`."""
    return zlib.crc32(json.dumps(truth).encode())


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


class Summary:
    """The rollouts of one run that are on the same data and scored alike."""

    def __init__(self, run: Run, first: Rollout) -> None:
        self.run = run
        self.provenance = first.provenance
        self.score_options = first.score_options
        self.benchmark = find(first.provenance.environment)
        self.view = self.benchmark.view()
        self.run_notes: list[str] = []
        self.is_unfinished = False
        self.tokens: Counter[str] = Counter(input=0, output=0)
        self.example_ids: dict[str, int] = {}  # of scored examples, numbered in order
        self.failures: Counter[str] = Counter()  # API errors by example
        self.metrics: dict[str, None] = {}  # those that the run saved, in order
        # One value for each rollout, scored or not.
        self.positions = array("q")
        self.statuses = array("b")
        self.categories: list[tuple[str, ...]] = []
        self._category_sets: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that equal ones are kept once
        self._seconds = array("d")
        self._example = array("q")
        self._columns = _Columns()
        self._truth_hashes = array("L")
        self._blind_rewards = array("d")
        self._blind_problem: str | None = None
        self._floor_is_new = False
        self._completed: set[str] = set()  # metrics that the run lacked
        self._arguments_vary = False

    def add(self, position: int, rollout: Rollout) -> None:
        """Takes in the `rollout` that stands at `position` in the run."""
        self.positions.append(position)
        self.statuses.append(STATUSES.index(rollout.status))
        self.tokens["input"] += rollout.input_tokens
        self.tokens["output"] += rollout.output_tokens
        is_whole = rollout.error is None or is_viewable(rollout)
        categories = tuple(self.view.categories(rollout)) if is_whole else ()
        self.categories.append(self._category_sets.setdefault(categories, categories))
        if rollout.error is not None:
            self.failures[rollout.id] += 1
            if is_whole:
                self.view.note_failure(rollout)
            return
        if rollout.completion.seconds is not None:
            self._seconds.append(rollout.completion.seconds)
        if not self._example:
            self.provenance, self.score_options = rollout.provenance, rollout.score_options
        self._arguments_vary |= rollout.provenance.arguments != self.provenance.arguments
        if rollout.id not in self.example_ids:
            self.example_ids[rollout.id] = len(self.example_ids)
            self._truth_hashes.append(hash_of_truth(rollout.truth))
            self._add_floor(rollout)
        self._example.append(self.example_ids[rollout.id])
        self.metrics |= dict.fromkeys(rollout.scores)
        rollout = self._with_every_metric(rollout)
        facts = {groups.column_of(fact): sys.intern(str(rollout.facts.get(fact, ""))) for fact in groups.GROUPING_FACTS}
        self._columns.append(rollout.scores | self.view.measure(rollout) | facts)

    @cached_property
    def _needed_metrics(self) -> set[str]:
        return {"reward", *self.benchmark.weights(self.score_options)}

    def _with_every_metric(self, rollout: Rollout) -> Rollout:
        """Views may use a metric that is newer than the run."""
        lacking = self._needed_metrics - rollout.scores.keys()
        if not lacking:
            return rollout
        self._completed |= lacking
        scores = self.benchmark.score(rollout.reply, rollout.truth, **rollout.options)
        return rollout.model_copy(update={"scores": scores | rollout.scores})

    @cached_property
    def _fitted_blind(self) -> Blind:
        return floors.fitted_again(self.provenance)

    def _add_floor(self, rollout: Rollout) -> None:
        blind = rollout.blind or self._fitted_blind
        if blind.reply is not None and blind.reward is None:
            blind = self.benchmark.scored_blind(blind, rollout.truth, rollout.options)
            self._floor_is_new = True
        self._blind_problem = self._blind_problem or blind.problem
        self._blind_rewards.append(math.nan if blind.reward is None else blind.reward)

    def truth_hash(self, example_id: str) -> int:
        return self._truth_hashes[self.example_ids[example_id]]

    @cached_property
    def rows(self) -> Rows:
        return Rows(self._example, self._columns.values)

    @property
    def passed(self) -> Any:
        """Whether each scored rollout is wholly right."""
        return self.rows[self.benchmark.pass_metric] == 1

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """How each example went, those with nothing but API errors included."""
        found = {example: Outcome(None, 1.0) for example in self.failures if example}
        if self._example:
            rewards, tries = self.rows.per_example(self.rows["reward"]).tolist(), np.bincount(self._example).tolist()
            for example, at in self.example_ids.items():
                found[example] = Outcome(rewards[at], self.failures[example] / (self.failures[example] + tries[at]))
        return found

    @cached_property
    def reward(self) -> Estimate | None:
        return self.rows.mean(self.rows["reward"]) if self._example else None

    @property
    def floor_by_example(self) -> Any:
        """What the blind reply earns on each scored example, or None if that is unknown."""
        rewards = np.asarray(self._blind_rewards)
        return None if not len(rewards) or np.isnan(rewards).any() else rewards

    @cached_property
    def blind_floor(self) -> Estimate | None:
        rewards = self.floor_by_example
        return None if rewards is None else estimate(rewards)

    @cached_property
    def counts(self) -> dict[str, int]:
        statuses = Counter(self.statuses)
        by_status = {name: statuses[index] for index, name in enumerate(STATUSES)}
        return {"rollouts": len(self.statuses), "examples": len(self.example_ids), **by_status}

    @cached_property
    def by_fact(self) -> dict[str, dict[str, groups.Group]]:
        """The figures by each grouping fact, and then by its value."""
        facts = groups.GROUPING_FACTS if self._example else {}
        return {fact: groups.groups_by(fact, self.rows, self.passed) for fact in facts}

    @property
    def per_rollout(self) -> dict[str, float | None]:
        """The mean tokens and the median seconds of a scored rollout, where the run tells them."""
        scored = len(self._example)
        means = {f"{name}_tokens": count / scored if count and scored else None for name, count in self.tokens.items()}
        return means | {"seconds": float(np.median(self._seconds)) if self._seconds else None}

    @property
    def data(self) -> str:
        return f"{self.provenance.source}: {self.provenance.dataset} @ {self.provenance.revision}"

    @cached_property
    def data_identity(self) -> dict[str, Any]:
        return identity.data_identity(self.provenance)

    @cached_property
    def selection(self) -> dict[str, Any]:
        return identity.selection(self.provenance)

    @cached_property
    def scoring_identity(self) -> dict[str, Any]:
        return identity.scoring_identity(self.provenance, self.score_options)

    @property
    def has_old_scoring(self) -> bool:
        return self.provenance.scoring_version != self.benchmark.scoring_version

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        hints = [block.text for block in self.blocks if isinstance(block, Hint)]
        return [*self.run_notes, *self._notes_on_data(), *self._notes_on_scores(), *hints]

    def _notes_on_data(self) -> Iterator[str]:
        if self.provenance.subset == "train":
            yield "This run is on the train examples, not on the eval set."
        if self._arguments_vary:
            yield "The arguments changed during the run, as when it is resumed with others. The first are shown."
        if self.provenance.fallback:
            yield "The hub was not reached, so the data is built-in: these are not the published benchmark's numbers."

    def _notes_on_scores(self) -> Iterator[str]:
        version = self.benchmark.scoring_version
        if self.has_old_scoring:
            yield (
                f"The scores are those saved under scoring version {self.provenance.scoring_version}. "
                f"`visgeo rescore` brings them up to version {version}."
            )
            anew = ["the blind floor"] if self._floor_is_new else []
            anew += [f'the table "{one.title}"' for one in self.blocks if isinstance(one, Table) and one.reads_replies]
            anew.append("any hint, and the answers that the gallery shows")
            yield f"These are computed anew, under scoring version {version}: {', '.join(anew)}."
        if self._completed:
            lacking = ", ".join(sorted(self._completed))
            yield f"The run saved no {lacking}. It is computed anew, under scoring version {version}."
        if errors := self.counts["api_error"]:
            note = f"{errors:,} rollout(s) ended in an API error. They are left out of every score."
            if self._example:
                lowest = float(self.rows["reward"].sum()) / len(self.statuses)
                note += f" If they are all counted as wrong, the reward is {lowest:.3f}."
            yield note
        if self._blind_problem:
            yield f"There is no blind floor. {self._blind_problem}"

    @cached_property
    def metric_estimates(self) -> dict[str, Estimate | None]:
        """The mean of each metric that the run saved."""
        names = dict.fromkeys(["reward", *self.metrics]) if self._example else {}
        return {name: self.rows.mean(self.rows[name], ~np.isnan(self.rows[name])) for name in names}

    @cached_property
    def blocks(self) -> list[Block]:
        if not self._example:
            return []
        rows = self.rows
        tries, passes = np.bincount(rows.example), np.bincount(rows.example, self.passed).astype(int)
        most = int(tries.max())
        ks = sorted({most, *(2**power for power in range(most.bit_length()))})
        at_k = {f"pass@{k}": pass_at(k, tries, passes) for k in ks}
        note = "Means over examples, with 95% intervals clustered by example."
        return [
            Table.of_values("metrics", "Metrics", self.metric_estimates, note),
            Table.of_values(
                "pass_at_k", "pass@k", at_k, f"{_PASS_AT_K} Here that means that its {self.benchmark.pass_metric} is 1."
            ),
            *(groups.table_of(fact, found) for fact, found in self.by_fact.items() if len(found) > 1),
            *map(self._marked_if_new, self.view.blocks(rows)),
        ]

    def _marked_if_new(self, block: Block) -> Block:
        if self.has_old_scoring and isinstance(block, Table) and block.reads_replies:
            version = self.benchmark.scoring_version
            return replace(block, note=f"{block.note} Computed anew, under scoring version {version}.".strip())
        return block

    @property
    def floor_is_of_other_scoring(self) -> bool:
        return self.has_old_scoring and self._floor_is_new


def usable(run: Run, saved: Rollout) -> Rollout:
    """A `saved` rollout of `run`, up to date. Raises an error that names both if it can't be used."""
    try:
        return up_to_date(saved)
    except VisgeoError as error:
        raise VisgeoError(f"{run.path}, example {saved.id}: {error}") from None


def _summarise(run: Run) -> list[Summary]:
    parts: list[tuple[Any, Summary]] = []
    for position, _, saved in run.lines():
        rollout = usable(run, saved)
        provenance = rollout.provenance
        key = identity.data_identity(provenance), identity.scoring_identity(provenance, rollout.score_options)
        part = next((part for known, part in parts if known == key), None)
        if part is None:
            parts.append((key, part := Summary(run, rollout)))
        part.add(position, rollout)
    per_environment = Counter(part.benchmark.name for _, part in parts)
    for _, part in parts:
        part.run_notes, part.is_unfinished = run.notes(), run.is_unfinished
        if per_environment[part.benchmark.name] > 1:
            part.run_notes.append("The run mixes data or ways of scoring. Each part is shown by itself.")
    return [part for _, part in parts]


def summarise(runs: Sequence[Run]) -> list[Summary]:
    """A summary of each part of each of `runs`. Among several, one with nothing to report only gets a warning."""
    summaries = [_summarise(run) for run in runs]
    for run, parts in zip(runs, summaries, strict=True):
        if not parts and not any(summaries):
            raise run.nothing_read()
        if not parts:
            log.warning("Skipped: %s", run.nothing_read())
    return [part for parts in summaries for part in parts]
