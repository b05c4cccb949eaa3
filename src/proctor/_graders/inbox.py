"""The blobs that other machines send here, and the room that they may take."""

import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from proctor._cache import blobs, entries
from proctor._core.errors import InputError, SetupError
from proctor._core.task import Task
from proctor._graders.wire import MAX_BLOB_BYTES, check_blob_size

# Jobs and the rest of the machine need the disk too. On a full one, they keep half of the room.
LEAST_FREE_BYTES = 2**30
_STALE_DRAFT_SECONDS = 3600
_LEAST_BYTES_IN_A_CASE = 16


def lacking(names: list[str]) -> list[str]:
    """Asking for a blob counts as using it."""
    for name in names:
        entries.mark(blobs.path_of(name))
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
    """Makes room by removing the blobs that were used least lately, and nothing else."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._arriving = 0

    def receive(self, name: str, size: int, pieces: Iterable[bytes]) -> None:
        """Raises SetupError when there is no room."""
        check_blob_size(size)
        with self._changed, blobs.writing():
            blobs.folder().mkdir(parents=True, exist_ok=True)
            _remove_stale_drafts()
            while not _makes_room(size + self._arriving):
                if not self._arriving:
                    raise SetupError(
                        f"There is no room for {size / 2**20:,.0f} MB of tests in {blobs.folder()}"
                        ". Make room there, or set XDG_CACHE_HOME to another folder."
                    )
                self._changed.wait()
            self._arriving += size
        try:
            blobs.put(pieces, sent_as=name)
        finally:
            with self._changed:
                self._arriving -= size
                self._changed.notify_all()


def _makes_room(size: int) -> bool:
    found = entries.entries(["blobs"])
    room = sum(e.size for e in found) + shutil.disk_usage(blobs.folder()).free
    most = min(entries.limit(), room - min(LEAST_FREE_BYTES, room // 2)) - size
    return sum(e.size for e in found if e.held) <= most and entries.trim(most, ["blobs"]) <= most


def _remove_stale_drafts() -> None:
    """A process that was killed leaves its own behind."""
    for draft in blobs.folder().glob(f"{entries.DRAFT_PREFIX}*"):
        # One that is in use may end at any moment.
        with suppress(OSError):
            ages = (time.time() - file.stat().st_mtime for file in draft.iterdir())
            if max(ages, default=0) > _STALE_DRAFT_SECONDS:
                shutil.rmtree(draft)
