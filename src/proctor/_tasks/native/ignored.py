"""Which of a folder's files git ignores. Git itself is asked, as the rules have many sources."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from proctor._trees.git import git

# Listing files runs nothing of the repository's, whoever owns it.
_ANY_OWNER = ("-c", "safe.directory=*")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def ignored_in(folder: Path) -> set[str]:
    """Relative paths of files and of whole folders. Raises ValueError."""
    if any((place / ".git").exists() for place in (folder, *folder.parents)):
        with suppress(ValueError):
            found = _paths(git(folder, *_ANY_OWNER, *_IGNORED))
            # A repository that ignores the folder itself has no say in it.
            if "." not in found and not _is_ignored(folder):
                return found
    if not any(folder.rglob(".gitignore")):
        return set()
    with tempfile.TemporaryDirectory() as empty:
        git(Path(empty), "init", "--quiet", "--bare", "--template=")
        return _paths(git(folder, f"--git-dir={empty}", "--work-tree=.", *_IGNORED))


def tracked_in(folder: Path) -> set[str]:
    with suppress(ValueError):
        if any((place / ".git").exists() for place in (folder, *folder.parents)):
            return _paths(git(folder, *_ANY_OWNER, "ls-files", "-z"))
    return set()


def _is_ignored(folder: Path) -> bool:
    with suppress(ValueError):
        return not (folder / ".git").exists() and bool(
            git(folder, *_ANY_OWNER, "check-ignore", ".")
        )
    return False


def _paths(listed: bytes) -> set[str]:
    return {path.rstrip("/") for path in os.fsdecode(listed).split("\0") if path}
