"""The blobs that other machines send here, and the room that they may take."""

import os
import shutil
import threading
import time
from contextlib import suppress

from proctor._cache import blobs
from proctor._core.errors import InputError, SetupError
from proctor._core.task import Task
from proctor._graders.wire import MAX_BLOB_BYTES, check_blob_size

MOST_BYTES = 32 * 2**30
# Jobs and the rest of the machine need the disk too.
LEAST_FREE_BYTES = 2**30
RETRY_SECONDS = 0.1
_STALE_DRAFT_SECONDS = 3600
_LEAST_BYTES_IN_A_CASE = 16


def lacking(names: list[str]) -> list[str]:
    """Asking for a blob counts as using it."""
    for name in names:
        with suppress(OSError):
            os.utime(blobs.loan_of(name))
    return [name for name in names if not blobs.has(name)]


def check_claims(task: Task) -> None:
    """Memory and the limit on output follow what a task says of its blob."""
    if cases := task.packed:
        size = MAX_BLOB_BYTES
        with suppress(OSError):
            if blobs.has(cases.blob):
                size = blobs.path_of(cases.blob).stat().st_size
        if not 0 < cases.count <= size // _LEAST_BYTES_IN_A_CASE or cases.longest_output > size:
            raise InputError(f"Task {task.id!r:.100} has more cases or output than its blob holds.")


class Inbox:
    """Makes room by removing the borrowed blobs that were used least lately, and no others."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._promised: dict[blobs.Draft, int] = {}

    def open(self, size: int) -> blobs.Draft | None:
        """None until other arrivals have ended. Raises SetupError when that would not help."""
        check_blob_size(size)
        with self._lock, blobs.writing():
            blobs.folder().mkdir(parents=True, exist_ok=True)
            _remove_stale_drafts()
            if not self._make_room(size):
                return None
            draft = blobs.Draft()
            self._promised[draft] = size
        return draft

    def close(self, draft: blobs.Draft) -> None:
        with self._lock:
            del self._promised[draft]
        draft.close()

    def _make_room(self, size: int) -> bool:
        loans = _loans()
        held, promised = sum(loans.values()), sum(self._promised.values())
        to_come = promised - sum(draft.size for draft in self._promised)
        free = shutil.disk_usage(blobs.folder()).free
        short = size - min(MOST_BYTES - held - promised, free - to_come - LEAST_FREE_BYTES)
        if short > held + promised:
            raise SetupError(
                f"There is no room for {size / 2**20:,.0f} MB of tests in {blobs.folder()}. "
                "Make room there, or set XDG_CACHE_HOME to another folder."
            )
        if short > held:
            return False
        for name, freed in loans.items():
            if short <= 0:
                break
            blobs.path_of(name).unlink(missing_ok=True)
            blobs.loan_of(name).unlink(missing_ok=True)
            short -= freed
        return True


def _loans() -> dict[str, int]:
    """Each one's size, from the least lately used."""
    found = []
    for loan in blobs.folder().glob("*.loan"):
        with suppress(OSError):
            found.append((loan.stat().st_mtime_ns, loan.stem, loan.with_suffix("").stat().st_size))
    return {name: size for _, name, size in sorted(found)}


def _remove_stale_drafts() -> None:
    """A process that was killed leaves its own behind."""
    for draft in blobs.folder().glob(f"{blobs.DRAFT_PREFIX}*"):
        # One that is in use may end at any moment.
        with suppress(OSError):
            ages = (time.time() - file.stat().st_mtime for file in draft.iterdir())
            if max(ages, default=0) > _STALE_DRAFT_SECONDS:
                shutil.rmtree(draft)
