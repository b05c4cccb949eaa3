"""An agent's workspace on another machine: the orders that drive it, and both of their ends."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from proctor._core.errors import HarnessError
from proctor._core.shell import Output, Place, Shell, Work
from proctor._core.stopping import Stop, Stopped
from proctor._core.task import Task

# A caller that has said nothing for so long is gone. It speaks at least once a minute.
IDLE_SECONDS = 600
_KEEP_ALIVE_SECONDS = 60
# An order that takes longer is asked about again, so that no proxy hangs up on it.
_PATIENCE_SECONDS = 30
MOST_OPEN = 256
LONGEST_COMMAND_SECONDS = 3600


@dataclass(frozen=True)
class Order:
    shell: str
    action: Literal["open", "run", "hand_in", "keep", "close"]
    # An order that comes again under one number is answered again, and not carried out again.
    number: int = 0
    task: Task | None = None
    command: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class Result:
    is_pending: bool = False
    output: Output | None = None
    work: Work | None = None
    error: str | None = None


@dataclass
class _Open:
    stack: ExitStack = field(default_factory=ExitStack)
    stop: Stop = field(default_factory=Stop)
    shell: Shell | None = None
    number: int = -1
    result: Future[Result] = field(default_factory=Future)
    used: float = field(default_factory=time.monotonic)


class Shells:
    """Those that are open here for other machines. Safe from several threads."""

    def __init__(self, grader: Place) -> None:
        self._grader, self._lock = grader, threading.Lock()
        self._open: dict[str, _Open] = {}
        self._waiters = ThreadPoolExecutor(4 * MOST_OPEN, "shell")

    def submit(self, order: Order) -> Future[Result]:
        return self._waiters.submit(self._obey, order)

    def _obey(self, order: Order) -> Result:
        if order.action == "close":
            self._close(order.shell)
            return Result()
        with self._lock:
            if order.action == "open" and order.shell not in self._open:
                if len(self._open) >= MOST_OPEN:
                    return Result(error=f"It already has {MOST_OPEN} workspaces open")
                self._open[order.shell] = _Open()
                threading.Thread(target=self._watch, args=(order.shell,), daemon=True).start()
            if (entry := self._open.get(order.shell)) is None:
                return Result(error="The workspace is gone. The grader may have restarted")
            entry.used = time.monotonic()
            if order.action == "keep":
                return Result()
            if order.number > entry.number and (entry.number < 0 or entry.result.done()):
                entry.number, entry.result = order.number, Future()
                threading.Thread(target=self._carry_out, args=(entry, order), daemon=True).start()
            elif order.number != entry.number:
                return Result(error="The workspace's orders came out of turn")
        with suppress(TimeoutError):
            return entry.result.result(_PATIENCE_SECONDS)
        return Result(is_pending=True)

    def _carry_out(self, entry: _Open, order: Order) -> None:
        try:
            with entry.stop.applied():
                if entry.shell is None:
                    assert order.task
                    entry.shell = entry.stack.enter_context(self._grader.shell(order.task))
                    result = Result()
                elif order.action == "run":
                    seconds = min(order.seconds, LONGEST_COMMAND_SECONDS)
                    result = Result(output=entry.shell.run(order.command, seconds))
                else:
                    result = Result(work=entry.shell.hand_in())
        except (Exception, Stopped) as error:
            result = Result(error=str(error) or repr(error))
        entry.result.set_result(result)

    def _watch(self, name: str) -> None:
        while (entry := self._open.get(name)) and time.monotonic() - entry.used < IDLE_SECONDS:
            time.sleep(IDLE_SECONDS / 100)
        self._close(name)

    def _close(self, name: str) -> None:
        if entry := self._open.pop(name, None):
            entry.stop.set()
            entry.result.result()
            entry.stack.close()


class _RemoteShell:
    def __init__(self, send: Callable[[Order], Result]) -> None:
        self._send, self.name, self._numbers = send, uuid.uuid4().hex, count()

    def run(self, command: str, seconds: float) -> Output:
        output = self.ask(Order(self.name, "run", command=command, seconds=seconds)).output
        assert output
        return output

    def hand_in(self) -> Work:
        work = self.ask(Order(self.name, "hand_in")).work
        assert work
        return work

    def ask(self, order: Order) -> Result:
        order = replace(order, number=next(self._numbers))
        while (result := self._send(order)).is_pending:
            pass
        if result.error is not None:
            raise HarnessError(result.error)
        return result


@contextmanager
def remote_shell(task: Task, send: Callable[[Order], Result]) -> Iterator[Shell]:
    shell, closed = _RemoteShell(send), threading.Event()

    def keep_alive() -> None:
        while not closed.wait(_KEEP_ALIVE_SECONDS):
            with suppress(HarnessError):
                send(Order(shell.name, "keep"))

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        shell.ask(Order(shell.name, "open", task=task))
        yield shell
    finally:
        closed.set()
        with suppress(HarnessError):
            send(Order(shell.name, "close"))
