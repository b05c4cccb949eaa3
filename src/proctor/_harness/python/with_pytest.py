"""Runs the tests under pytest, which the worker imports once for all of its jobs."""

import os
import unittest.mock  # noqa: F401
from collections.abc import Generator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.config import default_plugins

from proctor._harness.python.report import TESTS_FILE
from proctor._harness.python.tests import Tests, run_with

# By a word of the tests that calls for each.
_PLUGINS = {"async": "pytest_asyncio.plugin", "mocker": "pytest_mock"}
# No file that a solution writes can steer it. The guards keep the operands that rewriting would.
_OPTIONS = f"-c {os.devnull} --rootdir=. --confcutdir=. --noconftest --assert=plain -q --tb=short"
_main = pytest.main

for _name in (*(f"_pytest.{name}" for name in default_plugins), *_PLUGINS.values()):
    with suppress(ImportError):
        import_module(_name)


class _Plugin:
    def __init__(self, tests: Tests) -> None:
        self._tests, self._results = tests, tests.results

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> pytest.Module:
        execute = self._tests.execute

        class Module(pytest.Module):
            def _getobj(self) -> ModuleType:
                return execute()

        return Module.from_parent(parent, path=module_path)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, Any]:
        report = yield
        self._note(collector, report, report.call)
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._results.collected = len(session.items)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        self._note(item, report, call)
        if report.passed and report.when == "teardown":
            self._results.passed(item)
        return report

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._results.failed(None, excinfo.value)

    def _note(self, node: Any, report: Any, call: Any) -> None:
        error = call.excinfo and call.excinfo.value
        if report.failed:
            self._results.failed(node, error or AssertionError(str(report.longrepr)))
        elif report.skipped:
            # Under an xfail mark, any exception is the expected one.
            is_request = isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)
            self._results.skipped(node, error if is_request else None)


def _run(tests: Tests) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    try:
        plugins = [import_module(_PLUGINS[word]) for word in _PLUGINS.keys() & tests.results.words]
    except ImportError as error:
        tests.results.broken(error)
    options = ["--asyncio-mode=auto"] if "async" in tests.results.words else []
    status = _main([*_OPTIONS.split(), *options, TESTS_FILE], [_Plugin(tests), *plugins])
    if not tests.has_started:
        tests.results.end("harness_error", f"pytest exited with status {int(status)} at its start")
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        tests.results.spoiled(f"pytest exited with status {int(status)}")


def main(payload: bytes) -> None:
    run_with(_run, payload)
