"""Reading a git commit as a task's files.

Objects are read as they are stored, with no checkout, so no hook or filter of the repository runs.
"""

import io
import os
import re
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from proctor._cache import blobs
from proctor._core.project import Tree
from proctor._core.secrets import holds_credentials
from proctor._tasks.index import remember, remembered
from proctor._tasks.native.folders import copy_links
from proctor._tasks.native.git import git, git_line
from proctor._tasks.trees import check_size, tree_of

_LINK = "120000"


def read_commit(repo: Path, commit: str, home: Path) -> tuple[Tree, str]:
    """With the commit's hash. Raises ValueError.

    `repo` may also be a folder of a repository, which is then the root.
    """
    prefix = git_line(repo, "rev-parse", "--show-prefix")
    try:
        found = git_line(repo, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    except ValueError:
        raise ValueError(f"{repo} has no commit {commit!r:.80}") from None
    # Whoever knows a commit's hash has seen its files, so the suite learns nothing from them.
    is_hash = re.fullmatch(r"[0-9a-fA-F]{7,}", commit) and found.startswith(commit.lower())
    if not is_hash and not _is_within(repo, home):
        raise ValueError(
            f"a repository outside the suite's folder needs the commit's hash. "
            f"For {commit} write: commit: {found}"
        )
    index = remembered(("commit", found, prefix))
    with suppress(OSError):
        if blobs.has(blob := index.read_text()):
            return Tree(blob=blob), found
    files = _files(repo, f"{found}:{prefix}")
    # A run does not hold a commit's blob, so it cannot pass the credentials on.
    tree = tree_of(files, as_blob=any(starmap(holds_credentials, files.items())))
    if tree.blob:
        remember(index, tree.blob)
    return tree, found


def _is_within(repo: Path, home: Path) -> bool:
    objects = repo / git_line(repo, "rev-parse", "--git-path", "objects")
    borrows = (objects / "info" / "alternates").exists()
    return objects.resolve().is_relative_to(home.resolve()) and not borrows


def _files(repo: Path, tree: str) -> dict[str, bytes]:
    """Submodules are left out, and so are links that lead out of the tree."""
    rows = os.fsdecode(git(repo, "ls-tree", "-r", "-l", "-z", "--full-tree", tree)).split("\0")
    listed = {path: head.split() for head, path in (row.split("\t", 1) for row in rows[:-1])}
    entries = {path: entry for path, entry in listed.items() if entry[1] == "blob"}
    if lacking := [path for path, entry in entries.items() if not entry[3].isdigit()]:
        raise ValueError(f"the clone lacks the content of {lacking[0]}. Make a full one")
    check_size(len(entries), sum(int(size) for *_, size in entries.values()))
    names = "".join(f"{name}\n" for _, _, name, _ in entries.values())
    stream = io.BytesIO(git(repo, "cat-file", "--batch", given=names.encode()))
    files = {}
    for path, (*_, size) in entries.items():
        stream.readline()
        files[path] = stream.read(int(size) + 1)[:-1]
    links = {path: os.fsdecode(files.pop(path)) for path in entries if entries[path][0] == _LINK}
    copy_links(files, links)
    return files
