import pytest
from records import record, record_of, sample

from proctor._core.grade import Grade, Group, Verdict
from proctor._core.model import Reply
from proctor._results.stats.metrics import compute_metrics, reasons_left_out

PASS = Grade(Verdict.PASSED)


def test_tasks_weigh_the_same_and_unscored_samples_weigh_nothing():
    metrics = compute_metrics(record("PPPP FT PH HH"))
    assert metrics["pass_at_1"] == pytest.approx(2 / 3)
    assert metrics["timeout_rate"] == pytest.approx(1 / 7)
    counts = [metrics[f"n_{name}"] for name in ("samples", "unscored", "tasks", "tasks_scored")]
    assert counts == [10, 3, 4, 3]


def test_pass_at_k_is_left_out_with_a_reason():
    run = record("PFF FFH", ks=(2, 3))
    metrics = compute_metrics(run)
    assert metrics["pass_at_2"] == pytest.approx(1 / 3)
    assert "pass_at_3" not in metrics
    assert reasons_left_out(run) == {3: "1 of 2 tasks has fewer than 3 scored samples"}


@pytest.mark.parametrize("run", [record("HH"), record(""), record_of([sample(grade=None)])])
def test_nothing_scored_gives_no_score(run):
    metrics = compute_metrics(run)
    scores = {name: v for name, v in metrics.items() if name.startswith(("pass_at", "score"))}
    assert scores == ({"pass_at_1_at_least": 0, "pass_at_1_at_most": 1} if run.samples else {})
    assert metrics["timeout_rate"] is None
    assert metrics["n_unscored"] == len(run.samples)


def test_usage_comes_from_the_calls_that_succeeded():
    judged = Grade(Verdict.PASSED, judgement=Reply("fine", cost_usd=0.5))
    samples = [
        sample("a", 0, judged, ttft_ms=10, tokens_in=1, tokens_out=5, cost_usd=0.25),
        sample("b", 0, PASS, ttft_ms=30, tokens_in=2, cost_usd=0.0),
        sample("c", 0, Grade(Verdict.MODEL_ERROR), error="500", ttft_ms=9000),
    ]
    expected = {
        "ttft_p50_ms": 20,
        "total_p50_ms": None,
        "tokens_in_total": 3,
        "tokens_out_total": None,
        "cost_usd": 0.25,
        "judge_cost_usd": 0.5,
        "ok_rate": 2 / 3,
        "n_missing": 2,
    }
    assert expected.items() <= compute_metrics(record_of(samples, planned=5)).items()


def test_plus_needs_base_too():
    def graded(verdict, *passed):
        names = zip(("base", "plus"), passed, strict=False)
        return Grade(verdict, groups=tuple(Group(name, count, 3) for name, count in names))

    grades = [
        graded(Verdict.PASSED, 3, 3),
        graded(Verdict.WRONG_ANSWER, 3, 2),
        graded(Verdict.WRONG_ANSWER, 2, 3),
        graded(Verdict.TIMEOUT, 3),
        graded(Verdict.COMPILE_ERROR),
    ]
    metrics = compute_metrics(record_of([sample(str(n), 0, g) for n, g in enumerate(grades)]))
    assert (metrics["pass_at_1_base"], metrics["pass_at_1_plus"]) == (0.6, 0.2)
