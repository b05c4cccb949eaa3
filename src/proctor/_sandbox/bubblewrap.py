"""The back end that gives each worker its own mounts, processes, IPC and network."""

import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain

from proctor._core.errors import HarnessError
from proctor._core.job import LOCAL_NAMES, Confinement
from proctor._sandbox import syscalls
from proctor._sandbox.backend import Lasting, Launch, base_setup
from proctor._sandbox.input_file import input_file
from proctor._sandbox.inside.session_jail import DISK, LAYERS
from proctor._sandbox.paths import Access, beneath, has_capabilities, job_user

SCRATCH = "/tmp/.scratch"
# A session's. Tools pass over what lies in a folder whose name starts with a dot.
HOME = "/workspace"
_IMAGE = "/.image"
# /tmp is replaced between jobs, so a toolchain from the host's /tmp is mounted here and linked.
_ASIDE = "/.host"
_NAMESPACES = "--unshare-pid --unshare-ipc --unshare-net --unshare-uts --unshare-cgroup-try"
# /dev/full reads as /dev/zero does, but cannot be mapped as memory that no process is charged for.
_DEVICES = {"null": "null", "zero": "full", "random": "random", "urandom": "urandom"}
_LINKS = {
    "/dev/shm": "/tmp",
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}
_TO_CHANGE_USER = ("SETUID", "SETGID", "KILL", "DAC_OVERRIDE", "SYS_PTRACE")
# An overlay copies files with the rights of whoever mounted it.
_TO_OVERLAY = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID")


class Bubblewrap:
    def __init__(self, image_root: str | None = None) -> None:
        self._image_root = image_root
        program = shutil.which("bwrap")
        if program is None:
            raise HarnessError("bwrap is not installed")
        self._program = program
        self._privileged = os.geteuid() == 0 and has_capabilities("ADMIN", "PTRACE")

    def confinement(self, access: Access) -> Confinement:
        enforced = [
            "private mounts with a read-only toolchain",
            "a size-capped scratch folder",
            "private processes, IPC and network",
            "a seccomp allow-list",
            "no capabilities",
            "limits on CPU time, memory, output and processes",
        ]
        if self.user(access) is not None:
            enforced.append("an unprivileged user")
        return Confinement("bubblewrap", tuple(enforced))

    def launch(self, access: Access, *, loopback: bool, lasting: Lasting | None = None) -> Launch:
        user = lasting.user if lasting else self.user(access)
        links, wrapper = links_for(access), self._start()
        if not self._privileged:
            wrapper.append("--unshare-user")
        wrapper += ["--cap-drop", "ALL"]
        for capability in ("SYS_ADMIN", *(_TO_CHANGE_USER if user is not None else ())):
            wrapper += ["--cap-add", f"CAP_{capability}"]
        wrapper += chain(*mounts(access, links), *kernel_folders(""))
        setup = base_setup(SCRATCH, syscalls.namespace_filter(loopback=loopback), user)
        setup = setup._replace(links=tuple(links.items()), loopback=loopback)
        if self._image_root:
            wrapper += ["--cap-add", "CAP_SYS_CHROOT"]
            wrapper += chain(*_image_mounts(self._image_root), *kernel_folders(_IMAGE))
            setup = setup._replace(links=(), root=_IMAGE)
        files = {"/etc/hosts": LOCAL_NAMES}
        if lasting:
            layers = tuple(f"{LAYERS}/{number}" for number in range(len(lasting.layers)))
            wrapper += chain(*_session_mounts(zip(lasting.layers, layers, strict=True), setup.root))
            files |= _accounts(os.getuid() if user is None else user)
            seccomp = syscalls.session_filter()
            setup = setup._replace(scratch=HOME, layers=layers, room=lasting.room, seccomp=seccomp)
        handed = {path: input_file([content]) for path, content in files.items()}
        wrapper += chain(*(("--file", str(fd), path) for path, fd in handed.items()))
        wrapper += ["--remount-ro", "/", "--chdir", "/", "--"]
        return Launch(tuple(wrapper), setup, handed=tuple(handed.values()))

    def user(self, access: Access) -> int | None:
        needed = () if self._image_root else access.readable
        return job_user(needed) if self._privileged else None

    def _start(self) -> list[str]:
        return [self._program, *_NAMESPACES.split(), "--hostname", "sandbox", "--as-pid-1"]


