"""The report, tried as its readers would."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from records import record, record_of, sample, with_tasks
from report_page import button, control, part

from proctor._core.grade import Feedback, Grade, GradingSettings, Group, Verdict
from proctor._core.message import Part
from proctor._core.model import Reply, Sampling
from proctor._core.record import Step
from proctor._core.task import Calls


def scoring(passes, name):
    return record("P " * passes + "F " * (30 - passes), name)


def test_the_time_limit_is_the_rule_that_was_enforced(show):
    run = with_tasks(record("P"), t0={"calls": (Calls("plus", "[[1]]"),), "timeout": 4})
    expect(show(run).locator("details dl")).to_contain_text("for each call, or four times what")


def test_the_leader_is_tested_against_every_run(show):
    page = show(scoring(24, "first"), scoring(20, "second"), scoring(15, "third"))
    pills = page.locator(".gaps .pill").all_inner_texts()
    assert pills == ["Within noise", "Real gap", "Within noise"]


@pytest.mark.parametrize(
    ("address", "said"),
    [("#suite=other", "suite “other”"), ("#run=gone", "run “gone”"), ("#task=t9", "of “t9”")],
)
def test_a_link_to_what_the_report_lacks_gets_a_note(show, address, said):
    expect(show(record("P F")).locator("#note")).to_be_hidden()
    expect(show(address=address).locator("#note")).to_contain_text(said)


def test_the_weakest_tag_comes_first_and_all_are_counted(show):
    run = record("P " * 20 + "F " + "P " * 4)
    page = show(with_tasks(run, **{f"t{n}": {"tags": (f"tag{n:02}",)} for n in range(25)}))
    expect(page.locator(".tags tbody th").first).to_have_text("tag20")
    expect(page.get_by_text("25 tags, the weakest first")).to_be_visible()


def crowded():
    groups = (Group("base", 1, 1), Group("plus", 1, 2))
    usage = {"tokens_in": 5, "tokens_out": 1_234_567, "tokens_reasoning": 999_999, "total_ms": 440}
    steps = [
        Step(
            Reply("first", cost_usd=1, **usage),
            Grade(Verdict.WRONG_ANSWER, score=50, groups=groups, diff="+one"),
        ),
        Step(
            Reply("second", cost_usd=1, **usage),
            Grade(Verdict.PASSED, diff="+two"),
            "test_tax failed",
        ),
    ]
    tried = replace(sample(), attempts_allowed=2).with_attempts(steps)
    failed = replace(tried, task_id="t1").with_attempts(steps[:1] * 2)
    return record_of([tried, failed], "a-provider/a-model-with-a-long-name")


@pytest.mark.parametrize("width", [1280, 375])
def test_every_figure_of_the_leaderboard_shows_with_its_label(show, width):
    page = show(crowded())
    page.set_viewport_size({"width": width, "height": 800})
    page.wait_for_function("() => document.querySelector('.leaderboard.crowded')")
    cells = page.locator(".leaderboard [data-label]").evaluate_all(
        "all => all.map(e => "
        "[e.getBoundingClientRect().right, getComputedStyle(e, '::before').content])"
    )
    assert len(cells) == 13
    assert all(right <= width and label != "none" for right, label in cells)
    expect(page.locator(".meanings")).to_contain_text("base is pass@1 on the benchmark's original")


def test_a_judged_sample_has_its_rubric_and_the_reason_once(show):
    said = "The judge gave 20 of 100: too curt"
    opinion = Reply('{"score": 20, "reason": "too curt"}')
    grade = Grade(
        Verdict.WRONG_ANSWER, said, feedback=(Feedback("error", said),), judgement=opinion
    )
    run = with_tasks(record_of([sample(grade=grade)]), t0={"rubric": "It is polite."})
    page = show(run, address="#task=t0")
    expect(part(page, "Rubric")).to_have_text("It is polite.")
    assert page.locator("dialog").inner_text().count("too curt") == 1


def test_feedback_follows_the_attempt_that_earned_it_and_a_diff_says_whose_it_is(show):
    page = show(crowded(), address="#task=t0&attempt=1")
    expect(part(page, "Feedback on attempt 1")).to_have_text("test_tax failed")
    button(page, "Attempt 2: passed").click()
    expect(page.get_by_role("heading", name="Changes by attempts 1 to 2 together")).to_be_visible()
    expect(page.locator("dialog")).not_to_contain_text("test_tax failed")


def test_stepping_through_failures_meets_no_pass_and_closing_returns_to_the_cell(show):
    page = show(record("PFP " + "PP " * 250 + "PPT"))
    control(page, "show").select_option("failures")
    button(page, "Open the first").click()
    expect(page.locator("#outcome")).to_have_text("wrong answer")
    button(page, "Next").click()
    expect(page.locator("#outcome")).to_have_text("timeout")
    expect(page.locator("#position")).to_have_text("2 of 2")
    for each in (page, None):
        page = each or show(address="#task=t251")
        expect(page.locator("dialog")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(".grid tbody tr", has_text="t251").locator("button")).to_be_focused()


def test_the_theme_survives_a_reload(show):
    page = show(record("P"))
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_warning_has_units(show):
    runs = (
        record("P", f"m{n}", grading=GradingSettings(timeout=n, memory=n * 100)) for n in (1, 2)
    )
    expect(show(*runs).locator(".warnings")).to_contain_text("100 MB in m1, 200 MB in m2")


def test_a_trajectory_stands_beside_its_diff(show):
    call = Part("call", '{"command": "cat <b>shop.py"}', "c1", "bash")
    steps = (
        Step(Reply("", parts=(call,), tokens_out=9), results=(Part("result", "def total", "c1"),)),
        Step(Reply("Done.")),
    )
    worked = sample(grade=Grade(Verdict.PASSED, diff="+mended"), steps=2, ended="finished")
    run = record_of([replace(worked, trajectory=steps)], sampling=Sampling(agent="basic"))
    page = show(run, address="#task=t0")
    expect(part(page, "Step 1: 9 tokens")).to_have_text("$ cat <b>shop.py")
    expect(part(page, "Step 1: output")).to_have_text("def total")
    assert page.locator("dialog h3").all_inner_texts() == ["Changes", "Steps", "Task"]
    expect(page.locator('.leaderboard [data-label="Steps"]')).to_have_text("2")
