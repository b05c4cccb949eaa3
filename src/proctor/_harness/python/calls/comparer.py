"""The comparer's process: checks each result as it arrives. All that it reads is hostile."""

import marshal
import sys
from typing import Any, BinaryIO

from proctor._harness.python import frames, report
from proctor._harness.python.calls import results
from proctor._harness.python.calls.answers import Answers, Key
from proctor._harness.python.codec import MalformedError
from proctor._harness.python.report import show

_SHOWN_CHARACTERS = 1000


class _EndedError(Exception):
    """The solution sent nothing more."""


class _Comparer:
    def __init__(self, key: Key, channel: BinaryIO, *, fail_fast: bool) -> None:
        self._key, self._channel, self._fail_fast = key, channel, fail_fast
        self._answers = Answers(key)
        # The frame of the present call's arguments.
        self._call = b""
        # A digit for each call that was answered: 1 if it passed.
        self._outcomes: list[str] = []
        self._failure: dict[str, Any] | None = None

    def run(self, recorded: BinaryIO) -> dict[str, Any]:
        """`recorded` holds each call's arguments, and then its right result."""
        while (call := frames.read_frame(recorded)) and (right := frames.read_frame(recorded)):
            self._call = call
            try:
                self._outcomes.append("1" if self._passes(right) else "0")
                if self._fail_fast and self._failure:
                    break
                if self._fail_fast:
                    self._answer(results.GO_ON)
            except _EndedError:
                self._fail(None)
                break
            except MalformedError as error:
                self._fail("runtime_error", f"The solution sent a malformed message: {error}")
                break
        return {"outcomes": "".join(self._outcomes), "failure": self._failure}

    def _passes(self, right: bytes) -> bool:
        sent = self._receive()
        if sent.startswith(frames.DIGEST):
            self._answer(results.ENOUGH if sent == right else results.SEND_VALUE)
        if sent == right:
            return True
        if sent.startswith(frames.DIGEST):
            sent = self._receive()
        if sent.startswith(frames.RAISED):
            return self._fail("runtime_error", results.description_of(sent)[:_SHOWN_CHARACTERS])
        if not sent.startswith(frames.VALUE):
            raise MalformedError("bytes that are not a result")
        actual, expected = results.value_of(sent), self._expected(right)
        return self._answers.accept(self._arguments(), expected, actual) or self._fail(
            "wrong_answer", "Wrong result", expected, actual
        )

    def _receive(self) -> bytes:
        if (sent := frames.read_frame(self._channel)) is None:
            raise _EndedError
        return sent

    def _answer(self, word: bytes) -> None:
        try:
            frames.send(word)
        except OSError:
            raise _EndedError from None

    def _expected(self, right: bytes) -> Any:
        if right.startswith(frames.DIGEST):
            return self._answers.compute(len(self._outcomes), self._arguments())
        return results.value_of(right)

    def _arguments(self) -> Any:
        return results.value_of(self._call)

    def _fail(self, verdict: str | None, message: str = "", *expected_and_actual: object) -> bool:
        """Keeps the first failure. With no verdict, the way that the solution ended gives one."""
        if self._failure is None:
            call = f"{self._key.entry_point}({', '.join(map(show, self._arguments()))})"
            self._failure = {
                "index": len(self._outcomes),
                "verdict": verdict,
                "message": message,
                "check": [call, *map(show, expected_and_actual)],
            }
        return False


def main(payload: bytes) -> None:
    key, fail_fast = marshal.loads(payload)
    sys.set_int_max_str_digits(0)
    comparer = _Comparer(Key(*key), frames.open_channel(), fail_fast=fail_fast)
    report.conclude("passed", **comparer.run(frames.take_input()))
