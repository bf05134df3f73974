import numpy as np
import pytest
from scipy import stats

from visgeo.runs.stats import Rows, area_under_roc, estimate, paired_difference, pass_at

TRIALS = 1500


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 20), (20, 20), (7, 20), (410, 1000)])
def test_binary_scores_get_the_wilson_interval(hits, n):
    found, expected = estimate([1] * hits + [0] * (n - hits)), stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert (found.mean, found.low, found.high) == pytest.approx((hits / n, expected.low, expected.high))


def test_four_rollouts_of_one_picture_are_not_four_samples():
    once = [1, 0, 1, 1, 0]
    assert Rows(np.repeat(range(5), 4), {}).mean(np.repeat(once, 4)) == estimate(once)


@pytest.mark.parametrize(
    ("examples", "rollouts", "alpha", "beta"),
    [(20, 4, 0.5, 0.5), (100, 4, 0.3, 2), (456, 1, 1, 4), (50, 8, 2, 2), (100, 3, 0.1, 3), (10, 2, 3, 1)],
)
def test_intervals_cover_about_95_percent(examples, rollouts, alpha, beta):
    rng = np.random.default_rng(0)
    means = rng.binomial(rollouts, rng.beta(alpha, beta, (TRIALS, examples))) / rollouts
    covered = np.mean([one.low <= alpha / (alpha + beta) <= one.high for one in map(estimate, means)])
    assert 0.92 <= covered <= 0.98, covered


@pytest.mark.parametrize("examples", [30, 200])
def test_paired_intervals_cover_about_95_percent(examples):
    rng = np.random.default_rng(1)
    ease = rng.beta(1, 1, (TRIALS, examples)) * 0.9
    differences = (rng.binomial(2, ease + 0.05) - rng.binomial(2, ease)) / 2
    covered = np.mean([one.low <= 0.05 <= one.high for one, _ in map(paired_difference, differences)])
    assert 0.93 <= covered <= 0.98


def test_few_or_equal_values_never_look_certain():
    assert estimate([0.5, 0.5]).high - estimate([0.5, 0.5]).low > 0.5
    difference, p_value = paired_difference([0] * 10)
    assert difference.low < 0 < difference.high and p_value == 1
    assert paired_difference([1])[1] > 0.05 and estimate([]) is None


def test_a_small_steady_gain_is_real_but_not_on_five_examples():
    assert paired_difference([0.08] * 20)[1] < 0.001 and paired_difference([0.08] * 5)[1] > 0.05


def test_pass_at_k():
    assert pass_at(2, np.array([4, 4, 4, 1]), np.array([0, 1, 3, 1])).mean == pytest.approx((0 + 0.5 + 1) / 3)


def test_auc_agrees_with_mann_whitney():
    rng = np.random.default_rng(2)
    positive = rng.random(200) < 0.3
    scores = np.round(rng.random(200) + 0.4 * positive, 1)
    expected = stats.mannwhitneyu(scores[positive], scores[~positive]).statistic / positive.sum() / (~positive).sum()
    assert area_under_roc(scores, positive).mean == pytest.approx(expected)
    assert area_under_roc(scores, np.ones(200, bool)) is None
