"""Running a whole Python program, and grading it by what it prints."""

from dataclasses import replace

from proctor._core.errors import BrokenTaskError
from proctor._core.grade import Grade
from proctor._core.job import Execution, Job, Limits, Sandbox
from proctor._tasks.checks import OutputCheck
from proctor._verifiers.harness import last_report, own_failure, solution_job
from proctor._verifiers.outcome import crashed, limit_hit
from proctor._verifiers.output.verifier import grade_output


def script_job(code: str, limits: Limits, prelude: str = "") -> Job:
    return solution_job("program script", limits, code, prelude)


def grade_script(check: OutputCheck, code: str, sandbox: Sandbox, limits: Limits) -> Grade:
    job = script_job(code, limits, check.prelude)
    return grade_output(
        check, lambda stdin: sandbox.run(replace(job, stdin=stdin)), sandbox, limits, _crashed
    )


def check_prelude(prelude: str, sandbox: Sandbox, limits: Limits) -> None:
    """Raises BrokenTaskError."""
    execution = sandbox.run(script_job("", limits, prelude))
    if crash := crashed(execution, limits):
        cause = last_report(execution).get("message", crash.message)
        raise BrokenTaskError(f"The task's prelude fails: {cause}")


def _crashed(execution: Execution, limits: Limits) -> Grade | None:
    if execution.succeeded:
        return None
    # An exit status alone does not tell a syntax error from an exception.
    return limit_hit(execution, limits) or own_failure(execution) or crashed(execution, limits)
