"""A task's typed checks. `Task` is the stored and hashed form, and only this file reads it so."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from proctor._core.job import Limits
from proctor._core.project import Project
from proctor._core.script import Script
from proctor._core.task import Calls, Case, Match, PackedCases, Task
from proctor._tasks.packing import read_cases

Cases = tuple[Case, ...] | PackedCases


def each_case(cases: Cases) -> Iterator[Case]:
    return read_cases(cases) if isinstance(cases, PackedCases) else iter(cases)


def count_of(cases: Cases) -> int:
    return cases.count if isinstance(cases, PackedCases) else len(cases)


class Expectation(NamedTuple):
    """One run of the whole program."""

    name: str
    input: str
    # None where any output will do, or where the checker decides alone.
    output: str | None
    match: Match


@dataclass(frozen=True)
class OutputCheck:
    """`cases`, `expected` and `checker`: what the program prints."""

    cases: Cases
    expected: str | None
    match: Match | None
    checker: str | None
    tolerance: float
    prelude: str
    fail_fast: bool

    @property
    def has_cases(self) -> bool:
        return bool(self.cases)

    @property
    def is_empty(self) -> bool:
        """It asks only that the program ends cleanly."""
        return not (self.checker or self.cases) and self.expected is None

    @property
    def count(self) -> int:
        return count_of(self.cases) + (self.expected is not None) or 1

    @property
    def longest_output(self) -> int:
        if isinstance(self.cases, PackedCases):
            return max(self.cases.longest_output, len(self.expected or ""))
        return max([len(self.expected or ""), *(len(case.output) for case in self.cases)])

    @property
    def expectations(self) -> Iterator[Expectation]:
        for number, case in enumerate(each_case(self.cases), 1):
            yield Expectation(f"case {number}", case.input, case.output, self.match or "tokens")
        if self.expected is not None or not self.cases:
            yield Expectation("the output", "", self.expected, self.match or "result")


@dataclass(frozen=True)
class CallsCheck:
    # Python source, or else cases that hold JSON.
    groups: tuple[Calls, ...]
    cases: Cases
    entry_point: str
    reference: str | None
    oracle: str | None
    tolerance: float
    prelude: str
    fail_fast: bool


@dataclass(frozen=True)
class TestsCheck:
    source: str
    entry_point: str | None
    shared_process: bool
    # These tell which names are the solution's to define.
    prompt: str
    starter: str
    reference: str | None
    prelude: str = ""
    # How many lines each test has, where they were given as a list.
    test_lines: tuple[int, ...] = ()
    # A public benchmark's tests are known to be sound, and not worth a further compile.
    is_vetted: bool = False
    cpp_standard: str | None = None


@dataclass(frozen=True)
class ProjectCheck:
    project: Project


@dataclass(frozen=True)
class RubricCheck:
    rubric: str


@dataclass(frozen=True)
class ScriptCheck:
    script: Script


Check = OutputCheck | CallsCheck | TestsCheck | ProjectCheck | ScriptCheck | RubricCheck


def checks_of(task: Task) -> tuple[Check, ...]:
    """All must hold. A task with nothing to run gets an empty check of its output."""
    checks: list[Check] = [ProjectCheck(task.project)] if task.project else []
    checks += [ScriptCheck(task.script)] if task.script else []
    entry, reference, prelude = task.entry_point, task.reference, task.prelude
    called = (task.packed or task.cases) if task.cases_are_calls else ()
    if task.calls or called:
        weighing = (task.oracle, task.tolerance, prelude, task.fail_fast)
        checks.append(CallsCheck(task.calls, called, entry or "", reference, *weighing))
    if task.tests:
        checks.append(tests_check(task))
    if not (output := _output_check(task)).is_empty or not checks:
        checks.append(output)
    return (*checks, RubricCheck(task.rubric)) if task.rubric else tuple(checks)


def tests_check(task: Task) -> TestsCheck:
    # The stored form has no field for these two. Only the public benchmarks' loaders set `stop`.
    is_public = bool(task.stop)
    return TestsCheck(
        source=(task.tests or "").replace("\r\n", "\n"),
        entry_point=task.entry_point,
        shared_process=task.shared_process,
        prompt=task.prompt,
        starter=task.starter,
        reference=task.reference,
        prelude=task.prelude,
        test_lines=() if task.fail_fast else task.test_lines,
        is_vetted=is_public,
        cpp_standard="gnu++17" if is_public else None,
    )


def usual_limits(task: Task) -> Limits:
    """Where neither the task nor the user sets any."""
    if task.script or (task.project and task.project.instance):
        return Limits(cpu_seconds=1800, memory_mb=8192, output_mb=64)
    return Limits(cpu_seconds=120, memory_mb=4096) if task.project else Limits()


def output_check(task: Task) -> OutputCheck | None:
    return next((check for check in checks_of(task) if isinstance(check, OutputCheck)), None)


def checks_nothing(task: Task) -> bool:
    return all(isinstance(check, OutputCheck) and check.is_empty for check in checks_of(task))


def calls_code(task: Task) -> bool:
    """Whether a check calls into the solution, which ties the task to one language."""
    return any(isinstance(check, CallsCheck | TestsCheck) for check in checks_of(task))


def runs_code(task: Task) -> bool:
    """Whether only a programming language's evaluator can run the task's checks."""
    return any(
        check.has_cases if isinstance(check, OutputCheck) else not isinstance(check, RubricCheck)
        for check in checks_of(task)
    )


def _output_check(task: Task) -> OutputCheck:
    match = task.match
    if match is None and task.tolerance != Task.tolerance and not task.calls:
        match = "float"
    cases = () if task.cases_are_calls else task.packed or task.cases
    return OutputCheck(
        cases, task.expected, match, task.checker, task.tolerance, task.prelude, task.fail_fast
    )
