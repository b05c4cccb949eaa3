"""The contract that every evaluator meets."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.grade import Candidate, Grade, Isolation
from proctor._core.job import Limits, Sandbox
from proctor._core.once import Once
from proctor._core.task import Task
from proctor._tasks.checks import (
    Check,
    OutputCheck,
    RubricCheck,
    TestsCheck,
    checks_of,
    runs_code,
)
from proctor._verifiers.output.verifier import accepts_silence
from proctor._verifiers.programs.packages import asks_for
from proctor._verifiers.programs.python import check_prelude


class Evaluator(ABC):
    """One instance serves a whole run, from several threads."""

    # The language's name, then its aliases and fence labels, in lower case.
    names: tuple[str, ...]
    # With the dot.
    extension: str
    # A pattern for what gives the language away in a task's tests or prompt.
    signs: str = ""
    # The function that gives its tree-sitter grammar, as "module:function".
    grammar: str = ""
    # What the user must know about how it works here, once `prepare` has run.
    warnings: tuple[str, ...] = ()
    # It can tell a right answer from a wrong one where the task gives nothing to check against.
    is_a_check: bool = True

    def supports(self, task: Task) -> bool:
        """False passes the task on to the next evaluator of the same name."""
        return not runs_code(task)

    @abstractmethod
    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        """Proves the toolchain on a known-good program, and returns its version.

        It is called before the first `grade`, and again when more tasks arrive, never from two
        threads at once. It raises SetupError with the line that installs what is missing.
        """

    @abstractmethod
    def extract(self, task: Task, reply: str) -> Candidate | None:
        """The reply's final answer, or None when it holds none."""

    @abstractmethod
    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        """Raises HarnessError for a failure that is not the model's."""

    def stub(self, task: Task) -> str:
        """A solution that does nothing, which `validate` expects to fail."""
        return task.starter + task.closing

    def probe_task(self, task: Task, sandbox: Sandbox, limits: Limits) -> Isolation | None:
        """The label of the task's verdicts. Raises BrokenTaskError. It runs once for each task."""
        checks = _runnable(task)

        def find_fault() -> str | None:
            try:
                if task.prelude:
                    check_prelude(task.prelude, sandbox, limits)
                passes = [self._passes_empty(check, task, sandbox, limits) for check in checks]
            except BrokenTaskError as error:
                return str(error)
            return "An empty program passes this task" if all(passes) else None

        if fault := self._faults.get((checks, task.files, limits), find_fault):
            raise BrokenTaskError(fault)
        tests = (check for check in checks if isinstance(check, TestsCheck))
        apart = all(self._isolates(check, task, sandbox, limits) for check in tests)
        return "isolated" if apart else "guarded"

    @cached_property
    def _faults(self) -> Once[str | None]:
        return Once()

    def _passes_empty(self, check: Check, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        """Raises BrokenTaskError for a check that cannot run."""
        return isinstance(check, OutputCheck) and accepts_silence(check, sandbox, limits)

    @cached_property
    def _apart(self) -> Once[bool]:
        return Once()

    def _isolates(self, check: TestsCheck, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        key = (check, task.files, limits)
        return self._apart.get(key, lambda: self._can_run_apart(check, sandbox, limits))

    def _can_run_apart(self, check: TestsCheck, sandbox: Sandbox, limits: Limits) -> bool:
        """Whether the tests can give their verdict from outside the solution's process."""
        return False


class CodeEvaluator(Evaluator):
    """Grades a program by all of its task's checks."""

    is_a_check = False
    # A pattern for the error that names a missing package, and a program that loads `{name}`.
    missing_package: tuple[str, str] | None = None
    _kinds: tuple[type, ...] = (OutputCheck, TestsCheck)

    def supports(self, task: Task) -> bool:
        return task.match != "chrf" and all(isinstance(c, self._kinds) for c in _runnable(task))

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        if not self.supports(task):
            raise HarnessError(f"The task has checks that {self.names[0]} cannot run")
        isolation = self.probe_task(task, sandbox, limits)
        grades = [self._run(c, task, candidate.code, sandbox, limits) for c in _runnable(task)]
        # The first failure speaks for all, and the lowest score stands.
        grade = next((each for each in grades if not each.passed), grades[-1])
        if not grade.passed:
            self._check_packages(task, grade, sandbox)
        return replace(grade, score=min(each.score or 0.0 for each in grades), isolation=isolation)

    def _check_packages(self, task: Task, failed: Grade, sandbox: Sandbox) -> None:
        """Raises BrokenTaskError if the answer failed for want of a package that was asked for."""
        if not self.missing_package:
            return
        error, program = self.missing_package
        found = re.search(error, f"{failed.message}\n{failed.stderr}")
        if not (found and asks_for(f"{task.prompt}\n{task.starter}", name := found[1])):
            return
        plain, loading = Task(task.id, ""), program.replace("{name}", name)
        if not self._run(checks_of(plain)[0], plain, loading, sandbox, Limits(30)).passed:
            raise BrokenTaskError(
                f"The prompt asks for {name}, which is not installed. "
                "Install it, or name it in the task's `environment`"
            )

    @abstractmethod
    def _run(self, check: Check, task: Task, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
        """Grades by one check, of a kind in `_kinds`."""


def _runnable(task: Task) -> tuple[Check, ...]:
    """A rubric is the judge's to check."""
    return tuple(check for check in checks_of(task) if not isinstance(check, RubricCheck))
