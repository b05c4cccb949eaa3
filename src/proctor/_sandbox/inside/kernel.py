"""The Linux calls that Python does not wrap."""

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)
_prctl, _syscall, _capset = _libc.prctl, _libc.syscall, _libc.capset
_prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

MS_RDONLY, MS_NOSUID, MS_NODEV, MS_REMOUNT, MS_NOATIME, MS_BIND = 1, 2, 4, 32, 1024, 4096
_MS_REC, _MNT_DETACH = 16384, 2
_CLONE_NEWUSER = 0x10000000
_AT_FDCWD = -100
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
# The same on every architecture.
_PIDFD_OPEN = 434

_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
_NO_CAPABILITIES = bytes(24)

_SECCOMP_MODE_FILTER = 2
_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_NEW_LISTENER = 8


def _checked(result: int, call: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{call}: {os.strerror(number)}")
    return result


def syscall(name: str, number: int, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments)]
    return _checked(_syscall(*words), name)


def prctl(option: int, value: int, extra: int = 0) -> None:
    _checked(_prctl(option, value, extra, 0, 0), "prctl")


# Portable builds of Python, such as conda's, lack these two in `os`.
def memory_file(name: bytes) -> int:
    return _checked(_libc.memfd_create(name, _MFD_CLOEXEC | _MFD_ALLOW_SEALING), "memfd_create")


def process_descriptor(pid: int) -> int:
    return syscall("pidfd_open", _PIDFD_OPEN, pid, 0)


def set_times(path: str, times: bytes | None) -> None:
    """`times` as a program gave them, with their marks for "now" and "leave it"."""
    _checked(_libc.utimensat(_AT_FDCWD, os.fsencode(path), times, 0), "utimensat")


def keep_capabilities(mask: int) -> None:
    _checked(_capset(_CAPABILITY_HEADER, struct.pack("6I", mask, mask, 0, 0, 0, 0)), "capset")


def leave_user_namespace() -> None:
    _checked(_libc.unshare(_CLONE_NEWUSER), "unshare")


def enter_user_namespace(descriptor: int) -> None:
    _checked(_libc.setns(descriptor, _CLONE_NEWUSER), "setns")


def bind_tree(source: str, target: str) -> None:
    """With the mounts below it, and the flags that each has."""
    words = os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(MS_BIND | _MS_REC), None
    _checked(_libc.mount(*words), f"mount {target}")


def drop_capabilities() -> None:
    _checked(_capset(_CAPABILITY_HEADER, _NO_CAPABILITIES), "capset")


def mount(kind: str, target: str, flags: int, options: str = "") -> None:
    name = kind.encode()
    result = _libc.mount(name, os.fsencode(target), name, ctypes.c_ulong(flags), options.encode())
    _checked(result, f"mount {target}")


def bind(source: str, target: str, flags: int = 0) -> None:
    for kind in (MS_BIND, MS_BIND | MS_REMOUNT | MS_NOSUID | MS_NODEV | flags):
        words = os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(kind), None
        _checked(_libc.mount(*words), f"mount {target}")


def unmount(target: str) -> None:
    _checked(_libc.umount2(os.fsencode(target), _MNT_DETACH), f"umount {target}")


class Filter:
    """A seccomp program that libseccomp compiled."""

    def __init__(self, program: bytes) -> None:
        self._code = ctypes.create_string_buffer(program)
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._code))
        self._header = ctypes.create_string_buffer(header)
        self._address = ctypes.addressof(self._header)

    def load(self) -> None:
        prctl(PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, self._address)

    def load_with_listener(self, call_number: int) -> int:
        return syscall(
            "seccomp", call_number, _SECCOMP_SET_MODE_FILTER, _SECCOMP_NEW_LISTENER, self._address
        )
