"""The seccomp allow-list. Any other call, today's or a later kernel's, fails with ENOSYS."""

import errno
import functools
import mmap
import os
import socket
import tempfile
from typing import Any

_ORDINARY = """
    access alarm arch_prctl brk capget capset chdir clock_getres clock_gettime clock_nanosleep close
    close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait
    epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat faccessat2
    fadvise64 fchdir fdatasync flock fork fstat fstatfs fsync ftruncate futex get_mempolicy
    getcpu getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid
    getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid
    getsockname getsockopt gettid gettimeofday getuid link linkat lseek lstat madvise membarrier
    mincore mkdir mkdirat mknod mknodat mprotect mremap msync munmap nanosleep newfstatat pause pipe
    pipe2 poll ppoll prctl pread64 preadv preadv2 pselect6 pwrite64 pwritev pwritev2 read readlink
    readlinkat readv recvfrom recvmmsg recvmsg rename renameat renameat2 restart_syscall rmdir rseq
    rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam
    sched_getscheduler sched_yield select sendfile sendmmsg sendmsg sendto set_robust_list
    set_tid_address setgid setgroups setitimer setregid setresgid setresuid setreuid setrlimit
    setsockopt setuid shutdown sigaltstack signalfd signalfd4 splice stat statfs statx symlink
    symlinkat sysinfo time timer_create timer_delete timer_getoverrun timer_gettime timer_settime
    timerfd_create timerfd_gettime timerfd_settime times umask uname unlink unlinkat vfork wait4
    waitid write writev
"""
# Harmless behind read-only mounts and a PID namespace. Elsewhere they succeed and do nothing.
_NEED_NAMESPACES = "chown fchown fchownat lchown utime utimes futimesat setsid setpgid"
# Landlock does not cover these, so there the worker makes them for the job.
FILE_CALLS = ("chmod", "fchmod", "fchmodat", "utimensat")
# The worker's own calls. A job has no capability to mount or chroot, and its network is its own.
_ONLY_IN_NAMESPACES = """
    mount umount2 chroot pidfd_open pidfd_send_signal truncate bind connect listen accept accept4
    inotify_init inotify_init1 inotify_add_watch inotify_rm_watch
"""
# Callers expect these to be missing from some file systems.
_ATTRIBUTE_CALLS = """
    getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
    removexattr lremovexattr fremovexattr
"""
_SET_ATTRIBUTE = "setxattr lsetxattr fsetxattr"
# Room for an access control list of 60 entries. No limit on the disk counts one.
_LARGEST_ATTRIBUTE = 512
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

# Whole projects and agents use these too.
_IN_SESSIONS = "fcntl tee getpriority mlock munlock sync syncfs sync_file_range readahead"
# What terminals need, from TCSETS to TIOCGPTPEER. Not TIOCSTI, which types into one.
_TERMINAL_IOCTLS = (
    *(0x5402, 0x5403, 0x5404, 0x402C542B, 0x402C542C, 0x402C542D, 0x5409, 0x540A, 0x540B, 0x540E),
    *(0x5410, 0x5411, 0x5414, 0x5422, 0x5429, 0x80045430, 0x40045431, 0x5441),
)
_CHANGE_USER = """
    chown fchown fchownat lchown setuid setgid setreuid setregid setresuid setresgid setgroups
"""
# FIOASYNC, and those that list network interfaces.
_SYSTEM_IOCTLS = (0x5452, 0x8910, 0x8912, 0x8913, 0x8915, 0x8933)
_NETLINK_AUDIT = 9
# Databases take a tiny one as a lock. No process is charged for it.
_LARGEST_SEGMENT = 64 << 10
_LARGEST_SHARED_MAPPING = 64 << 20

_INT = 0xFFFFFFFF
_NEW_NAMESPACE_OR_SIBLING = 0x7E020000 | 0x8000
# Locks and descriptor flags, but not F_SETOWN or leases, which send signals.
_FCNTLS = (*range(8), 36, 37, 38, 1030, 1032, 1034)
# TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTLS = (0x5401, 0x802C542A, 0x540F, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_SOCKET_TYPE = 0xF
_TCP_AND_UDP = (
    *((socket.SOCK_STREAM, protocol) for protocol in (0, socket.IPPROTO_TCP)),
    *((socket.SOCK_DGRAM, protocol) for protocol in (0, socket.IPPROTO_UDP)),
)


class _Policy:
    def __init__(self, faked: str = "", *, has_attributes: bool = False) -> None:
        # Imported here because it raises when the system's libseccomp is missing.
        import pyseccomp

        self.seccomp: Any = pyseccomp
        self._filter = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.ENOSYS))
        self._filter.set_attr(pyseccomp.Attr.ACT_BADARCH, pyseccomp.KILL_PROCESS)
        self._faked = faked.split()
        self.fail(0, faked)
        if has_attributes:
            self.allow(_ATTRIBUTE_CALLS)
            self.allow(_SET_ATTRIBUTE, (3, (1 << 64) - _LARGEST_ATTRIBUTE, 0))
        else:
            self.fail(errno.EOPNOTSUPP, f"{_ATTRIBUTE_CALLS} {_SET_ATTRIBUTE}")

    def add(self, action: int, names: str, *conditions: tuple[int, int, int]) -> None:
        """Each condition is an argument's position, a mask, and the masked value."""
        library = self.seccomp
        tests = [library.Arg(at, library.MASKED_EQ, mask, value) for at, mask, value in conditions]
        for name in names.split():
            if (number := self.number(name)) >= 0:
                self._filter.add_rule(action, number, *tests)

    def allow(self, names: str, *conditions: tuple[int, int, int]) -> None:
        real = " ".join(name for name in names.split() if name not in self._faked)
        self.add(self.seccomp.ALLOW, real, *conditions)

    def fail(self, error: int, names: str, *conditions: tuple[int, int, int]) -> None:
        self.add(self.seccomp.ERRNO(error), names, *conditions)

    def number(self, name: str) -> int:
        return int(self.seccomp.resolve_syscall(self.seccomp.Arch.NATIVE, name))

    def compile(self) -> bytes:
        with tempfile.TemporaryFile() as file:
            self._filter.export_bpf(file)
            file.seek(0)
            return file.read()


