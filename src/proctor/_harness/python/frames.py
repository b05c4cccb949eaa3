"""Messages between a solution's process and the one that checks it. Each is a line."""

import os
from typing import BinaryIO

CHANNEL_FD = 4
# A frame is one of these kinds, and then its body. A value is in the encoding of `codec`.
VALUE, DIGEST, RAISED = b"=", b"#", b"!"
# In place of a result that only the plain run can weigh.
NOT_DATA = b"?"
# A value as a data set states it. It comes from Proctor alone.
JSON = b"j"


def frame(kind: bytes, body: bytes) -> bytes:
    return kind + body + b"\n"


def body_of(received: bytes) -> bytes:
    return received[1:-1]


def send(data: bytes, descriptor: int = CHANNEL_FD) -> None:
    """Unbuffered, so that the other side knows at which call this one ended."""
    unsent = memoryview(data)
    while unsent:
        unsent = unsent[os.write(descriptor, unsent) :]


def open_channel() -> BinaryIO:
    return open(CHANNEL_FD, "rb", buffering=1 << 16, closefd=False)


def take_input() -> BinaryIO:
    """Standard input, of which a solution that reads it will then find nothing."""
    taken = open(os.dup(0), "rb")  # noqa: SIM115
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    return taken


def read_frame(stream: BinaryIO) -> bytes | None:
    """None at the end of the stream."""
    try:
        line = stream.readline()
    except (OSError, MemoryError):
        return None
    return line if line.endswith(b"\n") else None
