"""A sandbox made of warm workers, each kept for one toolchain and one kind of job."""

import contextlib
import socket
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from proctor._core.errors import HarnessError
from proctor._core.job import Confinement, Execution, Job, Session
from proctor._core.machine import own_cores
from proctor._core.root import Root
from proctor._core.stopping import current_stop
from proctor._sandbox.backend import Backend, Lasting
from proctor._sandbox.checks import check_job, wall_stretch
from proctor._sandbox.interpreter import Interpreter, find_interpreter
from proctor._sandbox.paths import SESSION_FILES, Access, access_for
from proctor._sandbox.session import WorkerSession
from proctor._sandbox.worker import Worker, WorkerLostError

# The toolchain, the loaded modules, the loopback, and the cores of the thread that started it.
_Kind = tuple[tuple[str, ...], tuple[str, ...], bool, frozenset[int]]
_ATTEMPTS = 3
_IDLE_PER_WORKER = 12


class WorkerPool:
    def __init__(
        self,
        backend: Backend,
        interpreter: Interpreter,
        hidden: Sequence[str],
        workers: int,
        root: Root,
    ) -> None:
        self.root = root
        self._backend, self._interpreter, self._hidden = backend, interpreter, hidden
        self._stretch = wall_stretch(workers)
        self._max_idle = _IDLE_PER_WORKER * workers
        self._lock = threading.Condition()
        # Least recently used first.
        self._idle: list[tuple[_Kind, Worker]] = []
        self._busy: set[Worker] = set()
        self._closed = False

    @cached_property
    def confinement(self) -> Confinement:
        return self._backend.confinement(self._access(()))

    @cached_property
    def user(self) -> int | None:
        return self._backend.user(self._access(self.root.readable))

    @property
    def python(self) -> str:
        return self._interpreter.executable

    def require_python(self) -> None:
        self._interpreter.require_recent()

    def run(self, job: Job) -> Execution:
        return self._run_reliably([self._rooted(job)])[0]

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        one, other = self._run_reliably([self._rooted(first), self._rooted(second)])
        return one, other

    def open_session(self, layers: Sequence[str], blueprint: Job) -> Session:
        """Its worker runs on Proctor's own Python, which need load nothing of the environment's."""
        own = find_interpreter(None)
        access = self._access((*own.readable, *self._rooted(blueprint).readable, *SESSION_FILES))
        lasting = Lasting(tuple(layers), blueprint, self.user)
        launch = self._backend.launch(access, loopback=True, lasting=lasting)
        with self._lock:
            if self._closed:
                raise HarnessError("the sandbox is closed")
            self._busy.add(worker := Worker(launch, own, blueprint.modules))
        usual = {} if self.root.image else self._interpreter.environment(launch.setup.scratch)

        def adapted(job: Job) -> Job:
            return job if job.modules else self._rooted(replace(job, env={**usual, **job.env}))

        release = partial(self._release, ((), (), True, frozenset()), worker, keep=False)
        return WorkerSession(worker, launch, adapted, self._stretch, release)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = [worker for _, worker in self._idle], []
            _interrupt([*idle, *self._busy])
        for worker in idle:
            worker.close()
        with self._lock:
            self._lock.wait_for(lambda: not self._busy)

    def _rooted(self, job: Job) -> Job:
        return job.within(self.root, self.python)

    def _run_reliably(self, jobs: list[Job]) -> list[Execution]:
        for _ in range(_ATTEMPTS - 1):
            with contextlib.suppress(WorkerLostError):
                executions = self._run(jobs)
                # A program that kills itself does so again.
                if not any(execution.was_killed for execution in executions):
                    return executions
        return self._run(jobs)

    def _run(self, jobs: list[Job]) -> list[Execution]:
        held: list[tuple[_Kind, Worker]] = []
        healthy = False
        stop = current_stop()
        stop.check()
        try:
            for job in jobs:
                check_job(job, self)
                kind = (job.readable, job.modules, job.loopback, own_cores())
                held.append((kind, self._acquire(kind)))
            workers = [worker for _, worker in held]
            with stop.calling(partial(_interrupt, workers)):
                self._start(workers, jobs)
                executions = [worker.finish() for worker in workers]
            healthy = True
        finally:
            for kind, worker in held:
                self._release(kind, worker, keep=healthy and worker.reusable)
        return executions

    def _start(self, workers: list[Worker], jobs: list[Job]) -> None:
        for worker in workers:
            worker.wait_until_ready()
        ends = socket.socketpair() if len(jobs) == 2 else (None,)
        try:
            for worker, job, end in zip(workers, jobs, ends, strict=True):
                worker.start(job, self._stretch, end)
        finally:
            for end in filter(None, ends):
                end.close()

    def _acquire(self, kind: _Kind) -> Worker:
        with self._lock:
            if self._closed:
                raise HarnessError("the sandbox is closed")
            for position in reversed(range(len(self._idle))):
                if self._idle[position][0] == kind:
                    worker = self._idle.pop(position)[1]
                    break
            else:
                readable, modules, loopback, _ = kind
                launch = self._backend.launch(self._access(readable), loopback=loopback)
                worker = Worker(launch, self._interpreter, modules)
            self._busy.add(worker)
        return worker

    def _release(self, kind: _Kind, worker: Worker, *, keep: bool) -> None:
        with self._lock:
            if keep and not self._closed:
                self._busy.discard(worker)
                self._idle.append((kind, worker))
                if len(self._idle) <= self._max_idle:
                    return
                worker = self._idle.pop(0)[1]
        try:
            worker.close()
        finally:
            with self._lock:
                self._busy.discard(worker)
                self._lock.notify_all()

    def _access(self, toolchain: Sequence[str]) -> Access:
        return access_for(self._interpreter, toolchain, self._hidden)


def _interrupt(workers: list[Worker]) -> None:
    for worker in workers:
        worker.interrupt()
