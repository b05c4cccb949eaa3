"""A run as JUnit XML, written one test case at a time."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from proctor._core.record import Record, Sample, Summary
from proctor._core.text import clip
from proctor._results.text.printable import one_line, printable
from proctor._results.text.sections import attempt_title, sections
from proctor._results.text.summary import is_scored, message_of, title, verdict_of


def junit_lines(record: Record) -> Iterator[str]:
    problems = list(map(_problem, record.samples))
    counts = {
        "tests": str(len(problems)),
        "failures": str(problems.count("failure")),
        "errors": str(problems.count("error")),
        **({"skipped": str(problems.count("skipped"))} if "skipped" in problems else {}),
    }
    within = f", within {record.attempts_allowed} attempts" * (record.attempts_allowed > 1)
    about = {"name": title(record) + within, "timestamp": record.info.created}
    yield "<?xml version='1.0' encoding='us-ascii'?>\n"
    yield f"{_opening('testsuites', counts)}\n  {_opening('testsuite', about | counts)}\n"
    repeated = {sample.task_id for sample in record.samples if sample.index}
    for sample in record.whole_samples():
        suffix = f" [{sample.index}]" if sample.task_id in repeated else ""
        yield f"    {_xml(_case(sample, about['name'], printable(sample.task_id) + suffix))}\n"
    yield "  </testsuite>\n</testsuites>\n"


def _problem(sample: Summary) -> str | None:
    if sample.grade and sample.grade.passed:
        return None
    return "failure" if is_scored(sample) else "error" if sample.is_open else "skipped"


def _case(sample: Sample, run: str, name: str) -> Element:
    seconds = (sample.grade and sample.grade.cpu_seconds) or 0
    case = Element("testcase", classname=run, name=name, time=f"{seconds:.3f}")
    if tag := _problem(sample):
        verdict = verdict_of(sample)
        parts = chain(*sections(replace(sample, trajectory=()), sample.deciding).values())
        message = one_line(message_of(sample)) or verdict
        problem = SubElement(case, tag, type=verdict, message=message)
        problem.text = "\n\n".join(f"{heading}:\n{clip(text)}" for heading, text in parts)
    if sample.conversation:
        titles = (attempt_title(sample, at) for at in range(len(sample.conversation)))
        SubElement(case, "system-out").text = "\n".join(titles)
    indent(case, level=2)
    return case


def _opening(tag: str, attributes: dict[str, str]) -> str:
    return f"{_xml(Element(tag, attributes)).removesuffix(' />')}>"


def _xml(element: Element) -> str:
    # ASCII is right whatever the encoding of the stream that it is written to.
    return str(tostring(element, "us-ascii"), "ascii")
