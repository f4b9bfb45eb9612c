"""The intervals, in simulations whose truth is known. Run with -s to see each coverage."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jungle_eval.stats.intervals import mean_interval, score_interval
from jungle_eval.stats.sums import PowerSums, power_sums

RUNS = 3000


def coverage(chances, blocks):
    """`chances[k]` is the chance that a block yields k points, of at most len(chances) - 1."""
    full, points = len(chances) - 1, np.arange(len(chances))
    truth = chances @ points / full
    counts = np.random.default_rng(blocks).multinomial(blocks, chances, RUNS)
    samples, repeats = np.unique(counts @ points[:, None] ** range(5), axis=0, return_counts=True)
    intervals = np.array([score_interval(PowerSums(*sums), full)[1:] for sums in samples.tolist()])
    covered = repeats @ ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) / RUNS
    print(f"{blocks} blocks, truth {truth:.3f}: {covered:.1%}")
    return covered


def block(games, score, decided_by_dice=0.0):
    """Independent games, except in some blocks, where one agent wins them all."""
    chances = (1 - decided_by_dice) * stats.binom.pmf(range(games + 1), games, score)
    chances[[0, -1]] += decided_by_dice * np.array([1 - score, score])
    return chances


@pytest.mark.parametrize("blocks", [3, 20, 100, 1000])
@pytest.mark.parametrize("score", [0.002, 0.03, 0.25, 0.9, 0.995])
@pytest.mark.parametrize(("games", "decided_by_dice"), [(2, 0), (2, 1), (6, 0.2), (24, 0)])
def test_intervals_cover_the_truth_even_near_the_ends(games, decided_by_dice, score, blocks):
    assert coverage(block(games, score, decided_by_dice), blocks) >= 0.93


@pytest.mark.parametrize("blocks", [84, 200, 1000])
@pytest.mark.parametrize(("games", "score"), [(2, 1 / 2), (6, 1 / 3), (24, 1 / 4), (24, 1 / 2)])
def test_intervals_of_even_agents_are_no_wider_than_needed(games, score, blocks):
    assert 0.93 <= coverage(block(games, score), blocks) <= 0.97


@pytest.mark.parametrize("upsets", [0.5, 2, 4, 7, 10, 15, 30])
def test_intervals_hold_for_agents_that_hardly_ever_differ(upsets):
    assert coverage(np.array([0, 1 - upsets / 500, upsets / 500]), 500) >= 0.93


def test_losing_every_block_gives_the_exact_binomial_interval():
    exact = stats.binomtest(0, 50).proportion_ci()
    assert score_interval(power_sums(np.zeros(50, int)), 4) == pytest.approx((0, *exact))


def test_a_margin_has_students_interval():
    totals = np.array([3, -7, 12, 0, 5, 5])
    expected = stats.ttest_1samp(totals / 2, 0).confidence_interval()
    assert mean_interval(power_sums(totals), 2) == pytest.approx((1.5, *expected))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 48), min_size=1, max_size=40))
def test_an_interval_surrounds_its_score_and_mirrors_the_opponents(totals):
    score, low, high = score_interval(power_sums(np.array(totals)), 48)
    assert 0 <= low <= score <= high <= 1
    assert low < high
    mirrored = score_interval(power_sums(48 - np.array(totals)), 48)
    assert mirrored == pytest.approx((1 - score, 1 - high, 1 - low))
