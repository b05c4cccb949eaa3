"""Asking git about a repository, so that none of its hooks, filters or commands runs."""

import os
import re
import subprocess
from pathlib import Path

from proctor._core.errors import SetupError

_SECONDS = 300
# A partial clone would fetch what it lacks, by a command of the repository's own choosing.
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_REPLACE_OBJECTS": "1"}


def git(repo: Path, *arguments: str, given: bytes = b"") -> bytes:
    """Raises ValueError."""
    # In a git hook, these name another repository.
    env = {k: v for k, v in os.environ.items() if not re.match(r"GIT_(?!CONFIG)", k)} | _SETTINGS
    command = ["git", "-c", "core.fsmonitor=false", "-C", str(repo), *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=env, timeout=_SECONDS)
    except FileNotFoundError:
        raise SetupError(f"Reading {repo} needs git. To install it: apt install git") from None
    except subprocess.TimeoutExpired:
        raise ValueError(f"git gave no answer in {_SECONDS} s") from None
    if done.returncode:
        raise ValueError(f"git says: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout


def git_line(repo: Path, *arguments: str) -> str:
    return os.fsdecode(git(repo, *arguments)).removesuffix("\n")
