"""An agent's steps in one sample: limited, saved, added up, and replayed on resuming."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from proctor._answers.reply import final_answer
from proctor._core.grade import Grade
from proctor._core.message import Message, Part, Tool
from proctor._core.model import Relayed, Reply, Request
from proctor._core.record import Sample, Step
from proctor._core.task import Task
from proctor._models.failures import is_full_context, is_unparsed_call
from proctor._runs.episode import NO_ANSWER, Means
from proctor._solvers.agents.steps import Ended, LimitError, RefusedError
from proctor._tasks.prompt import prompt_sent

UNFINISHED = "The agent has not finished"

_ADDED_UP = (
    "tokens_in",
    "tokens_out",
    "tokens_reasoning",
    "tokens_cache_read",
    "tokens_cache_write",
    "cost_usd",
)
# With these statuses, a server refuses one request, and the agent may know what to do about it.
_ABOUT_THE_REQUEST = (400, 413, 422)


class Trajectory:
    """The `Steps` of one sample. Its totals keep what an earlier, lost try has cost."""

    def __init__(
        self, means: Means, task: Task, sample: Sample, seconds: float, called: threading.Event
    ) -> None:
        self._means, self.sample, self._called = means, sample, called
        self._stored, self._steps = sample.trajectory, list[Step]()
        self._history = list(prompt_sent(task, means.sampling))
        self._seconds, self._cost, self._callers = seconds, 0.0, dict[str, int]()
        self._used = (sample.reply.total_ms or 0) / 1000 if self._stored else 0.0
        # The clock stands while this is None.
        self._since: float | None = None

    @property
    def count(self) -> int:
        return len(self._steps)

    @property
    def any_called(self) -> bool:
        return self._called.is_set()

    @property
    def seconds_left(self) -> float:
        # A stored step's commands must run again whole.
        return self._seconds - (0 if self.count < len(self._stored) else self._elapsed)

    def start(self) -> None:
        self._since = None if self._stored else time.monotonic()

    def allow(self, seconds: float) -> None:
        """For a further stage, which has a time of its own."""
        self._seconds = self._elapsed + seconds

    def ask(self, told: str, tools: tuple[Tool, ...]) -> Reply:
        if self.count < len(self._stored):
            if (step := self._stored[self.count]).told and not told:
                # The next stage began here.
                raise LimitError(Ended.TIME_LIMIT)
        else:
            messages = (*self._history, *_told(told))
            request = Request(messages, self._means.sampling, draw=self.sample.index, tools=tools)  # type: ignore[arg-type]
            reply = self._generate(request)
            if reply.error and not is_unparsed_call(reply.error):
                if is_full_context(reply.error) and self.count:
                    raise LimitError(Ended.CONTEXT_FULL)
                raise RefusedError(reply.error)
            step = Step(reply, told=told)
        self._add(step)
        said = final_answer(step.reply.text) or NO_ANSWER * (not step.reply.parts)
        self._history += [*_told(step.told), Message("assistant", said, step.reply.parts)]
        return step.reply

    def relay(self, told: str, request: Relayed) -> Reply:
        sampling = replace(self._means.sampling, system=None)
        reply = self._generate(Request("", sampling, draw=self.sample.index, relayed=request))
        if reply.error is None:
            self._add(Step(reply, told=told))
        elif request.status not in _ABOUT_THE_REQUEST and not is_unparsed_call(reply.error):
            raise RefusedError(reply.error)
        return reply

    def observe(self, results: Sequence[Part]) -> None:
        if results and self._steps and self._steps[-1].results and self.count <= len(self._stored):
            # The model has seen these, whatever the commands have said this time.
            results = self._steps[-1].results
        elif self._steps:
            for result in results:
                step = self._steps[at := self._callers.get(result.id, self.count - 1)]
                self._steps[at] = replace(step, results=(*step.results, result))
                self._means.store.save_call(self.sample, at + 1, self._steps[at])
        if results:
            self._history.append(Message("user", "", tuple(results)))

    def forget(self) -> None:
        self._steps.clear()
        self._means.store.forget_trajectory(self.sample)

    def save(
        self,
        answer: str = "",
        error: str | None = None,
        ended: str | None = None,
        grade: Grade | None = None,
    ) -> Sample:
        reply = replace(
            self.sample.reply,
            text=answer,
            error=error,
            ended=ended,
            steps=max(self.count, len(self._stored) * bool(self._steps or error)),
            total_ms=round(1000 * self._elapsed, 1),
            truncated=ended == Ended.CUT_OFF,
        )
        self.sample = replace(self.sample, reply=reply, trajectory=())
        self._means.store.save_step(self.sample, 0)
        if grade:
            self._means.store.save_grade(self.sample, grade)
        self._means.store.commit()
        return self.sample

    @property
    def _elapsed(self) -> float:
        since = self._since
        return self._used + (0 if since is None else time.monotonic() - since)

    def _generate(self, request: Request) -> Reply:
        sampling, model = self._means.sampling, self._means.model
        for is_reached, ended in (
            (self.count >= (sampling.max_steps or math.inf), Ended.STEP_LIMIT),
            (self._cost >= (sampling.max_sample_cost or math.inf), Ended.COST_LIMIT),
            (self.seconds_left <= 0 and self.count, Ended.TIME_LIMIT),
        ):
            if is_reached:
                raise LimitError(ended)
        self._since, self._used = None, self._elapsed
        model.reserve(is_begun=True)
        reply = model.generate(request)
        self._used += (reply.total_ms or 0) / 1000
        self._since = time.monotonic()
        self._charge(reply)
        model.release(reply)
        return reply

    def _charge(self, reply: Reply) -> None:
        total = self.sample.reply
        is_first = not total.sent and total.served_model is None and total.tokens_out is None
        sums: dict[str, Any] = {}
        for name in _ADDED_UP:
            old, new = getattr(total, name), getattr(reply, name)
            if reply.error or name not in ("tokens_in", "tokens_out", "cost_usd"):
                sums[name] = old if new is None else (old or 0) + new
            else:
                # A part of the sum must not pass for all of it.
                is_known = new is not None and (old is not None or is_first)
                sums[name] = (old or 0) + new if is_known else None
        if reply.error is None:
            sums |= {name: getattr(reply, name) for name in ("sent", "served_model", "served_by")}
            sums["ttft_ms"] = total.ttft_ms or reply.ttft_ms
        self.sample = replace(self.sample, reply=replace(total, **sums))

    def _add(self, step: Step) -> None:
        self._steps.append(step)
        self._cost += step.reply.cost_usd or 0
        for call in (part for part in step.reply.parts if part.kind == "call"):
            self._callers[call.id] = self.count - 1
            self._called.set()
        if self.count > len(self._stored):
            self._means.store.save_call(self.sample, self.count, step)
            self.save(error=UNFINISHED)


def _told(text: str) -> list[Message]:
    return [Message("user", text)] if text else []
