"""How many small faults in the references a suite's tests catch."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from proctor._answers.code.mutants import mutants
from proctor._core.grade import Grade, Submission, Verdict
from proctor._core.task import Task
from proctor._graders.local import LocalGrading
from proctor._graders.many import graded
from proctor._results.text.progress import Narrator

Fate = Literal["caught", "survived", "not_compiled", "unscored"]

# A mutant's time limit, from the reference's CPU time, so that an endless one costs little.
_SLOWDOWN, _SPARE_SECONDS = 4, 0.2


@dataclass(frozen=True)
class Mutant:
    task_id: str
    fate: Fate
    diff: str
    verdict: str
    message: str


def try_mutants(
    grading: LocalGrading, passed: Sequence[tuple[Task, Grade]], most: int, narrator: Narrator
) -> Iterator[Mutant]:
    """`passed` holds the tasks whose references pass, each with that grade."""
    submissions, unchanged = [], 0
    if projects := sum(task.project is not None for task, _ in passed):
        narrator.warn(f"--mutants skips projects, of which there are {projects:,}.")
    passed = [(task, grade) for task, grade in passed if not task.project]
    hurried = (_hurried(task, grade, grading.limits(task).cpu_seconds) for task, grade in passed)
    controls = _graded(grading, (Submission(t, t.reference or "", "solution") for t in hurried))
    for (task, _), (control, grade) in zip(passed, controls, strict=True):
        # Tests that wait need more than their CPU time, or every mutant would seem caught.
        timed = control.task if grade.passed else replace(task, fail_fast=True)
        reference = task.reference or ""
        grammar = grading.registry.choose(task, reference)[0].grammar
        changed = mutants(reference, grammar, most, given=task.starter) if grammar else []
        unchanged += not changed
        submissions += [Submission(timed, code, "solution") for code in changed]
    if unchanged:
        narrator.warn(
            f"{unchanged:,} of {len(passed):,} references have no mutant: "
            "they hold nothing to change, or their language has no grammar."
        )
    with narrator.counting("mutants", len(submissions)) as count:
        for submission, grade in _graded(grading, submissions, count):
            diff = _diff(submission.task.reference or "", submission.text)
            yield Mutant(submission.task.id, _fate(grade), diff, grade.verdict.value, grade.message)


def share_caught(tried: Sequence[Mutant]) -> float | None:
    counted = [each.fate == "caught" for each in tried if each.fate in ("caught", "survived")]
    return sum(counted) / len(counted) if counted else None


def _hurried(task: Task, reference: Grade, limit: float) -> Task:
    if reference.cpu_seconds is not None:
        limit = min(limit, _SLOWDOWN * reference.cpu_seconds + _SPARE_SECONDS)
    return replace(task, timeout=limit, fail_fast=True)


def _graded(
    grading: LocalGrading,
    submissions: Iterable[Submission],
    count: Callable[[Grade], object] = bool,
) -> Iterator[tuple[Submission, Grade]]:
    """In order, and without their output, of which there may be floods."""
    numbered = list(submissions)
    found = {}
    for number, grade in graded(grading, enumerate(numbered)):
        count(grade)
        found[number] = replace(grade, stdout="", stderr="")
    return ((submission, found[n]) for n, submission in enumerate(numbered))


def _fate(grade: Grade) -> Fate:
    if not grade.verdict.scored or grade.verdict is Verdict.REFUSED:
        return "unscored"
    if grade.verdict is Verdict.COMPILE_ERROR:
        return "not_compiled"
    return "survived" if grade.passed else "caught"


def _diff(reference: str, mutant: str) -> str:
    lines = difflib.unified_diff(reference.split("\n"), mutant.split("\n"), n=0, lineterm="")
    return "\n".join(list(lines)[2:])
