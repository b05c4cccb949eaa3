"""A task's right answers. As a job, it records them in files that later jobs are given."""

import json
import marshal
import math
import sys
import time
from functools import cached_property
from typing import Any, NamedTuple

from proctor._harness.python import frames, report
from proctor._harness.python.caller import load_function
from proctor._harness.python.calls import results
from proctor._harness.python.codec import Exchange, Opaque
from proctor._harness.python.stand_in import equal_data

ARGUMENTS_FILE, FRAMES_FILE, SECONDS_FILE = FILES = ("arguments", "frames", "seconds")

_RELATIVE_TOLERANCE = 1e-7


class Key(NamedTuple):
    """What the solution's process must never hold."""

    entry_point: str
    reference: str | None
    # For each group of calls. Either all are None, or none is.
    results: list[str | None]
    oracle: str | None
    tolerance: float
    prelude: str

    @property
    def is_given(self) -> bool:
        """Whether the task states its results, rather than leaving them to the reference."""
        return None not in self.results


def evaluate(source: str) -> Any:
    sys.set_int_max_str_digits(0)
    return eval(source, {"inf": math.inf, "nan": math.nan})


class Answers:
    def __init__(self, key: Key) -> None:
        self._key = key

    def compute(self, index: int, arguments: list[Any]) -> Any:
        if self._key.is_given:
            return self._given[index]
        # The reference may change its arguments.
        return self._reference(*marshal.loads(marshal.dumps(arguments)))

    def accept(self, arguments: list[Any], expected: Any, actual: Any) -> bool:
        try:
            if self.oracle:
                return bool(self.oracle(arguments, expected, actual))
            return self._close(actual, expected)
        except Exception:
            return False

    @cached_property
    def oracle(self) -> Any:
        if self._key.oracle is None:
            return None
        names = {"close": self._close}
        exec(self._key.oracle, names)
        return names["accept"]

    @cached_property
    def _given(self) -> list[Any]:
        return [result for group in self._key.results if group for result in evaluate(group)]

    @cached_property
    def _reference(self) -> Any:
        return load_function(
            self._key.reference or "", self._key.prelude, self._key.entry_point, False
        )

    def _close(self, actual: Any, expected: Any) -> bool:
        """Equal, but for the rounding of floats."""
        if actual == expected:
            return True
        if isinstance(expected, float | complex):
            allowed = self._key.tolerance + _RELATIVE_TOLERANCE * abs(expected)
            both_nan = expected != expected and actual != actual
            return both_nan or (math.isfinite(allowed) and bool(abs(actual - expected) <= allowed))
        if isinstance(expected, list | tuple):
            # Results that a task states went through JSON or YAML, which have no tuples.
            kind = list if isinstance(expected, list) else tuple
            alike = isinstance(actual, list | tuple if self._key.is_given else kind)
            return (
                alike and len(actual) == len(expected) and all(map(self._close, actual, expected))
            )
        if isinstance(expected, dict) and isinstance(actual, dict):
            same_keys = actual.keys() == expected.keys()
            return same_keys and all(self._close(actual[key], expected[key]) for key in expected)
        return False


def main(payload: bytes) -> None:
    key, sources = marshal.loads(payload)
    try:
        _record(Answers(Key(*key)), [evaluate(source) for source in sources])
    except Exception as error:
        report.crash(error)


def _record(answers: Answers, groups: list[list[list[Any]]]) -> None:
    calls = [arguments for group in groups for arguments in group]
    with open(ARGUMENTS_FILE, "wb") as file:
        file.writelines(map(results.value_frame, calls))
    convert = equal_data if answers.oracle else _comparable
    seconds = []
    with open(FRAMES_FILE, "wb") as file:
        for index, arguments in enumerate(calls):
            started = time.process_time()
            result = answers.compute(index, arguments)
            seconds.append(round(time.process_time() - started, 3))
            file.write(
                results.digest_frame(result)
                or frames.frame(frames.VALUE, Exchange(convert).encode(result))
            )
    with open(SECONDS_FILE, "w", encoding="ascii") as text:
        json.dump({"sizes": [len(group) for group in groups], "seconds": seconds}, text)


def _comparable(value: object) -> object:
    """Only an oracle could tell one object of a type from another."""
    if type(data := equal_data(value)) is Opaque:
        raise TypeError(f"a value of type {type(value).__name__} is not data")
    return data
