"""An evaluator is one kind of answer: how it is found in a reply, and which checks it can take."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any

from proctor._core.errors import BrokenTaskError, HarnessError
from proctor._core.grade import Candidate, Grade, Isolation, Submission
from proctor._core.job import Limits, Sandbox
from proctor._core.once import Once
from proctor._core.root import Root
from proctor._core.shell import Shell
from proctor._core.task import Task
from proctor._tasks.checks import Check, OutputCheck, RubricCheck, checks_of, runs_code
from proctor._verifiers.verifier import Context, Probe, Verifier

Verifiers = Mapping[type[Check], Verifier[Any]]


class Evaluator(ABC):
    """One instance serves one sandbox, from several threads."""

    # The language's name, then its aliases and fence labels, in lower case.
    names: tuple[str, ...]
    # With the dot.
    extension: str
    # A pattern for what gives the language away in a task's tests or prompt.
    signs: str = ""
    # The function that gives its tree-sitter grammar, as "module:function".
    grammar: str = ""
    # What the user must know about how it works here, once `prepare` has run.
    warnings: tuple[str, ...] = ()
    # It can tell a right answer from a wrong one where the task gives nothing to check against.
    is_a_check: bool = False

    @cached_property
    def verifiers(self) -> Verifiers:
        """By the kind of check. An evaluator that runs no program verifies its output itself."""
        assert isinstance(self, Verifier)
        return {OutputCheck: self}

    def supports(self, task: Task) -> bool:
        """False passes the task on to the next evaluator of the same name."""
        return not runs_code(task)

    @abstractmethod
    def prepare(self, sandbox: Sandbox, tasks: Sequence[Task]) -> str:
        """Proves the toolchain on a known-good program, and returns its version.

        It is called before the first `grade`, and again when more tasks arrive, never from two
        threads at once. It raises SetupError with the line that installs what is missing.
        """

    @abstractmethod
    def extract(self, task: Task, reply: str) -> Candidate | None:
        """The reply's final answer, or None when it holds none."""

    def stub(self, task: Task) -> str:
        """A solution that does nothing, which `validate` expects to fail."""
        return task.starter + task.closing

    def could_hold(self, tests: str) -> bool:
        """Whether the tests may be in its language."""
        return True

    def candidate(self, submission: Submission) -> Candidate | None:
        task, text = submission.task, submission.text
        if not text.strip():
            return None
        if submission.form == "reply":
            return self.extract(task, text)
        if submission.form == "solution":
            return Candidate(text, "solution")
        if task.cut_at_stop:
            text = text[: min((text.find(s) for s in task.stop if s in text), default=None)]
        return Candidate(task.starter + text + task.closing, "completion")

    def grade(self, task: Task, candidate: Candidate, sandbox: Sandbox, limits: Limits) -> Grade:
        """By all of the task's checks. Raises HarnessError for a failure not the model's."""
        context = Context(task, sandbox, limits)
        probed = self._probed(context)
        grades = [
            self.verifiers[type(check)].verify(check, candidate, context, probe)
            for check, probe in probed
        ]
        # The first failure speaks for all, and the lowest score stands.
        grade = next((each for each in grades if not each.passed), grades[-1])
        score = min(each.score or 0.0 for each in grades)
        return replace(grade, score=score, isolation=_weakest(probed))

    def probe_task(self, task: Task, sandbox: Sandbox, limits: Limits) -> Isolation | None:
        """The label of the task's verdicts. Raises BrokenTaskError."""
        return _weakest(self._probed(Context(task, sandbox, limits)))

    def shell(self, context: Context, tools: Root) -> AbstractContextManager[Shell]:
        """Where an agent works on the task."""
        raise HarnessError(f"No agent can work on a task in {self.names[0]}")

    def _probed(self, context: Context) -> list[tuple[Check, Probe]]:
        task, checks = context.task, runnable_checks(context.task)

        def probe() -> list[Probe] | str:
            if not self.verifiers.keys() >= set(map(type, checks)):
                raise HarnessError(f"The task has checks that {self.names[0]} cannot run")
            try:
                self._probe_setting(context)
                found = [self.verifiers[type(check)].probe(check, context) for check in checks]
            except BrokenTaskError as error:
                return str(error)
            is_idle = all(each.passes_empty for each in found)
            return "An empty program passes this task" if is_idle else found

        key = (checks, task.files, task.reference, task.prompt, context.limits)
        if isinstance(found := self._probes.get(key, probe), str):
            raise BrokenTaskError(found)
        return list(zip(checks, found, strict=True))

    def _probe_setting(self, context: Context) -> None:  # noqa: B027
        """Raises BrokenTaskError if something that all of the checks need is missing."""

    @cached_property
    def _probes(self) -> Once[list[Probe] | str]:
        return Once()


def runnable_checks(task: Task) -> tuple[Check, ...]:
    """A rubric is the judge's to check."""
    return tuple(check for check in checks_of(task) if not isinstance(check, RubricCheck))


def _weakest(probed: list[tuple[Check, Probe]]) -> Isolation | None:
    labels = {probe.isolation for _, probe in probed}
    return None if None in labels else "guarded" if "guarded" in labels else "isolated"
