"""The cache as a whole: its entries by kind, which of them are in use, and its size limit.

A process lists what it uses in a lease, which it keeps locked for as long as it lives. An entry's
mark is a file whose date is that of its last use, and which holds its size.
"""

import atexit
import os
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from filelock import BaseFileLock

Kind = Literal["benchmarks", "blobs", "build", "environments", "indexes", "repositories"]
KINDS: tuple[Kind, ...] = get_args(Kind)
GB = 1 << 30
DEFAULT_LIMIT = 50 * GB
DRAFT_PREFIX = "draft-"

_lock = threading.Lock()
_leases: dict[Path, "BaseFileLock"] = {}
_leased: set[Path] = set()
_grown = threading.Event()


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used: float
    # Why it cannot be removed.
    held: Literal["in use", "kept for earlier runs"] | None


def root() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("proctor")


def folder_of(kind: Kind) -> Path:
    return root() / kind


def use(path: Path) -> Path:
    """Keeps the entry, which may be yet to come, until this process ends."""
    with _lock, suppress(OSError):
        if path not in _leased:
            home = path.parents[1]
            with _file_lock(home / "lock"), _lease(home).open("a") as lease:
                print(f"{path.parent.name}/{path.name}", file=lease)
            _leased.add(path)
            mark(path)
    return path


def mark(path: Path, *, is_new: bool = False) -> None:
    """Notes a use. A blob that has no mark stays so: a run in format 2 may have no other copy."""
    with suppress(OSError):
        own = _mark_of(path)
        if is_new or path.parent.name != "blobs":
            own.parent.mkdir(parents=True, exist_ok=True)
            own.write_text("") if is_new else own.touch()
        os.utime(own)
    if is_new:
        _grown.set()


def limit() -> int:
    with suppress(OSError, ValueError):
        return int((root() / "limit").read_text())
    return DEFAULT_LIMIT


def set_limit(size: int) -> None:
    root().mkdir(parents=True, exist_ok=True)
    (root() / "limit").write_text(str(size))


def entries(kinds: Collection[Kind] = KINDS) -> list[Entry]:
    """From the least lately used."""
    in_use, found = set(_in_use()), []
    for path in (path for kind in kinds for path in folder_of(kind).glob("*")):
        if path.suffix not in (".lock", ".loan") and not path.name.startswith(DRAFT_PREFIX):
            with suppress(OSError):
                found.append(_entry(path, f"{path.parent.name}/{path.name}" in in_use))
    return sorted(found, key=lambda entry: entry.used)


def trim(most: int, kinds: Collection[Kind] = KINDS) -> int:
    """Removes what was used least lately until at most so many bytes are left. Returns those."""
    if not root().is_dir():
        return 0
    with _file_lock(root() / "lock"):
        found = entries(kinds)
        left = sum(entry.size for entry in found)
        for entry in found:
            if (left > most or not most) and not entry.held:
                path = entry.path
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
                for note in (_mark_of(path), path.with_name(f"{path.name}.loan")):
                    note.unlink(missing_ok=True)
                left -= entry.size
    return left


def _end(lease: Path, owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError):
            if _grown.is_set():
                trim(limit())
            _drop(lease)


def _entry(path: Path, is_in_use: bool) -> Entry:
    own = _mark_of(path)
    is_marked = own.exists()
    used = (own if is_marked else path).stat().st_mtime
    noted = own.read_text() if is_marked and path.is_dir() else ""
    size = int(noted) if noted.isdecimal() else _size(path)
    if is_marked and path.is_dir() and not (noted or is_in_use):
        # Walking an environment takes long.
        own.write_text(str(size))
        os.utime(own, (used, used))
    is_kept = path.parent.name == "blobs" and not (is_marked or path.with_suffix(".loan").exists())
    return Entry(
        path, size, used, "in use" if is_in_use else "kept for earlier runs" if is_kept else None
    )


def _size(path: Path) -> int:
    inner = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    found = (file.lstat() for file in (inner if path.is_dir() else [path]))
    # Entries that share a file each have their part of it.
    return sum(each.st_size // max(1, each.st_nlink) for each in found)


def _mark_of(path: Path) -> Path:
    return path.parents[1] / "marks" / path.parent.name / path.name


def _lease(home: Path) -> Path:
    if home not in _leases or not os.path.exists(_leases[home].lock_file):
        _leases[home] = _file_lock(home / "leases" / f"{os.urandom(8).hex()}.lock")
        _leases[home].acquire()
        atexit.register(_end, Path(_leases[home].lock_file).with_suffix(".txt"), os.getpid())
    return Path(_leases[home].lock_file).with_suffix(".txt")


def _in_use() -> Iterator[str]:
    for lease in (root() / "leases").glob("*.txt"):
        with suppress(OSError):
            try:
                with _file_lock(lease.with_suffix(".lock")).acquire(blocking=False):
                    _drop(lease)
            except TimeoutError:
                yield from lease.read_text().splitlines()


def _drop(lease: Path) -> None:
    lease.unlink(missing_ok=True)
    lease.with_suffix(".lock").unlink(missing_ok=True)


def _file_lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path, thread_local=False)
