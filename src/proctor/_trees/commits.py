"""Reading a commit's files straight from its repository, so that no copy of them is kept.

Objects are read as they are stored, with no checkout, so no hook or filter of the repository runs.
A task names a commit alone. Where its repository lies is told by a suite or by a run.
"""

import io
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from proctor._core.errors import SetupError
from proctor._core.files import with_mode
from proctor._core.task import Origin
from proctor._trees.clones import clone_of, is_url
from proctor._trees.git import git
from proctor._trees.limits import check_size

_NAME = re.compile(r"[0-9a-f]{40,64}:.*")
# A folder or a URL, by the name of a commit's tree.
_repositories: dict[str, str] = {}


class Entry(NamedTuple):
    mode: int
    object: str
    size: int


def register(origins: Mapping[str, Origin]) -> None:
    _repositories.update({name: at[0] for name, at in origins.items() if _NAME.fullmatch(name)})


def repository_of(name: str, *, may_fetch: bool = False) -> Path:
    if (place := _repositories.get(name)) is None:
        raise SetupError(f"The repository of the commit {name:.12} is not on this machine.")
    return clone_of(place, name.partition(":")[0], may_fetch) if is_url(place) else Path(place)


@lru_cache(maxsize=8)
def entries(name: str) -> dict[str, Entry]:
    """Submodules are left out. Raises SetupError."""
    repo = repository_of(name)
    try:
        return listing(repo, name)
    except ValueError as error:
        raise SetupError(f"Cannot read the commit {name:.12} of {repo}: {error}.") from None


def listing(repo: Path, name: str, *, is_limited: bool = True) -> dict[str, Entry]:
    """Raises ValueError."""
    rows = os.fsdecode(git(repo, "ls-tree", "-r", "-l", "-z", "--full-tree", name)).split("\0")
    found = {}
    for head, path in (row.split("\t", 1) for row in rows[:-1]):
        mode, kind, object, size = head.split()
        if kind == "blob":
            if not size.isdigit():
                raise ValueError(f"the clone lacks the content of {path}. Make a full one")
            found[path] = Entry(int(mode, 8), object, int(size))
    if is_limited:
        check_size(len(found), sum(entry.size for entry in found.values()))
    return found


@lru_cache(maxsize=3)
def read(name: str) -> dict[str, bytes]:
    return read_paths(name, list(entries(name)))


def read_paths(name: str, paths: Sequence[str]) -> dict[str, bytes]:
    listed = entries(name)
    try:
        return contents(repository_of(name), {path: listed[path] for path in paths})
    except ValueError as error:
        raise SetupError(f"Cannot read the commit {name:.12}: {error}.") from None


def contents(repo: Path, wanted: Mapping[str, Entry]) -> dict[str, bytes]:
    objects = "".join(f"{entry.object}\n" for entry in wanted.values())
    stream, files = io.BytesIO(git(repo, "cat-file", "--batch", given=objects.encode())), {}
    for path, entry in wanted.items():
        size = int(stream.readline().split()[-1])
        files[path] = with_mode(stream.read(size), entry.mode)
        stream.read(1)
    return files
