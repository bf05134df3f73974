"""The sentences on why one run failed."""

from typing import Any

from visgeo.analysis.causes.findings import Finding, Side
from visgeo.analysis.causes.tally import CauseRow
from visgeo.analysis.summary import Summary
from visgeo.benchmark.causes import API_ERROR, RIGHT
from visgeo.benchmark.facts import Amount, Kind, MixUp

NOTHING_STANDS_OUT = "Nothing stands out in which examples go wrong."

_MOST_NAMES = 4
_FEW_EXAMPLES = 20  # with fewer, even a plain pattern seldom survives the correction
_VISIBLE_LOSS = 0.0005


def cause_in_words(name: str) -> str:
    """What a reader sees for the cause with this `name`."""
    return "API error" if name == API_ERROR else name.replace("_", " ")


def percent(share: float) -> str:
    """A share in whole percent. Only none is 0%, and only all is 100%."""
    if 1e-9 < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1 - 1e-9:
        return "over 99%"
    return f"{share:.0%}"


def _named(fact: Kind, side: Side) -> str:
    names = list(map(str, side.values))
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"one of {len(names) - _MOST_NAMES + 1} more"]
    if len(names) > 1:
        names = [", ".join(names[:-1]), names[-1]]
    return fact.words.format(" or ".join(names))


def _sides(finding: Finding) -> list[tuple[Side, str]]:
    """The two sides of a finding with the words for each, in the order of its sentence."""
    fact, inside, outside = finding.fact, finding.inside, finding.outside
    if isinstance(fact, MixUp):
        return [(inside, "where that makes no difference"), (outside, "where it does")]
    if isinstance(fact, Amount):
        lowest, highest = (fact.write(float(value)) for value in inside.values)
        if finding.is_band:
            return [(inside, fact.between.format(lowest, highest)), (outside, "elsewhere")]
        next_up = fact.write(float(outside.values[0]))
        return [(inside, fact.up_to.format(highest)), (outside, fact.at_least.format(next_up))]
    if len(inside.values) > len(outside.values):
        inside, outside = outside, inside
    rest = _named(fact, outside) if len(outside.values) == 1 else "otherwise"
    return [(inside, _named(fact, inside)), (outside, rest)]


def _sentence(finding: Finding, things: str) -> str:
    (first, first_words), (second, second_words) = _sides(finding)
    text = f"Right on {percent(first.mean)} of {things} {first_words}, and on {percent(second.mean)} {second_words}."
    if finding.is_of_reward:
        text = f"Earns {first.mean:.2f} on {things} {first_words}, and {second.mean:.2f} {second_words}."
    if isinstance(finding.fact, MixUp):
        return f"{finding.fact.claim} {text}"
    return text


def findings_in_words(summary: Summary) -> list[str]:
    """A sentence for each finding of a run. There are none where nothing stands out."""
    return [_sentence(finding, summary.question.diagnosis.things) for finding in summary.findings]


def causes_seen(summary: Summary) -> list[CauseRow]:
    """The rows of the causes that a run has: `right`, and then the others from the commonest down."""
    seen = [row for row in summary.cause_table if row.rollouts]
    return sorted(seen, key=lambda row: (row.name != RIGHT, -row.rollouts, -(row.cost or 0)))


def _on_failures(failures: list[CauseRow], has_errors: bool) -> str:
    """Names the first of `failures`, which is the commonest, and the costliest too if that is another."""
    first = failures[0]
    is_tied = len(failures) > 1 and failures[1].rollouts == first.rollouts
    opening = "One of the commonest causes" if is_tied else "The commonest cause"
    text = f'{opening} is "{cause_in_words(first.name)}", in {percent(first.share)} of the rollouts.'
    if first.cost is not None:
        reward = "the reward of those that were scored" if has_errors else "the reward"
        text += f" It costs {first.cost:.3f} of {reward}."
    costliest = max(failures, key=lambda row: row.cost or 0)
    if (costliest.cost or 0) - (first.cost or 0) > _VISIBLE_LOSS:
        text += f' The costliest is "{cause_in_words(costliest.name)}", at {costliest.cost:.3f}.'
    return text


def _on_the_main_cause(summary: Summary) -> str:
    rows = causes_seen(summary)
    failures = [row for row in rows if row.name != RIGHT]
    if failures:
        return _on_failures(failures, any(row.cost is None for row in failures))
    lost = rows[0].cost or 0
    if lost < _VISIBLE_LOSS:
        return "Every rollout is right."
    return f"Every rollout passes, but inexact answers still cost {lost:.3f} of the reward."


def why_it_fails(summary: Summary) -> list[str]:
    """What a reader is told first of a run: its findings or that there are none, and its commonest cause."""
    findings = findings_in_words(summary)
    has_wrong_replies = any(row.name not in (RIGHT, API_ERROR) for row in causes_seen(summary))
    if has_wrong_replies and not findings:  # findings never look at API errors
        findings = [NOTHING_STANDS_OUT]
        if summary.counts["examples"] < _FEW_EXAMPLES:
            findings = [f"{NOTHING_STANDS_OUT} The run is too small to show much."]
    return [*findings, _on_the_main_cause(summary)]


def causes_json(summary: Summary) -> dict[str, Any]:
    """The keys that causes add to a run under `--json`."""
    return {
        "causes": {row.name: row.rollouts for row in summary.cause_table},
        "cause_costs": {row.name: row.cost for row in summary.cause_table},
        "findings": findings_in_words(summary),
    }
