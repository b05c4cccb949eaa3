"""What became of each test, and the verdict that follows."""

import re
from collections.abc import Iterator, Set
from types import ModuleType
from typing import Any, NoReturn

from proctor._harness.python import report
from proctor._harness.python.report import SOLUTION_FILE, TESTS_FILE, describe, last_entry, show

# On an exception that the solution raised in another process: how it was described there.
RAISED_APART = "_raised_as"


class Results:
    def __init__(self, source: str, proof: str, *, probing: bool) -> None:
        self._source, self._proof, self._probing = source, proof, probing
        self.words: Set[str] = set(re.findall(r"\w+", source))
        # How many tests must report.
        self.collected = 0
        # The operands of the last assertion that did not hold.
        self.compared: tuple[object, ...] = ()
        # True for a pass, and None for a skip that the tests asked for.
        self._outcomes: dict[object, bool | None] = {}
        self._first_failure: dict[str, Any] | None = None

    def passed(self, test: object) -> None:
        self._outcomes.setdefault(test, True)

    def skipped(self, test: object, error: BaseException | None) -> None:
        if error and _from_solution(error):
            self.failed(test, error)
        elif not re.search(r"(?i)skip|xfail|expectedFailure", self._source):
            self.end("runtime_error", "The solution made the runner skip a test")
        elif self._outcomes.get(test) is not False:
            self._outcomes[test] = None

    def failed(self, test: object, error: BaseException) -> None:
        # With no solution to blame, this shows a package or a fixture that is missing.
        lacking = isinstance(error, ModuleNotFoundError) or "FixtureLookup" in type(error).__name__
        if self._probing and lacking:
            self.broken(error)
        self._outcomes[test] = False
        self._first_failure = self._first_failure or self._account(error)
        self.compared = ()

    def spoiled(self, message: str) -> None:
        """The run as a whole failed, which matters where no test did."""
        self._first_failure = self._first_failure or {
            "verdict": "runtime_error",
            "message": message,
        }

    def is_own_exit(self, stop: BaseException) -> bool:
        """Whether the tests ended themselves, with status 0."""
        is_clean = isinstance(stop, SystemExit) and not stop.code and not _from_solution(stop)
        return is_clean and not self.words.isdisjoint({"exit", "quit", "SystemExit"})

    def broken(self, error: BaseException) -> NoReturn:
        text = getattr(error, "argname", None)
        cause = f"there is no fixture {text!r}" if text else describe(error, TESTS_FILE)
        self.end("harness_error", f"The tests cannot load: {cause}")

    def conclude(self) -> NoReturn:
        outcomes = list(self._outcomes.values())
        total = max(self.collected, len(outcomes)) - outcomes.count(None)
        counts: dict[str, Any] = {"passed": outcomes.count(True), "total": total}
        if self._first_failure:
            self.end(**self._first_failure, **counts)
        if counts["passed"] < total:
            self.end("runtime_error", "The run was ended before every test had reported")
        self.end("passed", **counts)

    def end(self, verdict: str, message: str = "", **details: object) -> NoReturn:
        report.conclude(verdict, message, proof=self._proof, **details)

    def _account(self, error: BaseException) -> dict[str, Any]:
        if raised := _from_solution(error):
            verdict = "memory_limit" if isinstance(error, MemoryError) else "runtime_error"
        else:
            missing = isinstance(error, NameError | ImportError)
            verdict = "runtime_error" if missing else "wrong_answer"
        account = {"verdict": verdict, "message": raised or describe(error, TESTS_FILE)}
        if (entry := last_entry(error, TESTS_FILE)) is None:
            return account
        line = "".join(self._source.split("\n")[entry.tb_lineno - 1 : entry.tb_lineno])
        local = entry.tb_frame.f_locals
        names = dict.fromkeys(name for name in re.findall(r"\w+", line) if name in local)
        data = (name for name in names if _is_data(local[name]))
        return account | {
            "line": entry.tb_lineno,
            "variables": {name: show(local[name]) for name in data},
            "operands": list(map(show, self.compared or _operands(error))) * (not raised),
        }


def _is_data(value: object) -> bool:
    is_code = callable(value) or isinstance(value, ModuleType)
    return type(value).__module__ == "builtins" and not is_code


def _from_solution(error: BaseException) -> str | None:
    """Its description, if the solution raised it. pytest raises a skip anew."""
    cause = error.__context__ if type(error).__name__ == "Skipped" else None
    for each in filter(None, (error, cause)):
        if last_entry(each, SOLUTION_FILE):
            return describe(each)
    return getattr(error, RAISED_APART, None)


def _frames(error: BaseException) -> Iterator[Any]:
    entry = error.__traceback__
    while entry:
        yield entry.tb_frame
        entry = entry.tb_next


def _operands(error: BaseException) -> tuple[object, ...]:
    calls = (f.f_locals for f in _frames(error) if f.f_code.co_name == "assertEqual")
    return next(((each.get("first"), each.get("second")) for each in calls), ())
