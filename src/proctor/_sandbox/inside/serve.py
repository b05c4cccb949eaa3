"""A worker's life: a warm, single-threaded interpreter that forks one job at a time."""

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import gc
import marshal
import os
import sys
import time
from collections.abc import Callable
from typing import Any

from proctor._sandbox.inside import child, folder, kernel, process_pools
from proctor._sandbox.inside.jail import Jail
from proctor._sandbox.inside.landlock_jail import LandlockJail
from proctor._sandbox.inside.namespace_jail import NamespaceJail
from proctor._sandbox.inside.protocol import (
    LEADER,
    LISTEN,
    MARSHAL_VERSION,
    MESSAGE_BYTES,
    STOP,
    Late,
    Order,
    Outcome,
    Setup,
)
from proctor._sandbox.inside.session_jail import SessionJail
from proctor._sandbox.inside.supervisor import ProctorGoneError, Supervisor
from proctor._sandbox.inside.system_jail import SystemJail

# Descriptors below this are kept free, so that a job's streams can be moved onto them.
_FIRST_PRIVATE_FD = 5
_RIGHTS_BYTES = _socket.CMSG_SPACE(8)


class _Worker:
    def __init__(
        self, setup: Setup, control: int, exchange: int, entry: Callable[[bytes], object] | None
    ) -> None:
        self._setup, self._entry = setup, entry
        self._control = _socket.socket(fileno=_make_private(control))
        self._exchange = _make_private(exchange)
        nothing = os.open("/dev/null", os.O_RDWR)
        for fd in range(3, _FIRST_PRIVATE_FD):
            os.dup2(nothing, fd)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        # As the first process of a namespace, it ignores a signal only when it has no handler.
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        os.umask(0o022)
        del os.environ["LD_BIND_NOW"]
        child.limit_every_job(setup)
        process_pools.install(has_shared_memory=not setup.landlock_abi)
        lasting = SessionJail if setup.owners is None else SystemJail
        namespaced = lasting if setup.room else NamespaceJail
        self._jail: Jail = LandlockJail(setup) if setup.landlock_abi else namespaced(setup)
        self._last: Supervisor | None = None

    def serve(self) -> None:
        gc.disable()
        gc.freeze()
        try:
            self._control.send(b"ready")
            while self._serve_one():
                pass
        except (ProctorGoneError, ConnectionError):
            pass
        finally:
            self._jail.close()

    def _serve_one(self) -> bool:
        if self._last and self._jail.keeps_processes:
            self._last.watch_what_is_left(self._control.fileno())
        message, rights, _, _ = self._control.recvmsg(MESSAGE_BYTES, _RIGHTS_BYTES)
        if not message:
            return False
        if message == STOP:
            return True
        if message.startswith(LISTEN):
            self._listen(int(message.removeprefix(LISTEN)))
            return True
        stdin, *channel = memoryview(rights[0][2]).cast("i")
        outcome = self._run(Order(*marshal.loads(message)), stdin, channel)
        self._control.send(marshal.dumps(tuple(outcome), MARSHAL_VERSION))
        if outcome.reusable:
            self._jail.finish()
        return outcome.reusable

    def _listen(self, port: int) -> None:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", port))
        listener.listen(128)
        descriptor = listener.fileno().to_bytes(4, sys.byteorder)
        self._control.sendmsg([LISTEN], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
        listener.close()

    def _run(self, order: Order, stdin: int, channel: list[int]) -> Outcome:
        # Before the job, which could change where an import leads.
        is_wanted = folder.matching(order.fetch) if order.fetch else None
        self._jail.begin(order)
        stdout, stderr, report = os.pipe(), os.pipe(), os.pipe()
        theirs = [stdin, stdout[1], stderr[1], report[1], *channel]
        ours = [stdout[0], stderr[0], report[0]]
        if self._setup.user is not None or self._setup.owners is not None:
            # Programs reopen their streams by name, as /dev/stdout.
            for fd in theirs[1:3]:
                os.fchmod(fd, 0o666)
        earlier = self._jail.members(0) if self._jail.keeps_processes else []
        leader = os.fork()
        if not leader:
            child.become_job(self._setup, self._jail, order, self._exchange, theirs, self._entry)
        # If this worker is killed, Proctor must know whom to end.
        os.pwrite(self._exchange, leader.to_bytes(4, "little"), LEADER)
        for fd in theirs:
            os.close(fd)
        job = self._last = Supervisor(self._setup, self._jail, order, self._exchange, leader, ours)
        if earlier:
            job.leave_out(earlier)
        try:
            job.watch(self._control.fileno())
        finally:
            all_gone = job.end()
        return self._outcome(job, order, is_wanted, all_gone)

    def _outcome(
        self, job: Supervisor, order: Order, is_wanted: Callable[[str], bool] | None, all_gone: bool
    ) -> Outcome:
        names_bytes: int | None = 0
        if is_wanted and all_gone and not job.limit:
            scratch = self._setup.root + self._setup.scratch
            names_bytes = folder.hand_back(scratch, is_wanted, self._exchange, order.disk_bytes)
        if names_bytes is None:
            job.limit = "disk_limit"
        status = os.waitstatus_to_exitcode(job.wait_status)
        return Outcome(
            job.limit or ("signalled" if status < 0 else "exited"),
            abs(status),
            tuple(job.sizes),
            names_bytes or 0,
            job.cpu_seconds,
            time.monotonic() - job.started,
            job.peak_bytes,
            all_gone and self._jail.can_be_reused(),
        )


def _make_private(fd: int) -> int:
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _FIRST_PRIVATE_FD)
    os.close(fd)
    return moved


def _in_environment(late: Late, module: str) -> Callable[[bytes], object]:
    """`site` runs the packages' own code, so it waits until the job is confined."""
    import site

    program, modules = late
    new_module = sys.modules["__main__"]._module

    def entry(payload: bytes) -> object:
        sys.executable = program
        sys.prefix = sys.exec_prefix = os.path.dirname(os.path.dirname(program))
        site.main()
        for name, code in modules:
            exec(code, vars(new_module(name)))  # type: ignore[arg-type]
        return sys.modules[module].main(payload)

    return entry


def main(argument: tuple[Any, int, int, str | None, Late | None]) -> None:
    setup, control, exchange, module, late = argument
    entry = None
    if module:
        entry = _in_environment(late, module) if late else sys.modules[module].main
    _Worker(Setup(*setup), control, exchange, entry).serve()
    os._exit(0)
