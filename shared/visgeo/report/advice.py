"""Names the difficulty levels at which GRPO would have something to learn."""

from collections import defaultdict
from dataclasses import dataclass

from visgeo.analysis.groups import USEFUL_SPREAD
from visgeo.analysis.leaderboard import Leaderboard
from visgeo.report.charts import level_families
from visgeo.report.conclusions import listed
from visgeo.stats.estimates import Estimate

USEFUL_SHARE = 0.25  # of groups. Below it, most rollouts are paid for and teach nothing.


@dataclass(frozen=True)
class Advice:
    """How often one model's rollouts differ in reward at each level, which tells where GRPO can learn."""

    subject: str  # an environment, or a family of its entries
    model: str
    shares: dict[int, Estimate]  # by level, of the groups whose rewards differ
    useful_shares: dict[int, Estimate]  # and of those whose rewards differ by enough to teach something

    @property
    def levels(self) -> list[int]:
        """The levels to train on."""
        return [level for level, share in self.useful_shares.items() if share.mean >= USEFUL_SHARE]

    @property
    def sentence(self) -> str:
        """The shares, and the levels to train on, in words."""
        shares = ", ".join(f"{share.mean:.0%} at level {level}" for level, share in self.useful_shares.items())
        finding = f"The share of groups whose rewards differ by {USEFUL_SPREAD} or more is {shares}."
        if not self.levels:
            return f"{finding} No level reaches {USEFUL_SHARE:.0%}, so GRPO has little to learn from."
        return f"{finding} Train on level{'s' * (len(self.levels) > 1)} {listed(list(map(str, self.levels)))}."


def advice_of(board: Leaderboard) -> list[Advice]:
    """The advice for each model of `board` that has several rollouts an example on several levels."""
    advice = []
    for subject, entries in level_families(board).items():
        for row in board.rows:
            by_level: dict[int, list[tuple[Estimate, Estimate]]] = defaultdict(list)
            for entry in entries:
                if entry.name not in row.scores:
                    continue
                summary = row.scores[entry.name].standing.summary
                for level, group in summary.by_fact.get("difficulty", {}).items():
                    if level.isdecimal() and group.mixed and group.far_apart:
                        by_level[int(level)].append((group.mixed, group.far_apart))
            shares, useful_shares = {}, {}
            for number in sorted(by_level):
                shares[number], useful_shares[number] = max(by_level[number], key=lambda pair: pair[0].n)
            if len(shares) > 1:
                advice.append(Advice(subject, row.label, shares, useful_shares))
    return advice
