"""Grading a Python function on calls with arguments.

One job records the right answers. For each sample, a second makes the calls and streams the
results to a third, which compares them. Long results never pass through Proctor's own memory.
"""

import io
import json
import signal
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

from proctor._cache.builds import cached
from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Candidate, Failure, Grade, Group, Verdict
from proctor._core.job import Ending, Execution, Limits, Sandbox
from proctor._core.text import encode
from proctor._core.version import VERSION
from proctor._harness.python.caller import Order
from proctor._harness.python.calls.answers import (
    ARGUMENTS_FILE,
    FILES,
    FRAMES_FILE,
    SECONDS_FILE,
    Key,
)
from proctor._harness.python.frames import JSON, frame
from proctor._tasks.checks import CallsCheck, Cases, count_of, each_case
from proctor._verifiers.harness import (
    CALLER,
    Report,
    last_report,
    own_failure,
    python_job,
    solution_job,
    stopped,
    with_prelude,
)
from proctor._verifiers.outcome import crashed, how_it_ended, limit_hit, with_output, with_share
from proctor._verifiers.verifier import Context, Probe, Verifier

# A call may take the task's limit, or this many times what the reference took if that is more.
_REFERENCE_FACTOR = 4
# All calls together may take this long, beside what the reference earns them.
_TOTAL_SECONDS = 60.0
_RECORDING_SECONDS = 300.0

# Samples come task by task, and stated results may be large.
_REMEMBERED_TASKS = 64

_RECORDER = f"{CALLER} calls/answers"
_COMPARER = f"{_RECORDER} calls/comparer"


class _Script(NamedTuple):
    """The calls to make."""

    groups: list[tuple[str, int]]
    # What the reference took for each.
    seconds: list[float]
    # The frames of each one's arguments and of its right result.
    frames: Callable[[], Iterator[tuple[bytes, bytes]]]


class CallsVerifier(Verifier[CallsCheck]):
    def __init__(self) -> None:
        self._script: Callable[..., _Script] = lru_cache(_REMEMBERED_TASKS)(_script)

    def probe(self, check: CallsCheck, context: Context) -> Probe:
        self._script(check, context.sandbox, context.limits)
        return Probe()

    def verify(self, check: CallsCheck, answer: Candidate, context: Context, probe: Probe) -> Grade:
        _, sandbox, limits = context
        script = self._script(check, sandbox, limits)
        return _grade_calls(check, script, answer.code, sandbox, limits)


def _key(check: CallsCheck) -> Key:
    results = [group.results for group in check.groups]
    return Key(
        check.entry_point, check.reference, results, check.oracle, check.tolerance, check.prelude
    )


def _script(check: CallsCheck, sandbox: Sandbox, limits: Limits) -> _Script:
    return _from_json(check.cases) if check.cases else _recorded(check, sandbox, limits)


def _grade_calls(
    check: CallsCheck, script: _Script, code: str, sandbox: Sandbox, limits: Limits
) -> Grade:
    """`limits.cpu_seconds` is for each call."""
    key = _key(check)
    each, earned = limits.cpu_seconds, [_REFERENCE_FACTOR * took for took in script.seconds]
    total = min(each * (len(earned) + 1), max(each, _TOTAL_SECONDS)) + sum(earned)
    overall = replace(limits, cpu_seconds=round(total, 1))
    allowances = (each, *(max(each, seconds) for seconds in earned))
    # The comparer waits for the solution, so its clock must not run out first.
    waiting = replace(_with_more_memory(overall), wall_seconds=100 * total)
    # EvalPlus's published verdicts rest on Python's own limits on recursion and digits.
    order = Order(key.entry_point, check.fail_fast, is_contest=key.is_given, allowances=allowances)
    solution, comparer = sandbox.run_pair(
        replace(
            solution_job(CALLER, overall, code, check.prelude, tuple(order)),
            stdin=lambda: (arguments for arguments, _ in script.frames()),
        ),
        replace(
            python_job(with_prelude(_COMPARER, key.prelude), waiting, tuple(key), check.fail_fast),
            stdin=lambda: chain.from_iterable(script.frames()),
        ),
    )
    halt = _stopped(solution, overall)
    if comparer.succeeded:
        grade = _grade(script, last_report(comparer), halt or _left(solution), check.fail_fast)
    else:
        # It has already coped with the reference, so what it was sent is to blame.
        stop = limit_hit(comparer, waiting, "Checking the results")
        grade = replace(stop or _left(comparer, "The comparer"), groups=_groups(script, ""))
    if grade.passed and halt:
        grade = replace(halt, groups=_groups(script, ""))
    return with_output(grade, solution)


