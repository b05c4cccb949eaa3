"""Python."""

import re
from collections.abc import Sequence

from proctor._core.errors import SetupError
from proctor._core.grade import Candidate, Grade, Verdict
from proctor._core.job import Job, Limits, Sandbox
from proctor._core.python_source import PYTHON_NAMES, parse
from proctor._core.task import Task
from proctor._tasks.checks import CallsCheck, Check, OutputCheck, TestsCheck, checks_of
from proctor._verifiers.evaluator import CodeEvaluator
from proctor._verifiers.tests.python import verifier as tests
from proctor._verifiers.tests.python.plan import plan_tests

_SELF_TEST = TestsCheck("assert f() == 3", "f", False, "", "", None)
_KNOWN_GOOD = """
import sys
def f():
    print(sys.version.split()[0])
    return sys.version_info.major
"""


class Python(CodeEvaluator):
    names = PYTHON_NAMES
    extension = ".py"
    signs = r"(?m)\bdef \w+\(|^from [\w.]+ import |^import [\w.]+$|^\s*assert [^(].*[^;\s]$"
    grammar = "tree_sitter_python:language"
    missing_package = (r"ModuleNotFoundError: No module named '(\w+)'", "import {name}")
    _kinds = (OutputCheck, CallsCheck, TestsCheck)

    def __init__(self) -> None:
        self._version: str | None = None

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        if self._version is None:
            grade = tests.grade_tests(_SELF_TEST, _KNOWN_GOOD, sandbox, Limits(), isolated=True)
            if not grade.passed:
                place = "in the task's image" if sandbox.has_own_root else "with --python"
                raise SetupError(
                    f"{sandbox.python} does not work in the sandbox: {grade.message}. "
                    f"Choose another interpreter {place}."
                )
            self._version = f"Python {grade.stdout.strip()}"
        if sandbox.has_own_root:
            _check_has_pytest(sandbox, tasks)
        return self._version

    def extract(self, task: Task, reply: str) -> Candidate | None:
        from proctor._answers.code.choice import extract
        from proctor._answers.code.python import PythonParser

        return extract(task, reply, PythonParser(task))

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        if sandbox.confinement.backend == "none" and (refusal := _refusal(candidate.code)):
            return refusal
        return super().grade(task, candidate, sandbox, limits)

    def _reads(self, tests: str) -> bool:
        return parse(tests) is not None

    def stub(self, task: Task) -> str:
        name = task.entry_point or ""
        starter = task.starter if parse(task.starter) else f"{task.starter.rstrip()} pass"
        if not name.isidentifier() or re.search(rf"\b(def|class) {name}\b", starter):
            return f"{starter}\npass\n"
        return f"{starter}\ndef {name}(*arguments, **keywords):\n    pass\n"

    def _run(self, check: Check, task: Task, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
        if isinstance(check, TestsCheck):
            isolated = self._isolates(check, task, sandbox, limits)
            return tests.grade_tests(check, code, sandbox, limits, isolated=isolated)
        if isinstance(check, CallsCheck):
            from proctor._verifiers.calls import grade_calls

            return grade_calls(check, code, sandbox, limits)
        from proctor._verifiers.programs.python import grade_script

        assert isinstance(check, OutputCheck)
        return grade_script(check, code, sandbox, limits)

    def _passes_empty(self, check: Check, task: Task, sandbox: Sandbox, limits: Limits) -> bool:
        if isinstance(check, TestsCheck):
            return tests.passes_empty(check, sandbox, limits)
        return super()._passes_empty(check, task, sandbox, limits)

    def _can_run_apart(self, check: TestsCheck, sandbox: Sandbox, limits: Limits) -> bool:
        return tests.can_run_apart(check, sandbox, limits)


def _check_has_pytest(sandbox: Sandbox, tasks: Sequence[Task]) -> None:
    """An image is lent nothing, and tests that cannot start would count against the model."""
    for task in tasks:
        checks = (check for check in checks_of(task) if isinstance(check, TestsCheck))
        if any(plan_tests(check).runner == "pytest" for check in checks):
            trial = Job((sandbox.python, "-c", "import pytest"), limits=Limits(30))
            if not sandbox.run(trial).succeeded:
                raise SetupError(
                    f"{task.id} needs pytest, which its image lacks. Install it there."
                )
            return


def _refusal(code: str) -> Grade | None:
    from proctor._verifiers.programs.unsafe import unsafe_use

    name = unsafe_use(code)
    return Grade(Verdict.REFUSED, f"It uses {name}, which needs a sandbox") if name else None
