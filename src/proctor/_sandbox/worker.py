"""Proctor's end of one worker."""

import contextlib
import marshal
import mmap
import os
import signal
import socket
import subprocess
from collections.abc import Iterable, Sequence

from proctor._core.errors import HarnessError
from proctor._core.job import Ending, Execution, Job
from proctor._core.text import clip, decode
from proctor._sandbox.backend import Launch, most_files
from proctor._sandbox.checks import check_room, disk_full, start_failure, with_backstop_named
from proctor._sandbox.input_file import input_file, reopened
from proctor._sandbox.inside import folder, kernel, protocol
from proctor._sandbox.interpreter import INSIDE, Interpreter, module_name

_MB = 1 << 20
_PAGE_BYTES = mmap.PAGESIZE
_STACK_KB = 256 << 10
# The stack's room is fixed when a program starts, and deep recursion needs plenty.
_WITH_DEEP_STACK = ("/bin/sh", "-c", f'ulimit -s {_STACK_KB} 2>/dev/null; exec "$@"', "sh")
_MODULES = [
    str(INSIDE / f"{name}.py")
    for name in (
        *("protocol", "kernel", "ruleset", "folder", "process_pools", "call_gate", "usage"),
        *("loopback", "jail", "namespace_jail", "session_jail", "system_jail", "landlock_jail"),
        *("call", "child", "supervisor", "serve"),
    )
]
_PATIENCE_SECONDS = 10


class WorkerLostError(HarnessError):
    """The worker died, so its job tells nothing about the program."""


