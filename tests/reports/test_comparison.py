import pytest
from records import record

from proctor._core.grade import GradingSettings
from proctor._core.model import Sampling
from proctor._core.task import SuiteInfo
from proctor._results.compare.comparison import compare_records, named


def test_a_small_gap_is_within_noise_and_says_what_would_settle_it():
    comparison = compare_records({"old": record("P F F F P"), "new": record("F P P F P")})
    (pair,) = comparison.pairs
    assert (pair.won, pair.lost, pair.difference) == (("t1", "t2"), ("t0",), 0.2)
    assert pair.ci_low < 0 < pair.ci_high
    assert pair.conclusion == (
        "new leads old by 20.0 points, which is within noise. "
        "About 130 tasks would settle a gap of this size."
    )
    assert comparison.warnings == ()


def test_only_a_real_fall_below_the_first_run_is_a_regression():
    good, bad, nearly = record("P " * 12), record("F " * 12), record("F " + "P " * 11)
    assert compare_records({"a": good, "b": bad}).regressed
    assert not compare_records({"a": bad, "b": good}).regressed
    assert not compare_records({"a": good, "b": nearly}).regressed
    assert not compare_records({"a": bad, "b": good, "c": bad}).regressed


def test_more_comparisons_need_more_evidence():
    good, bad = record("P " * 6), record("F " * 6)
    assert compare_records({"a": good, "b": bad}).pairs[0].significant
    pair = compare_records({"a": good, "b": bad, "c": good}).pairs[0]
    assert (pair.p_value, pair.p_adjusted) == pytest.approx((2 / 64, 6 / 64))
    assert not pair.significant


def test_an_unscored_task_is_neither_won_nor_lost():
    comparison = compare_records({"a": record("P P"), "b": record("P H")})
    (pair,) = comparison.pairs
    assert (pair.n_tasks, pair.lost, pair.tasks_needed) == (1, (), None)
    assert (
        comparison.warnings[0] == "b: 1 of 2 samples unscored; pass@1 lies between 50.0% and 100.0%"
    )
    assert "The scored tasks differ (2 in a, 1 in b)" in comparison.warnings[1]


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (
            {"suite": SuiteInfo("suite", "cd" * 32, 1)},
            "suite (abababab) in a, suite (cdcdcdcd) in b",
        ),
        (
            {"sampling": Sampling(system="Hi")},
            "system prompt setting differs: default in a, Hi",
        ),
        ({"grading": GradingSettings(timeout=1)}, "The time limit differs"),
    ],
)
def test_it_warns_when_the_runs_are_not_alike(change, warning):
    usual = {"sampling": Sampling()}
    runs = {"a": record("P", **usual), "b": record("P", **usual | change)}
    (found,) = compare_records(runs).warnings
    assert warning in found


def test_runs_of_one_model_get_different_names():
    runs = [
        ("x", record("P")),
        ("y", record("P")),
        ("y", record("P")),
        ("z", record("P", model="m")),
    ]
    assert list(named(runs)) == ["model (x)", "model (y) (2)", "model (y) (3)", "m"]
