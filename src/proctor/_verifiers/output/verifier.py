"""Grading a whole program by what it prints. The comparison happens outside its sandbox."""

from collections.abc import Callable
from dataclasses import replace

from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.grade import Candidate, Failure, Grade, Group, Verdict
from proctor._core.job import Execution, Limits, Sandbox
from proctor._core.text import clip, decode, encode
from proctor._tasks.checks import Expectation, OutputCheck
from proctor._verifiers.outcome import crashed, with_output, with_share
from proctor._verifiers.output.checker import rejection
from proctor._verifiers.output.match import matches
from proctor._verifiers.verifier import Context, Probe, Verifier

# After this many, the remaining cases count as failed without being run.
MAX_TIMEOUTS = 3

# A suite's pattern can backtrack for ever on a model's output, so it runs confined, as a checker.
_REGEX_CHECKER = """
import re, sys
output, pattern = (open(name, encoding="utf-8", errors="replace").read() for name in sys.argv[2:])
sys.exit(not re.search(pattern.rstrip("\\n"), output, re.MULTILINE))
"""


class OutputVerifier(Verifier[OutputCheck]):
    """For what a program prints, and for what a text or a page says."""

    def probe(self, check: OutputCheck, context: Context) -> Probe:
        """Finds a check that is meant to check something, yet passes silence."""
        _, sandbox, limits = context
        grades = (_compare(check, each, b"", sandbox, limits) for each in check.expectations)
        try:
            is_silent = not check.is_empty and check.match != "chrf"
            return Probe(is_silent and all(grade.passed for grade in grades))
        except BrokenTaskError:
            raise
        except HarnessError:
            return Probe()


class ProgramOutput(OutputVerifier):
    def __init__(self, grade_program: Callable[[OutputCheck, str, Sandbox, Limits], Grade]) -> None:
        self._grade_program = grade_program

    def verify(
        self, check: OutputCheck, answer: Candidate, context: Context, probe: Probe
    ) -> Grade:
        return self._grade_program(check, answer.code, context.sandbox, context.limits)


def grade_output(
    check: OutputCheck,
    run: Callable[[bytes], Execution],
    sandbox: Sandbox,
    limits: Limits,
    crash: Callable[[Execution, Limits], Grade | None] = crashed,
) -> Grade:
    """`run` starts the program on a standard input. The grade shows the first failure."""
    shown: Grade | None = None
    passed = timeouts = 0
    seconds = megabytes = 0.0
    for each in check.expectations:
        execution = run(encode(each.input))
        grade = crash(execution, limits) or _compare(check, each, execution.stdout, sandbox, limits)
        if shown is None or (shown.passed and not grade.passed):
            shown = _explained(check, each, grade, execution)
        passed += grade.passed
        timeouts += grade.verdict is Verdict.TIMEOUT
        seconds += execution.cpu_seconds
        megabytes = max(megabytes, execution.peak_memory_mb)
        is_settled = check.fail_fast or grade.verdict is Verdict.COMPILE_ERROR
        if not grade.passed and (is_settled or timeouts == MAX_TIMEOUTS):
            break
    assert shown, "a check has at least one expectation"
    if not check.has_cases:
        return shown
    groups = (Group("cases", passed, check.count),)
    shown = replace(shown, groups=groups, cpu_seconds=seconds, peak_memory_mb=megabytes)
    return shown if shown.passed or check.fail_fast else with_share(shown, passed, check.count)


def _explained(check: OutputCheck, each: Expectation, grade: Grade, execution: Execution) -> Grade:
    if not grade.passed and (check.has_cases or grade.verdict is Verdict.WRONG_ANSWER):
        test = f"{each.name}, with input:\n{clip(each.input)}" if each.input else each.name
        failure = Failure(test, each.output and clip(each.output), clip(decode(execution.stdout)))
        where = f" in {each.name}" if check.has_cases else ""
        grade = replace(grade, message=grade.message + where, failure=failure)
    return with_output(grade, execution)


def _compare(
    check: OutputCheck, each: Expectation, output: bytes, sandbox: Sandbox, limits: Limits
) -> Grade:
    if check.checker:
        if (said := rejection(check.checker, each, output, sandbox, limits)) is None:
            return Grade(Verdict.PASSED)
        return Grade(Verdict.WRONG_ANSWER, f"The checker rejected the output: {said}".rstrip(": "))
    if each.output is None:
        return Grade(Verdict.PASSED, "Ran cleanly, with nothing to check against", ran_only=True)
    if each.match == "regex":
        held = rejection(_REGEX_CHECKER, each, output, sandbox, limits) is None
    else:
        held = matches(decode(output), each.output, each.match, check.tolerance)
    if held:
        return Grade(Verdict.PASSED)
    return Grade(Verdict.WRONG_ANSWER, f"The output does not match ({each.match})")
