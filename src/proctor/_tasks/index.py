"""What large files gave when they were read, so that each is read only once."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from proctor._cache import blobs
from proctor._cache.entries import folder_of, use
from proctor._core.serial import from_json, to_json
from proctor._core.task import Suite
from proctor._core.version import VERSION
from proctor._tasks.limits import MB
from proctor._tasks.packing import blobs_of

_LARGE_BYTES = 32 * MB


def state_of(path: Path) -> tuple[object, ...]:
    """It changes whenever the file does."""
    found = path.stat()
    return str(path.resolve()), found.st_size, found.st_mtime_ns, found.st_ctime_ns


def remembered(key: object) -> Path:
    digest = hashlib.sha256(repr((VERSION, key)).encode(errors="replace")).hexdigest()
    return folder_of("indexes") / digest


def remember(path: Path, text: str) -> None:
    """It only saves time, so a cache that cannot be written is no error."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_suffix(f".{os.getpid()}")).write_text(text)
        draft.replace(path)


def indexed(paths: Sequence[Path], key: object, read: Callable[[], Suite]) -> Suite:
    if sum(map(os.path.getsize, paths)) < _LARGE_BYTES:
        return read()
    index = remembered((key, *map(state_of, paths)))
    with suppress(OSError, ValueError, TypeError):
        suite = from_json(Suite, json.loads(index.read_bytes()))
        if all(
            use(blobs.path_of(blob)).exists() for task in suite.tasks for blob in blobs_of(task)
        ):
            return suite
    suite = read()
    # A suite that names another file or a folder would not notice a change to that one.
    if len(suite.sources) == len(paths) and not suite.origins:
        remember(index, to_json(suite))
    return suite
