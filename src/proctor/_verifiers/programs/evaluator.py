"""The evaluator of a programming language."""

import re
from collections.abc import Sequence
from functools import cached_property

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Candidate, Grade
from proctor._core.job import Limits, Sandbox
from proctor._core.task import Task
from proctor._languages.language import Language
from proctor._tasks.checks import OutputCheck, TestsCheck
from proctor._verifiers.evaluator import Evaluator, Verifiers, runnable_checks
from proctor._verifiers.output.verifier import ProgramOutput
from proctor._verifiers.programs.builder import Builder
from proctor._verifiers.programs.packages import asks_for
from proctor._verifiers.tests.guarded import GuardedTests
from proctor._verifiers.verifier import Context


class LanguageEvaluator(Evaluator):
    def __init__(self, language: Language) -> None:
        self.language, self.builder = language, Builder(language)
        self.names, self.extension = language.names, language.extension
        self.signs, self.grammar = language.signs, language.grammar
        self._tests = GuardedTests(self.builder)

    @cached_property
    def verifiers(self) -> Verifiers:
        return {OutputCheck: ProgramOutput(self.builder.grade_program), TestsCheck: self._tests}

    def supports(self, task: Task) -> bool:
        kinds = set(map(type, runnable_checks(task)))
        return task.match != "chrf" and self.verifiers.keys() >= kinds and self.language.takes(task)

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        version = self.builder.prepare(sandbox, tasks)
        self.warnings = tuple({*self.warnings, *self._tests.prepare(sandbox, tasks)})
        return version

    def extract(self, task: Task, reply: str) -> Candidate | None:
        return self.language.extract(task, reply)

    def stub(self, task: Task) -> str:
        return self.language.stub(task)

    def could_hold(self, tests: str) -> bool:
        return self.language.reads(tests)

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        grade = super().grade(task, candidate, sandbox, limits)
        if not grade.passed:
            self.builder.check_libraries(candidate.code, grade, sandbox)
            self._check_packages(task, grade, sandbox)
        return grade

    def _probe_setting(self, context: Context) -> None:
        if lacking := self.builder.lacking(context.task, context.sandbox):
            raise BrokenTaskError(lacking)

    def _check_packages(self, task: Task, failed: Grade, sandbox: Sandbox) -> None:
        """Raises BrokenTaskError if the answer failed for want of a package that was asked for."""
        if not self.language.missing_package:
            return
        error, program = self.language.missing_package
        found = re.search(error, f"{failed.message}\n{failed.stderr}")
        if not (found and asks_for(f"{task.prompt}\n{task.starter}", name := found[1])):
            return
        loading = Candidate(program.replace("{name}", name), "solution")
        if not super().grade(Task(task.id, ""), loading, sandbox, Limits(30)).passed:
            raise BrokenTaskError(
                f"The prompt asks for {name}, which is not installed. "
                "Install it, or name it in the task's `environment`"
            )


def evaluator_of(declared: Language | Evaluator) -> Evaluator:
    """Python and Node.js have harnesses of their own, which load only when they are needed."""
    if isinstance(declared, Evaluator):
        return declared
    if declared.harness == "python":
        from proctor._verifiers.programs.python import PythonEvaluator

        return PythonEvaluator(declared)
    if declared.harness == "node":
        from proctor._verifiers.tests.node.verifier import NodeEvaluator

        return NodeEvaluator(declared)
    return LanguageEvaluator(declared)
