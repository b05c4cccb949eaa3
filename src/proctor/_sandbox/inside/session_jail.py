"""Bubblewrap's namespaces around a session, whose files and processes outlast each job."""

import os
import time

from proctor._sandbox.inside import folder, kernel
from proctor._sandbox.inside.namespace_jail import SPARE_BYTES, NamespaceJail
from proctor._sandbox.inside.protocol import Order, Setup

# One capped file system holds all that is written. Jobs see only its parts.
DISK, LAYERS = "/.disk", "/.layers"
# A mapping may hold more than it shows. seccomp bounds the size of each, and this their number.
_MOST_SHARED_MAPPINGS = 64
# Reading them costs more than all the other checks together.
_MAPPINGS_SECONDS = 0.25
_FLAGS = kernel.MS_NOSUID | kernel.MS_NODEV


class SessionJail(NamespaceJail):
    keeps_processes = True
    _devices = (*NamespaceJail._devices, "/dev/tty")

    def __init__(self, setup: Setup) -> None:
        assert setup.room
        self._given_bytes = self._shared = 0
        self._next_look = 0.0
        self._mount_files(setup, *setup.room)
        terminals = "newinstance,ptmxmode=0666,mode=0620,max=64"
        kernel.mount("devpts", f"{setup.root}/dev/pts", kernel.MS_NOSUID, terminals)
        super().__init__(setup)

    def begin(self, order: Order) -> None:
        self._next_look = 0.0

    def seal(self, paths: tuple[str, ...]) -> None:
        for path in paths:
            if not os.path.islink(whole := f"{self._setup.scratch}/{path}"):
                kernel.bind(whole, whole, kernel.MS_RDONLY)

    def disk_bytes(self, members: list[int]) -> float:
        return super().disk_bytes(members) - self._given_bytes

    def unseen_bytes(self, members: list[int]) -> int:
        if not members or time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _MAPPINGS_SECONDS
            sizes = {inode: size for pid in members for inode, size in _shared_mappings(pid)}
            self._shared = 1 << 60 if len(sizes) > _MOST_SHARED_MAPPINGS else sum(sizes.values())
        return super().unseen_bytes(members) + self._shared

    def can_be_reused(self) -> bool:
        return True

    def finish(self) -> None:
        pass

    def _mount_files(self, setup: Setup, size: int, files: int) -> None:
        home = setup.root + setup.scratch
        kernel.mount("tmpfs", DISK, _FLAGS, _room(size, files))
        for name, mode in (("tmp", 0o1777), ("upper", 0o755), ("work", 0o755)):
            os.mkdir(f"{DISK}/{name}")
            os.chmod(f"{DISK}/{name}", mode)
        if setup.user is not None:
            os.chown(f"{DISK}/upper", setup.user, setup.user)
        if not (setup.layers and overlay(setup.layers, home, "redirect_dir=on")):
            kernel.mount("tmpfs", DISK, _FLAGS | kernel.MS_REMOUNT, "size=90%,nr_inodes=10m")
            folder.copy_layers(setup.layers, f"{DISK}/upper", setup.user)
            self._leave_room(size, files)
            kernel.bind(f"{DISK}/upper", home)
        kernel.bind(f"{DISK}/tmp", f"{setup.root}/tmp")
        for path in (DISK, *setup.layers):
            kernel.unmount(path)
        for link, target in setup.links:
            os.symlink(target, link)

    def _leave_room(self, size: int, files: int) -> None:
        """Caps the disk at so much more than it now holds."""
        used = os.statvfs(DISK)
        self._given_bytes = (used.f_blocks - used.f_bfree) * used.f_frsize
        room = _room(size + self._given_bytes, files + used.f_files - used.f_ffree)
        kernel.mount("tmpfs", DISK, _FLAGS | kernel.MS_REMOUNT, room)


def _room(size: int, files: int) -> str:
    return f"size={size + SPARE_BYTES},nr_inodes={files}"


def overlay(layers: tuple[str, ...], home: str, as_root: str) -> bool:
    """Without the right to mount one, or attributes in tmpfs to mark removals, it cannot work."""
    folders = f"lowerdir={':'.join(reversed(layers))},upperdir={DISK}/upper,workdir={DISK}/work"
    # Only the real root has the first kind of attribute, which lets a folder be renamed.
    for kind, options in (("trusted", as_root), ("user", "userxattr")):
        try:
            os.setxattr(f"{DISK}/work", f"{kind}.trial", b"")
            kernel.mount("overlay", home, _FLAGS, f"{folders},{options}")
        except OSError:
            continue
        return True
    return False


def _shared_mappings(pid: int) -> list[tuple[bytes, int]]:
    try:
        with open(f"/proc/{pid}/maps", "rb") as file:
            text = file.read()
    except OSError:
        return []
    rows = text.splitlines() if b"/dev/zero (deleted)" in text else []
    shared = (row.split() for row in rows if row.endswith(b"/dev/zero (deleted)"))
    spans = ((fields[4], *fields[0].split(b"-")) for fields in shared)
    return [(inode, int(end, 16) - int(start, 16)) for inode, start, end in spans]
