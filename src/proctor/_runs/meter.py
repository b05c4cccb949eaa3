"""A model with limits: on the requests under way, on their cost, and on failures in a row."""

import threading
from collections.abc import Mapping
from typing import Any

from proctor._core.model import Model, Reply, ReplyFacts, Request
from proctor._core.options import flag_name
from proctor._models.failures import is_full_context, is_unparsed_call
from proctor._solvers.solver import PausedError

# So many failures in a row, each after its retries, mean an outage.
_FAILURES_IN_A_ROW = 20


class MeteredModel:
    """Each `generate` follows a `reserve`. Safe from several threads."""

    def __init__(
        self, model: Model, concurrency: int, max_cost: float | None, needs_cost: str | None
    ) -> None:
        """`needs_cost` is the flag that does."""
        self._needs_cost = needs_cost
        self._model, self._concurrency, self._max_cost = model, concurrency, max_cost
        self._changed = threading.Condition()
        self.spent = self._dearest = 0.0
        self._answered = self._priced = self._failures = self._in_flight = self._begun_waiting = 0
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
            self.check()
            self._in_flight += 1

    def check(self) -> None:
        """Raises PausedError once nothing more will be asked."""
        with self._changed:
            self._has_room()
            if self._halt:
                self.stopped = self._halt
                raise PausedError

    def generate(self, request: Request) -> Reply:
        return self._model.generate(request)

    def release(self, reply: Reply) -> None:
        """Once the reply is saved, so that no more is paid for while the disk is full."""
        with self._changed:
            self._in_flight -= 1
            self._answered += reply.error is None
            self.charge(reply)
            self._dearest = max(self._dearest, reply.cost_usd or 0)
            error = reply.error or ""
            is_failure = error and not (is_full_context(error) or is_unparsed_call(error))
            self._failures = self._failures + 1 if is_failure else 0
            if self._failures >= max(_FAILURES_IN_A_ROW, self._concurrency):
                self.halt(f"{self._failures} requests in a row failed: {reply.error}")
            elif self._needs_cost and self._hides_cost(reply):
                self.halt(
                    f"{self._needs_cost} cannot be kept, because this model's cost is unknown. "
                    "Give --price IN,OUT, and use a server that reports its tokens"
                )
            self._changed.notify_all()

    def charge(self, reply: ReplyFacts | None) -> None:
        with self._changed:
            if reply and reply.cost_usd is not None:
                self.spent += reply.cost_usd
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
        if self.spent >= self._max_cost:
            self.halt(f"it has cost ${self.spent:.4f}, and --max-cost is {self._max_cost:g}")
        if not (self._priced and self._answered):
            return not self._in_flight
        # An agent's requests grow, so those under way may each cost what the dearest did.
        return self.spent + self._in_flight * self._dearest < self._max_cost


def flag_needing_cost(options: Mapping[str, Any]) -> str | None:
    given = (name for name in ("max_cost", "max_sample_cost") if options.get(name) is not None)
    return next(map(flag_name, given), None)
