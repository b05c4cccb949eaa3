"""Runs the tests under unittest."""

import sys
import unittest
import unittest.mock  # Before the fork, as it loads asyncio.
from typing import Any

from proctor._harness.python.tests import Tests, run_with


def _run(tests: Tests) -> None:
    results = tests.results

    class Result(unittest.TextTestResult):
        def addSuccess(self, test: Any) -> None:
            super().addSuccess(test)
            results.passed(id(test))

        def addError(self, test: Any, err: Any) -> None:
            # Before unittest trims the traceback.
            results.failed(id(test), err[1])
            super().addError(test, err)

        def addFailure(self, test: Any, err: Any) -> None:
            results.failed(id(test), err[1])
            super().addFailure(test, err)

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                results.failed(id(test), err[1])
            super().addSubTest(test, subtest, err)

        def addSkip(self, test: Any, reason: str) -> None:
            results.skipped(id(getattr(test, "test_case", test)), sys.exc_info()[1])
            if not isinstance(test, unittest.TestCase):
                results.collected = 0  # A whole class or module, whose tests will not report.
            super().addSkip(test, reason)

        def addExpectedFailure(self, test: Any, err: Any) -> None:
            results.skipped(id(test), None)
            super().addExpectedFailure(test, err)

        def addUnexpectedSuccess(self, test: Any) -> None:
            results.failed(id(test), AssertionError(f"{test} was expected to fail"))
            super().addUnexpectedSuccess(test)

    # The suite keeps each test, whose id must stay its own.
    unittest.BaseTestSuite._cleanup = False  # type: ignore[attr-defined]
    suite = unittest.TestLoader().loadTestsFromModule(tests.execute())
    results.collected = suite.countTestCases()
    recorder: Any = Result
    unittest.TextTestRunner(resultclass=recorder, warnings="default").run(suite)


def main(payload: bytes) -> None:
    run_with(_run, payload)
