"""What a Linux back end gives the pool."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from proctor._core.job import Confinement, Job, Limits
from proctor._sandbox.inside.protocol import Setup
from proctor._sandbox.paths import Access

MAX_THREADS = 2048
_FILES_PER_MB, _LEAST_FILES = 40, 10_000


@dataclass(frozen=True)
class Lasting:
    """What makes a worker a session."""

    layers: tuple[str, ...]
    blueprint: Job
    # The layers' owner, and so the jobs' user.
    user: int | None

    @property
    def room(self) -> tuple[int, int]:
        return self.blueprint.limits.disk_mb << 20, most_files(self.blueprint.limits)


@dataclass(frozen=True)
class Launch:
    # What comes before the interpreter on the worker's command line.
    wrapper: tuple[str, ...]
    setup: Setup
    # With no namespace to end, Proctor itself must clear up after a worker that was killed.
    on_host: bool = False
    # Descriptors that the wrapper reads. They are closed once it has started.
    handed: tuple[int, ...] = ()


class Backend(Protocol):
    def confinement(self, access: Access) -> Confinement: ...

    def user(self, access: Access) -> int | None: ...

    def launch(
        self, access: Access, *, loopback: bool, lasting: Lasting | None = None
    ) -> Launch: ...


def most_files(limits: Limits) -> int:
    return max(limits.disk_mb * _FILES_PER_MB, _LEAST_FILES)


def base_setup(scratch: str, seccomp: bytes, user: int | None) -> Setup:
    cores = os.cpu_count() or 1
    # The kernel counts all of a user's threads, wherever they run.
    running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    return Setup(
        scratch,
        seccomp,
        user,
        max_processes=max(128, 2 * cores),
        max_threads=MAX_THREADS,
        task_ceiling=running + 4 * MAX_THREADS + 128 * cores,
    )
