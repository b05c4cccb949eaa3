"""A session's job that writes, lists or reads its files, with no more rights than any other.

It answers with entries: a line of a mode and two lengths, then a path, then its content.
"""

import marshal
import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from proctor._sandbox.inside import folder

END = b"end\n"
_REPORT_FD = 3
_LINK = 0o120000


def main(payload: bytes) -> None:
    action, paths, extra = marshal.loads(payload)
    with open(_REPORT_FD, "wb") as report:
        if action == "put":
            _put(paths, extra)
        for path, status in () if action == "put" else _found(paths, extra):
            with suppress(OSError):
                content = _content(path, status) if action == "get" else _stamp(status)
                is_link, name = stat.S_ISLNK(status.st_mode), os.fsencode(path)
                mode = _LINK if is_link else 0o100755 if status.st_mode & 0o100 else 0o100644
                report.writelines((b"%d %d %d\n" % (mode, len(name), len(content)), name, content))
        report.write(END)


def _put(entries: list[tuple[str, int, bytes | None]], date: int | None) -> None:
    """Whatever lies in a file's way goes, be it a link or a folder."""
    for path, mode, content in sorted(entries, key=lambda entry: entry[2] is not None):
        steps = path.split("/")
        parents = ["/".join(steps[:depth]) for depth in range(1, len(steps))]
        if content is None:
            _remove(path, parents)
            continue
        for parent in parents:
            if not folder.is_real_folder(parent):
                folder.remove(parent)
                os.mkdir(parent)
        folder.remove(path)
        if mode == _LINK:
            os.symlink(content.replace(b"\0", b"") or b".", path)
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode & 0o777), "wb") as file:
                file.write(content)
            if date:
                os.utime(path, (date, date))


def _remove(path: str, parents: list[str]) -> None:
    """As git does, with the folders that it leaves empty."""
    if all(map(folder.is_real_folder, parents)):
        folder.remove(path)
        with suppress(OSError):
            for parent in reversed(parents[1:]):
                os.rmdir(parent)


def _found(paths: list[str], skipped: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Files and links. A folder stands for all that it holds, but for the names to be skipped."""
    pending = paths[::-1]
    while pending:
        with suppress(OSError):
            status = os.lstat(path := pending.pop())
            if stat.S_ISDIR(status.st_mode):
                start = "" if path == "." else f"{path}/"
                pending += [start + name for name in os.listdir(path) if name not in skipped]
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield path, status


def _content(path: str, status: os.stat_result) -> bytes:
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    with open(path, "rb") as file:
        return file.read(status.st_size)


def _stamp(status: os.stat_result) -> bytes:
    return b"%d %d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
