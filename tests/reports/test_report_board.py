import math
from dataclasses import replace
from itertools import combinations

from playwright.sync_api import expect
from records import at_effort, record, with_tasks
from report_page import tasks_shown

from proctor._core.grade import GradingSettings, Machine
from proctor._core.job import Confinement
from proctor._core.model import Sampling
from proctor._core.task import SuiteInfo


def standings(page):
    rows = page.locator(".leaderboard:visible tr:has(.rank)").all()
    return [row.locator(".rank, .name").all_inner_texts() for row in rows]


def test_ties_share_a_rank_a_part_is_set_apart_and_a_run_counts_once(show):
    first, none = record("P P F F", model="a"), "\N{EN DASH}"
    page = show(
        record("P P", model="limited"),
        first,
        record("PF PF FP FP", model="b"),
        record("F F F P", model="c"),
        record("P M M M", model="outage"),
        first,
    )
    assert standings(page) == [
        ["1", "a"],
        ["1", "b"],
        ["3", "c"],
        [none, "limited"],
        [none, "outage"],
    ]
    expect(page.locator(".divider")).to_have_text("Not ranked: scored on only part of the 4 tasks")
    expect(page.locator(".leaderboard tr").last).to_contain_text("3 of 4 samples unscored")


def test_a_run_that_is_set_apart_leaves_the_gaps_between_the_others_alone(show):
    page = show(record("P " * 6, "a"), record("F " * 6, "b"), record("P", "limited"))
    expect(page.locator(".gaps .pill")).to_have_text(["Real gap", "Within noise"])
    expect(page.locator(".gaps li").last).to_contain_text("Only 1 of 6 tasks can be compared")


def test_two_versions_of_a_suite_are_told_apart(show):
    old = record("P P", suite=SuiteInfo("tests", "ab" * 32, 2))
    new = record("P F F", suite=SuiteInfo("tests", "cd" * 32, 3), created="2026-03-04T00:00:00Z")
    page = show(old, with_tasks(new, t1={"tests": "assert harder()"}))
    labels = [
        "tests (abababab, 2 tasks, first run 2026-01-02)",
        "tests (cdcdcdcd, 3 tasks, first run 2026-03-04)",
    ]
    expect(page.locator("#suite option")).to_have_text(labels)
    note = page.locator(".version:visible")
    expect(note).to_contain_text("not compared with these. Changed: t1. Run only there: t2.")
    note.get_by_role("link").click()
    expect(page.get_by_label("Suite")).to_have_value(labels[1])
    page.reload()
    assert tasks_shown(page) == ["t0", "t1", "t2"]


def test_two_efforts_show_their_names_setting_tokens_and_cost(show):
    rows = show(at_effort("low", 200), at_effort("high", 3000)).locator(".leaderboard tbody tr")
    expect(rows.locator("th")).to_have_text(
        ["Alow reasoning effort low", "Bhigh reasoning effort high"]
    )
    figures = {"Tokens out": ["600", "6,200"], "Reasoning": ["400", "6,000"]}
    for label, expected in (figures | {"Cost": ["$0.040", "$0.60"]}).items():
        expect(rows.locator(f'[data-label="{label}"]')).to_have_text(expected)


def test_a_run_gives_its_limits_its_sandbox_and_its_source(show):
    asked = record(
        "P P",
        sampling=Sampling(max_tokens=512),
        grading=GradingSettings(memory=256),
        environment=Machine(Confinement("landlock", gaps=("files can be listed",))),
    )
    samples = [replace(s, reply=replace(s.reply, sent={"max_tokens": 512})) for s in asked.samples]
    asked = with_tasks(replace(asked, samples=tuple(samples)), t1={"timeout": 30})
    first, second = show(asked, record("P F", model="out", kind="grade")).locator("details").all()
    for text in (
        "Replies asked of model",
        "Token limit 512",
        "Time limit 5 to 30 s of CPU time, by task",
        "Memory limit 256 MB",
        "Sandbox's gaps files can be listed",
    ):
        expect(first).to_contain_text(text)
    expect(second).to_contain_text("read from the samples file out")
    expect(second).not_to_contain_text("Token limit")


def test_the_letters_on_a_chart_cover_no_other_mark(show):
    runs = [record("P " * 9 + "F", model=f"m{n}") for n in range(5)] + [record("PF " * 10)]
    circles = show(*runs).locator("svg circle")
    marks = circles.evaluate_all("all => all.map(c => [c.cx, c.cy, c.r].map(v => v.baseVal.value))")
    letters = [mark for mark in marks if mark[2] == 7]
    assert len(letters) == 6
    for a, b in combinations(marks, 2):
        if a in letters or b in letters:
            assert math.dist(a[:2], b[:2]) >= a[2] + b[2]
