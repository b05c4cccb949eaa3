"""A run, as the store keeps it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from proctor._core.grade import Form, Grade, GradeFacts, GradingSettings, Machine, Submission
from proctor._core.message import Part
from proctor._core.model import ModelInfo, Reply, ReplyFacts, Sampling
from proctor._core.task import Origin, SuiteInfo, Task


@dataclass(frozen=True)
class StepSummary:
    reply: ReplyFacts
    grade: GradeFacts | None = None

    @property
    def failed(self) -> bool:
        return bool(self.grade and self.grade.verdict.scored and not self.grade.passed)


@dataclass(frozen=True)
class Step(StepSummary):
    """One call of the model, and the grade of what it gave."""

    reply: Reply
    grade: Grade | None = None
    # What the model was told about the step before, as it was sent.
    told: str = ""
    # What an agent's calls gave.
    results: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Summary:
    """A sample without its texts. `reply` and `grade` are those of the attempt that decides."""

    task_id: str
    # Counts from 0 within the task.
    index: int
    form: Form
    reply: ReplyFacts
    # None until it is graded, and while it is unfinished.
    grade: GradeFacts | None = None
    # The other fields of its row in a samples file. A summary has only their names and booleans.
    extra: Mapping[str, Any] = field(default_factory=dict)
    attempts_allowed: int = 1
    # Its attempts, where more than one is allowed.
    conversation: tuple[StepSummary, ...] = ()

    @property
    def attempts(self) -> tuple[StepSummary, ...]:
        return self.conversation or (StepSummary(self.reply, self.grade),)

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
    def is_open(self) -> bool:
        """Whether it lacks a verdict on its answer."""
        return not self.grade or self.grade.verdict.is_error

    @property
    def grade_so_far(self) -> GradeFacts | None:
        """A sample that has failed, and whose next attempt has no verdict, has not passed."""
        if not self.is_open:
            return self.grade
        failed = [each.grade for each in self.attempts[: self.deciding + 1] if each.failed]
        return failed[-1] if failed else self.grade

    def with_attempts(self, attempts: Sequence[StepSummary]) -> Self:
        if self.attempts_allowed == 1:
            return replace(self, reply=attempts[0].reply, grade=attempts[0].grade)
        new = replace(self, conversation=tuple(attempts))
        deciding = attempts[new.deciding]
        return replace(new, reply=deciding.reply, grade=None if new.unfinished else deciding.grade)

    def graded(self, grade: Grade) -> Self:
        """The grade is that of the deciding attempt. If it fails, the next one decides."""
        attempts = list(self.attempts)
        attempts[self.deciding] = replace(attempts[self.deciding], grade=grade)
        return self.with_attempts(attempts)

    def ungraded(self) -> Self:
        return self.with_attempts([replace(each, grade=None) for each in self.attempts])

    def summary(self) -> "Summary":
        extra = {k: value if isinstance(value, bool) else None for k, value in self.extra.items()}
        steps = [StepSummary(_facts(each.reply), _outcome(each.grade)) for each in self.attempts]
        head = self.task_id, self.index, self.form, steps[0].reply
        return Summary(*head, None, extra, self.attempts_allowed).with_attempts(steps)


@dataclass(frozen=True)
class Sample(Summary):
    reply: Reply
    grade: Grade | None = None
    conversation: tuple[Step, ...] = ()
    # An agent's steps. Its `reply` is then the work that they led to.
    trajectory: tuple[Step, ...] = ()

    @property
    def attempts(self) -> tuple[Step, ...]:
        return self.conversation or (Step(self.reply, self.grade),)

    def submission(self, task: Task, at: int) -> Submission:
        """Of the attempt at that place. Only a project's answers build on each other."""
        *earlier, text = (each.reply.text for each in self.attempts[: at + 1])
        return Submission(task, text, self.form, tuple(earlier) if task.project else ())


def _facts(reply: ReplyFacts) -> ReplyFacts:
    return ReplyFacts(**{name: getattr(reply, name) for name in ReplyFacts.__dataclass_fields__})


def _outcome(grade: GradeFacts | None) -> GradeFacts | None:
    if grade is None:
        return None
    kept = {name: getattr(grade, name) for name in GradeFacts.__dataclass_fields__}
    kept["judgement"] = grade.judgement and _facts(grade.judgement)
    return GradeFacts(**kept)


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
    samples: tuple[Summary, ...]
    # By id, each project's request with its files, as it was sent.
    prompts: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    origins: Mapping[str, Origin] = field(default_factory=dict, kw_only=True)
    fetch: Callable[[str, int], Sample] | None = field(default=None, compare=False, kw_only=True)

    @cached_property
    def attempts_allowed(self) -> int:
        return max((sample.attempts_allowed for sample in self.samples), default=1)

    def attempts(self) -> Iterator[StepSummary]:
        return (attempt for sample in self.samples for attempt in sample.attempts)

    def answers(self) -> list[ReplyFacts]:
        """Every reply that arrived, at any attempt."""
        return [each.reply for each in self.attempts() if each.reply.error is None]

    def whole(self, sample: Summary) -> Sample:
        """A large run's texts would not fit in memory, so they are read one sample at a time."""
        if isinstance(sample, Sample):
            return sample
        assert self.fetch, "only the store makes summaries"
        return self.fetch(sample.task_id, sample.index)

    def whole_samples(self) -> Iterator[Sample]:
        return map(self.whole, self.samples)
