"""SandboxFusion's `POST /run_code`: what it takes, and running one program."""

import base64
import glob
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from proctor._core.errors import InputError
from proctor._core.job import Ending, Execution, Limits
from proctor._core.text import decode, encode
from proctor._graders.local import LocalGrading
from proctor._languages.language import COMPILE_LIMITS
from proctor._server import limits
from proctor._verifiers.outcome import limit_hit
from proctor._verifiers.programs.evaluator import LanguageEvaluator
from proctor._verifiers.programs.python import script_job

# SandboxFusion's names that are not among the evaluators'.
_LANGUAGES = {"nodejs": "javascript", "go_test": "go"}
_PATH_BYTES = 255
_KILLED = -9

_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class RunRequest(BaseModel):
    code: str = Field(examples=["print(input())"])
    language: str = Field(max_length=100, examples=["python"])
    stdin: str | None = None
    compile_timeout: _Seconds = 10
    run_timeout: _Seconds = 10
    memory_mb: int = Field(-1, alias="memory_limit_MB", description="-1 is the server's default")
    files: dict[str, str | None] = Field(
        {}, max_length=limits.FILES, description="Relative paths, and their content in base64"
    )
    fetch_files: list[str] = Field([], max_length=limits.FILES)


class Step(BaseModel):
    status: Literal["Finished", "Error", "TimeLimitExceeded"]
    execution_time: float
    return_code: int | None
    stdout: str
    stderr: str


class Result(BaseModel):
    status: Literal["Success", "Failed", "SandboxError"]
    message: str = ""
    compile_result: Step | None = None
    run_result: Step | None = None
    executor_pod_name: str | None = None
    files: dict[str, str] = {}


def run_program(program: RunRequest, grading: LocalGrading) -> Result:
    """Raises ProctorError when the program cannot be run."""
    wanted = {name: _inside(name) for name in program.fetch_files}
    memory = program.memory_mb if program.memory_mb > 0 else Limits.memory_mb
    running = _timed(Limits(memory_mb=min(memory, limits.MEMORY_MB)), program.run_timeout)
    compiling = _timed(COMPILE_LIMITS, program.compile_timeout)
    fetch = tuple(map(glob.escape, wanted.values()))
    compiled, ran = _execute(program, grading, running, compiling, fetch)
    found = ran.files if ran else {}
    lowered = (
        memory > limits.MEMORY_MB
        or max(program.run_timeout, program.compile_timeout) > limits.SECONDS
    )
    return Result(
        status="Success" if ran and ran.succeeded else "Failed",
        message=f"This server allows {limits.SECONDS} s and {limits.MEMORY_MB} MB." * lowered,
        compile_result=_step(compiled, compiling),
        run_result=_step(ran, running),
        files={
            name: base64.b64encode(found[path]).decode()
            for name, path in wanted.items()
            if path in found
        },
    )


def _execute(
    program: RunRequest,
    grading: LocalGrading,
    running: Limits,
    compiling: Limits,
    fetch: tuple[str, ...],
) -> tuple[Execution | None, Execution | None]:
    stdin, files = encode(program.stdin or ""), _decoded(program.files)
    name = _LANGUAGES.get(program.language, program.language)
    evaluators = grading.registry.all_named(name)
    if evaluators[-1].names[0] == "python":
        job = script_job(program.code, running)
        job = replace(job, stdin=stdin, files={**files, **job.files}, fetch=fetch)
        return None, grading.sandbox.run(job)
    language = next((each for each in evaluators if isinstance(each, LanguageEvaluator)), None)
    if language is None:
        raise InputError(f"{name} is not a language in which programs run.")
    grading.prepare_evaluator(language)
    return language.builder.execute(
        grading.sandbox,
        program.code,
        limits=running,
        compile_limits=compiling,
        stdin=stdin,
        files=files,
        fetch=fetch,
    )


def _timed(base: Limits, seconds: float) -> Limits:
    """SandboxFusion's timeouts are by the clock, so waiting counts as computing does."""
    seconds = min(seconds, limits.SECONDS)
    return replace(base, cpu_seconds=seconds, wall_seconds=seconds)


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    plain = name.isprintable() and len(name.encode()) <= _PATH_BYTES
    if not (plain and path.parts) or path.is_absolute() or ".." in path.parts:
        raise InputError(f"{name!r:.300} is not a path inside the program's folder.")
    return str(path)


def _decoded(files: Mapping[str, str | None]) -> dict[str, bytes]:
    try:
        return {
            _inside(name): base64.b64decode("".join(text.split()), validate=True)
            for name, text in files.items()
            if text is not None
        }
    except ValueError as error:
        raise InputError(f"A file's content is not base64: {error}.") from None


def _step(execution: Execution | None, allowed: Limits) -> Step | None:
    if execution is None:
        return None
    late = execution.ending in (Ending.CPU_LIMIT, Ending.WALL_LIMIT)
    code = -execution.status if execution.ending is Ending.SIGNALLED else execution.status
    stderr = decode(execution.stderr)
    # To a client, `Error` is the sandbox's fault, so a program that passed a limit has `Finished`.
    if not late and (stopped := limit_hit(execution, allowed)):
        code, stderr = _KILLED, f"{stderr}\n{stopped.message}".lstrip("\n")
    return Step(
        status="TimeLimitExceeded" if late else "Finished",
        execution_time=execution.wall_seconds,
        return_code=None if late else code,
        stdout=decode(execution.stdout),
        stderr=stderr,
    )
