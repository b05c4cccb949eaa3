"""A worker that is the first process of bubblewrap's namespaces, which hold one job at a time."""

import os
import sys

from proctor._sandbox.inside import kernel
from proctor._sandbox.inside.jail import Jail
from proctor._sandbox.inside.loopback import Loopback
from proctor._sandbox.inside.protocol import Order, Setup

# Room past the limit, so that passing it can be told from reaching it.
SPARE_BYTES = 1 << 20


class NamespaceJail(Jail):
    _devices: tuple[str, ...] = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._tmp, self._scratch = setup.root + "/tmp", setup.root + setup.scratch
        self._watched = (self._tmp, self._scratch, *(link for link, _ in setup.links))
        self._room: tuple[int, int] | None = None
        self._loopback = Loopback() if setup.loopback else None
        self._untouched: object = None
        # A device stays writable on a read-only mount, but its owner can no longer chmod it.
        for device in self._devices:
            flags = kernel.MS_REMOUNT | kernel.MS_BIND | kernel.MS_RDONLY | kernel.MS_NOSUID
            kernel.mount("none", setup.root + device, flags)
        kernel.Filter(setup.seccomp).load()

    def begin(self, order: Order) -> None:
        if self._room != (order.disk_bytes, order.max_files):
            self._unmount()
            self._mount(order.disk_bytes, order.max_files)

    def enter(self, order: Order) -> None:
        if self._setup.root:
            # From here on an import would read the image, and `execvp` makes this one.
            import warnings  # noqa: F401

            sys.path.clear()
            os.environ.clear()
            os.chroot(self._setup.root)

    def members(self, leader: int) -> list[int]:
        return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]

    def disk_bytes(self, members: list[int]) -> float:
        usage = os.statvfs(self._tmp)
        if not usage.f_ffree:
            return float("inf")
        return (usage.f_blocks - usage.f_bfree) * usage.f_frsize

    def unseen_bytes(self, members: list[int]) -> int:
        return self._loopback.unread_bytes() if self._loopback else 0

    def can_be_reused(self) -> bool:
        # A closed connection holds its port for a minute. It ends only with the namespace.
        return not (self._loopback and self._loopback.was_used())

    def finish(self) -> None:
        # Most jobs write nothing, and a new mount costs more than this look.
        if self._state() != self._untouched:
            self._unmount()

    def _mount(self, size: int, max_files: int) -> None:
        flags = kernel.MS_NOSUID | kernel.MS_NODEV | kernel.MS_NOATIME
        kernel.mount("tmpfs", self._tmp, flags, f"size={size + SPARE_BYTES},nr_inodes={max_files}")
        os.mkdir(self._scratch)
        os.chmod(self._scratch, 0o777)
        for link, target in self._setup.links:
            os.symlink(target, link)
        self._room = size, max_files
        self._untouched = self._state()

    def _unmount(self) -> None:
        if self._room is not None:
            kernel.unmount(self._tmp)
            self._room = None

    def _state(self) -> object:
        try:
            entries = [os.lstat(path) for path in self._watched]
        except OSError:
            return None
        marks = [(entry, entry.st_mtime_ns, entry.st_ctime_ns) for entry in entries]
        return os.statvfs(self._tmp).f_ffree, marks
