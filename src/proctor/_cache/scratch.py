"""Temporary folders. Those of a process that was killed are removed by a later one."""

import os
import platform
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

# Where machines share a disk, one may not see another's locks.
_PREFIX = f"proctor-{zlib.crc32(os.fsencode(platform.node())):08x}-"
# A younger folder may be about to be locked.
_YOUNGEST_SECONDS = 60
_locks: dict[Path, int] = {}


def new_folder() -> Path:
    """It stays until `remove`, or the end of this process and its forks."""
    _remove_abandoned(tempfile.gettempdir())
    _lock(folder := Path(tempfile.mkdtemp(prefix=_PREFIX)))
    return folder


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _unlock(folder)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name:
        _lock(folder := Path(name))
        try:
            yield folder
        finally:
            _unlock(folder)


@cache
def _remove_abandoned(home: str) -> None:
    for folder in Path(home).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            found = folder.lstat()
            is_old = time.time() - found.st_mtime > _YOUNGEST_SECONDS
            if is_old and _lock(folder):
                remove(folder) if found.st_uid == os.geteuid() else _unlock(folder)


def _lock(folder: Path) -> bool:
    """Where there are no such locks, as on Windows, nothing is taken for abandoned."""
    with suppress(OSError, ImportError):
        import fcntl

        opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(opened)
            raise
        _locks[folder] = opened
        return True
    return False


def _unlock(folder: Path) -> None:
    with suppress(KeyError):
        os.close(_locks.pop(folder))