def links_for(access: Access) -> dict[str, str]:
    names = {path.split("/")[2] for path in access.readable if path.startswith("/tmp/")}
    return {f"/tmp/{name}": f"{_ASIDE}/tmp/{name}" for name in names}


def mounts(access: Access, links: dict[str, str]) -> Iterator[tuple[str, ...]]:
    # Left to itself, bwrap makes some parent folders private to the worker's user.
    parents = {os.path.dirname(_inside(path)) for path in access.readable}
    for folder in sorted({"/etc", "/tmp", *parents} - {"/"}):
        yield "--dir", folder
    for path in access.readable:
        if os.path.islink(path):
            yield "--symlink", os.path.realpath(path), _inside(path)
        else:
            yield "--ro-bind", path, _inside(path)
    for path in _aliases(access):
        if os.path.isdir(path):
            yield "--tmpfs", _inside(path), "--remount-ro", _inside(path)
        else:
            yield "--ro-bind", "/dev/null", _inside(path)
    for link, target in links.items():
        yield "--symlink", target, link


def _session_mounts(layers: Iterable[tuple[str, str]], root: str) -> Iterator[tuple[str, ...]]:
    yield tuple(word for name in _TO_OVERLAY for word in ("--cap-add", f"CAP_{name}"))
    yield "--dir", DISK, "--dir", root + HOME
    yield from terminal_mounts(root)
    for source, place in layers:
        yield "--ro-bind", source, place


def terminal_mounts(root: str) -> Iterator[tuple[str, ...]]:
    yield "--dir", f"{root}/dev/pts", "--symlink", "pts/ptmx", f"{root}/dev/ptmx"
    yield "--dev-bind", "/dev/tty", f"{root}/dev/tty"


def _accounts(user: int) -> dict[str, bytes]:
    """Many programs look their user up."""
    return {
        "/etc/passwd": f"user:x:{user}:{user}::{HOME}:/bin/bash\n".encode(),
        "/etc/group": f"user:x:{user}:\n".encode(),
    }


def _image_mounts(root: str) -> Iterator[tuple[str, ...]]:
    """Entry by entry, as a mount would follow the image's links while they lead to the host."""
    yield "--dir", _IMAGE, "--dir", f"{_IMAGE}/tmp"
    for entry in os.scandir(root):
        if entry.name in ("dev", "proc", "tmp"):
            continue
        if entry.is_symlink():
            yield "--symlink", os.readlink(entry), f"{_IMAGE}/{entry.name}"
        else:
            yield "--ro-bind", entry.path, f"{_IMAGE}/{entry.name}"


def kernel_folders(root: str) -> Iterator[tuple[str, ...]]:
    yield "--dir", f"{root}/dev"
    for name, source in _DEVICES.items():
        yield "--dev-bind", f"/dev/{source}", f"{root}/dev/{name}"
    for link, target in _LINKS.items():
        yield "--symlink", target, root + link
    yield "--proc", f"{root}/proc", "--remount-ro", f"{root}/proc"


def _aliases(access: Access) -> Iterator[str]:
    """Each place where a hidden path appears, since a folder may be mounted under two names."""
    for root in access.readable:
        real = os.path.realpath(root)
        if not os.path.islink(root):
            yield from (root + path[len(real) :] for path in access.hidden if beneath(path, real))


def _inside(path: str) -> str:
    return _ASIDE + path if beneath(path, "/tmp") else path