def _common(policy: _Policy) -> _Policy:
    policy.allow(_ORDINARY)
    policy.fail(errno.EOPNOTSUPP, "fallocate")
    policy.fail(0, "setpriority sched_setscheduler sched_setparam sched_setaffinity")
    policy.allow("clone", (0, _NEW_NAMESPACE_OR_SIBLING, 0))
    policy.allow("prlimit64", (0, _INT, 0))
    # Shared anonymous memory can be held without being resident in any process.
    policy.allow("mmap", (3, mmap.MAP_SHARED, 0))
    policy.allow("mmap", (3, mmap.MAP_ANONYMOUS, 0))
    for command in _FCNTLS:
        policy.allow("fcntl", (1, _INT, command))
    for request in _IOCTLS:
        policy.allow("ioctl", (1, _INT, request))
    # Not datagrams: such a pair could still send to any socket's path.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        policy.allow("socketpair", (0, _INT, socket.AF_UNIX), (1, _SOCKET_TYPE, kind))
    return policy


@functools.cache
def namespace_filter(*, loopback: bool) -> bytes:
    return _in_namespaces(_common(_Policy()), loopback=loopback).compile()


@functools.cache
def session_filter() -> bytes:
    return _in_sessions(_Policy()).compile()


@functools.cache
def system_filter(*, one_id: bool) -> bytes:
    """With one id, the calls that would need another succeed and do nothing."""
    policy = _in_sessions(_Policy(faked=_CHANGE_USER * one_id, has_attributes=not one_id))
    # Only the worker has the capability that `setns` needs.
    policy.allow("setfsuid setfsgid setns shmat shmdt shmctl")
    policy.allow("shmget", (1, (1 << 64) - _LARGEST_SEGMENT, 0))
    for request in _SYSTEM_IOCTLS:
        policy.allow("ioctl", (1, _INT, request))
    # PAM goes on without the audit log only after this error.
    audit = (0, _INT, socket.AF_NETLINK), (2, _INT, _NETLINK_AUDIT)
    policy.fail(errno.EPROTONOSUPPORT, "socket", *audit)
    return policy.compile()


def _in_sessions(policy: _Policy) -> _Policy:
    policy = _in_namespaces(_common(policy), loopback=True)
    policy.allow(_IN_SESSIONS)
    for request in _TERMINAL_IOCTLS:
        policy.allow("ioctl", (1, _INT, request))
    policy.allow("mmap", (1, (1 << 64) - _LARGEST_SHARED_MAPPING, 0))
    policy.allow("socketpair", (0, _INT, socket.AF_UNIX))
    # To list its own interfaces, as a look-up of `localhost` may.
    policy.allow("socket", (0, _INT, socket.AF_NETLINK), (2, _INT, socket.NETLINK_ROUTE))
    return policy


def _in_namespaces(policy: _Policy, *, loopback: bool) -> _Policy:
    policy.allow(f"open openat {_NEED_NAMESPACES} {_ONLY_IN_NAMESPACES} {_SIGNALS}")
    policy.allow(" ".join(FILE_CALLS))
    policy.allow("socket", (0, _INT, socket.AF_UNIX))
    for family in (socket.AF_INET, socket.AF_INET6) if loopback else ():
        for kind, protocol in _TCP_AND_UDP:
            policy.allow("socket", (0, _INT, family), (1, _SOCKET_TYPE, kind), (2, _INT, protocol))
    return policy


@functools.cache
def landlock_filter(*, covers_truncate: bool, scopes_signals: bool) -> bytes:
    policy = _common(_Policy())
    policy.fail(0, _NEED_NAMESPACES)
    policy.add(policy.seccomp.NOTIFY, " ".join(FILE_CALLS))
    # An error that nothing else gives, by which a failure is traced to the sandbox.
    policy.fail(errno.EPROTONOSUPPORT, "socket")
    policy.add(policy.seccomp.ALLOW if scopes_signals else policy.seccomp.NOTIFY, _SIGNALS)
    if covers_truncate:
        policy.allow("open openat truncate")
        return policy.compile()
    # Opening with O_TRUNC empties a file even when it is opened only to be read.
    for name, flags in (("open", 1), ("openat", 2)):
        policy.allow(name, (flags, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            policy.allow(name, (flags, os.O_ACCMODE, mode))
    return policy.compile()


@functools.cache
def number_of(name: str) -> int:
    return _Policy().number(name)
