"""A run, as the store keeps it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from proctor._core.grade import Form, Grade, GradingSettings, Machine, Submission
from proctor._core.model import ModelInfo, Reply, Sampling
from proctor._core.task import Origin, SuiteInfo, Task


@dataclass(frozen=True)
class Step:
    reply: Reply
    grade: Grade | None = None
    # What the model was told about the attempt before, as it was sent.
    told: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.grade and self.grade.verdict.scored and not self.grade.passed)


@dataclass(frozen=True)
class Sample:
    """Of several attempts, `reply` and `grade` are those of the one that decides."""

    task_id: str
    # Counts from 0 within the task.
    index: int
    form: Form
    reply: Reply
    # None until it is graded, and while it is unfinished.
    grade: Grade | None = None
    # The other fields of its row in a samples file.
    extra: Mapping[str, Any] = field(default_factory=dict)
    # Its long texts were left in the store, from which `Record.whole` fetches them.
    abridged: bool = False
    attempts_allowed: int = 1
    # Its attempts, where more than one is allowed.
    conversation: tuple[Step, ...] = ()

    @property
    def attempts(self) -> tuple[Step, ...]:
        return self.conversation or (Step(self.reply, self.grade),)

    @property
    def deciding(self) -> int:
        """The place of its first attempt that has not failed, or else of its last.

        Later ones exist when an attempt that once failed has been graded again.
        """
        earlier = self.conversation[:-1]
        return next((at for at, each in enumerate(earlier) if not each.failed), len(earlier))

    @property
    def unfinished(self) -> bool:
        """Every attempt failed, and another is allowed."""
        return len(self.attempts) < self.attempts_allowed and all(a.failed for a in self.attempts)

    @property
    def grade_so_far(self) -> Grade | None:
        """A sample that has failed, and whose next attempt has no verdict, has not passed."""
        if self.grade and not self.grade.verdict.is_error:
            return self.grade
        failed = [each.grade for each in self.attempts[: self.deciding + 1] if each.failed]
        return failed[-1] if failed else self.grade

    def with_attempts(self, attempts: Sequence[Step]) -> "Sample":
        if self.attempts_allowed == 1:
            return replace(self, reply=attempts[0].reply, grade=attempts[0].grade)
        new = replace(self, conversation=tuple(attempts))
        deciding = attempts[new.deciding]
        return replace(new, reply=deciding.reply, grade=None if new.unfinished else deciding.grade)

    def graded(self, grade: Grade) -> "Sample":
        """The grade is that of the deciding attempt. If it fails, the next one decides."""
        attempts = list(self.attempts)
        attempts[self.deciding] = replace(attempts[self.deciding], grade=grade)
        return self.with_attempts(attempts)

    def ungraded(self) -> "Sample":
        return self.with_attempts([replace(each, grade=None) for each in self.attempts])

    def submission(self, task: Task, at: int) -> Submission:
        """Of the attempt at that place. Only a project's answers build on each other."""
        *earlier, text = (each.reply.text for each in self.attempts[: at + 1])
        return Submission(task, text, self.form, tuple(earlier) if task.project else ())


@dataclass(frozen=True)
class RunInfo:
    # A UUID.
    id: str
    # ISO 8601, in UTC.
    created: str
    # `run` asked a model; `grade` read a samples file, whose name stands as the model's id.
    kind: Literal["run", "grade"]
    suite: SuiteInfo
    model: ModelInfo
    grading: GradingSettings
    environment: Machine
    proctor_version: str
    sampling: Sampling | None = None
    # How many samples the run holds once it is complete.
    planned: int = 0
    ks: tuple[int, ...] = (1,)
    # SHA-256 of the samples that a `grade` run was given.
    samples_hash: str | None = None
    energy_joules: float | None = None
    # Tasks that cannot be graded on the grading machine, with the reason. They are unscored.
    broken_tasks: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # What the user calls it in comparisons and reports.
    name: str | None = None


@dataclass(frozen=True)
class Record:
    info: RunInfo
    # The tasks that the run covers, by id, in the suite's order.
    tasks: Mapping[str, Task]
    # For `grade` in the order of the input; for `run` by task, then index.
    samples: tuple[Sample, ...]
    # By id, each project's request with its files, as it was sent.
    prompts: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    origins: Mapping[str, Origin] = field(default_factory=dict, kw_only=True)
    fetch: Callable[[Sample], Sample] | None = field(default=None, compare=False, kw_only=True)

    @cached_property
    def attempts_allowed(self) -> int:
        return max((sample.attempts_allowed for sample in self.samples), default=1)

    def attempts(self) -> Iterator[Step]:
        return (attempt for sample in self.samples for attempt in sample.attempts)

    def answers(self) -> list[Reply]:
        """Every reply that arrived, at any attempt."""
        return [each.reply for each in self.attempts() if each.reply.error is None]

    def whole(self, sample: Sample) -> Sample:
        """A large run's texts would not fit in memory, so they are read one sample at a time."""
        return self.fetch(sample) if self.fetch and sample.abridged else sample

    def whole_samples(self) -> Iterator[Sample]:
        return map(self.whole, self.samples)
