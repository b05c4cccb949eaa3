"""Python's evaluator, and running a whole Python program."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from proctor._core.errors import BrokenTaskError, SetupError
from proctor._core.grade import Candidate, Grade, Verdict
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._core.task import Task
from proctor._tasks.checks import CallsCheck, OutputCheck, TestsCheck
from proctor._verifiers.calls import CallsVerifier
from proctor._verifiers.evaluator import Verifiers
from proctor._verifiers.harness import last_report, own_failure, solution_job
from proctor._verifiers.outcome import crashed, limit_hit
from proctor._verifiers.output.verifier import ProgramOutput, grade_output
from proctor._verifiers.programs.evaluator import LanguageEvaluator
from proctor._verifiers.programs.unsafe import unsafe_use
from proctor._verifiers.tests.python.verifier import PythonTests, check_has_pytest
from proctor._verifiers.verifier import Context, Probe

_SELF_TEST = TestsCheck("assert f() == 3", "f", False, "", "", None)
_KNOWN_GOOD = """
import sys
def f():
    print(sys.version.split()[0])
    return sys.version_info.major
"""


class PythonEvaluator(LanguageEvaluator):
    _version: str | None = None

    @cached_property
    def verifiers(self) -> Verifiers:
        return {
            OutputCheck: ProgramOutput(grade_script),
            CallsCheck: CallsVerifier(),
            TestsCheck: PythonTests(),
        }

    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        if self._version is None:
            context = Context(Task("", ""), sandbox, Limits())
            grade = PythonTests().verify(_SELF_TEST, Candidate(_KNOWN_GOOD, ""), context, Probe())
            if not grade.passed:
                place = "in the task's image" if sandbox.root.image else "with --python"
                raise SetupError(
                    f"{sandbox.python} does not work in the sandbox: {grade.message}. "
                    f"Choose another interpreter {place}."
                )
            self._version = f"Python {grade.stdout.strip()}"
        if sandbox.root.image:
            check_has_pytest(sandbox, tasks)
        return self._version

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        if sandbox.confinement.backend == "none" and (name := unsafe_use(candidate.code)):
            return Grade(Verdict.REFUSED, f"It uses {name}, which needs a sandbox")
        return super().grade(task, candidate, sandbox, limits)

    def _probe_setting(self, context: Context) -> None:
        task, sandbox, limits = context
        if task.prelude:
            execution = sandbox.run(script_job("", limits, task.prelude))
            if crash := crashed(execution, limits):
                cause = last_report(execution).get("message", crash.message)
                raise BrokenTaskError(f"The task's prelude fails: {cause}")


def script_job(code: str, limits: Limits, prelude: str = "") -> Job:
    return solution_job("program script", limits, code, prelude)


def grade_script(check: OutputCheck, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
    job = script_job(code, limits, check.prelude)
    return grade_output(
        check, lambda stdin: sandbox.run(replace(job, stdin=stdin)), sandbox, limits, _crashed
    )


def _crashed(execution: Execution, limits: Limits) -> Grade | None:
    if execution.succeeded:
        return None
    # An exit status alone does not tell a syntax error from an exception.
    return limit_hit(execution, limits) or own_failure(execution) or crashed(execution, limits)