class Worker:
    def __init__(self, launch: Launch, interpreter: Interpreter, modules: Sequence[str]) -> None:
        self.reusable = True
        self._launch = launch
        self._ready = self._busy = False
        self._exchange = kernel.memory_file(b"proctor-job")
        self._no_input = input_file(())
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        entry = module_name(modules[-1]) if modules else None
        host, early, late = interpreter.worker(modules)
        argument = (tuple(launch.setup), theirs.fileno(), self._exchange, entry, late)
        self._write([host.hand_over([*early, *_MODULES], argument)], 0)
        command = host.command(self._exchange, *(["-S"] if late or launch.setup.room else []))
        with theirs, contextlib.ExitStack() as stack:
            for fd in launch.handed:
                stack.callback(os.close, fd)
            self._process = subprocess.Popen(
                [*_WITH_DEEP_STACK, *launch.wrapper, *command],
                # Symbols that are bound lazily would be bound again in every fork.
                env=interpreter.environment(launch.setup.scratch) | {"LD_BIND_NOW": "1"},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=(theirs.fileno(), self._exchange, *launch.handed),
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        if not self._ready:
            self._receive()
            os.ftruncate(self._exchange, 0)
            self._ready = True

    def start(self, job: Job, stretch: float, channel: socket.socket | None = None) -> None:
        sizes = {name: len(content) for name, content in job.files.items()}
        content = (
            job.argv,
            dict(job.env),
            sizes,
            dict(job.links),
            job.sealed,
            job.ids,
            job.payload,
        )
        program = marshal.dumps(content, protocol.MARSHAL_VERSION)
        self._write([program, *job.files.values()], protocol.PROGRAM)
        # At most: a file takes whole pages, and each folder on its path may be a new one.
        entries = sum(name.count("/") + 1 for name in (*sizes, *job.links))
        given_bytes = sum(sizes.values()) + entries * _PAGE_BYTES
        limits = self._limits = job.limits
        self._argv = job.argv
        order = protocol.Order(
            warm=bool(job.modules),
            program_bytes=len(program),
            cpu_seconds=limits.cpu_seconds,
            wall_seconds=(limits.wall_seconds or 2 * limits.cpu_seconds) * stretch,
            memory_bytes=limits.memory_mb * _MB,
            output_bytes=limits.output_mb * _MB,
            disk_bytes=limits.disk_mb * _MB + given_bytes,
            max_files=most_files(limits) + entries,
            fetch=tuple(job.fetch),
        )
        message = marshal.dumps(tuple(order), protocol.MARSHAL_VERSION)
        self._busy = True
        stdin = input_file(job.stdin_pieces()) if job.stdin else reopened(self._no_input)
        try:
            socket.send_fds(
                self._control, [message], [stdin, channel.fileno()] if channel else [stdin]
            )
        except OSError as error:
            raise WorkerLostError("a sandbox worker ended between jobs") from error
        finally:
            os.close(stdin)

    def finish(self) -> Execution:
        outcome = protocol.Outcome(*marshal.loads(self._receive()))
        self._busy = False
        self.reusable = outcome.reusable
        try:
            execution = with_backstop_named(self._execution(outcome))
        finally:
            os.ftruncate(self._exchange, 0)
        if self._launch.on_host:
            check_room(execution, self._limits, self._temporary)
        return execution

    def listen(self, port: int) -> socket.socket:
        with contextlib.suppress(OSError):
            self._control.send(b"%s%d" % (protocol.LISTEN, port))
            for descriptor in socket.recv_fds(self._control, protocol.MESSAGE_BYTES, 1)[1]:
                return socket.socket(fileno=descriptor)
        raise WorkerLostError(f"a sandbox worker ended: {self._last_words()}")

    @property
    def _temporary(self) -> str:
        return os.path.dirname(self._launch.setup.scratch)

    def _execution(self, outcome: protocol.Outcome) -> Execution:
        if outcome.ending == protocol.DISK_FULL:
            raise disk_full(self._temporary)
        if outcome.status and (error := self._read(protocol.SETUP_ERROR, 1024).rstrip(b"\0")):
            raise start_failure(error, self._argv)
        regions = (protocol.STDOUT, protocol.STDERR, protocol.REPORT)
        stdout, stderr, report = map(self._read, regions, outcome.output_sizes)
        files, offset = {}, protocol.FILES
        names = self._read(protocol.NAMES, outcome.names_bytes)
        for name, size in marshal.loads(names) if names else ():
            files[name] = self._read(offset, size)
            offset += size
        return Execution(
            Ending(outcome.ending),
            outcome.status,
            stdout,
            stderr,
            report,
            outcome.cpu_seconds,
            outcome.wall_seconds,
            outcome.peak_bytes / _MB,
            files,
        )

    def stop_job(self) -> None:
        """Any thread may call this."""
        with contextlib.suppress(OSError):
            self._control.send(protocol.STOP)

    def interrupt(self) -> None:
        """Tells the worker to end its job and exit. Any thread may call this."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        try:
            self._process.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        if self._launch.on_host and self._process.returncode != 0:
            self._clear_up()
        if self._process.stderr:
            self._process.stderr.close()
        self._control.close()
        os.close(self._exchange)
        os.close(self._no_input)

    def _clear_up(self) -> None:
        leader = int.from_bytes(self._read(protocol.LEADER, 4), "little")
        if self._busy and leader > 1:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(leader, signal.SIGKILL)
        with contextlib.suppress(OSError):
            folder.empty(self._launch.setup.scratch)
            os.rmdir(self._launch.setup.scratch)

    def _receive(self) -> bytes:
        with contextlib.suppress(OSError):
            if message := self._control.recv(protocol.MESSAGE_BYTES):
                return message
        raise WorkerLostError(f"a sandbox worker ended: {self._last_words()}")

    def _last_words(self) -> str:
        try:
            _, stderr = self._process.communicate(timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return "it stopped answering"
        last_line = decode(stderr).strip().rpartition("\n")[2]
        return clip(last_line, 500) or f"status {self._process.returncode}"

    def _write(self, pieces: Iterable[bytes], offset: int) -> None:
        with open(self._exchange, "wb", closefd=False) as exchange:
            exchange.seek(offset)
            exchange.writelines(pieces)

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self._exchange, size, offset) if size else b""
