"""`--sandbox none`: limits and a scratch folder, and nothing that stops a hostile program."""

import contextlib
import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

import psutil

from proctor._core.errors import HarnessError, SetupError
from proctor._core.job import Confinement, Ending, Execution, Job, Limits, Session
from proctor._core.root import Root
from proctor._core.stopping import Stop, current_stop
from proctor._sandbox.checks import (
    check_job,
    check_room,
    start_failure,
    wall_stretch,
    with_backstop_named,
)
from proctor._sandbox.inside.folder import copy_layers, link
from proctor._sandbox.interpreter import INSIDE, Interpreter, module_name

_MB = 1 << 20
_CHECK_SECONDS = 0.02
# A job that has had the CPU so lately may only be waiting for a core.
_LONGEST_QUEUE_SECONDS = 0.25
_LAUNCHER = (str(INSIDE / "protocol.py"), str(INSIDE / "launcher.py"))


class Unconfined:
    user = None
    confinement = Confinement(
        "none",
        ("python -I", "limits on CPU time, memory and output", "a scan of Python imports"),
        (
            "a job can read and change your files",
            "a job can use the network, signal your processes and outlive the run",
            "Python's hash seed is not fixed",
        ),
    )

    def __init__(self, interpreter: Interpreter, workers: int, root: Root) -> None:
        self.python, self.root = interpreter.executable, root
        self._interpreter = interpreter
        self._stretch = wall_stretch(workers)
        self._closed = threading.Event()

    def require_python(self) -> None:
        self._interpreter.require_recent()

    def run(self, job: Job) -> Execution:
        return self._run(job, None, current_stop())

    def open_session(self, layers: Sequence[str], blueprint: Job) -> Session:
        return _Session(self, layers)

    def _run(
        self, job: Job, channel: socket.socket | None, stop: Stop, home: str | None = None
    ) -> Execution:
        job = job.within(self.root, self.python)
        with contextlib.ExitStack() as stack:
            if channel:
                stack.enter_context(channel)
            stop.check()
            check_job(job, self)
            scratch = Path(home or stack.enter_context(_temporary_folder()))
            _write(scratch, job)
            files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(4)]
            process = self._start(job, scratch, files, channel)
            if channel:
                channel.close()
            execution = self._supervise(process, job.limits, files, stop)
            stdout, stderr, report, setup_error = (_read(file, job.limits) for file in files)
            if setup_error:
                raise start_failure(setup_error, job.argv)
            fetched = _fetch(scratch, job)
            execution = replace(execution, stdout=stdout, stderr=stderr, report=report)
            check_room(execution, job.limits, str(scratch.parent))
        return with_backstop_named(replace(execution, files=fetched))

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        one, other = socket.socketpair()
        stop = current_stop()
        with ThreadPoolExecutor(1) as beside:
            pending = beside.submit(self._run, second, other, stop)
            return self._run(first, one, stop), pending.result()

    def close(self) -> None:
        self._closed.set()

    def _start(
        self, job: Job, scratch: Path, files: Sequence[IO[bytes]], channel: socket.socket | None
    ) -> psutil.Popen:
        stdout, stderr, report, setup_errors = (file.fileno() for file in files)
        streams = [report, channel.fileno()] if channel else [report]
        entry = module_name(job.modules[-1]) if job.modules else None
        argument = (streams, setup_errors, job.limits.cpu_seconds, job.argv, entry, job.payload)
        env = self._interpreter.environment(str(scratch))
        env |= {name: value.replace("{scratch}", str(scratch)) for name, value in job.env.items()}
        with tempfile.TemporaryFile() as handed, tempfile.TemporaryFile() as stdin:
            handed.write(self._interpreter.host.hand_over([*job.modules, *_LAUNCHER], argument))
            stdin.writelines(job.stdin_pieces())
            for file in (handed, stdin):
                file.seek(0)
            return psutil.Popen(
                self._interpreter.host.command(handed.fileno(), "-I", "-B", "-X", "utf8"),
                env=env,
                cwd=scratch,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=(handed.fileno(), setup_errors, *streams),
                start_new_session=True,
            )

    def _supervise(
        self, process: psutil.Popen, limits: Limits, files: Sequence[IO[bytes]], stop: Stop
    ) -> Execution:
        started = checked = advanced = time.monotonic()
        cpu = peak = idle = 0.0
        status: int | None = None
        try:
            while not self._closed.is_set():
                with contextlib.suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    if (used := sum(sum(member.cpu_times()[:4]) for member in family)) > cpu:
                        cpu, advanced = used, time.monotonic()
                    peak = max(peak, sum(member.memory_info().rss for member in family) / _MB)
                with contextlib.suppress(psutil.TimeoutExpired):
                    status = process.wait(_CHECK_SECONDS)
                stop.check()
                before, checked = checked, time.monotonic()
                idle += checked - before if checked - advanced > _LONGEST_QUEUE_SECONDS else 0
                wall = checked - started
                printed = sum(os.fstat(file.fileno()).st_size for file in files) / _MB
                ending = _ending(limits, cpu, (idle + cpu) / self._stretch, peak, printed, status)
                if ending:
                    return Execution(ending, abs(status or 0), b"", b"", b"", cpu, wall, peak)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        raise HarnessError("the sandbox is closed")


class _Session:
    def __init__(self, sandbox: Unconfined, layers: Sequence[str]) -> None:
        self._sandbox, self._folder = sandbox, _temporary_folder()
        self.home, self.close = self._folder.name, self._folder.cleanup
        copy_layers(tuple(layers), self.home, None)

    def run(self, job: Job) -> Execution:
        return self._sandbox._run(job, None, current_stop(), self.home)

    def stop(self) -> None:
        raise SetupError("Only a sandbox can stop a job.")

    def listen(self, port: int) -> socket.socket:
        raise SetupError("A workspace has a network of its own only under bubblewrap.")


def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="proctor-", ignore_cleanup_errors=True)


def _ending(
    limits: Limits, cpu: float, wall: float, peak: float, printed: float, status: int | None
) -> Ending | None:
    conditions = {
        Ending.OUTPUT_LIMIT: printed > limits.output_mb,
        Ending.MEMORY_LIMIT: peak > limits.memory_mb,
        Ending.CPU_LIMIT: cpu > limits.cpu_seconds,
        Ending.SIGNALLED: status is not None and status < 0,
        Ending.EXITED: status is not None,
        Ending.WALL_LIMIT: wall > (limits.wall_seconds or 2 * limits.cpu_seconds),
    }
    return next((ending for ending, holds in conditions.items() if holds), None)


def _write(scratch: Path, job: Job) -> None:
    for name, content in job.files.items():
        path = scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o755)
    link({str(scratch / name): target for name, target in job.links.items()})


def _read(file: IO[bytes], limits: Limits) -> bytes:
    file.seek(0)
    return file.read(limits.output_mb * _MB)


def _fetch(scratch: Path, job: Job) -> dict[str, bytes]:
    paths = scratch.rglob("*") if job.fetch else ()
    named = {str(p.relative_to(scratch)): p for p in paths if p.is_file() and not p.is_symlink()}
    return {
        name: path.read_bytes()
        for name, path in named.items()
        if any(name == pattern or fnmatchcase(name, pattern) for pattern in job.fetch)
    }
