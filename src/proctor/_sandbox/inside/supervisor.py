"""Watches one job: moves its output, enforces its limits, and ends all of its processes."""

import os
import select
import time

from proctor._sandbox.inside import call_gate, kernel, usage
from proctor._sandbox.inside.jail import Jail
from proctor._sandbox.inside.protocol import DISK_FULL, REPORT, STDERR, STDOUT, STOP, Order, Setup

_SIGKILL = 9
_CHECK_SECONDS = 0.02
# Most jobs end sooner, and their pipes hold all that they write. Each waking would slow them.
_UNWATCHED_MS = 5
_LONGEST_GAP = 0.1
_CHUNK_BYTES = 1 << 20
_REGIONS = (STDOUT, STDERR, REPORT)
# How long killed processes get to disappear before the worker gives itself up.
_EXIT_SECONDS = 2.0
# These limits are for all of a session's processes together.
_SHARED_LIMITS = ("memory_limit", "process_limit")
_SESSION_CHECK_SECONDS = 0.05


class ProctorGoneError(Exception):
    """The control socket closed."""


class Supervisor:
    """Data moves by `splice`, so that none of it enters the worker's memory."""

    def __init__(
        self, setup: Setup, jail: Jail, order: Order, exchange: int, leader: int, pipes: list[int]
    ) -> None:
        self._setup, self._jail, self._order = setup, jail, order
        self._exchange, self._leader = exchange, leader
        self._outputs = pipes
        self._poller = select.poll()
        self._reaped_seconds = self._idle_seconds = 0.0
        self.started = self._checked = time.monotonic()
        self.sizes = [0, 0, 0]
        self.cpu_seconds = 0.0
        self.peak_bytes = 0
        self.wait_status = 0
        self.limit: str | None = None
        self._interval = _SESSION_CHECK_SECONDS if setup.room else _CHECK_SECONDS

    def leave_out(self, earlier: list[int]) -> None:
        """The time that these processes had used before the job began."""
        self._reaped_seconds -= usage.measure(earlier, self._order.memory_bytes).cpu_seconds

    def watch_what_is_left(self, control: int) -> None:
        """Between a session's jobs, until the next order comes."""
        self._leader = 0
        while self._jail.members(0) and not select.select([control], [], [], self._interval)[0]:
            self.peak_bytes = self._idle_seconds = 0
            try:
                if self._passed_limit() in _SHARED_LIMITS:
                    self._reap_the_rest()
            except ChildProcessError:
                return

    def watch(self, control: int) -> None:
        """Returns when the job's first process has ended or a limit is passed."""
        ended = kernel.process_descriptor(self._leader)
        listener = self._jail.call_listener()
        held = [ended] if listener is None else [ended, listener]
        try:
            for fd in (control, *held):
                self._poller.register(fd, select.POLLIN)
            if self._poller.poll(_UNWATCHED_MS) == [(ended, select.POLLIN)]:
                return
            for fd in self._outputs:
                self._poller.register(fd, select.POLLIN)
            self._loop(control, ended)
        finally:
            for fd in held:
                os.close(fd)

    def _loop(self, control: int, ended: int) -> None:
        next_check = self.started + self._interval
        while self.limit is None:
            for fd, event in self._poller.poll(max(next_check - time.monotonic(), 0) * 1000):
                if fd == ended:
                    return
                if fd == control:
                    if os.read(control, len(STOP)) != STOP:
                        raise ProctorGoneError
                    self.limit = "wall_limit"
                    return
                self._serve(fd, event)
            if time.monotonic() >= next_check:
                self.limit = self.limit or self._passed_limit()
                next_check = time.monotonic() + self._interval

    def _serve(self, fd: int, event: int) -> None:
        if not event & select.POLLIN:
            self._poller.unregister(fd)
        elif fd in self._outputs:
            self._collect(fd)
        else:
            call_gate.answer(fd, self._leader, self._setup)

    def _collect(self, fd: int) -> int:
        stream = self._outputs.index(fd)
        offset = _REGIONS[stream] + self.sizes[stream]
        try:
            moved = os.splice(
                fd, self._exchange, _CHUNK_BYTES, offset_dst=offset, flags=os.SPLICE_F_NONBLOCK
            )
        except BlockingIOError:
            return 0
        self.sizes[stream] += moved
        if sum(self.sizes) > self._order.output_bytes:
            self.limit = self.limit or "output_limit"
        return moved

    def _passed_limit(self) -> str | None:
        order = self._order
        self._reap_orphans()
        members = self._jail.members(self._leader)
        if len(members) > self._setup.max_processes:
            return "process_limit"
        now = usage.measure(members, order.memory_bytes)
        self.cpu_seconds = max(self.cpu_seconds, now.cpu_seconds + self._reaped_seconds)
        unseen = self._jail.unseen_bytes(members)
        self.peak_bytes = max(self.peak_bytes, now.resident_bytes + unseen)
        before, self._checked = self._checked, time.monotonic()
        # A long gap is this worker's own wait for a core, in which the job may have lacked one too.
        self._idle_seconds += 0 if now.is_working else min(self._checked - before, _LONGEST_GAP)
        if now.threads > self._setup.max_threads:
            return "process_limit"
        if self.peak_bytes > order.memory_bytes:
            return "memory_limit"
        if self._idle_seconds + min(self.cpu_seconds, order.cpu_seconds) > order.wall_seconds:
            return "wall_limit"
        return self._passed_budget(members)

    def _passed_budget(self, members: list[int]) -> str | None:
        if self.peak_bytes > self._order.memory_bytes:
            return "memory_limit"
        if self.cpu_seconds > self._order.cpu_seconds:
            return "cpu_limit"
        if self._jail.disk_bytes(members) > self._order.disk_bytes:
            return "disk_limit"
        return DISK_FULL if self._jail.is_disk_full() else None

    def _reap_orphans(self) -> None:
        # The leader stays unreaped until the end, so that its group's id cannot be reused.
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        while (dead := os.waitid(os.P_ALL, 0, flags)) and dead.si_pid != self._leader:
            self._reap(dead.si_pid, 0)

    def _reap(self, wanted: int, flags: int) -> int:
        pid, status, used = os.wait4(wanted, flags)
        if pid:
            self._reaped_seconds += used.ru_utime + used.ru_stime
            self.peak_bytes = max(self.peak_bytes, used.ru_maxrss * 1024)
        if pid == self._leader:
            self.wait_status = status
        return pid

    def end(self) -> bool:
        """Kills the job and settles its account. False when one of its processes may be left."""
        goes_on = self._jail.keeps_processes and self.limit not in _SHARED_LIMITS
        _kill(self._leader)
        if self.limit or not goes_on:
            _kill(-self._leader)
        self._reap(self._leader, 0)
        all_gone = goes_on or self._reap_the_rest()
        for fd in self._outputs:
            while sum(self.sizes) <= self._order.output_bytes and self._collect(fd):
                pass
        if goes_on:
            _drain_apart(self._outputs)
        for fd in self._outputs:
            os.close(fd)
        self.cpu_seconds = max(self.cpu_seconds, self._reaped_seconds)
        self.limit = self.limit or self._passed_budget([])
        return all_gone

    def _reap_the_rest(self) -> bool:
        deadline = time.monotonic() + _EXIT_SECONDS
        try:
            while time.monotonic() < deadline:
                if not self._reap(-1, os.WNOHANG):
                    for pid in self._jail.members(self._leader):
                        _kill(pid)
                    time.sleep(0.001)
        except ChildProcessError:
            return True
        return False


def _drain_apart(pipes: list[int]) -> None:
    """A server that a job left running would die of a closed pipe, or wait on a full one."""
    poller = select.poll()
    for fd in pipes:
        poller.register(fd, select.POLLIN)
    ended = {fd for fd, event in poller.poll(0) if event & select.POLLHUP}
    if not (held := set(pipes) - ended) or os.fork():
        return
    try:
        kernel.drop_capabilities()
        for fd in set(map(int, os.listdir("/proc/self/fd"))) - held:
            os.closerange(fd, fd + 1)
        while held:
            held -= {fd for fd in select.select(held, [], [])[0] if not os.read(fd, 1 << 16)}
    finally:
        os._exit(0)


def _kill(target: int) -> None:
    try:
        os.kill(target, _SIGKILL)
    except ProcessLookupError:
        return
