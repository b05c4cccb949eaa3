"""Starts a module or a script as `python` would, and reports the unittest run that it makes."""

import os
import runpy
import sys
import traceback
import unittest
from typing import Any

from proctor._harness.runners.guards import Guards
from proctor._harness.runners.reporter import Reporter, add_project_to_path


class Listener:
    """Its methods are called before those of the runner's own result."""

    def __init__(self, reporter: Reporter, guards: Guards, names: "list[str]") -> None:
        self._reporter, self._guards, self._names = reporter, guards, names
        self._event = "passed"

    def startTest(self, test: Any) -> None:
        self._reporter.current, self._event = test.id(), "passed"

    def stopTest(self, test: Any) -> None:
        self._guards.check_tools()
        if self._event and self._reporter.current:
            self._reporter.say(self._event, self._reporter.current)
        self._reporter.current = ""

    def addError(self, test: Any, error: Any) -> None:
        why = "".join(traceback.format_exception_only(*error[:2]))
        if _is_test(test):
            self._settle("failed", test.id(), why)
        else:
            self._settle("unloaded", test.id().replace("unittest.loader._FailedTest.", ""), why)

    addFailure = addError

    def addSubTest(self, test: Any, case: Any, error: Any) -> None:
        if error:
            self.addError(test, error)

    def addSkip(self, test: Any, reason: str) -> None:
        self._guards.check_skip(sys.exc_info()[1])
        if not isinstance(test, unittest.TestCase):
            # As in `setUpClass (module.Class)`.
            group = test.id().partition("(")[2].rstrip(")") + "."
            for name in (name for name in self._names if name.startswith(group)):
                self._reporter.say("skipped", name, str(reason))
        elif not hasattr(test, "test_case"):
            self._settle("skipped", test.id(), str(reason))

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        self._event = "xfailed"

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._settle("failed", test.id(), "It passed, though it is expected to fail")

    def _settle(self, event: str, name: str, message: str) -> None:
        self._reporter.say(event, name, message)
        self._event = ""


def _is_test(test: Any) -> bool:
    return isinstance(test, unittest.TestCase) and type(test).__name__ != "_FailedTest"


def _tests_in(suite: Any) -> "list[Any]":
    if isinstance(suite, unittest.TestSuite):
        return [test for each in suite for test in _tests_in(each)]
    return [suite]


def _listen(result: Any, listener: Listener) -> Any:
    def before(ours: Any, theirs: Any) -> Any:
        return lambda *arguments: (ours(*arguments), theirs(*arguments))[1]

    for name in (name for name in vars(Listener) if not name.startswith("_")):
        setattr(result, name, before(getattr(listener, name), getattr(result, name)))
    return result


def _report_runs(reporter: Reporter, guards: Guards) -> None:
    original = unittest.TextTestRunner.run
    running = []  # type: list[Any]

    def run(runner: Any, suite: Any) -> Any:
        if running:
            # A test of the project's makes a run of its own.
            return original(runner, suite)
        running.append(runner)
        tests = list(filter(_is_test, _tests_in(suite)))
        for test in tests:
            reporter.say("collected", test.id(), test.shortDescription() or "")
        make, listener = runner._makeResult, Listener(reporter, guards, [t.id() for t in tests])
        runner._makeResult = lambda: _listen(make(), listener)
        del tests
        result = original(runner, suite)
        reporter.say("finished")
        return result

    unittest.TextTestRunner.run = run  # type: ignore[assignment,method-assign]


def main(*arguments: str) -> None:
    reporter = Reporter()
    del sys.path[0]
    _report_runs(reporter, Guards(reporter, []))
    add_project_to_path()
    if arguments[0] == "-m":
        sys.argv = list(arguments[1:])
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = list(arguments)
        sys.path.insert(0, os.path.dirname(os.path.abspath(arguments[0])))
        runpy.run_path(os.path.abspath(arguments[0]), run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
