"""Reading JUnit XML."""

from collections.abc import Iterator
from xml.etree import ElementTree

from junitparser import Skipped, TestCase

from proctor._core.grade import Reported


def cases_in(report: bytes) -> Iterator[TestCase]:
    """None of a file that is no report. A job wrote it, so it may declare no entity."""
    if b"<!ENTITY" in report.replace(b"\0", b""):
        return
    try:
        root = ElementTree.fromstring(report)
    except (SyntaxError, ValueError, LookupError):
        return
    # Suites may nest, and node:test puts cases outside any.
    yield from filter(lambda case: case is not None, map(TestCase.fromelem, root.iter("testcase")))


def result_of(case: TestCase, name: str) -> Reported:
    faults = [result for result in case.result if not isinstance(result, Skipped)]
    for result in faults or case.result:
        message = result.message or result.text or ""
        return Reported(name, "failed" if faults else "skipped", message)
    # GoogleTest and CTest tell of a disabled test only so.
    is_off = case._elem.get("status") in ("notrun", "disabled")
    return Reported(name, "skipped" if is_off else "passed")
