from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from proctor._results.stats.paired import (
    difference_interval,
    holm,
    paired_p_value,
    sign_flip_test,
    tasks_needed,
)


def outcomes(won, lost, tied=0):
    return [Fraction(1)] * won + [Fraction(-1)] * lost + [Fraction(0)] * tied


@pytest.mark.parametrize(("won", "lost"), [(1, 0), (0, 6), (4, 4), (18, 9), (2600, 2450)])
def test_one_sample_per_task_gives_mcnemars_exact_test(won, lost):
    expected = stats.binomtest(won, won + lost).pvalue
    assert sign_flip_test(outcomes(won, lost, tied=7)) == pytest.approx(expected)


@settings(max_examples=40)
@given(st.lists(st.fractions(-1, 1, max_denominator=10), min_size=2, max_size=9))
def test_the_test_agrees_with_scipys_full_enumeration(differences):
    whole = [float(each * 2520) for each in differences]
    expected = stats.permutation_test((whole,), np.sum, permutation_type="samples").pvalue
    assert sign_flip_test(differences) == pytest.approx(expected)


def test_a_coarser_grid_stays_close():
    random = np.random.default_rng(0)
    differences = [Fraction(int(random.integers(-95, 100)), 150 + n % 50) for n in range(400)]
    values = np.array(differences, float)
    expected = 2 * stats.norm.sf(abs(values.sum()) / np.sqrt((values**2).sum()))
    assert sign_flip_test(differences) == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(("first", "second"), [(1, 1), (10, 10), (1, 10)])
@pytest.mark.parametrize("tasks", [5, 30, 164])
def test_equal_models_are_told_apart_at_most_one_time_in_twenty(tasks, first, second):
    random = np.random.default_rng(0)
    alarms = []
    for truth in np.linspace(0.05, 0.95, 19).repeat(40):
        # Each model has its own strong and weak tasks.
        chances = random.beta(2 * truth, 2 * (1 - truth), (2, tasks, 1))
        runs = [
            random.random((tasks, n)) < c for n, c in zip((first, second), chances, strict=True)
        ]
        alarms.append(paired_p_value(*(run.tolist() for run in runs)) <= 0.05)
    print(f"false positives {np.mean(alarms):.3f}")
    assert np.mean(alarms) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / len(alarms))


def test_one_sample_each_is_not_taken_as_worse_than_ten_rare_passes():
    once, ten_times = [[False]] * 30, [[False] * 9 + [task < 12] for task in range(30)]
    assert paired_p_value(once, ten_times) == 1


@pytest.mark.parametrize("samples", [1, 10])
@pytest.mark.parametrize("tasks", [5, 30, 164])
def test_intervals_cover_the_true_difference(tasks, samples):
    random = np.random.default_rng(0)
    covered = []
    for truth in np.linspace(0.05, 0.95, 19).repeat(100):
        chances = random.beta(truth, 1 - truth, tasks)
        gaps = random.binomial(samples, 0.8 * chances) - random.binomial(samples, chances)
        low, high = difference_interval((gaps / samples).tolist())
        covered.append(low <= -0.2 * truth <= high)
    print(f"coverage {np.mean(covered):.3f}")
    assert np.mean(covered) >= 0.93


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]


@pytest.mark.parametrize(("won", "lost", "tied"), [(18, 9, 137), (1, 0, 4), (12, 8, 10)])
def test_the_tasks_needed_find_the_gap_about_four_times_in_five(won, lost, tied):
    needed = tasks_needed(outcomes(won, lost, tied), 0.05)
    shares = np.array([won, lost, tied]) / (won + lost + tied)
    wins, losses, _ = np.random.default_rng(0).multinomial(needed, shares, 4000).T
    power = np.mean(2 * stats.binom.cdf(losses, wins + losses, 0.5) <= 0.05)
    assert 0.78 <= power <= 0.93


def test_no_number_of_tasks_settles_a_tie():
    assert tasks_needed(outcomes(3, 3), 0.05) is None
