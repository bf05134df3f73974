from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from visgeo.analysis.overall import gain_on, overall
from visgeo.stats import sign_flips
from visgeo.stats.differences import (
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
    """A sample is settled by its number of rare values, so the rates are exact sums, and need no room for noise."""
    counts = np.arange(min(examples, 40) + 1)  # any higher count is taken as a failure
    chances, is_rare = stats.binom.pmf(counts, examples, rare), np.arange(examples) < counts[:, None]
    tests = [paired_difference(sample) for sample in np.where(is_rare, -0.9, 0.9 * rare / (1 - rare))]
    assert chances @ [p_value >= 0.05 for _, p_value in tests] >= 0.95
    assert chances @ [one.low <= 0 <= one.high for one, _ in tests] >= 0.95
    means = map(estimate, np.where(is_rare, 0.05, 0.95))
    assert chances @ [one.low <= 0.95 - 0.9 * rare <= one.high for one in means] >= 0.95


@pytest.mark.parametrize("examples", [20, 100, 400])
def test_wilsons_interval_covers_as_often_as_the_manual_says(examples):
    counts = np.arange(examples + 1)
    lows, highs = np.array([(one.low, one.high) for one in map(estimate, np.arange(examples) < counts[:, None])]).T

    def coverages(truths):
        truths = truths[:, None]
        return (stats.binom.pmf(counts, examples, truths) * ((lows <= truths) & (truths <= highs))).sum(axis=1)

    usual = coverages(np.linspace(0.05, 0.95, 181))
    assert usual.mean() == pytest.approx(0.95, abs=0.005) and usual.min() >= 0.92
    assert coverages(np.linspace(0.0002, 0.05, 250)).min() >= 0.83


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


@pytest.mark.parametrize("examples", [8, 15, 60])
def test_sign_flips_agree_with_scipy(examples):
    values = np.random.default_rng(0).normal(0, 0.15, examples)
    values += 0.2 / examples**0.5 - values.mean()
    expected = stats.permutation_test((values,), np.sum, permutation_type="samples", n_resamples=2**15, rng=0).pvalue
    found = sign_flips.p_of_gain(values)
    assert found == pytest.approx(expected, abs=0.01 * (examples > 15)) and found == sign_flips.p_of_gain(values[::-1])
    assert sign_flips.p_of_gain(-values) == 1


def test_sign_flips_find_a_small_drop_and_seldom_one_that_is_not_there():
    rng = np.random.default_rng(0)

    def share_found(differences):
        return np.mean([sign_flips.p_of_gain(sample, 2000) < 0.05 / 3 for sample in differences])

    assert share_found(rng.normal(0.02, 0.05, (200, 200))) >= 0.98
    rarely_lost = np.where(rng.random((2, TRIALS, 50)) < 0.05, 0.05, rng.uniform(0.9, 1, (2, TRIALS, 50)))
    assert share_found(rarely_lost[0] - rarely_lost[1]) <= 0.05 / 3


def gain(rewards, floors, environment="a"):
    return gain_on(environment, dict(enumerate(map(float, rewards))), dict(enumerate(map(float, floors))))


def coverage(estimates, truth):
    """The share of intervals that miss the truth on either side counts twice, as if the other did no better."""
    too_high, too_low = np.mean([(one.low > truth, one.high < truth) for one in estimates], axis=0)
    return 1 - 2 * max(too_high, too_low)


@pytest.mark.parametrize(("examples", "skill"), [(32, 0.5), (200, 0.5), (60, 0.97), (60, 0.1)])
def test_the_overall_interval_allows_for_the_floor_being_an_estimate(examples, skill):
    rng = np.random.default_rng(0)
    samples = zip(rng.random((200, examples)) < skill, rng.random((200, examples)) < 0.66, strict=True)
    assert coverage([overall([gain(*sample)]) for sample in samples], (skill - 0.66) / 0.34) >= 0.92


def test_the_overall_interval_allows_for_entries_that_share_examples():
    rng = np.random.default_rng(0)
    estimates = []
    for ease in rng.random((150, 80)):
        estimates.append(overall([gain(ease < skill, np.zeros(80)) for skill in (0.45, 0.5, 0.55)]))
    assert coverage(estimates, 0.5) >= 0.92


def test_the_ends_of_the_overall_interval_agree_with_the_delta_method_on_large_samples():
    rng = np.random.default_rng(0)
    rewards, floors = rng.random((2, 5000)) < 0.8, rng.random((2, 5000)) < 0.6
    ratios = (1 - rewards.mean(1)) / (1 - floors.mean(1))
    errors = [stats.sem(~rewards[at] - ratios[at] * ~floors[at]) / (1 - floors[at].mean()) for at in (0, 1)]
    first, second = gain(rewards[0], floors[0]), gain(rewards[1], floors[1], "b")
    for gains, mean, error in (
        ([first, second], 1 - ratios.mean(), np.hypot(*errors) / 2),
        ([first, gain(rewards[1], floors[1])], 1 - ratios.mean(), np.hypot(*errors) / 2),
        ([first] * 3, 1 - ratios[0], errors[0]),
    ):
        found = overall(gains)
        assert (found.low, found.high) == pytest.approx((mean - 1.96 * error, mean + 1.96 * error), abs=0.002)


def test_a_perfect_score_on_the_same_examples_is_no_surer_for_being_counted_thrice():
    perfect = gain(np.ones(30), np.zeros(30))
    once, thrice = overall([perfect]), overall([perfect] * 3)
    assert (once.high, once.low) == (1, pytest.approx(2 - 0.025 ** (-1 / 30), abs=0.002))
    assert thrice.low == pytest.approx(once.low)


def test_equal_ids_in_two_environments_are_not_the_same_examples():
    rewards = np.arange(400) % 2
    first, second = gain(rewards, np.zeros(400)), gain(rewards, np.zeros(400), "b")
    assert 0.5 - overall([first, second]).low == pytest.approx(first.below / 2**0.5)
