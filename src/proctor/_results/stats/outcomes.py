"""Which of a run's samples count, and what is still open."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from proctor._core.grade import GradeFacts
from proctor._core.record import Record

# Each task's scored grades. A task with none is absent.
Scored = Mapping[str, Sequence[GradeFacts]]
# For each sample, whether it passed, or None while it still may.
Outcomes = Mapping[str, Sequence[bool | None]]


def unchecked_tasks(record: Record) -> set[str]:
    """Those that have nothing to check against. Their failures stay out, as nothing can pass."""
    graded = [(s.task_id, grade) for s in record.samples if (grade := s.grade_so_far)]
    passed = {task_id for task_id, grade in graded if grade.passed}
    return {task_id for task_id, grade in graded if grade.ran_only} - passed


def scored_by_task(record: Record) -> Scored:
    left_out = unchecked_tasks(record)
    scored: dict[str, list[GradeFacts]] = {}
    for sample in record.samples:
        grade = sample.grade if sample.task_id in record.info.broken_tasks else sample.grade_so_far
        if grade and grade.verdict.scored:
            scored.setdefault(sample.task_id, []).append(grade)
    return {task_id: grades for task_id, grades in scored.items() if task_id not in left_out}


def outcomes_by_task(record: Record) -> Outcomes:
    """Of every sound task, with a place for each sample that was planned and is missing."""
    left_out = unchecked_tasks(record) | record.info.broken_tasks.keys()
    outcomes: dict[str, list[bool | None]] = {task_id: [] for task_id in record.tasks}
    for sample in record.samples:
        passed = None if sample.is_open else bool(sample.grade and sample.grade.passed)
        outcomes[sample.task_id].append(passed)
    is_whole = len(record.samples) >= record.info.planned
    planned = 0 if is_whole else record.info.planned // max(1, len(outcomes))
    padded = {id: [*each, *[None] * (planned - len(each))] for id, each in outcomes.items()}
    return {id: each for id, each in padded.items() if each and id not in left_out}


def assuming(passed: bool, outcomes: Outcomes) -> dict[str, list[bool]]:
    """With every open sample as a pass, or as a failure."""
    return {id: [passed if o is None else o for o in each] for id, each in outcomes.items()}


def score_range(record: Record) -> tuple[float, float] | None:
    """The least and the most that pass@1 can be. None when no task is sound."""
    if not (outcomes := outcomes_by_task(record)):
        return None
    low, high = (
        sum(Fraction(sum(each), len(each)) for each in assuming(passed, outcomes).values())
        for passed in (False, True)
    )
    return float(low / len(outcomes)), float(high / len(outcomes))
