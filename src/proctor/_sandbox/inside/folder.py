"""Measuring, emptying and copying from a folder that a job has had its way with."""

import marshal
import os
import stat
from collections.abc import Callable

from proctor._sandbox.inside.protocol import FILES, MARSHAL_VERSION, NAMES

_BLOCK_BYTES = 512
LEAST_ROOM = 1 << 20


def room(path: str) -> int:
    """How many bytes an ordinary user can still write there."""
    disk = os.statvfs(path)
    return 0 if disk.f_files and not disk.f_favail else disk.f_bavail * disk.f_frsize


def size(root: str, max_files: int) -> float:
    """Infinite when the folder holds too many files, or hides some."""
    total = count = 0
    pending = [root]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    count += 1
                    if count > max_files:
                        return float("inf")
                    total += entry.stat(follow_symlinks=False).st_blocks * _BLOCK_BYTES
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue  # The job is still at work.
        except OSError:
            return float("inf")
    return total


def deleted_but_open(pids: list[int], device: int) -> int:
    blocks = {}
    for pid in pids:
        try:
            for fd in os.listdir(f"/proc/{pid}/fd"):
                found = os.stat(f"/proc/{pid}/fd/{fd}")
                if found.st_dev == device and not found.st_nlink:
                    blocks[found.st_ino] = found.st_blocks
        except OSError:
            continue
    return sum(blocks.values()) * _BLOCK_BYTES


def empty(root: str) -> None:
    """Lifts each subfolder's content to the top, so that no depth or mode can stop it."""
    while names := os.listdir(root):
        for name in names:
            path = os.path.join(root, name)
            if not _open_up(path):
                os.unlink(path)
                continue
            for child in (os.path.join(path, inner) for inner in os.listdir(path)):
                if _open_up(child):
                    os.rename(child, os.path.join(root, os.urandom(12).hex()))
                else:
                    os.unlink(child)
            os.rmdir(path)


def copy_layers(layers: tuple[str, ...], target: str, user: int | None) -> None:
    """Where no overlay can be had. No link is followed, as a layer may be hostile."""
    for layer in layers:
        pending = [""]
        while pending:
            inner = pending.pop()
            for entry in os.scandir(layer + inner):
                path, is_folder = (
                    f"{target}{inner}/{entry.name}",
                    entry.is_dir(follow_symlinks=False),
                )
                pending += [f"{inner}/{entry.name}"] * is_folder
                if not (is_folder and is_real_folder(path)):
                    remove(path)
                    _copy(entry, path, user)


def _copy(entry: os.DirEntry[str], path: str, user: int | None) -> None:
    status = entry.stat(follow_symlinks=False)
    if entry.is_symlink():
        os.symlink(os.readlink(entry), path)
    elif entry.is_dir():
        os.mkdir(path)
    else:
        with open(entry, "rb") as source, open(path, "xb") as copy:
            os.fchmod(copy.fileno(), status.st_mode & 0o777)
            while piece := source.read(1 << 20):
                copy.write(piece)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)
    if user is not None:
        os.lchown(path, user, user)


def is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def remove(path: str) -> None:
    if is_real_folder(path):
        _open_up(path)
        empty(path)
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _open_up(path: str) -> bool:
    """Whether it is a folder, which is then made removable."""
    is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    if is_folder:
        os.chmod(path, 0o700)
    return is_folder


def matching(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from fnmatch import fnmatchcase  # It imports `re`, which most workers never need.

    return lambda name: any(name == each or fnmatchcase(name, each) for each in patterns)


def link(links: dict[str, str]) -> None:
    """What already lies in a link's way stays."""
    for path, target in links.items():
        try:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            os.symlink(target, path)
        except (FileExistsError, NotADirectoryError):
            continue


def hand_back(root: str, is_wanted: Callable[[str], bool], exchange: int, limit: int) -> int | None:
    """Copies regular files, following no link, and then their list, whose length it returns.

    None when they pass the limit.
    """
    fetched = []
    os.lseek(exchange, FILES, os.SEEK_SET)
    for name in filter(is_wanted, _regular_files(root)):
        try:
            fd = os.open(os.path.join(root, name), os.O_RDONLY | os.O_NOFOLLOW)
        except OSError:
            continue
        length = os.fstat(fd).st_size
        limit -= length
        while limit >= 0 and os.sendfile(exchange, fd, None, length):
            pass
        os.close(fd)
        if limit < 0:
            return None
        fetched.append((name, length))
    return os.pwrite(exchange, marshal.dumps(fetched, MARSHAL_VERSION), NAMES)


def _regular_files(root: str) -> list[str]:
    found = []
    pending = [] if os.path.islink(root) else [root]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        found.append(entry.path[len(root) + 1 :])
        except OSError:
            continue
    return sorted(found)
