"""What is graded, and the judgement on it."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol

from proctor._core.job import Confinement
from proctor._core.model import Reply, ReplyFacts
from proctor._core.task import Task
from proctor._core.url import host_rules

Form = Literal["reply", "completion", "solution", "patch"]
Isolation = Literal["isolated", "guarded"]


class Verdict(StrEnum):
    PASSED = "passed"
    WRONG_ANSWER = "wrong_answer"
    COMPILE_ERROR = "compile_error"
    RUNTIME_ERROR = "runtime_error"
    TIMEOUT = "timeout"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    NO_CODE = "no_code"
    REFUSED = "refused"
    UNCHECKED = "unchecked"
    MODEL_ERROR = "model_error"
    HARNESS_ERROR = "harness_error"

    @property
    def scored(self) -> bool:
        """Whether it is a pass or a failure."""
        return not self.is_error and self is not Verdict.UNCHECKED

    @property
    def is_error(self) -> bool:
        """Whether something other than the answer failed, so that another try may grade it."""
        return self in (Verdict.MODEL_ERROR, Verdict.HARNESS_ERROR)


@dataclass(frozen=True)
class Submission:
    """A model's output for a task. It holds all that another machine needs to grade it."""

    task: Task
    text: str
    form: Form = "reply"
    # A project's earlier replies in the same conversation, on whose edits this one builds.
    earlier: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """A whole program (or the answer, for a task that is not code) and the rule that found it."""

    code: str
    rule: str
    # Where it is a project's edits: all that they build on.
    edits: Submission | None = None


@dataclass(frozen=True)
class Failure:
    """The first check that did not hold, as text for people."""

    test: str
    expected: str | None = None
    actual: str | None = None


@dataclass(frozen=True)
class Group:
    """The results of a named set of cases, such as `base` or `plus`."""

    name: str
    passed: int
    total: int


@dataclass(frozen=True)
class Reported:
    """What a project's runner said of one test."""

    name: str
    # `missing` is a required test of which it said nothing.
    outcome: Literal["passed", "failed", "skipped", "missing"]
    message: str = ""
    required: bool = True


@dataclass(frozen=True)
class Feedback:
    level: Literal["success", "info", "warning", "error"]
    message: str


@dataclass(frozen=True)
class ScoreParts:
    """The parts of a score, each from 0 to 100, and what fails it whatever they add up to."""

    parts: Mapping[str, float]
    fault: str | None = None


@dataclass(frozen=True)
class GradeFacts:
    """A grade without its long texts: all that a score or a summary needs."""

    verdict: Verdict
    message: str = ""
    # 0 to 100, and None after an error. Left out, it is 100 for a pass and 0 for a failure.
    score: float | None = None
    _: KW_ONLY
    groups: tuple[Group, ...] = ()
    feedback: tuple[Feedback, ...] = ()
    isolation: Isolation | None = None
    # There was nothing to check it against.
    ran_only: bool = False
    cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    judgement: ReplyFacts | None = None
    # Of a page or a drawing.
    weighing: ScoreParts | None = None
    # It is unscored for a fault of the task's.
    broken_task: bool = False
    # How the task's own reference fails here, where that casts doubt on this verdict.
    reference_fault: str = ""
    extraction: str | None = None
    evaluator: str | None = None
    language: str | None = None
    language_rule: str | None = None

    def __post_init__(self) -> None:
        if self.verdict.is_error:
            object.__setattr__(self, "score", None)
        elif self.score is None and self.verdict.scored:
            object.__setattr__(self, "score", 100.0 if self.passed else 0.0)

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASSED


@dataclass(frozen=True)
class Grade(GradeFacts):
    failure: Failure | None = None
    _: KW_ONLY
    # The program that ran.
    code: str = ""
    stdout: str = ""
    stderr: str = ""
    # JSON values only.
    details: Mapping[str, Any] = field(default_factory=dict)
    # A PNG image.
    screenshot: bytes | None = None
    # The judge's answer, with its tokens and cost.
    judgement: Reply | None = None
    # Of a project: each test's result, and the answer as a unified diff of the starting files.
    tests: tuple[Reported, ...] = ()
    diff: str = ""
    # The files whose changes were not judged, as they are the task's.
    set_aside: tuple[str, ...] = ()


@dataclass(frozen=True)
class GradingSettings:
    """The choices that can change a verdict. None leaves a limit to the task."""

    timeout: float | None = None
    memory: int | None = None
    sandbox: str = "auto"
    python: str | None = None
    plugins: tuple[str, ...] = ()
    judge: str | None = None
    fail_fast: bool = False
    network: tuple[str, ...] = ()


def settings_of(options: Mapping[str, Any]) -> GradingSettings:
    plugins, python = options.get("plugin") or (), options.get("python")
    if isinstance(plugins, str | os.PathLike):
        plugins = [plugins]
    return GradingSettings(
        timeout=options.get("timeout"),
        memory=options.get("memory"),
        sandbox=options.get("sandbox") or "auto",
        python=os.fspath(python) if python else None,
        plugins=tuple(map(os.fspath, plugins)),
        judge=options.get("judge"),
        fail_fast=bool(options.get("fail_fast")),
        network=host_rules(options.get("network") or ()),
    )


@dataclass(frozen=True)
class Machine:
    """Where samples are graded."""

    confinement: Confinement
    # The version of the toolchain behind each evaluator that the tasks name.
    toolchains: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Grading(Protocol):
    """A place that grades: this machine, a server or a cluster. Safe from several threads."""

    @property
    def capacity(self) -> int:
        """How many submissions to keep in flight."""

    def prepare(self, tasks: Sequence[Task]) -> Machine:
        """Checks the toolchains that the tasks need. Raises SetupError for a missing one."""

    def submit(self, submission: Submission) -> Future[Grade]:
        """A failure on the way gives a `harness_error` grade, never an exception."""

    def close(self) -> None: ...
