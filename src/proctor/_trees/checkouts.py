"""A tree as a folder, which workspaces lie on. It is written once, and shared while in use."""

import atexit
import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from proctor._cache import scratch
from proctor._core.errors import HarnessError
from proctor._core.files import Files, Link, changes_between, mode_of
from proctor._core.project import Tree
from proctor._trees.patches import repository_of
from proctor._trees.trees import check_paths, digest_of, folders_of, read_tree

# Below a workspace's home, so that a project holds no temporary file.
PROJECT = "project"
# Build tools go by dates. A task's own files are the oldest, then what was built from them,
# and then an answer's.
SOURCE_DATE, BUILD_DATE = 1_000_000_000, 1_000_100_000
_MOST_IDLE = 4
# In files.
_WORTH_CONVERTING = 300


@dataclass
class _Checkout:
    folder: Path | None = None
    files: Files = field(default_factory=dict)
    owner: int | None = None
    users: int = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


_lock = threading.Lock()
# Least recently used first.
_checkouts: dict[object, _Checkout] = {}


def checkout(tree: Tree | None, user: int | None) -> AbstractContextManager[Path]:
    """A layer that holds the tree in PROJECT."""
    return _shared((digest_of(tree or Tree()), user), lambda: read_tree(tree), user)


def history(
    name: Hashable, files: Callable[[], Files], user: int | None
) -> AbstractContextManager[Path]:
    """A layer that makes PROJECT a repository, whose one commit has these files."""
    return _shared((name, "history", user), lambda: repository_of(files()), user)


@contextmanager
def _shared(key: Hashable, files: Callable[[], Files], user: int | None) -> Iterator[Path]:
    with _lock:
        entry = _checkouts[key] = _checkouts.pop(key, _Checkout())
        entry.users += 1
    try:
        with entry.turn:
            if not (entry.folder and entry.folder.exists()):
                entry.files, entry.owner = files(), user
                entry.folder = _converted(entry.files, user) or _written(entry.files, user)
        yield entry.folder / "layer"
    finally:
        with _lock:
            entry.users -= 1
        _trim(_MOST_IDLE)


def write_layer(folder: Path, files: Files, user: int | None, date: int) -> Path:
    """Only Proctor's own user can enter `folder`. Raises ValueError for a path that leaves it."""
    check_paths(files)
    folder.chmod(0o700)
    layer = folder / "layer"
    for name in ("", *sorted(folders_of([*files, f"{PROJECT}/"]))):
        os.mkdir(path := f"{layer}/{name}")
        os.chmod(path, 0o755)
        _own(path, user)
    _write(layer, files, user, date)
    return layer


def _write(layer: Path, files: Files, user: int | None, date: int) -> None:
    for name, content in files.items():
        if isinstance(content, Link):
            os.symlink(content.replace(b"\0", b"") or b".", path := f"{layer}/{name}")
        else:
            with open(path := f"{layer}/{name}", "xb") as file:
                file.write(content)
                os.fchmod(file.fileno(), mode_of(content) & 0o777)
        os.utime(path, (date, date), follow_symlinks=False)
        _own(path, user)


def in_project(files: "Files") -> dict[str, bytes]:
    return {f"{PROJECT}/{path}": content for path, content in files.items()}


def _own(path: str, user: int | None) -> None:
    if user is not None:
        os.lchown(path, user, user)


def _converted(files: Files, user: int | None) -> Path | None:
    """From an idle checkout that is much like it, as one of a neighbouring commit is."""
    if len(files) < _WORTH_CONVERTING:
        return None
    with _lock:
        idle = {k: c for k, c in _checkouts.items() if c.folder and not c.users and c.owner == user}
    differing = {key: changes_between(each.files, files) for key, each in idle.items()}
    key = min(differing, key=lambda key: len(differing[key]), default=None)
    with _lock:
        if key is None or len(differing[key]) > len(files) / 2 or idle[key].users:
            return None
        if _checkouts.get(key) is not idle[key] or not (folder := _checkouts.pop(key).folder):
            return None
    top, new = folder / "layer" / PROJECT, {p: files[p] for p in differing[key] if p in files}
    before, after = folders_of(idle[key].files), folders_of(files)
    try:
        check_paths([*new, *(path for path in after if path in files)])
        for path in differing[key].keys() & idle[key].files.keys():
            (top / path).unlink()
        for name in sorted(before - after, reverse=True):
            (top / name).rmdir()
        for name in sorted(after - before):
            (top / name).mkdir()
            (top / name).chmod(0o755)
            _own(str(top / name), user)
        _write(top, new, user, SOURCE_DATE)
    except (OSError, ValueError):
        scratch.remove(folder)
        return None
    return folder


def _written(files: Files, user: int | None) -> Path:
    folder = scratch.new_folder()
    try:
        write_layer(folder, in_project(files), user, SOURCE_DATE)
    except BaseException as error:
        scratch.remove(folder)
        if isinstance(error, OSError | ValueError):
            raise HarnessError(f"Cannot write the task's files to {folder}: {error}") from None
        raise
    return folder


def _trim(most: int) -> None:
    with _lock:
        idle = [key for key, entry in _checkouts.items() if not entry.users]
        spare = [_checkouts.pop(key).folder for key in idle[: max(0, len(idle) - most)]]
    for folder in filter(None, spare):
        scratch.remove(folder)


@atexit.register
def _remove_all(owner: int = os.getpid()) -> None:
    for entry in _checkouts.values() if owner == os.getpid() else ():
        if entry.folder:
            scratch.remove(entry.folder)
