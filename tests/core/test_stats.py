from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from visgeo.runs.stats import (
    Estimate,
    Rows,
    area_under_roc,
    estimate,
    holm,
    p_of_gain,
    paired_difference,
    pass_at,
    smallest_caught_drop,
)

TRIALS = 400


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
def test_intervals_cover_at_least_92_percent(examples, rollouts, alpha, beta):
    rng = np.random.default_rng(0)
    means = rng.binomial(rollouts, rng.beta(alpha, beta, (TRIALS, examples))) / rollouts
    assert np.mean([one.low <= alpha / (alpha + beta) <= one.high for one in map(estimate, means)]) >= 0.92


def test_intervals_of_large_samples_are_no_wider_than_they_must_be():
    values = np.random.default_rng(0).beta(2, 3, 2000)
    expected = stats.t.interval(0.95, 1999, values.mean(), stats.sem(values))
    assert (estimate(values).low, estimate(values).high) == pytest.approx(expected, abs=5e-4)
    difference, _ = paired_difference(values - 0.4)
    assert (difference.low + 0.4, difference.high + 0.4) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_graded_intervals_agree_with_drawing_the_random_weights(weighted):
    rng = np.random.default_rng(3)
    values, weights = rng.beta(4, 1, 15), rng.uniform(1, 4, 15) if weighted else np.ones(15)
    drawn = rng.exponential(size=(200_000, 16)) * [*weights, np.average(weights, weights=weights)]
    low, high = (np.quantile(drawn @ [*values, end] / drawn.sum(1), at) for end, at in ((0, 0.025), (1, 0.975)))
    found = estimate(values, weights)
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.003)


@pytest.mark.parametrize(("wins", "losses", "ties"), [(6, 0, 194), (5, 0, 0), (20, 9, 100), (3, 14, 3), (120, 90, 0)])
def test_wins_and_losses_get_the_exact_sign_test(wins, losses, ties):
    _, p_value = paired_difference([1] * wins + [-1] * losses + [0] * ties)
    assert p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=0.04)


@pytest.mark.parametrize("examples", [10, 20, 40, 70, 200])
@pytest.mark.parametrize("rare", [0.06, 0.02])
def test_a_rare_large_loss_fools_neither_verdicts_nor_intervals(examples, rare):
    is_rare = np.random.default_rng(examples).random((TRIALS, examples)) < rare
    tests = [paired_difference(sample) for sample in np.where(is_rare, -0.9, 0.9 * rare / (1 - rare))]
    assert np.mean([p_value < 0.05 for _, p_value in tests]) <= 0.07
    assert np.mean([one.low <= 0 <= one.high for one, _ in tests]) >= 0.9
    means = map(estimate, np.where(is_rare, 0.05, 0.95))
    assert np.mean([one.low <= 0.95 - 0.9 * rare <= one.high for one in means]) >= 0.9


def test_a_modest_gain_is_found_on_200_examples():
    samples = np.random.default_rng(4).normal(0.05, 0.15, (200, 200))
    assert np.mean([paired_difference(sample)[1] < 0.05 for sample in samples]) >= 0.9


def test_few_or_equal_values_never_look_certain():
    assert estimate([0.5, 0.5]).high - estimate([0.5, 0.5]).low > 0.5
    difference, p_value = paired_difference([0] * 10)
    assert difference.low < 0 < difference.high and p_value == 1
    assert paired_difference([1])[1] > 0.05 and estimate([]) is None
    assert paired_difference([0.08] * 60)[1] == pytest.approx(2 / 1.08**60, rel=0.07)


def test_a_metric_outside_the_unit_range_has_its_true_mean_and_no_interval():
    assert estimate([120, 300, 45]) == Estimate(155, None, None, 3) and str(estimate([-1, 0])) == "-0.500"


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_among_ten_equal_models_a_real_pair_is_rare():
    rng = np.random.default_rng(5)

    def any_real():
        models = (rng.random((10, 100)) < rng.random(100)).astype(float)
        return min(holm([min(p_of_gain(a - b), p_of_gain(b - a)) for a, b in combinations(models, 2)])) < 0.05

    assert np.mean([any_real() for _ in range(150)]) <= 0.05


def test_the_smallest_caught_drop_is_caught_four_times_in_five():
    """With no noise, seven lost examples are needed at 5% over three entries, since 2 / 2**7 is under 0.05 / 3."""
    drop = smallest_caught_drop(np.ones(400), np.zeros(400), 0.05 / 3, 0.01)
    assert stats.binom.sf(6, 400, drop) == pytest.approx(0.8, abs=0.07)
    assert smallest_caught_drop(np.ones(400), np.zeros(400), 0.05, 0.1) == pytest.approx(0.112, abs=0.01)
    assert smallest_caught_drop(np.ones(4), np.zeros(4), 0.05, 0.01) is None


def test_pass_at_k():
    assert pass_at(2, np.array([4, 4, 4, 1]), np.array([0, 1, 3, 1])).mean == pytest.approx((0 + 0.5 + 1) / 3)


def test_auc_agrees_with_mann_whitney():
    rng = np.random.default_rng(2)
    positive = rng.random(200) < 0.3
    scores = np.round(rng.random(200) + 0.4 * positive, 1)
    expected = stats.mannwhitneyu(scores[positive], scores[~positive]).statistic / positive.sum() / (~positive).sum()
    assert area_under_roc(scores, positive).mean == pytest.approx(expected)
    assert area_under_roc(scores, np.ones(200, bool)) is None
