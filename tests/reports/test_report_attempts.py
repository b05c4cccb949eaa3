"""Attempts, a project's diff and each test's result, in the page and in the terminal."""

import io
from dataclasses import replace

from playwright.sync_api import expect
from records import HOSTILE, record_of, sample, stored
from report_page import button, control, part, tasks_shown
from rich.console import Console

from proctor._core.grade import Grade, Reported, Verdict
from proctor._core.model import Reply
from proctor._core.record import Step
from proctor._results.report.html import render_report
from proctor._results.text.terminal import print_task
from proctor._store import read_record, reader

DIFF = "diff --git a/shop.py b/shop.py\n--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-old\n+new\n"
TESTS = (
    Reported("test_fee", "passed"),
    Reported("test_slow", "failed", "too slow", required=False),
    Reported("test_tax", "failed", "assert 0 == 20"),
)
FAILED = Step(Reply("first reply"), Grade(Verdict.WRONG_ANSWER, tests=TESTS, diff=DIFF))
PASSED = Step(Reply("second reply"), Grade(Verdict.PASSED), "test_tax failed")


def conversations(*each):
    starts = (replace(sample(f"t{n}"), attempts_allowed=2) for n in range(len(each)))
    return record_of([start.with_attempts(a) for start, a in zip(starts, each, strict=True)])


def failing(**fields):
    return record_of([sample(grade=Grade(Verdict.WRONG_ANSWER, **fields))])


def test_each_attempt_has_its_own_view_and_address(show):
    page = show(conversations([FAILED, PASSED], [FAILED]))
    expect(page.locator(".leaderboard")).to_contain_text("within 2 attempts")
    expect(page.locator('[data-label="First attempt"]')).to_have_text("0.0%")
    button(page, "✓ passed at attempt 2").click()
    expect(page.locator("#outcome")).to_have_text("passed at attempt 2 of 2")
    expect(part(page, "Reply")).to_have_text("second reply")
    button(page, "Attempt 1: wrong answer").press("Enter")
    expect(part(page, "Feedback on attempt 1")).to_have_text("test_tax failed")
    expect(part(page, "Reply")).to_have_text("first reply")
    expect(button(page, "Attempt 1: wrong answer")).to_be_focused()
    page.reload()
    expect(part(page, "Reply")).to_have_text("first reply")
    button(page, "Next").click()
    expect(page.locator("#outcome")).to_have_text("unfinished after attempt 1 of 2")
    expect(page.locator("#attempts")).to_be_hidden()
    assert "attempt" not in page.url.partition("#")[2]


def test_an_unfinished_sample_is_no_failure(show):
    page = show(conversations([FAILED, FAILED], [FAILED]))
    control(page, "show").select_option("failures")
    assert tasks_shown(page) == ["t0"]


def test_the_diff_and_the_tests_are_marked_with_what_decides_first(show):
    page = show(conversations([FAILED]), address="#task=t0")
    expect(part(page, "Diff").locator(".added")).to_have_text(["+new"])
    expect(part(page, "Diff").locator(".removed")).to_have_text(["-old"])
    lines = ["✗ failed: test_tax", "✓ passed: test_fee", "✗ failed (not required): test_slow"]
    expect(part(page, "Each test").locator("span")).to_have_text(lines)
    expect(part(page, "Each test").locator(".bad")).to_have_text(lines[:1])
    expect(part(page, "What the runner said")).to_contain_text("assert 0 == 20")


def test_all_of_it_stays_text_and_fits_a_phone(show):
    forged = Reported(f"{HOSTILE}\n✓ passed: forged{'x' * 300}", "failed", HOSTILE)
    grade = Grade(Verdict.WRONG_ANSWER, tests=(forged,), diff=f"+{HOSTILE}{'x' * 300}")
    hostile = Step(Reply(HOSTILE), grade, HOSTILE)
    page = show(conversations([hostile, hostile]), address="#task=t0")
    page.set_viewport_size({"width": 390, "height": 800})
    for heading in ("Diff", "Each test", "What the runner said"):
        expect(part(page, heading)).to_contain_text("<script>window.hacked=1</script>")
    expect(part(page, "Each test").locator("span")).to_have_count(1)
    expect(button(page, "Attempt 2: wrong answer")).to_be_in_viewport(ratio=1)
    assert page.evaluate("window.hacked") is None
    assert page.locator("dialog").evaluate("panel => panel.scrollWidth <= panel.clientWidth")


def test_a_huge_diff_and_thousands_of_tests_swell_neither_page_nor_summary(show, monkeypatch):
    tests = [Reported(f"test_{n * 7919 % 100_003:x}", "passed") for n in range(10_000)]
    diff = "".join(f"+{n * n:x}\n" for n in range(80_000))
    run = failing(tests=(*tests, TESTS[2]), diff=diff)
    assert len(render_report([("run", run)])) < len(render_report([("run", failing())])) + 100_000
    page = show(run, address="#task=t0")
    expect(part(page, "Totals")).to_have_text("1 failed, 10,000 passed")
    expect(part(page, "Each test").locator("span").first).to_have_text("✗ failed: test_tax")
    assert part(page, "Diff").bounding_box()["height"] < page.viewport_size["height"]
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", 0)
    assert len(repr(read_record(stored(run, "run")).samples)) < 2000


def test_show_gives_each_attempt_in_order():
    console = Console(file=io.StringIO())
    print_task(console, conversations([FAILED, PASSED]), "t0")
    expected = [
        *("Sample 0: passed at attempt 2 of 2", "Attempt 1: wrong_answer", "✗ failed: test_tax"),
        *("+new", "first reply", "test_tax failed", "Attempt 2: passed", "second reply"),
    ]
    lines = console.file.getvalue().splitlines()
    assert [line for line in lines if line in expected] == expected
