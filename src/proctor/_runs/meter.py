"""A model with limits: on the requests under way, on their cost, and on failures in a row."""

import threading

from proctor._core.model import Model, Reply, ReplyFacts, Request
from proctor._solvers.solver import PausedError

# So many failures in a row, each after its retries, mean an outage.
_FAILURES_IN_A_ROW = 20


class MeteredModel:
    """Each `generate` follows a `reserve`. Safe from several threads."""

    def __init__(self, model: Model, concurrency: int, max_cost: float | None) -> None:
        self._model, self._concurrency, self._max_cost = model, concurrency, max_cost
        self._changed = threading.Condition()
        self._spent = 0.0
        self._priced = self._failures = self._in_flight = self._begun_waiting = 0
        self._halt: str | None = None
        # Why something was not asked for.
        self.stopped: str | None = None

    def reserve(self, *, is_begun: bool) -> None:
        """Waits for room. Raises PausedError.

        What was begun comes first, so that a run that stops early has little half done.
        """
        with self._changed:
            self._begun_waiting += is_begun
            while not ((self._has_room() and (is_begun or not self._begun_waiting)) or self._halt):
                # Without a limit, it could sleep through a Ctrl-C.
                self._changed.wait(0.5)
            self._begun_waiting -= is_begun
            self._changed.notify_all()
            if self._halt:
                self.stopped = self._halt
                raise PausedError
            self._in_flight += 1

    def generate(self, request: Request) -> Reply:
        return self._model.generate(request)

    def release(self, reply: Reply) -> None:
        """Once the reply is saved, so that no more is paid for while the disk is full."""
        with self._changed:
            self._in_flight -= 1
            self.charge(reply)
            self._failures = self._failures + 1 if reply.error else 0
            if self._failures >= max(_FAILURES_IN_A_ROW, self._concurrency):
                self.halt(f"{self._failures} requests in a row failed: {reply.error}")
            elif self._max_cost is not None and self._hides_cost(reply):
                self.halt(
                    "--max-cost cannot be kept, because this model's cost is unknown. "
                    "Give --price IN,OUT, and use a server that reports its tokens"
                )
            self._changed.notify_all()

    def charge(self, reply: ReplyFacts | None) -> None:
        with self._changed:
            if reply and reply.cost_usd is not None:
                self._spent += reply.cost_usd
                self._priced += 1

    def halt(self, reason: str) -> None:
        with self._changed:
            self._halt = self._halt or reason
            self._changed.notify_all()

    def _hides_cost(self, reply: Reply) -> bool:
        # A server that reports its tokens may still leave them out of a reply that it cuts off.
        return reply.cost_usd is None and not (reply.error or (reply.truncated and self._priced))

    def _has_room(self) -> bool:
        if self._in_flight == self._concurrency or self._max_cost is None:
            return self._in_flight < self._concurrency
        if self._spent >= self._max_cost:
            self.halt(f"it has cost ${self._spent:.4f}, and --max-cost is {self._max_cost:g}")
        if not self._priced:
            return not self._in_flight
        # Requests under way will cost about what the earlier ones did.
        return self._spent * (1 + self._in_flight / self._priced) < self._max_cost
