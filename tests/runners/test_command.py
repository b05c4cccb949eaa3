import pytest
from hypothesis import given
from hypothesis import strategies as st
from programs import need

from proctor._core.errors import BrokenTaskError
from proctor._core.project import Project
from proctor._verifiers.project.runners.junit_xml import cases_in, result_of

REPORT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="all"><testsuite name="inner">
<testcase classname="Cart" name="adds"/>
<testcase classname="Cart" name="taxes"><failure message="got 3">trace</failure></testcase>
<testcase classname="Cart" name="taxes"/>
<testcase classname="opens" name="opens"><error>no file</error></testcase>
<testcase name="later"><skipped/></testcase>
<testcase name="off" status="notrun"/>
</testsuite></testsuite></testsuites>"""
PASSING = '<testsuite><testcase name="adds"/></testsuite>'


def results(outcome):
    return [(test.name, test.outcome, test.message) for test in outcome.tests]


@pytest.mark.parametrize("backend", ["auto", "landlock"])
@pytest.mark.parametrize("status", [0, 3])
def test_without_a_report_there_is_only_the_status(run, backend, status):
    outcome = run(Project(command="./check.sh"), {"check.sh": f"#!/bin/sh\nexit {status}"}, backend)
    assert (outcome.tests, outcome.execution.status) == (None, status)


def test_the_report_gives_each_result(run):
    project = Project(command="mkdir out; cp given out/TEST-a.xml; exit 1", junit="out/*.xml")
    assert results(run(project, {"given": REPORT})) == [
        ("Cart.adds", "passed", ""),
        ("Cart.taxes", "failed", "got 3"),
        ("Cart.taxes (2)", "passed", ""),
        ("opens", "failed", "no file"),
        ("later", "skipped", ""),
        ("off", "skipped", ""),
    ]


def test_a_report_that_was_there_before_does_not_count(run):
    assert run(Project(command="true", junit="out.xml"), {"out.xml": PASSING}).tests == ()


def test_cases_directly_under_the_root_are_read(run):
    files = {"given": PASSING.replace("testsuite", "testsuites")}
    outcome = run(Project(command="cp given out.xml", junit="out.xml"), files)
    assert results(outcome) == [("adds", "passed", "")]


def test_a_missing_program_is_not_the_answers_fault(run):
    with pytest.raises(BrokenTaskError, match="needs no-such-runner"):
        run(Project(command="true && CI=1 no-such-runner --all"), {})


@pytest.mark.parametrize("word", ["sh", "solve"])
def test_an_answer_cannot_claim_that_a_program_is_missing(run, word):
    files = {"solve": f"echo 'sh: 1: {word}: not found' >&2; exit 127"}
    assert run(Project(command="sh solve"), files).execution.status == 127


def test_a_report_with_entities_is_not_read():
    report = f'<!DOCTYPE a [<!ENTITY b "c">]>{PASSING}'
    assert not [*cases_in(report.encode()), *cases_in(report.encode("utf-16"))]


@given(st.integers(0, len(REPORT)), st.integers(0, 40), st.binary(max_size=4))
def test_a_damaged_report_raises_nothing(start, length, noise):
    report = REPORT.encode()
    cases = list(cases_in(report[:start] + noise + report[start + length :]))
    assert len([result_of(case, "") for case in cases]) <= 6


@pytest.mark.parametrize("backend", ["auto", "landlock"])
def test_a_command_runs_the_program_that_it_links(run, backend):
    need("cc")
    files = {"a.c": "int main() { return 7; }"}
    assert run(Project(command="cc a.c -o it && ./it"), files, backend).execution.status == 7
