"""Starts SymPy's `bin/test` in this process, and reports each test as it ends."""

import importlib
import os
import runpy
import sys
import traceback
from typing import Any

from proctor._harness.runners.guards import Guards
from proctor._harness.runners.reporter import Reporter, add_project_to_path

_EVENTS = {
    "test_pass": "passed",
    "test_xfail": "xfailed",
    "test_skip": "skipped",
    "test_fail": "failed",
    "test_exception": "failed",
    "test_xpass": "skipped",
}


def _listen(theirs: Any, reporter: Reporter, guards: Guards) -> None:
    def before(name: str, ours: Any) -> None:
        original = getattr(theirs, name)
        setattr(theirs, name, lambda *a, **k: (ours(name, *a), original(*a, **k))[1])

    def file_of(printer: Any) -> str:
        return str(printer._active_file)

    def entering(name: str, printer: Any, function: Any) -> None:
        reporter.current = file_of(printer) + "::" + function.__name__
        reporter.say("collected", reporter.current)

    def ended(name: str, printer: Any, *details: Any) -> None:
        if name == "test_skip":
            guards.check_skip(sys.exc_info()[1])
        guards.check_tools()
        reporter.say(_EVENTS[name], reporter.current, _why() if _EVENTS[name] == "failed" else "")

    def unloaded(name: str, printer: Any, file: str, *details: Any) -> None:
        reporter.say("unloaded", os.path.relpath(file), _why())

    before("entering_test", entering)
    before("import_error", unloaded)
    before("finish", lambda *_: reporter.say("finished"))
    for name in _EVENTS:
        before(name, ended)


def _why() -> str:
    return traceback.format_exc(-2)


def main(*arguments: str) -> None:
    reporter = Reporter()
    sys.path[0] = os.path.abspath("bin")
    add_project_to_path()
    if "-C" in arguments:
        # The script would set it only after the import below.
        os.environ["SYMPY_USE_CACHE"] = "no"
    guards = Guards(reporter, [])
    home = "testing" if os.path.exists("sympy/testing/runtests.py") else "utilities"
    _listen(importlib.import_module("sympy." + home + ".runtests").PyTestReporter, reporter, guards)
    sys.argv = ["bin/test", "--no-subprocess", *arguments]
    runpy.run_path(os.path.abspath("bin/test"), run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
