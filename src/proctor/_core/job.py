"""What a sandbox runs, and how the run ended."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from socket import socket
from typing import Protocol

from proctor._core.root import Root

# Descriptors that a job has beside its standard streams.
REPORT_FD = 3
CHANNEL_FD = 4
# The /etc/hosts that a job sees.
LOCAL_NAMES = b"127.0.0.1 localhost sandbox\n::1 localhost\n"
_SIGKILL = 9


@dataclass(frozen=True)
class Limits:
    """For all of a job's processes together."""

    cpu_seconds: float = 5.0
    memory_mb: int = 2048
    output_mb: int = 16
    # Beside the files that it is given. It may make 40 files for each megabyte.
    disk_mb: int = 256
    # Its CPU time and its idle time together, but not its wait for a core. None means twice
    # `cpu_seconds`.
    wall_seconds: float | None = None
    # The hosts that a workspace may reach. With None, it has no way out at all.
    network: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Job:
    """A program in an empty scratch folder, which is its working folder, HOME and TMPDIR.

    `{scratch}` in a value of `env` stands for that folder's absolute path.
    """

    # argv[0] is an absolute path, a name on the job's PATH, or "./name" among `files`.
    argv: tuple[str, ...] = ()
    # Relative paths. Every file is executable.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # A function gives a long input piece by piece. It is called again if the job is.
    stdin: bytes | Callable[[], Iterable[bytes]] = b""
    env: Mapping[str, str] = field(default_factory=dict)
    limits: Limits = Limits()
    # Files and folders that it may read and execute, beside the system's programs and libraries.
    # Workers are kept warm for each distinct value, so use the same one for a toolchain's jobs.
    readable: tuple[str, ...] = ()
    # Regular files in the scratch folder to hand back, by name or pattern. `*` also matches "/".
    fetch: tuple[str, ...] = ()
    # In place of `argv`: Python files that a warm interpreter has already loaded, in order.
    # Proctor's own keep their dotted names. A fork of it calls the last one's `main(payload)`.
    modules: tuple[str, ...] = ()
    payload: bytes = b""
    # The modules only judge data, so Proctor's own Python may stand in where the task has none.
    any_python: bool = False
    # It may listen and connect on a loopback of its own, where the back end has one.
    loopback: bool = False
    # Links in the scratch folder, by relative path, to what it may read. `files` come first.
    links: Mapping[str, str] = field(default_factory=dict)

    # In a session: files that are read-only from this job on, where the back end can do that.
    sealed: tuple[str, ...] = ()
    # In a system: the user, the group and further groups to run as. Empty means root.
    ids: tuple[int, ...] = ()

    def within(self, root: Root, python: str) -> "Job":
        if not root.readable:
            return self
        env, links = root.variables(dict(self.env), python), {**self.links, **dict(root.links)}
        return replace(self, env=env, readable=(*self.readable, *root.readable), links=links)

    def stdin_pieces(self) -> Iterable[bytes]:
        return self.stdin() if callable(self.stdin) else [self.stdin]


class Ending(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    CPU_LIMIT = "cpu_limit"
    WALL_LIMIT = "wall_limit"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    DISK_LIMIT = "disk_limit"
    PROCESS_LIMIT = "process_limit"


@dataclass(frozen=True)
class Execution:
    ending: Ending
    # The exit status, or the signal's number.
    status: int
    stdout: bytes = b""
    stderr: bytes = b""
    # What the job wrote to REPORT_FD.
    report: bytes = b""
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def succeeded(self) -> bool:
        return self.ending is Ending.EXITED and self.status == 0

    @property
    def was_killed(self) -> bool:
        """By SIGKILL, and not for a limit: perhaps by the kernel's OOM killer, or an operator."""
        return self.ending is Ending.SIGNALLED and self.status == _SIGKILL


@dataclass(frozen=True)
class Confinement:
    """What a sandbox really enforces on this machine."""

    backend: str
    enforced: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()


class Session(Protocol):
    """Jobs, one at a time, whose scratch folder lasts. None is ever run a second time."""

    @property
    def home(self) -> str:
        """The scratch folder, as its jobs see it."""

    def run(self, job: Job) -> Execution:
        """The only `modules` are those of `open_session`. A job's `readable` has no effect."""

    def stop(self) -> None:
        """From another thread: ends the job that is running, as its wall limit would."""

    def listen(self, port: int) -> socket:
        """A listener on its loopback, for Proctor to accept on. Raises SetupError with none."""

    def close(self) -> None: ...


class Sandbox(Protocol):
    """Safe to call from several threads. A failure to set a job up raises HarnessError."""

    @property
    def confinement(self) -> Confinement: ...

    @property
    def python(self) -> str:
        """The interpreter whose packages jobs may import. Every job can read it."""

    @property
    def root(self) -> Root: ...

    @property
    def user(self) -> int | None:
        """Whom jobs run as, where that is not Proctor's own user."""

    def require_python(self) -> None:
        """Raises SetupError where `python` is missing, or too old to load a job's `modules`."""

    def run(self, job: Job) -> Execution: ...

    def run_pair(self, first: Job, second: Job) -> tuple[Execution, Execution]:
        """Runs both at once, confined apart, with a stream socket between their CHANNEL_FDs."""

    def open_session(self, layers: Sequence[str], blueprint: Job) -> Session:
        """Its scratch folder starts as these folders, the last on top. They belong to `user`.

        `blueprint` gives what it may read, the modules that it loads, and the limit on its disk.
        """

    def close(self) -> None: ...
