"""Grading a whole submission in one sandbox: its answer, its checks, and the task's reference."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from proctor._core.errors import BrokenTaskError, HarnessError, ProctorError, SetupError
from proctor._core.grade import Grade, Isolation, Submission, Verdict
from proctor._core.job import Limits, Sandbox
from proctor._core.once import Once
from proctor._core.root import Root
from proctor._core.shell import Shell
from proctor._core.stopping import Stop, holding
from proctor._core.task import Task
from proctor._tasks.checks import checks_nothing, tests_check
from proctor._verifiers.evaluator import Evaluator
from proctor._verifiers.machine import check_landlock, without_paths
from proctor._verifiers.registry import Registry
from proctor._verifiers.verifier import Context
from proctor._verifiers.with_files import with_files


class TaskVerifier:
    """An evaluator remembers what it found in its sandbox, so each sandbox has its own registry."""

    def __init__(self, sandbox: Sandbox, registry: Registry) -> None:
        self.sandbox, self.registry = sandbox, registry
        self._preparing: dict[Evaluator, threading.Lock] = {}
        self._versions: dict[Evaluator, str] = {}
        self._unusable: dict[Evaluator, SetupError] = {}
        # The grade of each reference that fails.
        self._references: Once[Grade | None] = Once()

    def prepare(self, tasks: Sequence[Task]) -> dict[Evaluator, str]:
        """The version of each toolchain that the tasks name."""
        needed: dict[Evaluator, list[Task]] = {}
        for task in tasks:
            if evaluator := self.registry.for_task(task):
                needed.setdefault(evaluator, []).append(task)
        return {each: self.prepare_evaluator(each, its) for each, its in needed.items()}

    def prepare_evaluator(self, evaluator: Evaluator, tasks: Sequence[Task] = ()) -> str:
        # Every later caller needs the toolchain, so this one's leaving does not stop the work.
        with holding(self._preparing.setdefault(evaluator, threading.Lock())), Stop().applied():
            version = self._versions[evaluator] = evaluator.prepare(self.sandbox, tasks)
        return version

    def verify(self, submission: Submission, limits: Limits) -> Grade:
        """Tests that call the reference wrong may call a wrong answer right, so it runs too."""
        task, grade = submission.task, self._grade(submission, limits)
        if not (task.reference and grade.verdict.scored) or _runs_its_reference(task):
            return grade
        if grade.passed and task.tests and tests_check(task).is_vetted:
            return grade
        own = Submission(task, task.reference, "solution")

        def failure() -> Grade | None:
            found = grade if submission == own else self._grade(own, limits)
            # It gets a second try, as tests may draw random numbers or run near their limit.
            if found.passed or (found := self._grade(own, limits)).passed:
                return None
            if found.verdict.is_error and not found.broken_task:
                raise HarnessError(f"The task's reference cannot be graded: {found.message}")
            # One that was only refused, for want of a sandbox, shows nothing.
            return None if found.verdict in (Verdict.REFUSED, Verdict.UNCHECKED) else found

        # The rewards name a task by its place in the batch.
        failed = self._references.get((*vars(task).values(),)[1:], failure)
        if not failed or (grade.passed and failed.verdict is not Verdict.WRONG_ANSWER):
            return grade
        fault = f"The task's own reference fails here ({failed.verdict}: {failed.message})"
        return replace(grade, reference_fault=fault)

    def isolation(self, task: Task, limits: Limits) -> Isolation | None:
        evaluator = self.registry.choose(task, "")[0]
        return evaluator.probe_task(task, with_files(self.sandbox, task), limits)

    def shell(self, task: Task, limits: Limits, tools: Root) -> AbstractContextManager[Shell]:
        evaluator = self.registry.choose(task, "")[0]
        self._ensure_prepared(evaluator, task)
        return evaluator.shell(Context(task, self.sandbox, limits), tools)

    def _grade(self, submission: Submission, limits: Limits) -> Grade:
        task, found = submission.task, dict[str, Any]()
        try:
            evaluator, rule = self.registry.choose(task, submission.text)
            name, sandbox = evaluator.names[0], with_files(self.sandbox, task)
            language = task.language or name if rule == "runner" else name
            found = {"evaluator": name, "language": language, "language_rule": rule}
            if candidate := evaluator.candidate(submission):
                found |= {"code": candidate.code, "extraction": candidate.rule or None}
            self._ensure_prepared(evaluator, task)
            if candidate:
                grade = evaluator.grade(task, candidate, sandbox, limits)
            else:
                # On a broken task, this is no more a failure than any other reply.
                isolation = evaluator.probe_task(task, sandbox, limits)
                grade = Grade(Verdict.NO_CODE, "The reply holds no answer", isolation=isolation)
            grade = replace(without_paths(_unless_checked(grade, task, evaluator)), **found)
            if not grade.passed and sandbox.confinement.backend == "landlock":
                check_landlock(task, grade)
        except Exception as error:
            return replace(unscored(error), **found)
        return grade

    def _ensure_prepared(self, evaluator: Evaluator, task: Task) -> None:
        """For a language that only the reply revealed."""
        if evaluator in self._versions:
            return
        if evaluator in self._unusable:
            raise SetupError(str(self._unusable[evaluator]))
        try:
            self.prepare_evaluator(evaluator, [task])
        except SetupError as error:
            self._unusable[evaluator] = error
            raise


def unscored(error: Exception) -> Grade:
    if not isinstance(error, ProctorError):
        return Grade(Verdict.HARNESS_ERROR, f"Proctor failed on this sample: {error!r}")
    if isinstance(error, BrokenTaskError):
        return without_paths(Grade(Verdict.HARNESS_ERROR, str(error), broken_task=True))
    return Grade(Verdict.HARNESS_ERROR, str(error))


def _runs_its_reference(task: Task) -> bool:
    """Grading such a task takes the required tests, or the expected values, from the reference."""
    return bool(task.project or task.script) or any(calls.results is None for calls in task.calls)


def _unless_checked(grade: Grade, task: Task, evaluator: Evaluator) -> Grade:
    """An answer that only ran is no pass. One that did not run says as little about the task."""
    if grade.passed and grade.ran_only:
        score = grade.score if grade.weighing or evaluator.is_a_check else None
        message = grade.message or "There was nothing to check against"
        return replace(grade, verdict=Verdict.UNCHECKED, score=score, message=message)
    if grade.passed or evaluator.is_a_check or not checks_nothing(replace(task, rubric=None)):
        return grade
    return replace(grade, ran_only=True)
