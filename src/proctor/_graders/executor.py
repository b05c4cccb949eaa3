"""Threads that callers share, so that none of them can keep the others waiting."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from proctor._core.errors import HarnessError
from proctor._core.stopping import Stop, Stopped

# Spare threads step in once the regular ones have begun nothing for this long.
_STALL_SECONDS = 0.25
_FIRST_SLICE_SECONDS = 1.0
_WATCH_SECONDS = 0.05

_T = TypeVar("_T")


class Caller(NamedTuple):
    """Time is shared among clients first, and then among each one's batches or programs."""

    client: str = ""
    work: str = ""


# Whose submissions these are. A run has one caller, and need not say.
current_caller: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039


class Turn(Future[_T]):
    """It stays pending while it runs, so `cancel` works to the end, and stops the work."""

    def __init__(self, caller: Caller, work: Callable[[], _T]) -> None:
        super().__init__()
        self.caller = caller
        # None once it has ended, as it may hold megabytes.
        self.work: Callable[[], _T] | None = work
        self.stop = Stop()
        # None while it waits.
        self.began: float | None = None
        self.slice = _FIRST_SLICE_SECONDS


@dataclass
class _Share:
    running: int = 0
    # The earliest goes first. Using a thread puts it off, but never for ever.
    due: float = field(default_factory=time.monotonic)


@dataclass
class _Queue(_Share):
    turns: OrderedDict[Turn[Any], None] = field(default_factory=OrderedDict)

    @property
    def first(self) -> Turn[Any]:
        return next(iter(self.turns))


@dataclass
class _Client(_Share):
    queues: int = 0


class FairExecutor:
    """A free thread goes to the caller that has had the least.

    While slow work holds every thread, a caller with nothing running gets a spare one. Work that
    outlasts its slice there gives way to the next such caller, and later starts afresh.
    """

    def __init__(self, workers: int, name: str, on_start: Callable[[], None] | None = None) -> None:
        self._workers = workers
        self._regular = ThreadPoolExecutor(workers, name, on_start)
        self._spare = ThreadPoolExecutor(workers, f"{name}-spare", on_start)
        self._lock = threading.Lock()
        self._queues: dict[Caller, _Queue] = {}
        self._clients: dict[str, _Client] = {}
        self._on_regular: set[Turn[Any]] = set()
        self._on_spare: set[Turn[Any]] = set()
        self._last_begun = 0.0
        self._is_watched = self._is_closed = False

    def submit(self, caller: Caller, work: Callable[[], _T]) -> Turn[_T]:
        turn = Turn(caller, work)
        turn.add_done_callback(self._withdraw)
        with self._lock:
            if self._is_closed:
                raise HarnessError("Grading was stopped")
            self._regular.submit(self._serve_regular)
            if caller not in self._queues:
                self._queues[caller] = _Queue()
                self._clients.setdefault(caller.client, _Client()).queues += 1
            self._queues[caller].turns[turn] = None
            if len(self._queues) > 1 and not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, daemon=True).start()
        return turn

    def cancel_all(self) -> None:
        with self._lock:
            self._is_closed = True
            waiting = [turn for queue in self._queues.values() for turn in queue.turns]
            turns = [*waiting, *self._on_regular, *self._on_spare]
        for turn in turns:
            turn.cancel()

    def join(self) -> None:
        for threads in (self._regular, self._spare):
            threads.shutdown(cancel_futures=True)

    def _serve_regular(self) -> None:
        with self._lock:
            waiting = [queue.first for queue in self._queues.values() if queue.turns]
            if not waiting:
                return
            turn = min(waiting, key=self._rank)
            self._last_begun = self._begin(turn, self._on_regular)
        self._run(turn, self._on_regular)

    def _serve_spare(self, turn: Turn[Any]) -> None:
        self._run(turn, self._on_spare)
        with self._lock:
            self._relieve()

    def _rank(self, turn: Turn[Any]) -> tuple[float, ...]:
        client, queue = self._clients[turn.caller.client], self._queues[turn.caller]
        return client.running, client.due, queue.running, queue.due

    def _begin(self, turn: Turn[Any], place: set[Turn[Any]]) -> float:
        queue = self._queues[turn.caller]
        del queue.turns[turn]
        queue.running += 1
        self._clients[turn.caller.client].running += 1
        place.add(turn)
        turn.began = time.monotonic()
        return turn.began

    def _run(self, turn: Turn[Any], place: set[Turn[Any]]) -> None:
        assert turn.work
        try:
            with turn.stop.applied():
                result = turn.work()
        except Stopped:
            self._end(turn, place, again=True)
        except BaseException as error:
            self._end(turn, place)
            with suppress(InvalidStateError):
                turn.set_exception(error)
        else:
            self._end(turn, place)
            with suppress(InvalidStateError):
                turn.set_result(result)

    def _end(self, turn: Turn[Any], place: set[Turn[Any]], *, again: bool = False) -> None:
        with self._lock:
            assert turn.began is not None
            now = time.monotonic()
            client, queue = self._clients[turn.caller.client], self._queues[turn.caller]
            for share, sharers in ((client, len(self._clients)), (queue, client.queues)):
                share.running -= 1
                share.due = max(share.due, now + (now - turn.began) * (sharers - 1))
            place.remove(turn)
            if again and not (turn.done() or self._is_closed):
                turn.stop, turn.began, turn.slice = Stop(), None, 2 * turn.slice
                queue.turns[turn] = None
                queue.turns.move_to_end(turn, last=False)
                self._regular.submit(self._serve_regular)
            else:
                turn.work = None
                self._forget_if_idle(turn.caller)

    def _withdraw(self, turn: Future[Any]) -> None:
        assert isinstance(turn, Turn)
        if turn.cancelled():
            with self._lock:
                if turn.began is None:
                    del self._queues[turn.caller].turns[turn]
                    self._forget_if_idle(turn.caller)
                turn.stop.set()

    def _forget_if_idle(self, caller: Caller) -> None:
        queue, client = self._queues[caller], self._clients[caller.client]
        if not (queue.turns or queue.running):
            del self._queues[caller]
            client.queues -= 1
            if not client.queues:
                del self._clients[caller.client]

    def _watch(self) -> None:
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                if len(self._queues) < 2:
                    self._is_watched = False
                    return
                self._relieve()

    def _relieve(self) -> None:
        now = time.monotonic()
        is_full = len(self._on_regular) == self._workers
        if self._is_closed or not is_full or now - self._last_begun < _STALL_SECONDS:
            return
        starved = [queue.first for queue in self._queues.values() if not queue.running]
        for turn in sorted(starved, key=lambda turn: (turn.slice, self._rank(turn))):
            if len(self._on_spare) == self._workers:
                self._make_room(now - turn.slice)
                return
            self._begin(turn, self._on_spare)
            self._spare.submit(self._serve_spare, turn)

    def _make_room(self, begun_before: float) -> None:
        overdue = {t.began: t for t in self._on_spare if t.began and t.began < begun_before}
        if overdue:
            # The youngest has the least to lose.
            overdue[max(overdue)].stop.set()
