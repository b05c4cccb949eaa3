"""The solution as tests see it when it runs apart: functions that take and return data."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

from proctor._harness.python import frames, program
from proctor._harness.python.codec import Exchange, MalformedError, Opaque
from proctor._harness.python.report import SOLUTION_FILE
from proctor._harness.python.results import RAISED_APART, Results

_ERRORS = {
    name: value
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}


def remote_solution(names: Sequence[str], prelude: str, results: Results) -> ModuleType:
    link, module = _Link(results), program.new_module("solution", SOLUTION_FILE, prelude)

    class Solution:
        """Contests ask for a method of this class."""

        def __init__(self) -> None:
            self._original = link.stub("Solution")()

        def __getattr__(self, name: str) -> Callable[..., Any]:
            return link.stub(name, self._original)

    vars(module).update({n: Solution if n == "Solution" else link.stub(n) for n in names})
    return module


class _Link:
    def __init__(self, results: Results) -> None:
        self._results, self._channel = results, frames.open_channel()
        # What stands here for an object of the solution's, by id. Sent back, it is that object.
        self._stand_ins: dict[int, tuple[object, Opaque]] = {}

    def stub(self, name: str, owner: object = None) -> Callable[..., Any]:
        def call(*arguments: object, **keywords: object) -> Any:
            try:
                return self._ask(owner, name, arguments, keywords)
            except StopIteration as stop:
                # Inside `map` or `zip` it would end the tests' loop as if all had held.
                raise stop if "StopIteration" in self._results.words else RuntimeError() from stop

        return call

    def _ask(self, owner: object, name: str, arguments: Sequence[object], keywords: object) -> Any:
        exchange = Exchange(self._convert, self._revive)
        given = [self._stand_ins.get(id(each), (None, each))[1] for each in (owner, *arguments)]
        try:
            frames.send(frames.frame(frames.VALUE, exchange.encode((name, keywords, *given))))
            answer = frames.read_frame(self._channel)
            if answer is None:
                raise ConnectionError
            value, detail = exchange.decode(frames.body_of(answer))
            error = _rebuilt(value, detail) if answer.startswith(frames.RAISED) else None
        except OSError:
            self._results.end("runtime_error", "The solution's process ended in a call")
        except (MalformedError, TypeError, ValueError, KeyError) as problem:
            self._results.end("runtime_error", f"A value cannot cross to the tests: {problem}")
        if error:
            raise error
        # Small numbers are shared, so their id says nothing.
        if detail is not None and not isinstance(value, int | float):
            self._stand_ins[id(value)] = value, Opaque("", True, detail)
        return value

    def _convert(self, value: object) -> Opaque:
        if id(value) not in self._stand_ins:
            raise TypeError(f"a value of type {type(value).__name__} is not data")
        return self._stand_ins[id(value)][1]

    def _revive(self, type_name: str, truth: bool, number: int) -> object:
        original = Opaque(type_name, truth, number)
        return self._items(original) if type_name == "iterator" else original

    def _items(self, original: Opaque) -> Iterator[Any]:
        while True:
            try:
                yield self._ask(original, "__next__", (), {})
            except StopIteration:
                return


def _rebuilt(parts: Any, description: str) -> BaseException:
    name, arguments = parts
    # Some types, such as UnicodeError's, would refuse these arguments.
    error = _ERRORS[name].__new__(_ERRORS[name])
    error.args = tuple(arguments)
    setattr(error, RAISED_APART, str(description)[:2000])
    return error
