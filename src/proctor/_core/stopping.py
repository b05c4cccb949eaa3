"""Ending work that nobody waits for any more, from another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import TypeVar

_POLL_SECONDS = 0.05
_T = TypeVar("_T")


class Stopped(BaseException):
    """Not an Exception, so that no handler turns it into a verdict or a finding about a task."""


class Stop:
    """Work that runs under `applied` raises Stopped soon after `set` is called."""

    def __init__(self) -> None:
        self.is_set = False
        self._lock = threading.Lock()
        self._interrupts: list[Callable[[], object]] = []

    def set(self) -> None:
        with self._lock:
            self.is_set = True
            for interrupt in self._interrupts:
                interrupt()

    def check(self) -> None:
        if self.is_set:
            raise Stopped

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextmanager
    def calling(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """`interrupt` ends the block's wait. What an interrupted block gives or raises is void."""
        with self._lock:
            self._interrupts.append(interrupt)
            if self.is_set:
                interrupt()
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
            self.check()


_current: ContextVar[Stop | None] = ContextVar("stop", default=None)


def current_stop() -> Stop:
    return _current.get() or Stop()


@contextmanager
def holding(lock: "threading.Lock") -> Iterator[None]:
    """As `with lock`, but the wait can be stopped."""
    while not lock.acquire(timeout=_POLL_SECONDS):
        current_stop().check()
    try:
        yield
    finally:
        lock.release()


def next_of(queue: "SimpleQueue[_T]") -> _T:
    """As `get`, which can sleep through a Ctrl-C that comes just before it."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=10 * _POLL_SECONDS)
