"""Decides whether a model has got worse than a reference."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from visgeo.analysis import reference as references
from visgeo.analysis.compare import entry_details
from visgeo.analysis.labels import data_differences, differing, settings_of, with_detail
from visgeo.analysis.pairs import Pair
from visgeo.analysis.ranking import by_entry
from visgeo.analysis.reference import Reference, ReferenceEntry
from visgeo.analysis.summary import Summary
from visgeo.config import Role
from visgeo.errors import VisgeoError, brief, suggestion
from visgeo.runs.identity import first_difference
from visgeo.stats import sign_flips
from visgeo.stats.differences import ALPHA, Test, holm, p_of_gain, smallest_caught_drop
from visgeo.stats.estimates import Estimate, Floats

PASSED, WORSE, CANNOT_JUDGE = "no regression", "worse", "can't judge"
EXIT_STATUSES = {PASSED: 0, WORSE: 1, CANNOT_JUDGE: 2}

_LOSSES_SHOWN = 5
_ROUNDING = 1e-9
_SIMULATED_FLIPS_UNDER_ALPHA = 20


class Loss(NamedTuple):
    """An example whose reward fell, with its reward in the reference and in the run."""

    id: str
    before: float
    now: float


@dataclass(frozen=True)
class EntryVerdict:
    """The gate's verdict on one entry of the reference, with the figures behind it."""

    name: str
    verdict: str
    reason: str = ""  # why it can't be judged
    before: float | None = None
    now: float | None = None
    change: Estimate | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    smallest_caught_drop: float | None = None
    lost_most: list[Loss] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """The gate's verdict on a whole suite, with that on each entry."""

    verdict: str
    model: str = ""
    reference_model: str = ""
    entries: list[EntryVerdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def of_one_model(summaries: Sequence[Summary], model: str | None) -> list[Summary]:
    """The summaries of `model`, which may be None if there is only one."""
    models = list(dict.fromkeys(summary.run.model for summary in summaries))
    if model is None and len(models) > 1:
        raise VisgeoError(f"The runs are of several models ({', '.join(models)}). Pick one with -m.")
    if model is not None and model not in models:
        raise VisgeoError(f"There is no run of the model {model!r}. {suggestion(model, models)}")
    return [summary for summary in summaries if model in (None, summary.run.model)]


def _check_errors(summary: Summary, max_errors: float) -> None:
    errors, rollouts = summary.counts["api_error"], summary.counts["rollouts"]
    if errors > max_errors * rollouts + _ROUNDING or errors == rollouts:
        raise VisgeoError(
            f"{errors:,} of {rollouts:,} rollouts in {summary.run.location} ended in an API error, and --max-errors "
            f"allows {100 * max_errors:g}%. {summary.run.how_to_retry()}"
        )
    if summary.caveats.is_unfinished:
        raise VisgeoError(f"{summary.run.location} is unfinished. {summary.run.how_to_finish()}")


def reference_entries(summaries: Sequence[Summary], max_errors: float) -> list[ReferenceEntry]:
    """What a reference keeps of one model's `summaries`. Raises if they are not fit to be one."""
    groups = by_entry(summaries)
    entries = []
    for group, detail in zip(groups, entry_details(groups), strict=True):
        ways = differing([settings_of(summary) for summary in group])
        if len(set(ways)) < len(ways):
            raise VisgeoError(f"{group[0].run.location} and {group[1].run.location} are runs of one entry. Name one.")
        for summary, way in zip(group, ways, strict=True):
            _check_errors(summary, max_errors)
            name = with_detail(summary.benchmark.name, ", ".join(filter(None, (detail, way))))
            entries.append(references.entry_of(summary, name))
    return entries


def _differences(entry: ReferenceEntry, summary: Summary) -> list[str]:
    """A sentence for each way in which `summary` is unlike `entry`. An argument that is newer takes its default."""
    config = summary.benchmark.config
    no_help = config.defaults(Role.HELPS)
    selection = config.defaults(Role.SELECTS) | entry.selection
    help_given = {name: selection.pop(name, default) for name, default in no_help.items()}
    found = [("data", difference) for difference in data_differences(summary, entry.data)]
    for kind, now, before in (
        ("data", summary.selection, selection),
        ("model's help", no_help | summary.help_given, help_given),
        ("scoring", summary.scoring_identity, config.defaults(Role.REWARD) | entry.scoring),
    ):
        difference = first_difference(now, before)
        if difference:
            found.append((kind, difference))
    sentences = []
    for kind, (name, new, old) in found:
        sentences.append(f"The {kind} differs: {name} is {brief(old)} in the reference and {brief(new)} in the run.")
    return sentences


def _why_unmatched(entry: ReferenceEntry, summaries: Sequence[Summary], reference: Reference) -> VisgeoError:
    """Names how the nearest run differs from `entry`. A run that suits another entry was not meant for this one."""
    near_misses = []
    for summary in summaries:
        is_spare = all(_differences(other, summary) for other in reference.entries)
        if is_spare and summary.benchmark.name == entry.data.get("environment"):
            is_other_question = summary.data_identity.get("question") != entry.data.get("question")
            near_misses.append((is_other_question, _differences(entry, summary)))
    if not near_misses:
        return VisgeoError("The entry is missing from the runs. Run the suite that the reference was made from.")
    _, nearest = min(near_misses, key=lambda miss: (miss[0], len(miss[1])))
    return VisgeoError(f"{nearest[0]} Run it as the reference was, or write the reference again with --update.")


def _how_to_get_missing(entry: ReferenceEntry, summary: Summary) -> str:
    """A sentence that tells how to get a run with all the examples of `entry`."""
    if len(summary.outcomes) >= entry.asked:
        return "The reference's examples were picked in another order. Run it on all examples, or use --update."
    flags = f"-n {entry.asked} -r {summary.run.settings.rollouts_per_example or 1}"
    # An older reference does not tell whether a size took it past the default number of examples.
    if entry.size or entry.examples is None or "size" in summary.provenance.arguments:
        flags += f' and "size": {entry.size or entry.asked} in -a'
    return f"Run it again with {flags}."


def _run_for(entry: ReferenceEntry, summaries: Sequence[Summary], reference: Reference, max_errors: float) -> Summary:
    if not entry.outcomes():
        raise VisgeoError("Every example had an API error in the reference. Write it again, with --update.")
    alike = [summary for summary in summaries if not _differences(entry, summary)]
    if not alike:
        raise _why_unmatched(entry, summaries, reference)
    if len(alike) > 1:
        same_settings = [summary for summary in alike if references.settings_digest(summary) == entry.settings]
        alike = same_settings or alike
    if len(alike) > 1:
        raise VisgeoError(f"Both {alike[0].run.location} and {alike[1].run.location} match the entry. Name one.")
    (summary,) = alike
    _check_errors(summary, max_errors)
    missing = sorted(entry.outcomes().keys() - summary.outcomes.keys())
    if missing:
        raise VisgeoError(
            f"{len(missing):,} of its examples are missing from the run, such as {brief(missing[0])}. "
            + _how_to_get_missing(entry, summary)
        )
    if references.truth_digest(summary, entry.rewards) not in (None, entry.truth):
        raise VisgeoError("The data differs: some examples have another truth than in the reference. Use --update.")
    return summary


class _Match:
    """An entry of the reference, and the run that is held to it."""

    def __init__(self, entry: ReferenceEntry, summary: Summary) -> None:
        self.entry, self.summary = entry, summary
        kept = entry.outcomes()
        self.pair = Pair.of(references.rounded_outcomes(summary), kept)
        self.has_equal_rollouts = entry.rollouts is not None and entry.rollouts == summary.rollouts_of_each(kept)
        self.test: Test = sign_flips.p_of_gain if self.has_equal_rollouts else p_of_gain

    def p_value(self) -> float:
        """The p-value of the change on the examples that both scored, in whichever direction it goes."""
        changes = self.pair.differences
        if not changes.any():
            return 1.0
        return self.test(changes if changes.sum() > 0 else -changes)

    def smallest_caught_drop(self, before: Floats, alpha: float, margin: float) -> float | None:
        test = self.test
        if self.has_equal_rollouts:  # the simulation makes over a thousand tests, so each draws fewer signs
            test = partial(sign_flips.p_of_gain, flips=math.ceil(_SIMULATED_FLIPS_UNDER_ALPHA / alpha))
        return smallest_caught_drop(before, self.pair.differences, alpha, margin, test)

    def notes(self, notes_of: Callable[[Summary], list[str]]) -> list[str]:
        notes = notes_of(self.summary)
        if self.entry.left_out:
            notes.append(f"{self.entry.left_out:,} example(s) had an API error in the reference, and are left out.")
        if not self.has_equal_rollouts:
            remedy = "Write the reference again with --update"
            if self.entry.rollouts is not None:
                remedy = f"Give every example -r {self.entry.rollouts} in a new run, as the reference has,"
            notes.append(f"A cautious test was used, which can miss a small, steady drop. {remedy} for a keener one.")
        return [f"{self.entry.name}: {note}" for note in notes]


def _are_worse(changes: Sequence[Floats], tests: Sequence[Test], margin: float) -> list[bool]:
    """For each entry, whether its `changes` are a significant drop of at least `margin`."""
    p_values = [test(-change) for test, change in zip(tests, changes, strict=True)]
    are_worse = []
    for p_value, change in zip(holm(p_values), changes, strict=True):
        are_worse.append(bool(p_value < ALPHA and -change.mean() >= margin - _ROUNDING))
    return are_worse


def _lost_most(pair: Pair, before: Floats) -> list[Loss]:
    losses = []
    for at in np.argsort(pair.differences, kind="stable")[:_LOSSES_SHOWN]:
        if pair.differences[at] < 0:
            losses.append(Loss(pair.ids[at], float(before[at]), round(float(before[at] + pair.differences[at]), 6)))
    return losses


def _judge_entries(matches: Sequence[_Match], margin: float) -> list[EntryVerdict]:
    tests = [match.test for match in matches]
    surely_worse = _are_worse([match.pair.at_best for match in matches], tests, margin)
    perhaps_worse = _are_worse([match.pair.at_worst for match in matches], tests, margin)
    p_values = [match.p_value() for match in matches]
    adjusted = holm(p_values)
    verdicts = []
    for index, match in enumerate(matches):
        entry, pair, retry = match.entry, match.pair, match.summary.run.how_to_retry()
        if not pair.ids:
            verdicts.append(EntryVerdict(entry.name, CANNOT_JUDGE, f"No example was scored in both. {retry}"))
            continue
        verdict, reason = PASSED, ""
        if surely_worse[index]:
            verdict = WORSE
        elif perhaps_worse[index]:
            # Under Holm's method, another entry's failed rollouts can decide this one.
            advice = retry if match.summary.examples.failures else "They are in another entry. Retry those."
            verdict, reason = CANNOT_JUDGE, f"The rollouts that failed could reverse the verdict. {advice}"
        before = np.array([entry.rewards[example] for example in pair.ids])
        verdicts.append(
            EntryVerdict(
                entry.name,
                verdict,
                reason,
                before=float(before.mean()),
                now=float((before + pair.differences).mean()),
                change=pair.difference,
                p_value=p_values[index],
                p_adjusted=adjusted[index],
                smallest_caught_drop=match.smallest_caught_drop(before, ALPHA / len(matches), margin),
                lost_most=_lost_most(pair, before),
            )
        )
    return verdicts


def gate(
    summaries: Sequence[Summary],
    reference: Reference,
    margin: float,
    max_errors: float,
    notes_of: Callable[[Summary], list[str]],
) -> Verdict:
    """Holds one model's runs to a reference.

    Args:
        summaries: The model's runs. They are matched to the reference's entries by data and scoring.
        reference: The scores to keep.
        margin: The smallest drop in mean reward that counts.
        max_errors: The largest share of an entry's rollouts that may be API errors.
        notes_of: Words what a reader must know of a run that is judged.

    Returns:
        The verdict on the suite and on each entry.
    """
    matched, unmatched = [], []
    for entry in reference.entries:
        try:
            matched.append(_Match(entry, _run_for(entry, summaries, reference, max_errors)))
        except VisgeoError as error:
            unmatched.append(EntryVerdict(entry.name, CANNOT_JUDGE, str(error)))
    judged = _judge_entries(matched, margin)
    verdicts = {entry_verdict.verdict for entry_verdict in judged}
    overall = PASSED
    if unmatched or (CANNOT_JUDGE in verdicts and WORSE not in verdicts):
        overall = CANNOT_JUDGE
    elif WORSE in verdicts:
        overall = WORSE
    used = {match.summary for match in matched}
    notes = []
    for match in matched:
        notes += match.notes(notes_of)
    if not unmatched:
        for summary in summaries:
            if summary not in used:
                notes.append(f"{summary.run.location} is not in the reference, and is not judged.")
    entries = sorted([*judged, *unmatched], key=lambda entry_verdict: entry_verdict.name)
    return Verdict(overall, summaries[0].run.model, reference.model, entries, notes)
