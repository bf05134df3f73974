"""Decides whether a model has got worse than a reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from visgeo.config import Role
from visgeo.errors import VisgeoError, brief, suggestion
from visgeo.estimates import Estimate, Floats
from visgeo.runs import reference as references
from visgeo.runs.compare import entry_details
from visgeo.runs.identity import first_difference
from visgeo.runs.labels import differing, settings_of, with_detail
from visgeo.runs.pairs import Pair, judge
from visgeo.runs.ranking import by_entry
from visgeo.runs.reference import Reference, ReferenceEntry
from visgeo.runs.stats import ALPHA, holm, p_of_gain, smallest_caught_drop
from visgeo.runs.summary import Summary

PASSED, WORSE, CANNOT_JUDGE = "no regression", "worse", "can't judge"
EXIT_STATUSES = {PASSED: 0, WORSE: 1, CANNOT_JUDGE: 2}

_LOSSES_SHOWN = 5
_ROUNDING = 1e-9


class Loss(NamedTuple):
    id: str
    before: float
    now: float


@dataclass(frozen=True)
class EntryVerdict:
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
            f"allows {100 * max_errors:g}%. Run it again, which retries them."
        )
    if summary.is_unfinished:
        raise VisgeoError(f"{summary.run.location} is unfinished, so rollouts are missing. Run it again to finish it.")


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


def _difference(entry: ReferenceEntry, summary: Summary) -> str | None:
    """How `summary` is unlike `entry`. An argument that is newer than the reference takes its default."""
    config = summary.benchmark.config
    for kind, before, now in (
        ("data", entry.data, summary.data_identity),
        ("data", config.defaults(Role.SELECTS) | entry.selection, summary.selection),
        ("scoring", config.defaults(Role.REWARD) | entry.scoring, summary.scoring_identity),
    ):
        if difference := first_difference(before, now):
            name, old, new = difference
            return f"The {kind} differs: {name} is {brief(old)} in the reference and {brief(new)} in the run."
    return None


def _run_for(entry: ReferenceEntry, summaries: Sequence[Summary], max_errors: float) -> Summary:
    candidates = [summary for summary in summaries if summary.benchmark.name == entry.data.get("environment")]
    if not candidates:
        raise VisgeoError("The entry is missing from the runs. Run the suite that the reference was made from.")
    alike = [summary for summary in candidates if _difference(entry, summary) is None]
    if not alike:
        raise VisgeoError(f"{_difference(entry, candidates[0])} Run it as the reference was, or --update that.")
    if len(alike) > 1:
        alike = [summary for summary in alike if references.settings_digest(summary) == entry.settings] or alike
    if len(alike) > 1:
        raise VisgeoError(f"Both {alike[0].run.location} and {alike[1].run.location} match the entry. Name one.")
    (summary,) = alike
    _check_errors(summary, max_errors)
    if missing := sorted(entry.outcomes().keys() - summary.outcomes.keys()):
        raise VisgeoError(
            f"{len(missing):,} of its examples are missing from the run, such as {brief(missing[0])}. "
            "Run it with the -n and size of the reference."
        )
    all_scored = entry.rewards.keys() <= summary.example_ids.keys()
    if all_scored and references.truth_digest(summary, entry.rewards) != entry.truth:
        raise VisgeoError("The data differs: some examples have another truth than in the reference. Use --update.")
    return summary


def _are_worse(changes: Sequence[Floats], margin: float) -> list[bool]:
    adjusted = holm([p_of_gain(-change) for change in changes])
    return [p < ALPHA and -change.mean() >= margin - _ROUNDING for p, change in zip(adjusted, changes, strict=True)]


def _judge_entries(matched: Sequence[tuple[ReferenceEntry, Summary]], margin: float) -> list[EntryVerdict]:
    pairs = [Pair.of(references.rounded_outcomes(summary), entry.outcomes()) for entry, summary in matched]
    surely_worse = _are_worse([pair.at_best for pair in pairs], margin)
    perhaps_worse = _are_worse([pair.at_worst for pair in pairs], margin)
    verdicts = []
    for index, judgement in enumerate(judge(pairs)):
        entry, pair = matched[index][0], pairs[index]
        if not pair.ids:
            verdicts.append(EntryVerdict(entry.name, CANNOT_JUDGE, "No example was scored in both. Run it again."))
            continue
        verdict, reason = (WORSE if surely_worse[index] else PASSED), ""
        if perhaps_worse[index] and not surely_worse[index]:
            verdict, reason = CANNOT_JUDGE, "The rollouts that failed could reverse the verdict. Run it again."
        before = np.array([entry.rewards[example] for example in pair.ids])
        now = before + pair.differences
        losers = [at for at in np.argsort(pair.differences, kind="stable")[:_LOSSES_SHOWN] if pair.differences[at] < 0]
        verdicts.append(
            EntryVerdict(
                entry.name,
                verdict,
                reason,
                before=float(before.mean()),
                now=float(now.mean()),
                change=pair.difference,
                p_value=judgement.p_value,
                p_adjusted=judgement.p_adjusted,
                smallest_caught_drop=smallest_caught_drop(before, pair.differences, ALPHA / len(pairs), margin),
                lost_most=[Loss(pair.ids[at], float(before[at]), round(float(now[at]), 6)) for at in losers],
            )
        )
    return verdicts


def gate(summaries: Sequence[Summary], reference: Reference, margin: float, max_errors: float) -> Verdict:
    """Holds one model's runs to a reference.

    Args:
        summaries: The model's runs. They are matched to the reference's entries by data and scoring.
        reference: The scores to keep.
        margin: The smallest drop in mean reward that counts.
        max_errors: The largest share of an entry's rollouts that may be API errors.

    Returns:
        The verdict on the suite and on each entry.
    """
    matched, unmatched = [], []
    for entry in reference.entries:
        try:
            matched.append((entry, _run_for(entry, summaries, max_errors)))
        except VisgeoError as error:
            unmatched.append(EntryVerdict(entry.name, CANNOT_JUDGE, str(error)))
    judged = _judge_entries(matched, margin)
    found = {one.verdict for one in judged}
    overall = PASSED
    if unmatched or (CANNOT_JUDGE in found and WORSE not in found):
        overall = CANNOT_JUDGE
    elif WORSE in found:
        overall = WORSE
    used = {summary for _, summary in matched}
    notes = [f"{entry.name}: {note}" for entry, summary in matched for note in summary.notes]
    if not unmatched:
        notes += [
            f"{one.run.location} is not in the reference, and is not judged." for one in summaries if one not in used
        ]
    entries = sorted([*judged, *unmatched], key=lambda one: one.name)
    return Verdict(overall, summaries[0].run.model, reference.model, entries, notes)
