import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from records import HOSTILE, hostile_record, record, record_of, sample
from rich.console import Console

from proctor._core.errors import InputError
from proctor._core.grade import Failure, Feedback, Grade, Group, Verdict
from proctor._core.task import SuiteInfo
from proctor._results.text.printable import printable
from proctor._results.text.terminal import print_summary, print_task


def printed(run, task=None, terminal=False):
    console = Console(file=io.StringIO(), force_terminal=terminal, width=80)
    if task:
        print_task(console, run, task)
    else:
        print_summary(console, run)
    return console.file.getvalue()


def test_it_leads_with_the_score_and_then_says_why_samples_failed():
    lines = printed(record("P P F F T", suite=SuiteInfo("mini", "ab" * 32, 9))).splitlines()
    assert [" ".join(line.split()) for line in lines[:6]] == [
        "model on mini",
        "pass@1 40.0% 95% interval 11.8% to 76.9%",
        "",
        "Passed 2 of 5 scored samples",
        "Failed 2 wrong_answer, 1 timeout",
        "Tasks 5 of the suite's 9 present",
    ]


def test_every_score_says_that_samples_are_unscored_or_missing():
    text = printed(record("PFH PPP", ks=(1, 2, 3), planned=9))
    scores = [line for line in text.splitlines() if "%" in line]
    assert len(scores) == 2
    assert all("1 of 6 samples unscored; incomplete: 3 samples missing" in line for line in scores)
    assert "left out: 1 of 2 tasks has fewer than 3" in text
    assert "1 harness_error: it broke" in text


def test_nothing_scored_shows_no_figure():
    text = printed(record("H H"))
    assert "no sample was scored" in text
    assert "%" not in text


def test_it_counts_what_qualifies_a_score():
    groups = (Group("base", 1, 1), Group("plus", 0, 1))
    samples = [
        sample("a", 0, Grade(Verdict.PASSED, ran_only=True, isolation="guarded"), truncated=True),
        sample("b", 0, Grade(Verdict.WRONG_ANSWER, score=50, groups=groups)),
        sample("c", 0, Grade(Verdict.PASSED, feedback=(Feedback("info", "Tidy"),), evaluator="x")),
    ]
    run = record_of(samples, broken_tasks={"d": "no sympy"}, energy_joules=7200)
    text = " ".join(printed(run).split())
    for expected in (
        "base 100.0%",
        "plus 66.7% pass@1 on the base and plus tests",
        "Score 83.3",
        "Ran only 1 sample",
        "Truncated 1 sample",
        "Guarded 1 sample",
        "cannot be scored here: d",
        "1 info from x: Tidy",
        "Cost unknown",
        "2.00 Wh",
    ):
        assert expected in text


def test_a_task_shows_its_prompt_reply_code_and_failure():
    grade = Grade(Verdict.WRONG_ANSWER, "Wrong", failure=Failure("f(1)", "2", ""), code="x = 1")
    text = " ".join(printed(record_of([sample(grade=grade)]), "t0").split())
    assert text.endswith(
        "prompt Prompt of t0 Sample 0: wrong_answer Message Wrong Failing test f(1) "
        "Expected 2 Actual (empty) Code x = 1 Reply a reply"
    )
    with pytest.raises(InputError, match="no task 'nope'"):
        printed(record("P"), "nope")


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("task", [None, HOSTILE], ids=["summary", "task"])
def test_escapes_and_markup_stay_text(task, terminal):
    text = re.sub(r"\x1b\[[\d;]*m", "", printed(hostile_record(), task, terminal))
    assert text.replace("\n", "").isprintable()
    assert r"\x1b[2J\x1b]0;title\x07\x9b[red]x[/blue]\x00\ud800" in text


@given(st.text(st.characters(categories=["Cc", "Cs", "L", "P"])))
def test_printable_text_has_no_controls_and_stays_as_it_is(text):
    shown = printable(text)
    assert re.sub("[\n\t]", "", shown).isprintable()
    assert printable(shown) == shown
