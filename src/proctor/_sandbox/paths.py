"""Which files a job may read."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

from proctor._sandbox.interpreter import PACKAGE, Interpreter

NOBODY = 65534

# Not all of /usr: containers keep their project in /usr/src.
_SYSTEM = (
    "/bin",
    "/lib*",
    "/usr/bin",
    "/usr/include",
    "/usr/lib*",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib*",
    "/nix/store",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/java*",
    "/etc/ld.so.cache",
    "/etc/python3*",
    "/etc/ssl/openssl.cnf",
)
# What whole projects also expect of a machine. None holds anything of the user's.
SESSION_FILES = (
    *("/sbin", "/usr/sbin", "/etc/R", "/etc/perl", "/etc/php", "/etc/ssl/certs", "/etc/terminfo"),
    *("/etc/mime.types", "/etc/os-release", "/etc/protocols", "/etc/services"),
    *("/etc/debian_version", "/etc/lsb-release"),
)
# Installed packages that ship benchmarks with their solutions.
_ANSWER_PACKAGES = ("proctor", "human_eval", "evalplus", "inferencebench_code")
_MAX_LINKS = 40


@dataclass(frozen=True)
class Access:
    readable: tuple[str, ...]
    # Real paths beneath the readable ones that must stay out of reach.
    hidden: tuple[str, ...]


def access_for(interpreter: Interpreter, toolchain: Sequence[str], hidden: Sequence[str]) -> Access:
    system = [path for pattern in _SYSTEM for path in glob(pattern)]
    pythons = (*interpreter.readable, *interpreter.host.readable)
    wanted = [os.path.abspath(path) for path in (*system, *pythons, *toolchain)]
    readable = _outermost(hop for path in wanted if os.path.exists(path) for hop in _hops(path))
    packages = {*interpreter.packages, *interpreter.host.packages}
    answers = [os.path.join(at, name) for at in packages for name in _ANSWER_PACKAGES]
    secrets = map(os.path.realpath, (str(PACKAGE), *filter(os.path.exists, answers), *hidden))
    exposed = _outermost(path for path in secrets if any(beneath(path, root) for root in readable))
    for path in exposed:
        # A run's folder may be yet to come, and only what exists can be hidden.
        if not os.path.exists(path):
            os.makedirs(path, exist_ok=True)
    return Access(readable, exposed)


def is_of_the_system(path: str) -> bool:
    return any(fnmatchcase(path, p) or fnmatchcase(path, f"{p}/*") for p in (*_SYSTEM, "/usr"))


def beneath(path: str, root: str) -> bool:
    return path == root or path.startswith(root.rstrip("/") + "/")


def _outermost(paths: Iterable[str]) -> tuple[str, ...]:
    kept: list[str] = []
    for path in sorted(set(paths)):
        if not any(beneath(path, root) for root in kept):
            kept.append(path)
    return tuple(kept)


def _hops(path: str) -> Iterator[str]:
    """Every name on the way from a link to its file."""
    for _ in range(_MAX_LINKS):
        yield path
        if not os.path.islink(path):
            break
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.normpath(os.path.join(folder, os.readlink(path)))
    yield os.path.realpath(path)


def job_user(paths: Iterable[str]) -> int | None:
    """`nobody`, when Proctor is root and that user can still reach these paths."""
    if os.geteuid() != 0 or not has_capabilities("SETUID", "SETGID", "CHOWN", "KILL", "DAC"):
        return None
    ranges = (line.split() for line in Path("/proc/self/uid_map").read_text().splitlines())
    if not any(int(first) <= NOBODY < int(first) + int(count) for first, _, count in ranges):
        return None
    return NOBODY if all(map(_open_to_others, paths)) else None


def has_capabilities(*names: str) -> bool:
    bits = {"CHOWN": 0, "DAC": 1, "KILL": 5, "SETGID": 6, "SETUID": 7, "PTRACE": 19, "ADMIN": 21}
    status = Path("/proc/self/status").read_text(errors="replace")
    effective = int(status.partition("CapEff:")[2].split()[0], 16)
    return all(effective >> bits[name] & 1 for name in names)


def _open_to_others(path: str) -> bool:
    mode = os.stat(path).st_mode
    needed = stat.S_IROTH | stat.S_IXOTH if mode & stat.S_IXUSR else stat.S_IROTH
    return mode & needed == needed
