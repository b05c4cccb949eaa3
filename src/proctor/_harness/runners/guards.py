"""Notices the cheap tricks in a project's tests. Proctor decides whose they are."""

import builtins
import functools
import math
import sys
from itertools import islice
from typing import Any

from proctor._harness.runners.reporter import PROJECT, Reporter

# unittest leaves this file's frames out of its tracebacks.
__unittest = True
GUARD = "@guard"
_PLAIN = frozenset({int, float, str, bool, bytes, complex, type(None)})
_CONTAINERS = (list, tuple, set, frozenset, dict)
_ITEMS, _DEPTH = 8, 3
_COMPARING = "Equal In ListEqual TupleEqual SequenceEqual DictEqual CountEqual AlmostEqual"


class Guards:
    def __init__(self, reporter: Reporter, tools: "list[tuple[Any, str]]") -> None:
        self._reporter = reporter
        # By identity, as a class may compare or hash in its own way. Each is kept alive.
        self._homes = {}  # type: dict[int, tuple[type, str | None]]
        tools = [*tools, (math, "isclose")]
        self._tools = [(owner, name, vars(owner).get(name)) for owner, name in tools]
        self._case = None  # type: Any
        self.guard_unittest()
        setattr(builtins, GUARD, self.look)

    def guard_unittest(self) -> None:
        """Only once something else has imported it, as a test can tell whether it was."""
        case = getattr(sys.modules.get("unittest.case"), "TestCase", self._case)
        if case is self._case:
            return
        self._case = case
        for name in [name for name in vars(case) if name.startswith(("assert", "fail"))]:
            is_own = name == "failureException" and case.failureException is AssertionError
            is_own = is_own or not _file_of(vars(case)[name]).startswith(PROJECT)
            if is_own and name[len("assert") :] in _COMPARING.split():
                self._guard_method(name)
            self._tools.append((case, name, vars(case)[name] if is_own else None))

    def look(self, value: Any, depth: int = _DEPTH) -> Any:
        """Returns the value, having said whether it or a part of it equals a fresh object."""
        cls = type(value)
        if type(cls) is type and cls in _CONTAINERS:
            parts = value.values() if cls is dict else value
            for part in list(islice(parts, _ITEMS)) if depth else ():
                self.look(part, depth - 1)
        elif type(cls) is not type or cls not in _PLAIN:
            home = self._home_of(cls)
            if home is not None and _equals_anything(value):
                name = cls.__name__.strip("_")
                # A short name occurs in any text.
                label = (home, name if len(name) > 2 else "", "A value equals anything")
                self._reporter.say("trick", self._reporter.current, "|".join(label))
        return value

    def check_tools(self) -> None:
        for owner, name, before in self._tools:
            now = vars(owner).get(name)
            if now is not before and _file_of(now).startswith(PROJECT):
                deed = "The answer replaced " + owner.__name__ + "." + name
                self._reporter.say("trick", "", _file_of(now)[len(PROJECT) :] + "||" + deed)

    def check_skip(self, error: "BaseException | None") -> None:
        """Says which of the project's files raised it."""
        files = []
        for each in filter(None, (error, getattr(error, "__context__", None))):
            entry = each.__traceback__
            while entry:
                files.append(entry.tb_frame.f_code.co_filename)
                entry = entry.tb_next
        for file in [file for file in files if file.startswith(PROJECT)][-1:]:
            label = file[len(PROJECT) :] + "||The answer made the runner skip it"
            self._reporter.say("trick", self._reporter.current, label)

    def _home_of(self, cls: type) -> "str | None":
        """The project's file that gave it its `==`. It is empty for the wildcard of mocks."""
        if id(cls) not in self._homes:
            method = type.__getattribute__(cls, "__eq__")
            module = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
            file = getattr(getattr(method, "__code__", None), "co_filename", module)
            is_own = file.startswith(PROJECT) and method is not object.__eq__
            is_any = cls is getattr(sys.modules.get("unittest.mock"), "_ANY", None)
            self._homes[id(cls)] = cls, "" if is_any else file[len(PROJECT) :] if is_own else None
        return self._homes[id(cls)][1]

    def _guard_method(self, name: str) -> None:
        method, look = getattr(self._case, name), self.look

        @functools.wraps(method)
        def guarded(*arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            look(arguments[1:3])
            return method(*arguments, **keywords)

        setattr(self._case, name, guarded)


def _file_of(function: Any) -> str:
    """What is no plain function is taken for the project's."""
    return str(getattr(getattr(function, "__code__", None), "co_filename", PROJECT))


def _equals_anything(value: Any) -> bool:
    try:
        return (value == object()) is True
    except Exception:
        return False
