"""The grade that a runner's outcome earns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from proctor._core.grade import Failure, Grade, Group, Reported, Verdict
from proctor._core.job import Execution, Limits
from proctor._core.text import clip, decode
from proctor._verifiers.outcome import how_it_ended, limit_hit, with_output, with_share
from proctor._verifiers.project.required import Required
from proctor._verifiers.project.runners.runner import Outcome


def grade_of(
    outcome: Outcome, required: Required, limits: Limits, edited: Collection[str] = ()
) -> Grade:
    execution = outcome.execution
    halt = limit_hit(execution, limits, "The test run")
    if outcome.tests is None:
        failed = Grade(Verdict.WRONG_ANSWER, f"The command {how_it_ended(execution)}")
        grade = Grade(Verdict.PASSED) if execution.succeeded else halt or failed
        return with_output(grade, execution)
    tests = required.marked(outcome.tests, edited)
    counted = [test for test in tests if test.required]
    passed = sum(test.outcome == "passed" for test in counted)
    grade = halt or _failure(outcome, tests) or Grade(Verdict.PASSED)
    if len(counted) > 1 and passed < len(counted):
        grade = with_share(grade, passed, len(counted))
    groups = (Group("tests", passed, len(counted)),) if counted else ()
    grade = replace(grade, tests=tuple(tests), groups=groups)
    return with_output(grade, execution)


def _failure(outcome: Outcome, tests: Sequence[Reported]) -> Grade | None:
    execution = outcome.execution
    wrong = [test for test in tests if test.required and test.outcome != "passed"]
    if not wrong and any(test.required for test in tests):
        return None
    # Such as a file of tests that could not be imported.
    others = [test for test in outcome.tests or () if test.outcome == "failed"]
    if not outcome.built:
        said = _gist(others[0].message) if others else _first_error(execution)
        return Grade(Verdict.COMPILE_ERROR, f"The project does not build: {said}")
    if not wrong:
        return Grade(Verdict.RUNTIME_ERROR, f"No test ran. The runner {how_it_ended(execution)}")
    ran = [test for test in wrong if test.outcome != "missing"]
    if ran == wrong or (ran and any(test.outcome == "passed" for test in tests)):
        test = ran[0]
        failure = Failure(test.name, actual=test.message or None)
        return Grade(Verdict.WRONG_ANSWER, _told(test), failure=failure)
    cause = _told(others[0]) if others else f"The runner {how_it_ended(execution)}"
    name = next(test.name for test in wrong if test.outcome == "missing")
    message = f"{clip(name, 200)} gave no result. {cause}"
    return Grade(Verdict.RUNTIME_ERROR, message, failure=Failure(name))


def _told(test: Reported) -> str:
    what = "was skipped" if test.outcome == "skipped" else "failed"
    return f"{clip(test.name, 200)} {what}: {_gist(test.message)}".removesuffix(": ")


def _gist(message: str) -> str:
    text = " ".join(message.split())
    return text if len(text) <= 300 else f"{text[:300]}..."


def _first_error(execution: Execution) -> str:
    lines = decode(execution.stderr + execution.stdout).strip().splitlines()
    errors = (line for line in lines if "error" in line.lower() or line.count(":") > 2)
    return _gist(next(errors, lines[0] if lines else ""))
