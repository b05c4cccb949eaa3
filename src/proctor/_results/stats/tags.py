"""A run's score on the tasks of each tag."""

from typing import TypedDict

from proctor._core.record import Record
from proctor._results.stats.estimates import interval, mean
from proctor._results.stats.metrics import task_rates
from proctor._results.stats.outcomes import scored_by_task


class TagScore(TypedDict):
    pass_at_1: float
    pass_at_1_ci_low: float
    pass_at_1_ci_high: float
    n_tasks_scored: int


def tag_scores(record: Record) -> dict[str, TagScore]:
    """In lower case and alphabetical order. A tag with no scored task is left out."""
    scored = scored_by_task(record)
    rates: dict[str, list[float]] = {}
    for task_id, rate in zip(scored, task_rates(scored), strict=True):
        for tag in {tag.casefold() for tag in record.tasks[task_id].tags}:
            rates.setdefault(tag, []).append(rate)
    return {tag: _score(rates[tag]) for tag in sorted(rates)}


def _score(rates: list[float]) -> TagScore:
    low, high = interval(rates)
    return TagScore(
        pass_at_1=mean(rates),
        pass_at_1_ci_low=low,
        pass_at_1_ci_high=high,
        n_tasks_scored=len(rates),
    )
