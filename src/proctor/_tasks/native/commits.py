"""`repo` with `commit` or `fix`: finding the commit, and parting a fix from its tests."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from proctor._core.project import Tree
from proctor._tasks.test_files import TestFiles, focus_of
from proctor._trees.git import git, git_line
from proctor._trees.patches import patch_between
from proctor._trees.trees import paths_of, read_some, tree_of


@dataclass(frozen=True)
class Commit:
    """Its methods raise ValueError."""

    repo: Path
    hash: str
    # Where `repo` is a folder of a repository, that folder is the root.
    prefix: str

    @property
    def tree(self) -> Tree:
        return Tree(commit=f"{self.hash}:{self.prefix}")

    @cached_property
    def date(self) -> datetime:
        headers = git(self.repo, "cat-file", "commit", self.hash).partition(b"\n\n")[0]
        seconds = re.search(rb"(?m)^committer .* (\d{1,11}) \S+$", headers)
        return datetime.fromtimestamp(int(seconds[1]) if seconds else 0, UTC)

    @property
    def month_end(self) -> str:
        """So that a month's commits can share an environment."""
        return f"{self.date.replace(day=28) + timedelta(days=4):%Y-%m}-01"

    @property
    def version(self) -> str:
        """Just past its latest tag. With none, it is past any that a dependency could ask for."""
        try:
            tag = git_line(
                self.repo, "describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", self.hash
            )
        except ValueError:
            tag = ""
        found = re.search(r"\d+(?:\.\d+)+", tag)
        return f"{found[0]}.post1" if found else "999.0.0"

    def parent(self) -> "Commit":
        """The first, which for a merge is the branch that took the fix."""
        try:
            found = git_line(self.repo, "rev-parse", "--verify", f"{self.hash}^")
        except ValueError:
            is_shallow = git_line(self.repo, "rev-parse", "--is-shallow-repository") == "true"
            why = _SHALLOW if is_shallow else "it is the repository's first"
            raise ValueError(f"{self.hash:.12} has no parent: {why}") from None
        return Commit(self.repo, found, self.prefix)


@dataclass(frozen=True)
class Fix:
    hidden: Tree
    retired: tuple[str, ...]
    reference: str
    focus: tuple[str, ...]


_SHALLOW = "the clone is shallow. Run: git fetch --unshallow"


def find_commit(repo: Path, name: str, home: Path, key: str) -> Commit:
    """Raises ValueError."""
    prefix = git_line(repo, "rev-parse", "--show-prefix")
    try:
        found = git_line(repo, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except ValueError:
        is_shallow = git_line(repo, "rev-parse", "--is-shallow-repository") == "true"
        raise ValueError(
            f"{repo} has no commit {name!r:.80}" + f": {_SHALLOW}" * is_shallow
        ) from None
    # Whoever knows a commit's hash has seen its files, so the suite learns nothing from them.
    is_hash = re.fullmatch(r"[0-9a-fA-F]{7,}", name) and found.startswith(name.lower())
    if not is_hash and not _is_within(repo, home):
        raise ValueError(
            f"a repository outside the suite's folder needs the commit's hash. "
            f"For {name} write: {key}: {found}"
        )
    return Commit(repo, found, prefix)


def parted(before: Commit, after: Commit) -> Fix:
    """Raises ValueError."""
    old, new = before.tree.commit or "", after.tree.commit or ""
    listed = git(after.repo, "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
    had, has = paths_of(before.tree), paths_of(after.tree)
    changed = [path for path in os.fsdecode(listed).split("\0") if path in had or path in has]
    known = TestFiles(had | has)
    tests = [path for path in changed if path in known]
    if not (source := [path for path in changed if path not in known]):
        raise ValueError(f"{after.hash:.12} changes nothing but tests")
    patch = patch_between(after.repo, old, new, source).decode(errors="surrogateescape")
    hidden = tree_of(read_some(after.tree, tests))
    return Fix(hidden, tuple(sorted(set(tests) - has)), patch, focus_of(has, tests, source))


def _is_within(repo: Path, home: Path) -> bool:
    objects = repo / git_line(repo, "rev-parse", "--git-path", "objects")
    borrows = (objects / "info" / "alternates").exists()
    return objects.resolve().is_relative_to(home.resolve()) and not borrows
