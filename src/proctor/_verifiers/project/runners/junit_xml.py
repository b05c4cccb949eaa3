"""Reading JUnit XML."""

from collections.abc import Iterator

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase

from proctor._core.grade import Reported


def cases_in(report: bytes) -> Iterator[TestCase]:
    """None of a file that is no report. A job wrote it, so it may declare no entity."""
    if b"<!ENTITY" in report.replace(b"\0", b""):
        return
    try:
        suites = JUnitXml.fromstring(report)
    except (SyntaxError, JUnitXmlError, ValueError, LookupError):
        return
    for suite in suites:
        yield from suite


def result_of(case: TestCase, name: str) -> Reported:
    faults = [result for result in case.result if not isinstance(result, Skipped)]
    for result in faults or case.result:
        message = result.message or result.text or ""
        return Reported(name, "failed" if faults else "skipped", message)
    # GoogleTest and CTest tell of a disabled test only so.
    is_off = case._elem.get("status") in ("notrun", "disabled")
    return Reported(name, "skipped" if is_off else "passed")
