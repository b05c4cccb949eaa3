"""Tells a task that cannot be graded on this machine from one that the model failed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from proctor._core.grade import Grade, GradeFacts, Verdict


def broken_tasks(graded: Iterable[tuple[str, GradeFacts]]) -> dict[str, str]:
    """By id, with the cause. One pass that nothing casts doubt on shows a task to be sound."""
    sound, faults = set(), {}
    for task_id, grade in graded:
        if fault := grade.reference_fault or grade.message * grade.broken_task:
            faults[task_id] = fault
        elif grade.passed:
            sound.add(task_id)
    return {task_id: fault for task_id, fault in faults.items() if task_id not in sound}


def as_broken(grade: Grade, fault: str) -> Grade:
    if grade.verdict.is_error:
        return grade
    return replace(grade, verdict=Verdict.HARNESS_ERROR, message=fault, broken_task=True)


def without_broken(task_ids: Sequence[str], grades: Sequence[Grade]) -> list[Grade]:
    """A batch's grades, with those of its broken tasks unscored."""
    graded = list(zip(task_ids, grades, strict=True))
    broken = broken_tasks(graded)
    return [as_broken(grade, broken[id]) if id in broken else grade for id, grade in graded]
