"""A run's metrics, by the names that its envelope gives them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from proctor._core.grade import GradeFacts, Verdict
from proctor._core.model import ReplyFacts
from proctor._core.record import Record, Summary
from proctor._results.stats.estimates import bootstrap, interval, mean, pass_at_k
from proctor._results.stats.outcomes import (
    Scored,
    assuming,
    outcomes_by_task,
    score_range,
    scored_by_task,
    unchecked_tasks,
)
from proctor._tasks.benchmarks.leaderboards import LEADERBOARDS, Leaderboard

Metrics = dict[str, float | None]


def scored_grades(record: Record) -> list[GradeFacts]:
    return [grade for grades in scored_by_task(record).values() for grade in grades]


def largest_k(scored: Scored) -> int:
    """The largest k for which pass@k is defined."""
    return min(map(len, scored.values()), default=0)


def task_rates(scored: Scored, k: int = 1) -> list[float]:
    return [
        pass_at_k(len(grades), sum(grade.passed for grade in grades), k)
        for grades in scored.values()
    ]


def group_names(grades: Iterable[GradeFacts]) -> list[str]:
    """A sample's only group would repeat its verdict, so it is not reported."""
    names = (group.name for grade in grades if len(grade.groups) > 1 for group in grade.groups)
    return list(dict.fromkeys(names))


def compute_metrics(record: Record) -> Metrics:
    scored = scored_by_task(record)
    grades = scored_grades(record)
    samples, attempts = record.samples, list(record.attempts())
    replies = [attempt.reply for attempt in attempts]
    answered = [reply for reply in replies if reply.error is None]
    judgements = [a.grade.judgement for a in attempts if a.grade and a.grade.judgement]
    unchecked, bounds = unchecked_tasks(record), score_range(record)
    cost, passes = _total(replies, "cost_usd"), sum(grade.passed for grade in grades)
    return {
        **(_scores(scored, grades, record.info.ks) if scored else {}),
        **({"pass_at_1_at_least": bounds[0], "pass_at_1_at_most": bounds[1]} if bounds else {}),
        **_out_of_all(record),
        **_mean_score(record, scored),
        **(_of_attempts(record) if record.attempts_allowed > 1 else {}),
        "timeout_rate": _share(sum(g.verdict is Verdict.TIMEOUT for g in grades), len(grades)),
        "ok_rate": _share(len(answered), len(replies)),
        "ttft_p50_ms": _median(reply.ttft_ms for reply in answered),
        "total_p50_ms": _median(total_of(s, "total_ms") for s in samples if s.reply.error is None),
        "tokens_in_total": _total(replies, "tokens_in"),
        "tokens_out_total": _total(replies, "tokens_out"),
        "tokens_reasoning_total": _total(replies, "tokens_reasoning"),
        "cost_usd": cost,
        **_of_effort(record, cost, passes),
        "judge_cost_usd": _total(judgements, "cost_usd"),
        "energy_joules_total": record.info.energy_joules,
        "n_samples": len(samples),
        "n_tasks": len({sample.task_id for sample in record.samples}),
        "n_tasks_scored": len(scored),
        "n_passed": passes,
        "n_unscored": sum(sample.is_open for sample in samples),
        "n_unchecked": sum(s.task_id in unchecked and not s.is_open for s in samples),
        "n_missing": max(0, record.info.planned - len(samples)),
        "n_ran_only": sum(_ran_cleanly(sample.grade) for sample in samples if sample.grade),
        "n_truncated": sum(reply.truncated for reply in replies),
        "n_truncated_failures": sum(map(_failed_cut_off, record.samples)),
        "n_guarded": sum(grade.isolation == "guarded" for grade in grades),
    }


def total_of(sample: Summary, figure: str) -> float | None:
    """Of a field of `ReplyFacts`, over all of the sample's attempts."""
    if not sample.conversation:
        only: float | None = getattr(sample.reply, figure)
        return only
    return _total([attempt.reply for attempt in sample.conversation], figure)


def reasons_left_out(record: Record) -> dict[int, str]:
    """Why pass@k is missing, for each k that was asked for and is."""
    scored = scored_by_task(record)
    if not scored:
        is_unchecked = unchecked_tasks(record) == record.tasks.keys()
        return {1: "no task has a check" if is_unchecked else "no sample was scored"}
    reasons = {}
    for k in sorted(record.info.ks):
        if short := sum(len(grades) < k for grades in scored.values()):
            verb = "has" if short == 1 else "have"
            reasons[k] = f"{short:,} of {len(scored):,} tasks {verb} fewer than {k} scored samples"
    return reasons


