"""Says which causes grew from one run of a comparison to another."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

from visgeo.analysis.causes.changes import CauseChange, cause_changes
from visgeo.analysis.compare import Comparison
from visgeo.analysis.pairs import REAL, WITHIN_NOISE
from visgeo.report.causes.words import cause_in_words, percent
from visgeo.view import Cell, Table

_NOTE = (
    "Shares of the scored rollouts, on the examples that both runs scored. API errors are a share of all rollouts. "
    '"p adjusted" allows for the number of causes and pairs.'
)


def _verdict(change: CauseChange) -> str:
    return REAL if change.is_real else WITHIN_NOISE


@dataclass(frozen=True)
class Growth:
    """How the causes changed from the run that was named first to one that was named later."""

    keys: tuple[str, str]  # what stands for the two under `--json`
    labels: tuple[str, str]
    changes: list[CauseChange]

    @property
    def sentence(self) -> str:
        """Names the causes that really grew, and those that really shrank."""
        grew: list[str] = []
        shrank: list[str] = []
        for change in self.changes:
            shares = f"from {percent(change.before)} to {percent(change.after)}"
            if change.is_real and change.after > change.before:
                grew.append(f'"{cause_in_words(change.name)}" grew {shares}')
            elif change.is_real:
                shrank.insert(0, f'"{cause_in_words(change.name)}" shrank {shares}')
        parts = (grew or ["no cause grew by more than noise"]) + shrank
        return f"From {self.labels[0]} to {self.labels[1]}, {'; '.join(parts)}."

    @property
    def table(self) -> Table:
        """The share of each cause in both runs."""
        rows: dict[str, dict[str, Cell]] = {}
        for change in self.changes:
            rows[cause_in_words(change.name)] = {
                "before": percent(change.before),
                "after": percent(change.after),
                "p_adjusted": change.p_adjusted,
                "verdict": _verdict(change),
            }
        return Table("causes", f"Causes, from {self.labels[0]} to {self.labels[1]}", rows, _NOTE)

    def as_json(self) -> dict[str, Any]:
        """The same for `--json`."""
        causes = {}
        for change in self.changes:
            figures = {"before": change.before, "after": change.after, "p_adjusted": change.p_adjusted}
            causes[change.name] = figures | {"verdict": _verdict(change)}
        grew = [change.name for change in self.changes if change.is_real and change.after > change.before]
        return {"from": self.keys[0], "to": self.keys[1], "grew": grew, "sentence": self.sentence, "shares": causes}


def growth_in(comparison: Comparison) -> list[Growth]:
    """The change of causes for each pair of runs in `comparison`, in the order in which the runs were named."""
    keys, labels = comparison.keys, comparison.labels
    pairs = list(combinations(keys, 2))
    growths = []
    for (earlier, later), changes in zip(pairs, cause_changes(pairs), strict=True):
        growths.append(Growth((keys[earlier], keys[later]), (labels[earlier], labels[later]), changes))
    return growths
