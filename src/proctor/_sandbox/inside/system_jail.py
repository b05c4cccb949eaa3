"""A session whose root is a writable image, in which jobs may be root or any other user."""

import os
from contextlib import suppress

from proctor._sandbox.inside import folder, kernel
from proctor._sandbox.inside.protocol import USERS, Setup
from proctor._sandbox.inside.session_jail import DISK, LAYERS, SessionJail, overlay

SYSTEM = "/.system"

# CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID, SETPCAP, NET_BIND_SERVICE, SYS_CHROOT.
# They hold only within its own user namespace.
_OF_ROOT = sum(1 << bit for bit in (0, 1, 3, 4, 5, 6, 7, 8, 10, 18))
_FILES = {
    "etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "etc/hostname": "sandbox\n",
    # With one id, apt would notice that it has not become another user.
    "etc/apt/apt.conf.d/00sandbox": 'APT::Sandbox::User "root";\n',
}


class SystemJail(SessionJail):
    """Where the worker is the machine's root, jobs enter a user namespace that it has made."""

    _users: int | None = None

    def become_user(self, user: int | None, ids: tuple[int, ...]) -> None:
        if self._users is not None:
            kernel.enter_user_namespace(self._users)
        user, group, *groups = ids or (0, 0)
        os.setgroups(groups)
        os.setresgid(group, group, group)
        os.setresuid(user, user, user)
        kernel.keep_capabilities(0 if os.geteuid() else _OF_ROOT)

    def _mount_files(self, setup: Setup, size: int, files: int) -> None:
        first = setup.user or 0
        kernel.mount("tmpfs", DISK, kernel.MS_NOSUID | kernel.MS_NODEV, "size=90%,nr_inodes=10m")
        for name in ("upper", "work", "proc"):
            os.mkdir(f"{DISK}/{name}", 0o755)
        os.chown(f"{DISK}/upper", first, first)
        if not overlay((LAYERS,), SYSTEM, "redirect_dir=on,metacopy=on"):
            raise OSError("a writable root needs overlayfs, and Linux 6.6 for an ordinary user")
        if setup.user is not None:
            self._users = _user_namespace(first)
        _set_owners(setup.owners or (), first)
        _furnish(setup, first)
        self._leave_room(size, files)
        for path in (DISK, LAYERS):
            kernel.unmount(path)


def _user_namespace(first: int) -> int:
    kernel.mount("proc", proc := f"{DISK}/proc", kernel.MS_NOSUID)
    # Of this worker's own network, in which the system's root has no capability.
    with open(f"{proc}/sys/net/ipv4/ip_unprivileged_port_start", "w") as file:
        file.write("0")
    made, done = os.pipe(), os.pipe()
    if not (holder := os.fork()):
        try:
            kernel.leave_user_namespace()
            os.write(made[1], b".")
            os.close(done[1])
            os.read(done[0], 1)
        finally:
            os._exit(0)
    os.close(made[1])
    os.read(made[0], 1)
    for name in ("uid_map", "gid_map"):
        with open(f"{proc}/{holder}/{name}", "w") as file:
            file.write(f"0 {first} {USERS}")
    descriptor = os.open(f"{proc}/{holder}/ns/user", os.O_RDONLY)
    for fd in (made[0], *done):
        os.close(fd)
    os.waitpid(holder, 0)
    kernel.unmount(proc)
    return descriptor


def _set_owners(owners: tuple[tuple[str, int, int, int], ...], first: int) -> None:
    for name, user, group, mode in owners:
        # The user's range of ids may be short, or be a single id.
        with suppress(OSError):
            os.lchown(f"{SYSTEM}/{name}", first + user, first + group)
        if not os.path.islink(f"{SYSTEM}/{name}"):
            os.chmod(f"{SYSTEM}/{name}", mode)


def _furnish(setup: Setup, first: int) -> None:
    for name, text in _FILES.items():
        if os.path.realpath(parent := os.path.dirname(path := f"{SYSTEM}/{name}")) == parent:
            with suppress(FileNotFoundError):
                folder.remove(path)
                with open(path, "x") as file:
                    file.write(text)
                os.chown(path, first, first)
    for name in ("/dev", "/proc"):
        kernel.bind_tree(name, SYSTEM + name)
    _make_way(setup.scratch, first)
    for name, source in setup.links:
        if os.path.realpath(SYSTEM + source) != SYSTEM + source:
            raise OSError(f"the image's {source} is a link")
        kernel.bind_tree(SYSTEM + source, _make_way(f"{setup.scratch}/{name}", first))
    for path in filter(os.path.isdir, setup.readable):
        kernel.bind_tree(path, _make_way(path, first))


def _make_way(inner: str, first: int) -> str:
    """Real folders, which every user can pass."""
    path = SYSTEM
    for name in inner.strip("/").split("/"):
        if not folder.is_real_folder(path := f"{path}/{name}"):
            folder.remove(path)
            os.mkdir(path, 0o755)
            os.chown(path, first, first)
        elif not (mode := os.stat(path).st_mode) & 0o001:
            os.chmod(path, mode & 0o7777 | 0o011)
    return path
