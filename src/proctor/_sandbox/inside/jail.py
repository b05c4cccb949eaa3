"""What differs between the back ends, as a worker sees it."""

import os

from proctor._sandbox.inside import kernel
from proctor._sandbox.inside.protocol import Order


class Jail:
    # Whether what a job leaves running goes on after it.
    keeps_processes = False

    def begin(self, order: Order) -> None:
        """Readies an empty scratch folder, before the fork."""

    def enter(self, order: Order) -> None:
        """Confines the calling process, which is the job."""

    def seal(self, paths: tuple[str, ...]) -> None:
        """In the job, while it still has the right: makes these files read-only."""

    def become_user(self, user: int | None, ids: tuple[int, ...]) -> None:
        """In the job, last of all: gives up the worker's rights."""
        if user is not None:
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
        kernel.drop_capabilities()

    def call_listener(self) -> int | None:
        """After the fork: the descriptor on which the job's calls wait for the worker."""
        return None

    def members(self, leader: int) -> list[int]:
        """The job's processes."""
        raise NotImplementedError

    def disk_bytes(self, members: list[int]) -> float:
        """What the job has written. Infinite when it has made too many files to count."""
        raise NotImplementedError

    def unseen_bytes(self, members: list[int]) -> int:
        """Memory that may be resident in no process, such as what waits in connections."""
        return 0

    def is_disk_full(self) -> bool:
        """Whether the scratch folder shares a disk that has run out of room."""
        return False

    def can_be_reused(self) -> bool:
        """False when the job may have left what `finish` cannot remove."""
        return True

    def finish(self) -> None:
        """Removes what the job left, once its processes are gone."""

    def close(self) -> None:
        """The worker is about to exit."""
