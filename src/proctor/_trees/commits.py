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
from proctor._core.project import Tree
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


# The files of the commit that was last read. The next has most of them too.
_latest: Mapping[Entry, bytes] = {}


# By the name of a tree that may have gaps: the files that its clone lacks.
_gaps: dict[str, list[str]] = {}
_MOST_GAPS = 10


def allow_gaps(tree: Tree | None) -> None:
    """A mirror may lack a few large files. Only a task with a reference can tell if they matter."""
    if tree and tree.commit:
        _gaps.setdefault(tree.commit, [])


def gaps_in(tree: Tree | None) -> list[str]:
    return _gaps.get(tree.commit or "", []) if tree else []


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
    rows = os.fsdecode(git(repo, "ls-tree", "-r", "-z", "--full-tree", name)).split("\0")
    heads = ((row.partition("\t")[2], *row.split(None, 3)[:3]) for row in rows[:-1])
    found = {p: Entry(int(mode, 8), object) for p, mode, kind, object in heads if kind == "blob"}
    if is_limited:
        known = _latest
        sizes = _sizes(repo, {path: each for path, each in found.items() if each not in known})
        if lacking := [path for path in sizes if sizes[path] is None]:
            if name not in _gaps or len(lacking) > _MOST_GAPS:
                raise ValueError(f"the clone lacks the content of {lacking[0]}. Make a full one")
            _gaps[name] = lacking
            found = {path: entry for path, entry in found.items() if path not in lacking}
        check_size(
            len(found),
            sum(filter(None, sizes.values())) + sum(len(known.get(e, b"")) for e in found.values()),
        )
    return found


def _sizes(repo: Path, wanted: Mapping[str, Entry]) -> dict[str, int | None]:
    objects = "".join(f"{entry.object}\n" for entry in wanted.values()).encode()
    answers = git(repo, "cat-file", "--batch-check=%(objectsize)", given=objects).splitlines()
    return {p: int(n) if n.isdigit() else None for p, n in zip(wanted, answers, strict=True)}


@lru_cache(maxsize=3)
def read(name: str) -> dict[str, bytes]:
    global _latest
    listed, known = entries(name), _latest
    new = read_paths(name, [path for path, entry in listed.items() if entry not in known])
    files = {path: new[path] if path in new else known[entry] for path, entry in listed.items()}
    _latest = {entry: files[path] for path, entry in listed.items()}
    return files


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
