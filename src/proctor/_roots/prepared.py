"""Folders of packages, which only `proctor prepare` fills, and how damage to one is noticed."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from proctor._cache.builds import checksum, key_digest, writing
from proctor._cache.entries import mark, root, use

_MANIFEST = "prepared.json"


@dataclass(frozen=True)
class Installed:
    folder: Path
    # Every package with its exact version, those that came as dependencies too.
    versions: tuple[str, ...]
    # The packages whose install scripts were not run.
    skipped_scripts: tuple[str, ...] = ()
    # It tells a folder from the same one built again.
    built: float = field(default_factory=time.time)


def folder_for(kind: str, key: object) -> Path:
    return root().resolve() / "environments" / f"{kind}-{key_digest(key)}"


def inspect(folder: Path) -> Installed | str:
    """What it holds, or else what is wrong with it."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        use(folder)
        expected, found = manifest["files"], dict(_files(folder))
        _drop_bad_bytecode(folder, expected, found)
        for name in expected.keys() ^ found.keys():
            return f"damaged ({name} {'is gone' if name in expected else 'was added'})"
        for name, (size, modified, content) in expected.items():
            # A copy of the cache has other dates, and is as good.
            if found[name] != (size, modified) and _content(folder / name) != content:
                return f"damaged ({name} has changed)"
        versions, skipped = tuple(manifest["versions"]), tuple(manifest["skipped_scripts"])
        return Installed(folder, versions, skipped, manifest["built"])
    except FileNotFoundError:
        return "not prepared"
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        return f"damaged ({error})"


def _drop_bad_bytecode(
    folder: Path, expected: dict[str, Any], found: dict[str, tuple[int, int]]
) -> None:
    """Python would load it unchecked, and does without it. It leaves both mappings."""
    known = {name: expected.pop(name) for name in list(expected) if "/__pycache__/" in name}
    for name in [name for name in found if "/__pycache__/" in name]:
        seen, (*stamp, content) = found.pop(name), known.get(name, [None])
        if known and list(seen) != stamp and _content(folder / name) != content:
            (folder / name).unlink(missing_ok=True)


@contextmanager
def turn_at(folder: Path, on_wait: Callable[[], object]) -> Iterator[None]:
    """Keeps other processes from building it."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{folder}.lock")
    with writing(folder.parent):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def fill(folder: Path, install: Callable[[], Installed]) -> Installed:
    """In place, as what is installed records its own path. The manifest comes last."""
    (folder / _MANIFEST).unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
    use(folder).mkdir()
    mark(folder, is_new=True)
    try:
        installed = install()
        manifest: dict[str, Any] = {
            "versions": installed.versions,
            "skipped_scripts": installed.skipped_scripts,
            "built": installed.built,
            "files": {name: (*seen, _content(folder / name)) for name, seen in _files(folder)},
        }
        (draft := folder / f"{_MANIFEST}.part").write_text(json.dumps(manifest))
        draft.replace(folder / _MANIFEST)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return installed


def _files(folder: Path) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each file's size and date."""
    start, pending = len(str(folder)) + 1, [str(folder)]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                elif entry.path[start:] != _MANIFEST:
                    status = entry.stat(follow_symlinks=False)
                    yield entry.path[start:], (status.st_size, status.st_mtime_ns)


def _content(path: Path) -> str | int:
    return os.readlink(path) if path.is_symlink() else checksum(path)
