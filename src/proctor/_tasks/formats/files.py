"""Reading a file, gzipped or not, as lines of text within the limits."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from proctor._core.errors import InputError
from proctor._tasks import limits
from proctor._tasks.limits import MB

_GZIP_MAGIC = b"\x1f\x8b"


def read_text(path: Path, limit: int = limits.YAML_BYTES) -> str:
    return joined(path, read_lines(path), limit)


def joined(path: Path, lines: Iterator[str], limit: int, kind: str = "such a file") -> str:
    text = io.StringIO()
    for piece in lines:
        if text.tell() + len(piece) > limit:
            raise InputError(f"{path} is larger than the limit of {limit // MB} MB for {kind}.")
        text.write(piece)
    return text.getvalue()


def read_lines(path: Path) -> Iterator[str]:
    """In pieces of one or more whole lines."""
    line = 1
    try:
        for piece in _pieces(path):
            if len(piece) > limits.ROW_BYTES:
                limit = f"the limit of {limits.ROW_BYTES // MB} MB"
                raise InputError(f"{path}, line {line} is longer than {limit}.")
            texts = [piece.decode("utf-8-sig" if line == 1 else "utf-8")]
            line += piece.count(b"\n")
            # A line may take hundreds of megabytes, which must be free once its reader has done.
            piece.clear()
            yield texts.pop()
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file with the UTF-8 encoding."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _pieces(path: Path) -> Iterator[bytearray]:
    """Each ends with a line, or is already too long."""
    piece = bytearray()
    for chunk in _chunks(path):
        end = chunk.rfind(b"\n") + 1
        piece += chunk[:end]
        if end or len(piece) > limits.ROW_BYTES:
            yield piece
            piece = bytearray()
        piece += chunk[end:]
    if piece:
        yield piece


def _chunks(path: Path) -> Iterator[bytes]:
    too_large = f"{path} is larger than the limit of {limits.FILE_BYTES // MB:,} MB."
    with path.open("rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > limits.FILE_BYTES:
            raise InputError(too_large)
        source: io.BufferedIOBase = file
        room = limits.FILE_BYTES
        if file.peek(2).startswith(_GZIP_MAGIC):
            source = gzip.GzipFile(fileobj=file)
            # A pipe has no size.
            room = (
                min(max(limits.GZIP_FREE_BYTES, limits.GZIP_RATIO * size), room) if size else room
            )
            too_large = (
                f"{path} expands past the limit of {room // MB} MB for a gzip file of its size."
            )
        while chunk := source.read(MB):
            if (room := room - len(chunk)) < 0:
                raise InputError(too_large)
            yield chunk
