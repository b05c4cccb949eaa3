"""Grading by a table. The solution runs alone, and its process never holds an expected value."""

import io
import sys
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import islice, zip_longest
from typing import Any

from proctor._core.grade import Grade, Group, Verdict
from proctor._core.job import Ending, Execution, Limits, Sandbox
from proctor._core.text import clip
from proctor._harness.python.caller import LONGEST_IN_TABLE, Order
from proctor._harness.python.calls.results import description_of
from proctor._harness.python.codec import Exchange, MalformedError
from proctor._harness.python.frames import NOT_DATA, RAISED, VALUE, body_of
from proctor._harness.python.plan import Plan
from proctor._harness.python.report import describe, show
from proctor._verifiers.harness import CALLER, left_early, solution_job, stopped
from proctor._verifiers.outcome import with_output, with_share
from proctor._verifiers.tests.python.failure import explained, failure_of
from proctor._verifiers.tests.python.table import Assertion, Table, UndecidedError

# The solution cannot be stopped at its first wrong answer, so its first try is short.
_FIRST_TRY_SECONDS = 0.3


def grade_table(table: Table, plan: Plan, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
    """Raises UndecidedError for a result that is not short, plain data."""
    goes_on = bool(plan.test_ends)
    calls = table.compiled if sandbox.python == sys.executable else table.program
    order = tuple(Order(plan.required, not goes_on, calls, plan.shared_with_solution))
    first_try = _FIRST_TRY_SECONDS + 2 * table.slowest_pass
    for seconds in sorted({min(first_try, limits.cpu_seconds), limits.cpu_seconds}):
        job = solution_job(CALLER, replace(limits, cpu_seconds=seconds), code, plan.prelude, order)
        execution = sandbox.run(job)
        grade = _grade(table, execution, limits, goes_on)
        is_late = execution.ending in (Ending.CPU_LIMIT, Ending.WALL_LIMIT)
        if not is_late or (grade.verdict is Verdict.WRONG_ANSWER and not goes_on):
            break
    if grade.passed:
        table.slowest_pass = max(table.slowest_pass, execution.cpu_seconds)
        table.passing_report = sha256(execution.report).digest()
    return with_output(grade, execution)


def _grade(table: Table, execution: Execution, limits: Limits, goes_on: bool) -> Grade:
    failures = _failures(table, execution, limits)
    if (first := next(failures, None)) is None and not execution.succeeded:
        return stopped(execution, limits) or left_early(execution)
    if not goes_on:
        return first or Grade(Verdict.PASSED)
    total = len(table.assertions)
    passed = total - bool(first) - sum(1 for _ in failures)
    grade = with_share(first, passed, total) if first else Grade(Verdict.PASSED)
    return replace(grade, groups=(Group("tests", passed, total),))


def _failures(table: Table, execution: Execution, limits: Limits) -> Iterator[Grade]:
    if sha256(execution.report).digest() == table.passing_report:
        return
    lines = islice(io.BytesIO(execution.report), len(table.assertions))
    answers = [each for each in lines if each[:1] in VALUE + RAISED + NOT_DATA and b"\n" in each]
    for assertion, answer in zip_longest(table.assertions, answers):
        if answer is None or answer.startswith(RAISED):
            raised = answer and Grade(Verdict.RUNTIME_ERROR, clip(description_of(answer)))
            grade = raised or stopped(execution, limits) or left_early(execution)
            has_run = grade.verdict is not Verdict.COMPILE_ERROR
            yield replace(
                grade, failure=failure_of(table.statement(assertion)) if has_run else None
            )
        elif wrong := _unless_it_holds(table, assertion, _result(body_of(answer))):
            yield wrong


def _result(line: bytes) -> Any:
    # A range is short to write and may be endless to list.
    if len(line) > LONGEST_IN_TABLE or b'["range",' in line:
        raise UndecidedError
    try:
        value = (exchange := Exchange()).decode(line)
    except MalformedError:
        raise UndecidedError from None
    if exchange.has_aliases:
        raise UndecidedError
    return value


def _unless_it_holds(table: Table, assertion: Assertion, result: Any) -> Grade | None:
    try:
        holds, *operands = assertion.evaluate(result)
        if holds:
            return None
        message = "AssertionError"
    except RecursionError:
        raise UndecidedError from None
    except (TypeError, ValueError, ArithmeticError) as error:
        message, operands = describe(error), []
    failure = failure_of(table.statement(assertion), list(map(show, operands or [result])))
    return explained(Grade(Verdict.WRONG_ANSWER, message), failure)
