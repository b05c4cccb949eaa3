"""One sample while it is solved: its stored steps are replayed, and its new ones saved."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from proctor._answers.reasoning import final_answer
from proctor._core.grade import Form, Grade, Grading, Verdict
from proctor._core.message import Message
from proctor._core.model import Reply, Request, Sampling
from proctor._core.record import Sample, Step, Summary
from proctor._core.task import Task
from proctor._runs.meter import MeteredModel
from proctor._solvers.attempts import solver_for
from proctor._solvers.solver import Answer, PausedError
from proctor._store import Store
from proctor._tasks.prompt import continues, prompt_sent

# Providers refuse an empty message.
NO_ANSWER = "(no answer)"


@dataclass(frozen=True)
class Means:
    """What all of a run's samples share."""

    model: MeteredModel
    sampling: Sampling
    grading: Grading
    store: Store


class Solving(Protocol):
    """How a run's samples are solved."""

    def admit(self, means: Means, stored: Summary | None) -> None:
        """Waits until there is room for one more. Raises PausedError."""

    def solve(self, means: Means, task: Task, draw: int, stored: Sample | None) -> Grade | None:
        """None for one that is left unfinished."""


class Answering:
    """With no agent."""

    def admit(self, means: Means, stored: Summary | None) -> None:
        if not stored:
            means.model.reserve(is_begun=False)

    def solve(self, means: Means, task: Task, draw: int, stored: Sample | None) -> Grade | None:
        episode = Episode(means, task, draw, stored.attempts if stored else ())
        with suppress(PausedError):
            episode.verify(solver_for(means.sampling)(task, episode, episode))
        return episode.steps[-1].grade


class Episode:
    """It is both the conversation and the tools of the sample's solver.

    With no stored step, room for its first request has been reserved.
    """

    def __init__(self, means: Means, task: Task, draw: int, stored: Sequence[Step] = ()) -> None:
        self._means, self._task, self._draw = means, task, draw
        # A request that failed is sent again, and a grading that failed is done again.
        self._stored = [
            replace(step, grade=None) if step.grade and step.grade.verdict.is_error else step
            for step in stored
            if step.reply.error is None
        ]
        self.steps: list[Step] = []
        self.sampling = means.sampling

    def ask(self, told: str = "") -> Reply:
        if len(self.steps) < len(self._stored):
            # It was told what the step says, whatever a later grading has found.
            self.steps.append(self._stored[len(self.steps)])
            return self.steps[-1].reply
        model, store = self._means.model, self._means.store
        if self.steps:
            store.commit()
            model.reserve(is_begun=True)
        reply = model.generate(self._request(told))
        self.steps.append(Step(reply, told=told))
        store.save_step(self._sample, len(self.steps) - 1)
        store.commit()
        model.release(reply)
        if reply.error is not None:
            self._keep(Grade(Verdict.MODEL_ERROR, reply.error))
            raise PausedError
        return reply

    def verify(self, answer: Answer) -> Grade:
        """The grade goes with the latest step."""
        if known := self.steps[-1].grade:
            return known
        submission = replace(self._sample.submission(self._task, len(self.steps) - 1), text=answer)
        grade = self._means.grading.submit(submission).result()
        self._means.model.charge(grade.judgement)
        return self._keep(grade)

    @property
    def _sample(self) -> Sample:
        form: Form = "completion" if continues(self._task, self.sampling) else "reply"
        allowed = self.sampling.attempts or 1
        first = Sample(self._task.id, self._draw, form, self.steps[0].reply, None, {}, allowed)
        return first.with_attempts(self.steps)

    def _keep(self, grade: Grade) -> Grade:
        self._means.store.save_grade(self._sample, grade)
        self.steps[-1] = replace(self.steps[-1], grade=grade)
        return grade

    def _request(self, told: str) -> Request:
        prompt = prompt_sent(self._task, self.sampling)
        for step, text in zip(self.steps, [*(s.told for s in self.steps[1:]), told], strict=False):
            assert not isinstance(prompt, str), "completion mode has one step"
            answer = final_answer(step.reply.text) or NO_ANSWER
            prompt += (Message("assistant", answer), Message("user", text))
        stop = self._task.stop if continues(self._task, self.sampling) else ()
        return Request(prompt, self.sampling, stop, self._draw)
