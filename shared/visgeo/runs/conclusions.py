"""What the runs on one entry show, in words."""

from collections.abc import Mapping, Sequence

import numpy as np

from visgeo.runs.pairs import NO_VERDICT, REAL
from visgeo.runs.ranking import Ranking, Standing
from visgeo.runs.stats import ALPHA, p_of_gain
from visgeo.runs.summary import Summary
from visgeo.view import Hint

_MANY_ERRORS = 0.02
_MANY_CUT_OFFS = 0.05
_NAMES_LISTED = 6


def marks_of(summary: Summary) -> list[str]:
    """The few words that must stand beside a run's score."""
    counts, marks = summary.counts, []
    if summary.is_unfinished:
        marks.append(f"unfinished: {counts['rollouts']:,} of {summary.run.settings.planned:,}")
    for status, most, words in (("api_error", _MANY_ERRORS, "API errors"), ("cut_off", _MANY_CUT_OFFS, "cut off")):
        if counts[status] > most * counts["rollouts"]:
            marks.append(f"{counts[status] / counts['rollouts']:.0%} {words}")
    if summary.provenance.fallback:
        marks.append("built-in data, not the hub's")
    if summary.has_old_scoring:
        floor = ", floor computed anew" if summary.floor_is_of_other_scoring else ""
        marks.append(f"scoring version {summary.provenance.scoring_version}{floor}")
    return marks + [block.mark for block in summary.blocks if isinstance(block, Hint) and block.mark]


def beats_guessing(summary: Summary) -> bool | None:
    """Whether a run is significantly above its blind floor, even if its failed rollouts were all wrong."""
    floors = summary.floor_by_example
    if floors is None:
        return None
    gains = np.array([summary.outcomes[example].lowest for example in summary.example_ids]) - floors
    never_scored = len(summary.outcomes) - len(gains)
    return p_of_gain(np.append(gains, [-floors.mean()] * never_scored)) < ALPHA


def listed(names: Sequence[str]) -> str:
    """`names` as in `a, b and c`."""
    if len(names) > _NAMES_LISTED:
        names = [*names[: _NAMES_LISTED - 1], f"{len(names) - _NAMES_LISTED + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _lead(standings: Sequence[Standing], ranking: Ranking, names: Mapping[Summary, str]) -> str:
    leader = standings[0]
    if len(standings) == 1:
        assert leader.reward is not None
        return f"{names[leader.summary]} scores {leader.reward.mean:.3f}"
    pair, judgement = ranking.pairs[leader.summary, standings[1].summary]
    first, second = names[leader.summary], names[standings[1].summary]
    lead = pair.difference.mean if pair.difference else 0.0
    if judgement.verdict == NO_VERDICT:
        return f"{first} and {second} differ by {abs(lead):.3f}, but failed requests leave no verdict"
    if abs(lead) < 1e-9:
        return f"{first} and {second} tie for the lead"
    if lead < 0:
        first, second = second, first
    size = f"{abs(lead):.3f}" if abs(lead) >= 0.0005 else "less than 0.001"
    return f"{first} leads {second} by {size}, which is {'real' if judgement.verdict == REAL else 'within noise'}"


def _guessing(standings: Sequence[Standing], names: Mapping[Summary, str]) -> list[str]:
    failing: list[str] = []
    unclear: list[str] = []
    for one in standings:
        if one.reward is None or one.floor is None or beats_guessing(one.summary):
            continue
        (failing if one.reward.mean <= one.floor.mean + 1e-9 else unclear).append(names[one.summary])
    clauses = []
    if failing:
        clauses.append(f"{listed(failing)} {'fails' if len(failing) == 1 else 'fail'} to beat guessing")
    if unclear:
        clauses.append(f"{listed(unclear)} {'is' if len(unclear) == 1 else 'are'} not clearly better than guessing")
    if clauses or any(one.floor is None for one in standings):
        return clauses
    return ["it beats guessing" if len(standings) == 1 else "all beat guessing"]


def sentence(ranking: Ranking, names: Mapping[Summary, str]) -> str:
    """Who leads in `ranking`, by how much, whether that is real, and who fails to beat guessing."""
    standings = [one for one in ranking.standings if one.reward and not one.summary.is_unfinished]
    if not standings:
        return "No run has both finished and scored."
    return "; ".join([_lead(standings, ranking, names), *_guessing(standings, names)]) + "."
