"""Keeping a task's files, and reading them back.

A blob holds each file's path and then its content, each after its length, sorted by path.
"""

import hashlib
import re
import struct
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath

from proctor._cache import blobs
from proctor._core.errors import HarnessError
from proctor._core.project import Tree
from proctor._tasks.packing import check_present

Files = Mapping[str, bytes]

# docs/projects.md states these.
MOST_FILES, MOST_BYTES = 8000, 128 << 20
_INLINE_BYTES = 128 << 10
_LENGTH = struct.Struct("<Q")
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
    return tree.blob or hashlib.sha256(b"".join(_archive(read_tree(tree)))).hexdigest()


def read_tree(tree: Tree | None) -> dict[str, bytes]:
    if tree is None:
        return {}
    texts = {path: text.encode(errors="replace") for path, text in tree.texts}
    if tree.blob is None:
        return texts
    check_present(tree.blob)
    return _read_blob(tree.blob) | texts


def is_text(content: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return "\0" not in content.decode()
    return False


def check_size(count: int, size: int) -> None:
    if count > MOST_FILES:
        raise ValueError(f"there are more files than the limit of {MOST_FILES:,}")
    if size > MOST_BYTES:
        raise ValueError(f"the files take more than the limit of {MOST_BYTES >> 20} MB")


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
    for folder in sorted({str(each) for path in paths for each in PurePosixPath(path).parents}):
        if folder in paths:
            raise ValueError(f"{folder!r} would be both a file and a folder")


def _archive(files: Files) -> Iterator[bytes]:
    for path in sorted(files):
        for part in (path.encode(errors="replace"), files[path]):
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
    paths = (path.decode(errors="replace") for path in parts[::2])
    return dict(zip(paths, parts[1::2], strict=True))
