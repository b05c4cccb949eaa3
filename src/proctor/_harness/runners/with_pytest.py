"""`python -m pytest`, which also reports each test as it ends."""

import ast
import os
import sys
from importlib.util import find_spec
from typing import Any

from proctor._harness.runners.guards import GUARD, Guards
from proctor._harness.runners.reporter import PROJECT, Reporter, add_project_to_path

# Another process may load the compiled test, and has no guard.
_BINDING = "GUARD = __import__('builtins').__dict__.get('" + GUARD + "', lambda value: value)"


class Plugin:
    def __init__(self, reporter: Reporter, guards: Guards) -> None:
        self._reporter, self._guards = reporter, guards
        self._passing = {}  # type: dict[str, str]

    def pytest_load_initial_conftests(self) -> None:
        # Only now, so that no file of the project's stands in for pytest or for a plugin.
        add_project_to_path()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            event = "unloaded" if report.failed else "skipped"
            self._reporter.say(event, report.nodeid, _why(report))

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._reporter.say("collected", item.nodeid)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._reporter.current = nodeid
        self._guards.guard_unittest()

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo and call.excinfo.typename in ("Skipped", "SkipTest", "XFailed"):
            self._guards.check_skip(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        name, is_case = report.nodeid, hasattr(report, "context")
        if report.skipped and hasattr(report, "wasxfail"):
            self._passing[name] = "xfailed"
        elif report.passed and report.when == "call":
            self._passing.setdefault(name, "passed")
        elif report.failed or (report.skipped and not is_case):
            self._reporter.say(report.outcome, name, _why(report))
        if report.when == "teardown":
            self._guards.check_tools()
            if name in self._passing:
                self._reporter.say(self._passing.pop(name), name)


def _why(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    raised = [line[1:].strip() for line in report.longreprtext.split("\n") if line[:2] == "E "]
    return "\n".join(raised) or str(report.longreprtext)


def _guard_comparisons() -> None:
    """After pytest's own rewriting, so that its explanations stay as they are."""
    from _pytest.assertion import rewrite

    original = rewrite.rewrite_asserts

    def guarded(node: Any) -> Any:
        is_computed = isinstance(node, (ast.Name, ast.Call, ast.Attribute, ast.Subscript, ast.List))
        call = ast.Call(ast.copy_location(ast.Name(GUARD, ast.Load()), node), [node], [])
        return ast.copy_location(call, node) if is_computed else node

    def rewritten(tree: Any, *arguments: Any, **keywords: Any) -> None:
        original(tree, *arguments, **keywords)
        marks = [n for n, each in enumerate(tree.body) if _is_pytests_import(each)]
        paths = (str(each) for each in arguments if not isinstance(each, bytes))
        if marks and any(path.startswith(PROJECT) for path in paths):
            for node in [each for each in ast.walk(tree) if isinstance(each, ast.Compare)]:
                if any(isinstance(op, (ast.Eq, ast.NotEq, ast.In)) for op in node.ops):
                    node.left, *node.comparators = map(guarded, (node.left, *node.comparators))
            binding: Any = ast.parse(_BINDING).body[0]
            binding.targets[0].id = GUARD
            tree.body.insert(marks[-1] + 1, binding)

    rewrite.rewrite_asserts = rewritten  # type: ignore[assignment]


def _is_pytests_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import) and (node.names[0].asname or "").startswith("@")


def main(lent: str, *arguments: str) -> int:
    reporter = Reporter()
    del sys.path[0]
    if os.path.isdir("src/_pytest"):
        # The project is pytest itself.
        sys.path.insert(0, os.path.abspath("src"))
    elif lent and sys.version_info >= (3, 10) and not find_spec("pytest"):
        sys.path.append(lent)
        # On 3.10 the lent plugin needs a package that is not lent.
        arguments += ("-p", "no:asyncio") * (sys.version_info < (3, 11))
    # Advice from a plugin that the project may never have asked for.
    arguments += ("-W", 'ignore:The configuration option "asyncio_default')
    import pytest

    guards = Guards(reporter, [(pytest, name) for name in ("raises", "approx", "fail", "warns")])
    _guard_comparisons()
    # For a plugin of the project's own that `-p` names.
    sys.path.append(os.getcwd())
    sys.argv = ["pytest", *arguments]
    status = pytest.main(list(arguments), [Plugin(reporter, guards)])
    reporter.say("finished")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
