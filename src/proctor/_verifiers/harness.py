"""Starting a job of the harness's, and reading what it reports."""

import json
import marshal
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Grade, Group, Verdict
from proctor._core.job import Execution, Job, Limits
from proctor._core.text import clip, encode
from proctor._harness import HARNESS
from proctor._harness.python.report import CONTEST, SOLUTION_FILE
from proctor._verifiers.outcome import how_it_ended, limit_hit

# A version that every supported `--python` reads.
_MARSHAL_VERSION = 4
_OWN_FAILURES = (Verdict.COMPILE_ERROR, Verdict.RUNTIME_ERROR, Verdict.MEMORY_LIMIT)
_READS_ITSELF = ("__file__", "multiprocessing", "ProcessPool", "inspect")

CALLER = "program codec stand_in frames calls/results caller"

Report = Mapping[str, Any]


@cache
def python_modules(names: str) -> tuple[str, ...]:
    """The files of the named modules. Name each after those that it imports."""
    return tuple(str(HARNESS / "python" / f"{name}.py") for name in ("report", *names.split()))


def python_job(names: str, limits: Limits, *payload: Any) -> Job:
    packed = marshal.dumps(payload, _MARSHAL_VERSION)
    return Job(modules=python_modules(names), payload=packed, limits=limits, loopback=True)


def solution_job(names: str, limits: Limits, code: str, prelude: str, *payload: Any) -> Job:
    job = python_job(with_prelude(names, prelude), limits, code, prelude, *payload)
    # A scratch folder that stays empty is cheaper, so the file is there only if it is needed.
    return replace(job, files={SOLUTION_FILE: encode(code)}) if reads_itself(code) else job


def reads_itself(code: str) -> bool:
    return any(word in code for word in _READS_ITSELF)


def with_prelude(names: str, prelude: str) -> str:
    return names.replace("program", f"program {CONTEST}") if prelude == CONTEST else names


def last_report(execution: Execution) -> Report:
    """Empty when there is none. A solution in the same process can write one too."""
    try:
        report = json.loads(execution.report.rstrip().rpartition(b"\n")[2])
    except (ValueError, RecursionError):
        return {}
    return report if isinstance(report, dict) else {}


def own_failure(execution: Execution) -> Grade | None:
    """What a solution's process says of itself, which can only choose among failures."""
    report = last_report(execution)
    if report.get("verdict") not in _OWN_FAILURES or "proof" in report:
        return None
    return Grade(Verdict(report["verdict"]), clip(str(report.get("message"))))


def stopped(execution: Execution, limits: Limits, who: str = "The solution") -> Grade | None:
    return limit_hit(execution, limits, who) or own_failure(execution)


def left_early(execution: Execution) -> Grade:
    message = f"The solution {how_it_ended(execution)} before the tests had finished"
    return Grade(Verdict.RUNTIME_ERROR, message)


def tests_grade(execution: Execution, proof: str, limits: Limits) -> tuple[Grade, Report]:
    """The verdict of a tests' process, whose report counts only with the proof."""
    report = last_report(execution)
    if limit_hit(execution, limits) or report.get("proof") != proof:
        return stopped(execution, limits) or left_early(execution), {}
    if report["verdict"] == Verdict.HARNESS_ERROR:
        raise BrokenTaskError(clip(report["message"]))
    grade = Grade(Verdict(report["verdict"]), clip(report["message"]))
    if (total := report.get("total", 0)) > 1:
        passed = report["passed"]
        grade = replace(grade, groups=(Group("tests", passed, total),))
        grade = replace(grade, score=100 * passed / total) if passed < total else grade
    return grade, report


def relaxed(limits: Limits) -> Limits:
    """For a run apart. Its solution has already kept the limits, and copying costs extra."""
    return replace(limits, cpu_seconds=4 * limits.cpu_seconds + 10, memory_mb=4 * limits.memory_mb)


def with_run_apart(plain: Grade, apart: Grade) -> Grade:
    if apart.passed:
        return plain
    message = f"It passes only in the tests' own process. Apart from them: {apart.message}"
    return replace(plain, verdict=apart.verdict, message=message, score=0, groups=())
