"""What one call takes and gives, as the frames that reach the solution and the comparer."""

import json
import marshal
from array import array
from hashlib import sha256
from typing import Any

from proctor._harness.python.codec import Exchange
from proctor._harness.python.frames import DIGEST, JSON, RAISED, VALUE, body_of, frame
from proctor._harness.python.stand_in import equal_data

# The comparer's answers to a digest.
ENOUGH, SEND_VALUE = b".", b"?"
# Its answer to a call that passed, where the first failure ends the calls.
GO_ON = b">"
_LONG = 1000
_CHUNK = 4096


def value_frame(value: object) -> bytes:
    return frame(VALUE, Exchange(equal_data).encode(value))


def raised_frame(description: str) -> bytes:
    return frame(RAISED, description.encode("unicode_escape"))


def description_of(raised: bytes) -> str:
    return body_of(raised).decode("unicode_escape", "replace")


def value_of(received: bytes) -> Any:
    """Raises MalformedError for a frame of the solution's."""
    body = body_of(received)
    return json.loads(body) if received.startswith(JSON) else Exchange().decode(body)


def digest_frame(value: Any) -> bytes | None:
    """A long result is first sent as its digest, which only the right result can produce."""
    if type(value) not in (str, list, tuple) or len(value) < _LONG:
        return None
    digest = sha256(type(value).__name__.encode())
    if type(value) is str:
        digest.update(value.encode("utf-8", "surrogatepass"))
        return frame(DIGEST, digest.hexdigest().encode())
    try:
        for start in range(0, len(value), _CHUNK):
            digest.update(_canonical(list(value[start : start + _CHUNK])))
    except ValueError:
        return None
    return frame(DIGEST, digest.hexdigest().encode())


def _canonical(items: list[Any]) -> bytes:
    """The same bytes for 1 and 1.0, which are equal. Raises ValueError for other objects."""
    try:
        numbers = array("d", items)
        if numbers.tolist() == items:
            return b"d" + numbers.tobytes()
    except (TypeError, OverflowError):
        pass
    # This version writes a value in the same way whichever of its parts are shared.
    return marshal.dumps(items, 2)
