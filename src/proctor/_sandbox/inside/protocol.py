"""How Proctor and a worker exchange a job.

Short messages travel over a socket. A job's content travels in one sparse memory file, which the
worker never reads: a fork inherits its parent's heap, and would find earlier jobs there. Its
standard input is a file of its own, whose descriptor comes with the order.
"""

from typing import NamedTuple

MARSHAL_VERSION = 4
MESSAGE_BYTES = 1 << 17

# Where each part lies in the memory file. A job writes its set-up error under its file size limit.
LEADER, SETUP_ERROR = 0, 8
PROGRAM, STDOUT, STDERR, REPORT, FILES, NAMES = (n << 36 for n in range(1, 7))

# In place of an order, and before a port's number.
LISTEN = b"listen "
# Ends the job that is running, if one is.
STOP = b"stop"
# How many ids a whole system has.
USERS = 65_536

NO_SUCH_PROGRAM = b"no such program"
# An ending that is the machine's doing.
DISK_FULL = "disk_full"


# A virtual environment's program, and the modules that need its packages, each with its code.
Late = tuple[str, list[tuple[str, object]]]


class Setup(NamedTuple):
    """What a worker is told once, when it starts."""

    scratch: str
    seccomp: bytes
    # The user that jobs run as, when it is not the worker's own.
    user: int | None
    max_processes: int
    max_threads: int
    # A kernel-enforced ceiling, far above those two, in case the supervisor falls behind.
    task_ceiling: int
    # Inside bubblewrap: links to make in each new /tmp, as (link, target).
    links: tuple[tuple[str, str], ...] = ()
    loopback: bool = False
    # Where the worker sees the image that is each job's root.
    root: str = ""
    # Under Landlock: its ABI, what may be read and run, and what may only be listed.
    landlock_abi: int = 0
    readable: tuple[str, ...] = ()
    listable: tuple[str, ...] = ()
    # The number of seccomp's own call, and of those that the worker makes for a job, by name.
    seccomp_call: int = 0
    file_calls: tuple[tuple[int, str], ...] = ()
    # A session's scratch folder lasts. It starts as these folders, the last on top.
    layers: tuple[str, ...] = ()
    # How many bytes and files may be added to them. None for a worker of single jobs.
    room: tuple[int, int] | None = None
    # Of a whole system, whose root is `user`: each path whose user, group or mode must be set.
    # It sees what is `readable`, and its `links` are mounts in the scratch folder.
    owners: tuple[tuple[str, int, int, int], ...] | None = None


class Order(NamedTuple):
    warm: bool
    # The contents of its files follow these bytes.
    program_bytes: int
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    output_bytes: int
    disk_bytes: int
    max_files: int
    fetch: tuple[str, ...]


class Outcome(NamedTuple):
    ending: str
    status: int
    output_sizes: tuple[int, ...]
    # The length of the list of fetched files' names and sizes, which no message could hold.
    names_bytes: int
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    # False when the worker can only be sure of a clean slate by ending.
    reusable: bool
