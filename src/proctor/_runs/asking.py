"""Decides which request goes to the model next, and when to stop asking."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from proctor._core.grade import Form
from proctor._core.model import Model, Reply, Request, Sampling
from proctor._core.record import Sample, Step
from proctor._core.task import Task
from proctor._solvers.repair import next_prompt
from proctor._tasks.prompt import continues

# So many failures in a row, each after its retries, mean an outage.
_FAILURES_IN_A_ROW = 20

_Deliver = Callable[[Sample | Exception], None]


class Asker:
    """Only `start` runs anything in other threads. The rest is called from one."""

    def __init__(
        self, model: Model, sampling: Sampling, concurrency: int, max_cost: float | None
    ) -> None:
        self._model, self._sampling = model, sampling
        self._concurrency, self._max_cost = concurrency, max_cost
        self._wanted: deque[tuple[Task, int]] = deque()
        self._unfinished: deque[tuple[Task, Sample]] = deque()
        self._spent = 0.0
        self._priced = self._failures = 0
        self.in_flight = 0
        self._halt: str | None = None
        self.warnings: set[str] = set()

    @property
    def stopped(self) -> str | None:
        """Why something was not asked for."""
        return self._halt if self._wanted or self._unfinished else None

    def want(self, draws: Iterable[tuple[Task, int]]) -> None:
        self._wanted.extend(draws)

    def want_again(self, task: Task, sample: Sample) -> None:
        self._unfinished.append((task, sample))

    def start(self, whole: Callable[[Sample], Sample], deliver: _Deliver) -> None:
        """Sends as many requests as may be under way now. `whole` fetches a sample's texts."""
        while self._unfinished or self._wanted:
            if self.in_flight == self._concurrency or not self._may_ask():
                return
            self.in_flight += 1
            # What was begun comes first, so that a run that stops early has little half done.
            if self._unfinished:
                task, sample = self._unfinished.popleft()
                failed = whole(sample).attempts[: len(sample.attempts)]
                arguments = (task, sample.index, failed, deliver)
            else:
                arguments = (*self._wanted.popleft(), (), deliver)
            # A daemon, so that a stalled request cannot hold up Ctrl-C.
            threading.Thread(target=self._ask, args=arguments, daemon=True).start()

    def received(self, reply: Reply) -> None:
        self.in_flight -= 1
        self.charge(reply)
        self.warnings.update(reply.warnings)
        self._failures = self._failures + 1 if reply.error else 0
        if self._failures >= max(_FAILURES_IN_A_ROW, self._concurrency):
            self._halt = f"{self._failures} requests in a row failed: {reply.error}"
        elif self._max_cost is not None and self._hides_cost(reply):
            self._halt = (
                "--max-cost cannot be kept, because this model's cost is unknown. "
                "Give --price IN,OUT, and use a server that reports its tokens"
            )

    def charge(self, reply: Reply | None) -> None:
        if reply and reply.cost_usd is not None:
            self._spent += reply.cost_usd
            self._priced += 1

    def _hides_cost(self, reply: Reply) -> bool:
        # A server that reports its tokens may still leave them out of a reply that it cuts off.
        return reply.cost_usd is None and not (reply.error or (reply.truncated and self._priced))

    def _may_ask(self) -> bool:
        if self._halt or self._max_cost is None:
            return not self._halt
        if self._spent >= self._max_cost:
            self._halt = f"it has cost ${self._spent:.4f}, and --max-cost is {self._max_cost:g}"
            return False
        if not self._priced:
            return not self.in_flight
        # Requests under way will cost about what the earlier ones did.
        return self._spent * (1 + self.in_flight / self._priced) < self._max_cost

    def _ask(self, task: Task, draw: int, failed: Sequence[Step], deliver: _Deliver) -> None:
        continued = continues(task, self._sampling)
        form: Form = "completion" if continued else "reply"
        stop = task.stop if continued else ()
        try:
            prompt, told = next_prompt(task, self._sampling, failed)
            reply = self._model.generate(Request(prompt, self._sampling, stop, draw))
        except Exception as error:
            deliver(error)
        else:
            allowed = self._sampling.attempts or 1
            sample = Sample(task.id, draw, form, reply, attempts_allowed=allowed)
            deliver(sample.with_attempts([*failed, Step(reply, told=told)]))
