"""Large test data, kept once in the user's cache under its SHA-256. No job can read it there."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from proctor._core.errors import InputError, SetupError

DRAFT_PREFIX = "draft-"
_PIECE_BYTES = 1 << 20


def folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("proctor") / "blobs"


def path_of(name: str) -> Path:
    """The name may come from a stranger's run or request."""
    if not re.fullmatch(r"[0-9a-f]{64}", name):
        raise SetupError(f"{name!r:.80} is not the name of a blob")
    return folder() / name


def loan_of(name: str) -> Path:
    """An empty file that marks a blob as another machine's, to be removed when room is short."""
    return path_of(name).with_suffix(".loan")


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


def pieces(name: str, size: int = _PIECE_BYTES) -> Iterator[bytes]:
    with path_of(name).open("rb") as file:
        while piece := file.read(size):
            yield piece


def put(chunks: Iterable[bytes]) -> str:
    """Returns its name."""
    with closing(Draft()) as draft:
        for chunk in chunks:
            draft.write(chunk)
        return draft.keep()


class Draft:
    """A blob that is being written. Closing it leaves nothing behind but what was kept."""

    def __init__(self) -> None:
        self.size = 0
        self._digest = hashlib.sha256()
        with writing():
            folder().mkdir(parents=True, exist_ok=True)
            self._folder = tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder())
            self._file = Path(self._folder.name, "blob").open("wb")  # noqa: SIM115

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._digest.update(chunk)
        try:
            self._file.write(chunk)
        except OSError as error:
            raise _cannot_keep(error) from error

    def keep(self, borrowed_as: str | None = None) -> str:
        """Returns its name. One from another machine must have the name that was given for it."""
        name = self._digest.hexdigest()
        if borrowed_as not in (None, name):
            raise InputError("The tests that arrived do not have the SHA-256 that names them.")
        with writing():
            self._file.close()
            if not borrowed_as:
                loan_of(name).unlink(missing_ok=True)
            elif not path_of(name).exists():
                loan_of(name).touch()
            os.replace(self._file.name, path_of(name))
        return name

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()
        self._folder.cleanup()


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
