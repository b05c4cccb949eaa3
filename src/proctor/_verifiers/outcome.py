"""Turning the way a job ended into a grade."""

import signal
from dataclasses import replace

from proctor._core.grade import Grade, Verdict
from proctor._core.job import Ending, Execution, Limits
from proctor._core.text import clip, decode

_LIMIT_VERDICTS = {
    Ending.CPU_LIMIT: (Verdict.TIMEOUT, "used more than {0.cpu_seconds:g} s of CPU time"),
    Ending.WALL_LIMIT: (Verdict.TIMEOUT, "was still waiting when its time ran out"),
    Ending.MEMORY_LIMIT: (Verdict.MEMORY_LIMIT, "used more than {0.memory_mb} MB of memory"),
    Ending.OUTPUT_LIMIT: (Verdict.OUTPUT_LIMIT, "printed more than {0.output_mb} MB"),
    Ending.DISK_LIMIT: (Verdict.OUTPUT_LIMIT, "wrote more than {0.disk_mb} MB of files"),
    Ending.PROCESS_LIMIT: (Verdict.RUNTIME_ERROR, "started too many processes or threads"),
}


def limit_hit(execution: Execution, limits: Limits, who: str = "The program") -> Grade | None:
    """The grade of a job that the sandbox stopped, or None when it ended by itself."""
    if execution.ending not in _LIMIT_VERDICTS:
        return None
    verdict, reason = _LIMIT_VERDICTS[execution.ending]
    return Grade(verdict, f"{who} {reason.format(limits)}")


def how_it_ended(execution: Execution) -> str:
    if execution.ending is Ending.SIGNALLED:
        return f"died of signal {execution.status} ({signal.strsignal(execution.status)})"
    return f"exited with status {execution.status}"


def crashed(execution: Execution, limits: Limits) -> Grade | None:
    """The grade of a job that hit a limit or failed, or None when it exited with status 0."""
    if execution.succeeded:
        return None
    return limit_hit(execution, limits) or Grade(
        Verdict.RUNTIME_ERROR, f"The program {how_it_ended(execution)}"
    )


def with_output(grade: Grade, execution: Execution) -> Grade:
    """Adds what the job printed and what it used."""
    return replace(
        grade,
        stdout=clip(decode(execution.stdout)),
        stderr=clip(decode(execution.stderr)),
        cpu_seconds=execution.cpu_seconds,
        peak_memory_mb=execution.peak_memory_mb,
    )


def with_share(failed: Grade, passed: int, total: int) -> Grade:
    message = f"{failed.message}; {passed} of {total} passed"
    return replace(failed, message=message, score=100 * passed / total)
