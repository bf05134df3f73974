"""The reward of the answer that most rollouts of an example give. The truth has no part in choosing it."""

import math

import numpy as np

from visgeo.benchmark import QuestionType
from visgeo.rollouts import Rollout
from visgeo.stats.estimates import Estimate, Rows, estimate

BALLOT = "majority ballot"  # the column of a summary's rows

_EXACT_FLOATS = 2**53


def ballot_of(question: QuestionType, rollout: Rollout) -> float:
    """A number that is the same for replies with the same answer, and NaN for a reply with none."""
    assert question.vote is not None
    answer = question.vote(rollout.reply, rollout.options)
    if answer is None:
        return math.nan
    return float(hash(answer) % _EXACT_FLOATS)


def majority_reward(rows: Rows) -> Estimate | None:
    """The mean reward of each example's commonest answer. Answers that tie share the example equally.

    A reply with no answer has no vote, so it counts only if no reply to its example has one.
    """
    ballots = rows[BALLOT]
    has_answer = ~np.isnan(ballots)
    cast = np.column_stack([rows.example, np.nan_to_num(ballots, nan=-1)])
    _, answer, sizes = np.unique(cast, axis=0, return_inverse=True, return_counts=True)
    votes = sizes[answer.ravel()] * has_answer
    most = np.zeros(rows.example.max() + 1, dtype=int)
    np.maximum.at(most, rows.example, votes)
    wins = votes == most[rows.example]
    return estimate(np.bincount(rows.example, rows["reward"] * wins) / np.bincount(rows.example, wins))
