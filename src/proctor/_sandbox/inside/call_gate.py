"""Under Landlock, seccomp hands the worker those of a job's calls that Landlock cannot scope."""

import errno
import fcntl
import os
import struct

from proctor._sandbox.inside import kernel
from proctor._sandbox.inside.protocol import Setup

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTIFICATION_BYTES = 80
_CONTINUE = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_PATH_BYTES, _TIMES_BYTES = 4096, 32


def answer(listener: int, leader: int, setup: Setup) -> None:
    notification = bytearray(_NOTIFICATION_BYTES)
    try:
        fcntl.ioctl(listener, _RECEIVE, notification)
        ticket, pid, number, *arguments = struct.unpack_from("QI4xi12x4Q", notification)
        if name := dict(setup.file_calls).get(number):
            error, flags = _change_file(name, pid, arguments, setup.scratch), 0
        else:
            error = _signal_refusal(_signed(arguments[0]), leader)
            flags = 0 if error else _CONTINUE
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", ticket, 0, -error, flags))
    except FileNotFoundError:
        pass  # The caller died while it waited.


def _signal_refusal(target: int, leader: int) -> int:
    """A signal may go only to the job's own process group."""
    if target <= 0:
        return 0 if target in (0, -leader) else errno.EPERM
    try:
        return 0 if os.getpgid(target) == leader else errno.EPERM
    except ProcessLookupError:
        return errno.ESRCH


def _change_file(name: str, pid: int, arguments: list[int], scratch: str) -> int:
    """Sets a mode or the times itself, on the very file that it has found in the scratch folder."""
    if name == "chmod":
        arguments = [_AT_FDCWD, *arguments]
    elif name == "fchmod":
        arguments = [arguments[0], 0, arguments[1]]
    folder, address, value = _signed(arguments[0]), arguments[1], arguments[2]
    try:
        path = _read(pid, address, _PATH_BYTES).partition(b"\0")[0] if address else b""
        start = f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}"
        is_link = name == "utimensat" and path and arguments[3] & _AT_SYMLINK_NOFOLLOW
        place = os.path.join(os.fsencode(start), path) if address else os.fsencode(start)
        place = place.replace(b"/proc/self/", b"/proc/%d/" % pid, 1)
        fd = os.open(place, os.O_PATH | (os.O_NOFOLLOW if is_link else 0))
        try:
            held = f"/proc/self/fd/{fd}"
            if not os.readlink(held).startswith(os.path.realpath(scratch) + "/"):
                return 0 if os.path.samefile(held, scratch) else errno.EPERM
            if name == "utimensat":
                kernel.set_times(held, _read(pid, value, _TIMES_BYTES) if value else None)
            else:
                os.chmod(held, value & 0o777)
        finally:
            os.close(fd)
    except OSError as error:
        return error.errno or errno.EPERM
    except OverflowError:
        return errno.EFAULT
    return 0


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address).ljust(size, b"\0")


def _signed(argument: int) -> int:
    return int(struct.unpack("i", struct.pack("I", argument & 0xFFFFFFFF))[0])