def _from_json(cases: Cases) -> _Script:
    def framed() -> Iterator[tuple[bytes, bytes]]:
        for case in each_case(cases):
            arguments = ",".join(line for line in case.input.split("\n") if line.strip())
            result = case.output.replace("\n", " ")
            yield frame(JSON, encode(f"[{arguments}]")), frame(JSON, encode(result))

    return _Script([("cases", count_of(cases))], [0.0] * count_of(cases), framed)


def _with_more_memory(limits: Limits) -> Limits:
    """For Proctor's own jobs, which may hold two results at once."""
    return replace(limits, memory_mb=2 * max(limits.memory_mb, Limits().memory_mb))


def _recorded(check: CallsCheck, sandbox: Sandbox, limits: Limits) -> _Script:
    key, sources = _key(check), [group.arguments for group in check.groups]
    budget = _with_more_memory(replace(limits, cpu_seconds=_RECORDING_SECONDS))

    def record() -> Mapping[str, bytes]:
        job = python_job(with_prelude(_RECORDER, key.prelude), budget, tuple(key), sources)
        run = sandbox.run(replace(job, fetch=FILES))
        if cause := own_failure(run) or crashed(run, budget):
            raise BrokenTaskError(f"The task's answers cannot be worked out: {cause.message}")
        return run.files

    def save(folder: Path) -> None:
        for name, content in record().items():
            (folder / name).write_bytes(content)

    def read(name: str) -> bytes:
        if stated:
            return stated[name]
        folder = cached("calls", (VERSION, sandbox.python, key, sources), save)
        return (folder / name).read_bytes()

    def framed() -> Iterator[tuple[bytes, bytes]]:
        return zip(io.BytesIO(read(ARGUMENTS_FILE)), io.BytesIO(read(FRAMES_FILE)), strict=True)

    stated = record() if key.is_given else None
    timing = json.loads(read(SECONDS_FILE))
    names = (group.name for group in check.groups)
    return _Script(list(zip(names, timing["sizes"], strict=True)), timing["seconds"], framed)


def _stopped(solution: Execution, limits: Limits) -> Grade | None:
    if solution.ending is Ending.SIGNALLED and solution.status == signal.SIGPROF:
        return Grade(Verdict.TIMEOUT, "The solution used up the CPU time for one call")
    return stopped(solution, limits)


def _left(execution: Execution, who: str = "The solution") -> Grade:
    return Grade(Verdict.RUNTIME_ERROR, f"{who} {how_it_ended(execution)}")


def _groups(script: _Script, outcomes: str) -> tuple[Group, ...]:
    """A call that was never made counts as failed."""
    ends = accumulate(size for _, size in script.groups)
    return tuple(
        Group(name, outcomes.count("1", end - size, end), size)
        for (name, size), end in zip(script.groups, ends, strict=True)
    )


def _grade(script: _Script, report: Report, ending: Grade, fail_fast: bool) -> Grade:
    """The first failure, with the share of calls that passed."""
    groups, failure = _groups(script, report["outcomes"]), report["failure"]
    if failure is None:
        return Grade(Verdict.PASSED, groups=groups)
    grade = Grade(Verdict(failure["verdict"]), failure["message"]) if failure["verdict"] else ending
    never_started = failure["verdict"] is None and failure["index"] == 0
    if never_started and grade.verdict in (Verdict.COMPILE_ERROR, Verdict.RUNTIME_ERROR):
        return replace(grade, groups=groups)
    message = f"{grade.message} in call {failure['index'] + 1}"
    grade = replace(grade, message=message, failure=Failure(*failure["check"]), groups=groups)
    passed = sum(group.passed for group in groups)
    return grade if fail_fast else with_share(grade, passed, len(script.seconds))
