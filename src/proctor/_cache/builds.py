"""The user's build cache, which is filled from trusted code and which jobs can only read."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from proctor._cache.entries import folder_of, mark, use
from proctor._core.errors import HarnessError
from proctor._core.serial import from_json, to_json

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_MANIFEST, _VALUE = "complete", "value.json"
_T = TypeVar("_T", bound="DataclassInstance")
_Build = Callable[[Path], object]
# The folders that this process has checked: how they looked then, and what fills them.
_checked: dict[Path, tuple[object, _Build]] = {}


def cache_root() -> Path:
    root = folder_of("build")
    with writing(root):
        root.mkdir(parents=True, exist_ok=True)
    return root


def key_digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def cached(name: str, key: object, build: _Build) -> Path:
    """A folder that `build` fills once for each key, whoever asks first, and again if damaged."""
    folder = use(cache_root() / f"{name}-{key_digest(key)}")
    _ensure(folder, build)
    return folder


def cached_value(
    name: str, key: object, kind: type[_T], work: Callable[[Path], _T]
) -> tuple[_T, Path]:
    """A dataclass that is worked out once for each key, and the folder that `work` may fill."""
    folder = cached(name, key, lambda at: (at / _VALUE).write_text(to_json(asdict(work(at)))))
    return from_json(kind, json.loads((folder / _VALUE).read_bytes())), folder


def repair(*paths: str) -> bool:
    """Checks the folders in use that lie in these paths. True if one had to be built again."""
    used = [folder for folder in list(_checked) if any(map(folder.is_relative_to, paths))]
    return sum(_ensure(folder, _checked[folder][1]) for folder in used) > 0


def _ensure(folder: Path, build: _Build) -> bool:
    """Whether it has changed since this process last checked it."""
    if folder in _checked and _checked[folder][0] == _look(folder):
        return False
    if not _is_whole(folder):
        from filelock import FileLock

        with writing(folder.parent), FileLock(f"{folder}.lock"):
            if not _is_whole(folder):
                _fill(folder, build)
    _checked[folder] = _look(folder), build
    return True


def _fill(folder: Path, build: _Build) -> None:
    # In place: what is built records its own path, and running workers have the folder mounted.
    folder.mkdir(exist_ok=True)
    for entry in folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    build(folder)
    files = (path for path in folder.rglob("*") if path.is_file())
    sums = {str(path.relative_to(folder)): checksum(path) for path in files}
    (folder / _MANIFEST).write_text(json.dumps(sums))
    mark(folder, is_new=True)


def _is_whole(folder: Path) -> bool:
    try:
        sums = json.loads((folder / _MANIFEST).read_bytes())
        return all(checksum(folder / name) == known for name, known in sums.items())
    except (OSError, ValueError):
        return False


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            total = zlib.crc32(chunk, total)
    return total


def _look(folder: Path) -> object:
    """It changes whenever a file does, and costs far less than reading them."""
    try:
        return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}
    except OSError:
        return None


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarnessError(
            f"The build cache {folder} cannot be written: {error.strerror}. "
            "Mend that, or set XDG_CACHE_HOME to another folder."
        ) from error
