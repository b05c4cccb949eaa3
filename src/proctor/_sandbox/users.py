"""Which of this machine's ids stand for the users of a whole system."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from proctor._sandbox.inside.protocol import USERS
from proctor._sandbox.paths import has_capabilities

# Above those of accounts, of their subordinate ranges and of systemd's containers.
_FIRST_ID = 1_900_000_000
_UNSHARE = ("--map-auto", "--map-root-user", "--")


@cache
def system_root() -> int | None:
    """Where Proctor is root, an id with no rights here. None means Proctor's own user."""
    if os.geteuid() or not has_capabilities("ADMIN", "PTRACE", "SETUID", "SETGID", "CHOWN"):
        return None
    ranges = (map(int, row.split()) for row in Path("/proc/self/uid_map").read_text().splitlines())
    fits = any(first <= _FIRST_ID <= first + count - USERS for first, _, count in ranges)
    return _FIRST_ID if fits else None


@cache
def with_subordinate_ids() -> tuple[str, ...]:
    """What starts a program as the root of the user's range of ids. Empty where there is none."""
    command = (shutil.which("unshare") or "unshare", *_UNSHARE)
    try:
        trial = subprocess.run([*command, "true"], capture_output=True, check=False)
    except OSError:
        return ()
    return () if trial.returncode else command


def has_one_id() -> bool:
    return system_root() is None and not with_subordinate_ids()
