"""What all questions share whose answer is a number: the best constant answer, the causes and the report's table."""

from collections.abc import Callable, Iterator
from statistics import mode
from types import MappingProxyType
from typing import Any

import numpy as np

from visgeo.answers.loose import stated_number
from visgeo.answers.short import read_number
from visgeo.answers.short_scoring import write_number
from visgeo.benchmark.causes import Cause, Diagnosis
from visgeo.benchmark.facts import Facts
from visgeo.examples import Examples
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Rows
from visgeo.view import Block, Cell, Table, View

# Each row of the table holds the true numbers from one of these up to the next.
_ROW_STARTS = (0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 21, 41, 81)


def commonest_number(train: Examples) -> str:
    """The reply that gives the number which is most often right in `train`."""
    return write_number(mode(example.truth for example in train))


def number_in(rollout: Rollout) -> int | None:
    """The number that the model gave in `rollout`, if it gave one."""
    return read_number(rollout.reply, rollout.options.get("starts_in_think", False))


def _excess(rollout: Rollout) -> int | None:
    answer = number_in(rollout)
    return None if answer is None else answer - rollout.truth


def _reread(text: str, rollout: Rollout) -> Iterator[str]:
    return stated_number(text)


def number_diagnosis(facts: Callable[[Rollout], Facts], things: str) -> Diagnosis:
    """The diagnosis of a question whose answer is a number, with these `facts` of the examples, called `things`."""
    causes = (
        Cause("one_too_many", "The answer is one more than the truth.", lambda excess: excess == 1),
        Cause("one_too_few", "The answer is one less than the truth.", lambda excess: excess == -1),
        Cause("further_off", "The answer is off by two or more.", lambda excess: abs(excess) > 1),
    )
    return Diagnosis(causes=causes, examine=_excess, reread=_reread, facts=facts, things=things)


def _row_name(position: int) -> str:
    start = _ROW_STARTS[position]
    if position == len(_ROW_STARTS) - 1:
        return f"{start}+"
    end = _ROW_STARTS[position + 1] - 1
    return str(start) if start == end else f"{start}–{end}"


class NumberView(View):
    """Shows how often an answer is right, too high and too low, by the true number. A subclass adds the cards."""

    terms = MappingProxyType(
        {
            "exact_match": "The answer is exactly right.",
            "format_reward": "An answer could be read.",
            "count_similarity": "How near the count is to the true one.",
        }
    )

    def measure(self, rollout: Rollout) -> dict[str, Any]:
        """Keeps the true number, and on which side of it the answer lies."""
        answer = number_in(rollout)
        return {
            "true_number": rollout.truth,
            "too_high": answer is not None and answer > rollout.truth,
            "too_low": answer is not None and answer < rollout.truth,
        }

    def blocks(self, rows: Rows) -> list[Block]:
        """Builds the table of answers by the true number."""
        positions = np.searchsorted(_ROW_STARTS, rows["true_number"], side="right") - 1
        table: dict[str, dict[str, Cell]] = {}
        for position in np.unique(positions):
            where = positions == position
            table[_row_name(position)] = {
                "examples": len(np.unique(rows.example[where])),
                "right": rows.mean(rows["exact_match"], where),
                "too_high": rows.mean(rows["too_high"], where),
                "too_low": rows.mean(rows["too_low"], where),
            }
        note = "The rest of a row are replies in which no number could be read."
        return [Table("by_true_number", "Answers by the true number", table, note, reads_replies=True)]