def _scores(scored: Scored, grades: Sequence[GradeFacts], ks: Sequence[int]) -> Metrics:
    scores: Metrics = {}
    for k in sorted({1, *ks}):
        if k <= largest_k(scored):
            rates = task_rates(scored, k)
            scores[f"pass_at_{k}"] = mean(rates)
            scores[f"pass_at_{k}_ci_low"], scores[f"pass_at_{k}_ci_high"] = interval(rates)
    quantiles = bootstrap(task_rates(scored), (0.05, 0.5, 0.95))
    scores["pass_at_1_p05"], scores["pass_at_1_p50"], scores["pass_at_1_p95"] = quantiles
    for name in group_names(grades):
        scores[f"pass_at_1_{name}"] = mean(
            [mean([_passed_through(grade, name) for grade in task]) for task in scored.values()]
        )
    return scores


def _mean_score(record: Record, scored: Scored) -> Metrics:
    """A page or a plugin gives a score even to an answer that nothing checks."""
    graded = [(s.task_id, s.grade) for s in record.samples if s.grade and s.grade.score is not None]
    scoring = {grade.evaluator for _, grade in graded if grade.verdict is Verdict.UNCHECKED}
    unchecked: dict[str, list[GradeFacts]] = {}
    for task_id, grade in graded:
        if task_id not in scored and grade.evaluator in scoring:
            unchecked.setdefault(task_id, []).append(grade)
    tasks = [*scored.values(), *unchecked.values()]
    means = [mean([grade.score or 0.0 for grade in task]) for task in tasks]
    return {"score_mean": mean(means)} if means else {}


def _out_of_all(record: Record) -> Metrics:
    """Broken and absent tasks too, first as failures and then as passes."""
    suite = record.info.suite
    if not LEADERBOARDS.get(suite.leaderboard or "", Leaderboard()).counts_all:
        return {}
    outcomes = outcomes_by_task(record)
    low, high = (math.fsum(map(mean, assuming(each, outcomes).values())) for each in (False, True))
    return {
        "resolved_rate": low / suite.n_tasks,
        "resolved_rate_at_most": (high + suite.n_tasks - len(outcomes)) / suite.n_tasks,
    }


def _of_effort(record: Record, cost: float | None, passes: int) -> Metrics:
    steps = _median(s.reply.steps for s in record.samples if s.reply.error is None)
    return {
        **({"cost_per_solved_usd": cost / passes} if cost is not None and passes else {}),
        **({"steps_p50": steps} if steps is not None else {}),
    }


def _ran_cleanly(grade: GradeFacts) -> bool:
    return grade.verdict is Verdict.UNCHECKED or (grade.passed and grade.ran_only)


def _of_attempts(record: Record) -> Metrics:
    """A first attempt counts even while its sample is unfinished."""
    firsts = tuple(
        Summary(s.task_id, s.index, s.form, s.attempts[0].reply, s.attempts[0].grade)
        for s in record.samples
        if s.task_id not in record.info.broken_tasks
    )
    rates = task_rates(scored_by_task(replace(record, samples=firsts)))
    return {
        **({"first_attempt_pass_at_1": mean(rates)} if rates else {}),
        "attempts_allowed": record.attempts_allowed,
        "n_attempts": len(record.answers()),
        "n_unfinished": sum(sample.unfinished for sample in record.samples),
    }


def _passed_through(grade: GradeFacts, name: str) -> bool:
    """Groups build on each other: a sample passes `plus` only if it passes `base` too."""
    for group in grade.groups:
        if group.passed < group.total:
            return False
        if group.name == name:
            return True
    return grade.passed


def _failed_cut_off(sample: Summary) -> bool:
    grade = sample.grade
    return bool(sample.reply.truncated and grade and grade.verdict.scored and not grade.passed)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _total(replies: Sequence[ReplyFacts], figure: str) -> float | None:
    """None if any answer lacks the figure, because a part of the sum would pass for all of it."""
    values = [getattr(r, figure) for r in replies if r.error is None or getattr(r, figure)]
    if not values or None in values:
        return None
    return sum(values) if isinstance(values[0], int) else math.fsum(values)
