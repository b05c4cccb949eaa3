"""Large test data, kept once in the user's cache under its SHA-256. No job can read it there."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from proctor._cache.entries import DRAFT_PREFIX, folder_of, mark, use
from proctor._core.errors import InputError, SetupError

_PIECE_BYTES = 1 << 20


def folder() -> Path:
    return folder_of("blobs")


def path_of(name: str) -> Path:
    """The name may come from a stranger's run or request."""
    if not re.fullmatch(r"[0-9a-f]{64}", name):
        raise SetupError(f"{name!r:.80} is not the name of a blob")
    return folder() / name


def has(name: str) -> bool:
    """Whether it is here, and whole."""
    path = path_of(name)
    try:
        return _is_whole(path, path.stat().st_ctime_ns)
    except OSError:
        return False


@lru_cache(maxsize=100_000)
def _is_whole(path: Path, changed: int) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == path.name


def check_present(name: str, whose: str = "A task") -> None:
    if not has(name):
        # So that the suite's file is read again, and not only its index.
        with suppress(OSError):
            path_of(name).unlink()
        raise SetupError(
            f"{whose} has tests or files that are too large to store with a run, and their copy in "
            f"{folder()} is gone or damaged. Reading the suite's file puts them back: "
            "proctor validate SUITE --limit 1"
        )


def pieces(name: str, size: int = _PIECE_BYTES) -> Iterator[bytes]:
    with path_of(name).open("rb") as file:
        while piece := file.read(size):
            yield piece


def put(chunks: Iterable[bytes], *, sent_as: str | None = None) -> str:
    """Returns its name. One from another machine must have the name that was given for it."""
    digest = hashlib.sha256()
    with writing():
        folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder()) as draft:
            with Path(draft, "blob").open("wb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
            if sent_as not in (None, name := digest.hexdigest()):
                raise InputError("The tests that arrived do not have the SHA-256 that names them.")
            # Its sender sends it again if need be, so a server does not hold on to it.
            path = path_of(name) if sent_as else use(path_of(name))
            mark(path, is_new=not path.exists())
            os.replace(file.name, path)
    return name


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_keep(error) from error


def _cannot_keep(error: OSError) -> SetupError:
    return SetupError(
        f"Cannot keep a task's tests in {folder()}: {error.strerror}. "
        "Mend that, or set XDG_CACHE_HOME to another folder."
    )
