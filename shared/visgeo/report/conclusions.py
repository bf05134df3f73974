"""What the runs on one entry show, in words."""

from collections.abc import Mapping, Sequence

from visgeo.analysis.leaderboard import Entry, Leaderboard
from visgeo.analysis.pairs import NO_VERDICT
from visgeo.analysis.ranking import Ranking, Standing, beats_guessing
from visgeo.analysis.summary import Summary

_NAMES_LISTED = 6
_ROUNDING = 1e-8


def listed(names: Sequence[str]) -> str:
    """Joins `names` as in `a, b and c`. Of a long list, the last ones are only counted."""
    if len(names) > _NAMES_LISTED:
        names = [*names[: _NAMES_LISTED - 1], f"{len(names) - _NAMES_LISTED + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _size(lead: float) -> str:
    return f"{abs(lead):.3f}" if abs(lead) >= 0.0005 else "less than 0.001"


def _lead(standings: Sequence[Standing], ranking: Ranking, names: Mapping[Summary, str]) -> str:
    """Says who is first in rank, and by how much. Where failed or missing rollouts change the lead, it says so."""
    leader = standings[0]
    if len(standings) == 1:
        assert leader.reward is not None
        return f"{names[leader.summary]} scores {leader.reward.mean:.3f}"
    runner_up = standings[1]
    pair, judgement = ranking.pairs[leader.summary, runner_up.summary]
    first, second = names[leader.summary], names[runner_up.summary]
    lead = leader.ranked_by - runner_up.ranked_by
    is_tie = leader.rank == runner_up.rank
    claim = f"{first} leads {second} by {_size(lead)}"
    if is_tie:
        claim = f"{first} and {second} tie for the lead"
    if judgement.verdict == NO_VERDICT or pair.difference is None:
        return f"{claim} if failed requests count as 0, but they leave no verdict"
    scored_lead = pair.difference.mean
    if abs(scored_lead - lead) < _ROUNDING:
        return claim if is_tie else f"{claim}, which is {judgement.verdict}"
    difference = f"the difference is {scored_lead:+.3f}, which is {judgement.verdict}"
    return f"{claim} if failed and missing rollouts count as 0; on what both scored, {difference}"


def _guessing(standings: Sequence[Standing], names: Mapping[Summary, str]) -> list[str]:
    failing: list[str] = []
    unclear: list[str] = []
    for standing in standings:
        if standing.reward is None or standing.floor is None or beats_guessing(standing.summary):
            continue
        if standing.reward.mean <= standing.floor.mean + 1e-9:
            failing.append(names[standing.summary])
        else:
            unclear.append(names[standing.summary])
    clauses = []
    if failing:
        clauses.append(f"{listed(failing)} {'fails' if len(failing) == 1 else 'fail'} to beat guessing")
    if unclear:
        clauses.append(f"{listed(unclear)} {'is' if len(unclear) == 1 else 'are'} not clearly better than guessing")
    if clauses or any(standing.floor is None for standing in standings):
        return clauses
    return ["it beats guessing" if len(standings) == 1 else "all beat guessing"]


def sentence(board: Leaderboard, entry: Entry) -> str:
    """Says who leads on `entry`, by how much, whether that is real, and who fails to beat guessing."""
    ranking, names = entry.ranking, board.labels_on(entry)
    standings = []
    for standing in ranking.standings:
        if standing.reward and not standing.summary.caveats.is_unfinished:
            standings.append(standing)
    if not standings:
        return "No run has both finished and scored."
    lead = _lead(standings, ranking, names)
    if len(standings) == 1:
        names = {standings[0].summary: "it"}
    return "; ".join([lead, *_guessing(standings, names)]) + "."
