"""What a job's processes are using, from /proc."""

import os
from collections.abc import Iterator
from typing import NamedTuple

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# Places in /proc/PID/stat, counted from the field after the name.
_TIMES, _THREADS, _RESIDENT = slice(11, 15), 17, 21


class Usage(NamedTuple):
    cpu_seconds: float
    resident_bytes: int
    threads: int
    # Whether any thread is running, or only lacks a core.
    is_working: bool


def measure(pids: list[int], memory_limit: int) -> Usage:
    ticks = threads = 0
    is_working = False
    resident = {}
    for pid in pids:
        if not (fields := _stat(f"/proc/{pid}")):
            continue
        ticks += sum(map(int, fields[_TIMES]))
        threads += int(fields[_THREADS])
        resident[pid] = int(fields[_RESIDENT]) * _PAGE_BYTES or _resident_in_threads(pid)
        is_working = is_working or any(each[0] == b"R" for each in _thread_stats(pid, fields))
    total = sum(resident.values())
    if total > memory_limit and len(resident) > 1:
        # Forks share pages. Counting each page once is slower, so it waits until it matters.
        total = sum(_proportional(pid, size) for pid, size in resident.items())
        if total > memory_limit:
            # A fork or an exit in mid-count changes the shares, and a page is then counted twice.
            total = min(total, sum(_proportional(pid, size) for pid, size in resident.items()))
    return Usage(ticks / _TICKS_PER_SECOND, total, threads, is_working)


def _thread_stats(pid: int, own: list[bytes] | None = None) -> Iterator[list[bytes]]:
    """The latest thread first."""
    if own and own[_THREADS] == b"1":
        yield own
        return
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return
    yield from filter(None, (_stat(f"/proc/{pid}/task/{thread}") for thread in reversed(threads)))


def _resident_in_threads(pid: int) -> int:
    """A process whose first thread has exited reports its memory only through the others."""
    return (
        next(filter(None, (int(each[_RESIDENT]) for each in _thread_stats(pid))), 0) * _PAGE_BYTES
    )


def _proportional(pid: int, resident: int) -> int:
    for line in _read(f"/proc/{pid}/smaps_rollup").splitlines():
        if line.startswith(b"Pss:"):
            return int(line.split()[1]) * 1024
    still_there = _stat(f"/proc/{pid}")
    return resident if still_there and still_there[0] != b"Z" else _resident_in_threads(pid)


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""
