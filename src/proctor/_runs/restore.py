"""Putting the blobs that a stored run needs back into the cache."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from proctor._cache import blobs
from proctor._core.record import Record
from proctor._store.database import BLOBS
from proctor._tasks.benchmarks.catalogue import SUITES
from proctor._tasks.load import load_suite
from proctor._tasks.packing import blobs_of
from proctor._trees import commits


def restore_blobs(record: Record, folder: Path) -> None:
    """A blob's name is its hash, so whatever a stranger's run points to, nothing else is used."""
    commits.register(record.origins)
    for name in {name for task in record.tasks.values() for name in blobs_of(task)}:
        if blobs.has(name):
            continue
        copy = folder / BLOBS / name
        with suppress(OSError, ValueError):
            blobs.path_of(name).unlink(missing_ok=True)
            match record.origins.get(name):
                case _ if copy.is_file() and not copy.is_symlink():
                    with copy.open("rb") as file:
                        blobs.put(iter(partial(file.read, 1 << 20), b""))
                case [str(suite)] if suite in SUITES:
                    load_suite(suite)
