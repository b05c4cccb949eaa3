"""Grading a solution by test code: by a table, or by the plain run and then a run apart."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from proctor._core.errors import SetupError
from proctor._core.grade import Candidate, Grade
from proctor._core.job import Job, Limits, Sandbox
from proctor._core.proof import secret
from proctor._core.task import Task
from proctor._core.text import encode
from proctor._harness.python.plan import Plan
from proctor._harness.python.report import SOLUTION_FILE, TESTS_FILE
from proctor._roots.toolchains.pytest_copy import pytest_for
from proctor._tasks.checks import TestsCheck, tests_check
from proctor._verifiers.harness import (
    Report,
    python_job,
    reads_itself,
    relaxed,
    solution_job,
    stopped,
    tests_grade,
    with_prelude,
    with_run_apart,
)
from proctor._verifiers.outcome import with_output
from proctor._verifiers.tests.python.data_only import keeps_to_itself, leaves_no_doubt
from proctor._verifiers.tests.python.failure import explained, failure_of, statement_at
from proctor._verifiers.tests.python.plan import asked_for, plan_tests
from proctor._verifiers.tests.python.table import UndecidedError, read_table
from proctor._verifiers.tests.python.table_run import grade_table
from proctor._verifiers.verifier import Context, Probe, Verifier

_TESTS = "program codec frames plan guards rewrite results stubs tests"
_SERVER = "program codec frames stand_in serve"
_ASSERTS = re.compile(r"(?i)assert|raise|fail|exit")
_EMPTY_FUNCTION = "def {}(*arguments, **keywords): pass\n"
# Any attribute may be a method or a property, so it can be called and has no truth.
_EMPTY_CLASS = """class {}:
    def __init__(self, *arguments, **keywords): pass
    def __getattr__(self, name): return type("", (), dict(__bool__=None, __call__=self.__init__))()
"""


class PythonTests(Verifier[TestsCheck]):
    def probe(self, check: TestsCheck, context: Context) -> Probe:
        _, sandbox, limits = context
        passes_empty = _passes_empty(check, sandbox, limits)
        return Probe(
            passes_empty, "isolated" if _can_run_apart(check, sandbox, limits) else "guarded"
        )

    def verify(self, check: TestsCheck, answer: Candidate, context: Context, probe: Probe) -> Grade:
        (_, sandbox, limits), plan, code = context, plan_tests(check), answer.code
        if table := read_table(check):
            with suppress(UndecidedError):
                return grade_table(table, plan, code, sandbox, limits)
        isolated = probe.isolation == "isolated"
        grade = _plain(plan, code, sandbox, limits, on_disk=not isolated or reads_itself(code))
        if not (isolated and grade.passed):
            return grade
        return with_run_apart(grade, _apart(plan, code, sandbox, relaxed(limits)))


def check_has_pytest(sandbox: Sandbox, tasks: Sequence[Task]) -> None:
    """An image is lent nothing, and tests that cannot start would count against the model."""
    for task in tasks:
        if task.tests and plan_tests(tests_check(task)).runner == "pytest":
            trial = Job((sandbox.python, "-c", "import pytest"), limits=Limits(30))
            if not sandbox.run(trial).succeeded:
                raise SetupError(
                    f"{task.id} needs pytest, which its image lacks. Install it there."
                )
            return


def _passes_empty(check: TestsCheck, sandbox: Sandbox, limits: Limits) -> bool:
    """Whether functions that do nothing pass. Raises BrokenTaskError when the tests cannot load."""
    plan = plan_tests(check)
    called = {check.entry_point, *re.findall(r"\b(\w++)\(", plan.source)}
    if _ASSERTS.search(plan.source):
        # Doing nothing may be right for a function that the task does not name.
        called &= asked_for(check)
    if table := read_table(check):
        with suppress(TypeError, ValueError, ArithmeticError):
            holding = (assertion.evaluate(None)[0] for assertion in table.assertions)
            return not called.isdisjoint(plan.wanted) and all(holding)
        return False
    stubs = (
        (_EMPTY_CLASS if name[0].isupper() else _EMPTY_FUNCTION).format(name)
        for name in plan.wanted
        if name in called
    )
    return _plain(plan, "".join(stubs), sandbox, limits, probing=True).passed


def _can_run_apart(check: TestsCheck, sandbox: Sandbox, limits: Limits) -> bool:
    plan = plan_tests(check)
    if read_table(check):
        return True
    if not keeps_to_itself(check, plan):
        return False
    if leaves_no_doubt(check, plan):
        return True
    return bool(
        check.reference and _apart(plan, check.reference, sandbox, limits, strict=True).passed
    )


def _plain(
    plan: Plan,
    code: str,
    sandbox: Sandbox,
    limits: Limits,
    *,
    on_disk: bool = True,
    probing: bool = False,
) -> Grade:
    proof = secret()
    job = _tests_job(plan, code, proof, sandbox, limits, probing)
    execution = sandbox.run(job if on_disk else _in_memory(plan, job))
    return with_output(_explained(plan, *tests_grade(execution, proof, limits)), execution)


def _apart(plan: Plan, code: str, sandbox: Sandbox, limits: Limits, strict: bool = False) -> Grade:
    """`strict` takes nothing but data from the solution."""
    solution, tests = sandbox.run_pair(
        solution_job(
            _SERVER, limits, code, plan.prelude, plan.required, plan.shared_with_solution, strict
        ),
        _in_memory(plan, _tests_job(plan, None, "apart", sandbox, limits, False)),
    )
    return stopped(solution, limits) or _explained(plan, *tests_grade(tests, "apart", limits))


def _tests_job(
    plan: Plan, code: str | None, proof: str, sandbox: Sandbox, limits: Limits, probing: bool
) -> Job:
    modules = _TESTS if plan.runner == "script" else f"{_TESTS} with_{plan.runner}"
    job = python_job(with_prelude(modules, plan.prelude), limits, tuple(plan), code, proof, probing)
    job = replace(job, files={TESTS_FILE: encode(plan.source), SOLUTION_FILE: encode(code or "")})
    needs_pytest = plan.runner == "pytest" or "pytest" in plan.source
    if needs_pytest and not sandbox.root.image and (lender := pytest_for(sandbox.python)):
        # Only the last module imports pytest.
        *first, last = job.modules
        job = replace(job, modules=(*first, str(lender), last), readable=(str(lender.parent),))
    return job


def _in_memory(plan: Plan, job: Job) -> Job:
    """For tests that read no file. A scratch folder that stays empty is cheaper."""
    return replace(job, files={}) if plan.runner == "script" else job


def _explained(plan: Plan, grade: Grade, report: Report) -> Grade:
    if (statement := statement_at(plan.source, report.get("line", 0))) is None:
        return grade
    return explained(grade, failure_of(statement, report["operands"], report["variables"]))
