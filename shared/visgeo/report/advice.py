"""Names the difficulty levels at which GRPO would get a gradient."""

from collections import defaultdict
from dataclasses import dataclass

from visgeo.estimates import Estimate
from visgeo.report.charts import level_families
from visgeo.runs.conclusions import listed
from visgeo.runs.leaderboard import Leaderboard

USEFUL_SHARE = 0.25  # of groups. Below it, most rollouts are paid for and teach nothing.


@dataclass(frozen=True)
class Advice:
    subject: str  # an environment, or a family of its entries
    model: str
    shares: dict[int, Estimate]  # by level, of the groups whose rewards differ

    @property
    def levels(self) -> list[int]:
        """The levels to train on."""
        return [level for level, share in self.shares.items() if share.mean >= USEFUL_SHARE]

    @property
    def sentence(self) -> str:
        shares = ", ".join(f"{share.mean:.0%} at level {level}" for level, share in self.shares.items())
        finding = f"The share of groups whose rewards differ is {shares}."
        if not self.levels:
            return f"{finding} No level reaches {USEFUL_SHARE:.0%}, so GRPO has little to learn from."
        return f"{finding} Train on level{'s' * (len(self.levels) > 1)} {listed(list(map(str, self.levels)))}."


def advice_of(board: Leaderboard) -> list[Advice]:
    """For each model of `board` that has several rollouts an example on several levels."""
    found = []
    for subject, entries in level_families(board).items():
        for row in board.rows:
            by_level: dict[int, list[Estimate]] = defaultdict(list)
            for score in filter(None, (row.scores.get(entry.name) for entry in entries)):
                for level, group in score.standing.summary.by_fact.get("difficulty", {}).items():
                    if level.isdecimal() and group.mixed:
                        by_level[int(level)].append(group.mixed)
            shares = {level: max(by_level[level], key=lambda share: share.n) for level in sorted(by_level)}
            if len(shares) > 1:
                found.append(Advice(subject, row.label, shares))
    return found
