"""Running a suite's checker, and telling its rejections from its own faults."""

import re
from dataclasses import replace

from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.job import Ending, Execution, Job, Limits, Sandbox
from proctor._core.text import clip, decode, encode
from proctor._tasks.checks import Expectation
from proctor._verifiers.harness import last_report, python_modules
from proctor._verifiers.outcome import how_it_ended, limit_hit

# Some checkers print their verdict, and exit with status 0 either way.
_REJECTS = re.compile(r"(?is)0(\.0+)?|false|no|wa|(wrong answer|incorrect|rejected|fail(ed)?)\b.*")


def rejection(
    checker: str, expectation: Expectation, output: bytes, sandbox: Sandbox, limits: Limits
) -> str | None:
    """What the checker said in rejecting the output, or None when it accepts."""
    right, given = encode(expectation.output or ""), encode(expectation.input)
    megabytes = len(right) + len(given) + len(output) >> 20
    budget = Limits(
        cpu_seconds=max(limits.cpu_seconds, Limits.cpu_seconds) + megabytes / 4,
        memory_mb=Limits.memory_mb + 32 * megabytes,
        disk_mb=Limits.disk_mb + megabytes,
    )
    modules = python_modules("checker")
    job = Job(modules=modules, any_python=True, payload=encode(checker), limits=budget)

    def run(printed: bytes) -> Execution:
        files = {"input": given, "output": printed, "expected": right}
        return sandbox.run(replace(job, files=files, stdin=printed))

    result = run(output)
    if result.succeeded:
        said = decode(result.stdout).strip()
        return f"it printed {said}" if _REJECTS.fullmatch(said) else None
    crash = last_report(result)
    if result.ending is not Ending.EXITED:
        stop = limit_hit(result, budget, "it")
        cause = stop.message if stop else how_it_ended(result)
        if result.was_killed:
            raise HarnessError(f"The task's checker {cause}")
        # If it copes with the expected output, this one is to blame.
        if right == output or run(right).ending is not Ending.EXITED:
            raise BrokenTaskError(f"The task's checker is broken: {cause}")
        return cause
    # An exception rejects an output that does not parse. The expected output shows whether it is
    # that, though it may be only a hint, which does not parse either.
    comparable = crash and right and (not crash["parsing"] or _length(right) == _length(output))
    if crash.get("verdict") == "harness_error" or (comparable and last_report(run(right)) == crash):
        raise BrokenTaskError(f"The task's checker is broken: {clip(crash['message'], 400)}")
    return clip(decode(result.stderr or result.stdout).strip().rpartition("\n")[2], 200)


def _length(output: bytes) -> int:
    return len(output.split())
