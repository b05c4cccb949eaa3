"""Keeping a task's files, and reading them back.

A blob holds each file's path and then its content, each after its length, sorted by path.
A null and a mode follow the path of a file that is not executable.
"""

import hashlib
import re
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from proctor._cache import blobs
from proctor._core.errors import HarnessError
from proctor._core.files import EXECUTABLE, LINK, PLAIN, Files, mode_of, with_mode
from proctor._core.project import Tree
from proctor._trees import commits
from proctor._trees.limits import MOST_BYTES, MOST_FILES, check_size

_INLINE_BYTES = 128 << 10
_LENGTH = struct.Struct("<Q")
_MODES = {f"{mode:o}": mode for mode in (PLAIN, LINK)}
_LONGEST_NAME, _LONGEST_PATH = 255, 1024
_NOT_IN_A_PATH = re.compile(r"[\0-\x1f\\\ud800-\udfff]")


def tree_of(files: Files, *, as_blob: bool = False) -> Tree:
    """Raises ValueError. The same paths and bytes always give the same tree."""
    size = sum(map(len, files.values()))
    check_size(len(files), size)
    check_paths(files)
    if not as_blob and size <= _INLINE_BYTES and all(map(is_text, files.values())):
        return Tree(tuple((path, files[path].decode()) for path in sorted(files)))
    return Tree(blob=blobs.put(_archive(files)))


def digest_of(tree: Tree) -> str:
    """The same whether or not the files are in a blob."""
    if tree.commit:
        return " ".join((tree.commit, *tree.without))
    return tree.blob or hashlib.sha256(b"".join(_archive(read_tree(tree)))).hexdigest()


def read_tree(tree: Tree | None) -> dict[str, bytes]:
    if tree is None:
        return {}
    texts = {path: text.encode(errors="replace") for path, text in tree.texts}
    if tree.commit:
        files = commits.read(tree.commit) | texts
        return _only_plain_paths(files, tree.without)
    if tree.blob is None:
        return texts
    blobs.check_present(tree.blob)
    return _read_blob(tree.blob) | texts


def paths_of(tree: Tree | None) -> set[str]:
    if tree and tree.commit:
        return commits.entries(tree.commit).keys() - set(tree.without)
    return set(read_tree(tree))


def read_some(tree: Tree, paths: Collection[str]) -> dict[str, bytes]:
    """Those of the paths that it has."""
    wanted = sorted(paths_of(tree).intersection(paths))
    files = commits.read_paths(tree.commit, wanted) if tree.commit else read_tree(tree)
    return {path: files[path] for path in wanted}


def portable(tree: Tree) -> Tree:
    """For a machine that lacks the repository."""
    return _as_blob(tree) if tree.commit else tree


@lru_cache(maxsize=4096)
def _as_blob(tree: Tree) -> Tree:
    return tree_of(read_tree(tree), as_blob=True)


def _only_plain_paths(files: dict[str, bytes], without: Collection[str]) -> dict[str, bytes]:
    for path in (*without, *filter(_NOT_IN_A_PATH.search, list(files))):
        files.pop(path, None)
    return files


def is_text(content: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return "\0" not in content.decode()
    return False


def check_path(path: str) -> None:
    """Raises ValueError unless it is the plain spelling of a place inside a folder."""
    parts = path.split("/")
    if path.startswith(("/", "~/")) or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise ValueError(f"{path!r:.200} lies outside the task's folder")
    if (
        _NOT_IN_A_PATH.search(path)
        or not {"", "."}.isdisjoint(parts)
        or len(path.encode()) > _LONGEST_PATH
        or any(len(part.encode()) > _LONGEST_NAME for part in parts)
    ):
        raise ValueError(f"{path!r:.200} cannot be the path of a file")


def check_paths(paths: Collection[str]) -> None:
    for path in paths:
        check_path(path)
    for folder in sorted(folders_of(paths)):
        if folder in paths:
            raise ValueError(f"{folder!r} would be both a file and a folder")


def folders_of(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _archive(files: Files) -> Iterator[bytes]:
    for path in sorted(files):
        mode = mode_of(files[path])
        name = path if mode == EXECUTABLE else f"{path}\0{mode:o}"
        for part in (name.encode(errors="replace"), files[path]):
            yield from (_LENGTH.pack(len(part)), part)


@lru_cache(maxsize=2)
def _read_blob(name: str) -> dict[str, bytes]:
    """The blob may come from a stranger."""
    with blobs.path_of(name).open("rb") as file:
        archive = file.read(MOST_BYTES + MOST_FILES * 2 * _LONGEST_PATH)
    parts: list[bytes] = []
    at = 0
    while at + _LENGTH.size <= len(archive) and len(parts) < 2 * MOST_FILES:
        start = at + _LENGTH.size
        at = start + _LENGTH.unpack_from(archive, at)[0]
        parts.append(archive[start:at])
    if at != len(archive) or len(parts) % 2:
        raise HarnessError(f"The blob {name} does not hold a task's files")
    names = (name.decode(errors="replace").partition("\0") for name in parts[::2])
    return {
        path: with_mode(content, _MODES.get(mode, EXECUTABLE))
        for (path, _, mode), content in zip(names, parts[1::2], strict=True)
    }
