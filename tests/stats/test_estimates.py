from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from proctor._results.stats.estimates import bootstrap, interval, mean, pass_at_k

TRUE_RATES = np.linspace(0.05, 0.95, 19)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_subsets_with_a_pass(passes, data):
    k = data.draw(st.integers(1, len(passes)))
    subsets = [any(subset) for subset in combinations(passes, k)]
    assert pass_at_k(len(passes), sum(passes), k) == pytest.approx(np.mean(subsets))


def test_pass_at_k_holds_for_thousands_of_samples():
    assert pass_at_k(5000, 3, 2000) == pytest.approx(stats.hypergeom.sf(0, 5000, 3, 2000))


@pytest.mark.parametrize(("passes", "tasks"), [(0, 1), (0, 5), (5, 5), (2, 5), (146, 164)])
def test_one_sample_per_task_gives_wilsons_interval(passes, tasks):
    expected = stats.binomtest(passes, tasks).proportion_ci(method="wilson")
    assert interval([1] * passes + [0] * (tasks - passes)) == pytest.approx(tuple(expected))


@given(st.lists(st.integers(0, 10).map(lambda passes: passes / 10), min_size=1))
def test_the_interval_holds_the_mean_and_is_never_a_point(rates):
    low, high = interval(rates)
    assert 0 <= low <= mean(rates) <= high <= 1
    assert low < high


def test_with_many_tasks_the_interval_is_the_t_interval():
    rates = np.random.default_rng(1).binomial(10, 0.4, 5000) / 10
    expected = stats.ttest_1samp(rates, 0).confidence_interval()
    assert interval(list(rates)) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("likeness", [0.2, 2, 200], ids=["easy or hard", "mixed", "all alike"])
@pytest.mark.parametrize("samples", [1, 10])
@pytest.mark.parametrize("tasks", [5, 30, 164])
def test_intervals_cover_the_true_rate(tasks, samples, likeness):
    random = np.random.default_rng(0)
    covered = []
    for truth in TRUE_RATES:
        chances = random.beta(truth * likeness, (1 - truth) * likeness, (200, tasks))
        intervals = map(interval, (random.binomial(samples, chances) / samples).tolist())
        covered += [low <= truth <= high for low, high in intervals]
    print(f"coverage {np.mean(covered):.3f}")
    assert np.mean(covered) >= 0.93


def test_the_bootstrap_agrees_with_scipy_and_ignores_order():
    rates = list(np.random.default_rng(2).beta(0.5, 1, 164))
    expected = stats.bootstrap((rates,), np.mean, confidence_level=0.9, method="percentile", rng=0)
    found = bootstrap(rates, (0.05, 0.95))
    assert found == pytest.approx(list(expected.confidence_interval), abs=0.004)
    assert bootstrap(rates[::-1], (0.05, 0.95)) == found


@pytest.mark.parametrize(("passes", "tasks"), [(0, 5), (3, 5), (5, 5), (5000, 16400)])
def test_the_bootstrap_of_passes_and_failures_is_binomial(passes, tasks):
    quantiles = (0.05, 0.5, 0.95)
    expected = stats.binom.ppf(quantiles, tasks, passes / tasks) / tasks
    found = bootstrap([1.0] * passes + [0.0] * (tasks - passes), quantiles)
    assert found == pytest.approx(list(expected), abs=0.001)
