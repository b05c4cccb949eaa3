import pytest
from playwright.sync_api import expect
from records import record, with_tasks
from report_page import button, control, part, tasks_shown

PHONE = {"width": 390, "height": 700}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("show=differ", "t1"),
        ("show=failures", "t1 t2"),
        ("show=unsolved", "t2"),
        ("show=solved", "t0"),
        ("show=solved&run=a", "t0 t1 t3"),
        ("show=solved&run=b", "t0"),
        ("show=failures&run=a", "t2"),
        ("show=lost&run=b", "t1"),
        ("show=won&run=b&against=b", ""),
    ],
)
def test_an_unscored_sample_is_neither_a_pass_nor_a_failure(show, address, expected):
    runs = record("P P F P", model="a"), record("PP PF FF M", model="b")
    assert tasks_shown(show(*runs, address=f"#{address}")) == expected.split()


def test_won_and_lost_lead_to_their_tasks(show):
    page = show(record("P P F P F", model="a"), record("F F P P F", model="b"))
    page.get_by_role("link", name="2 won").click()
    assert tasks_shown(page) == ["t0", "t1"]
    expect(page.locator(".grid")).to_be_in_viewport()
    page.get_by_role("link", name="1 lost").click()
    assert tasks_shown(page) == ["t2"]
    names = ("run", "show", "against")
    assert [control(page, name).input_value() for name in names] == ["a", "lost", "b"]
    control(page, "run").select_option("b")
    assert (tasks_shown(page), control(page, "against").input_value()) == (["t0", "t1"], "a")
    button(page, "Clear the filters").click()
    assert len(tasks_shown(page)) == 5


def test_matching_samples_are_marked_counted_and_stepped_through(show):
    page = show(record("FTFT PPPP FFTF", model="a"), record("T F F", model="b"))
    control(page, "verdict").select_option("timeout")
    expect(page.locator(".count")).to_have_text("4 samples in 2 of 3 tasks")
    marked = page.locator(".grid .match")
    expect(marked).to_have_text(["2 of 4 timeout", "✗ timeout", "1 of 4 timeout"])
    marked.first.click()
    expect(page.locator("#draws .match")).to_have_text(["✗ 1", "✗ 3"])
    expect(button(page, "Previous")).to_be_disabled()
    for step, place in [("Next", "t0a3"), ("Next", "t0b0"), ("Next", "t2a2"), ("Previous", "t0b0")]:
        button(page, step).click()
        shown = page.locator("#sample-task, #sample-run, #draws [aria-current]")
        expect(shown).to_have_text([place[:2], place[2], f"✗ {place[3]}"])


def test_a_search_finds_a_function_by_its_name(show):
    run = with_tasks(
        record("P P P P"),
        t0={"entry_point": "has_close_elements"},
        t1={"tests": "assert slugify('A b') == 'a-b'"},
        t2={"prompt": "Write `parseDate`."},
    )
    page = show(run)
    for text, task in {"close_el": "t0", " slugify": "t1", "PARSEDATE": "t2", "T3": "t3"}.items():
        control(page, "find").fill(text)
        assert tasks_shown(page) == [task]


def test_a_tag_has_its_score_and_leads_to_its_tasks(show):
    easy = {"tags": ("Easy",)}
    page = show(with_tasks(record("P F F"), t0=easy, t1={"tags": ("hard",)}, t2=easy))
    row = page.locator(".tags tbody tr").last
    expect(row).to_have_text("easy 50.0% on 2 tasks 9.5% to 90.5%")
    row.get_by_role("link").click()
    assert tasks_shown(page) == ["t0", "t2"]


def test_the_keyboard_reaches_a_sample_and_comes_back(show):
    page = show(record("P P", model="a"), record("P F", model="b"))
    control(page, "verdict").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog[open] header")).to_contain_text("t1b")
    page.keyboard.press("Escape")
    expect(page.locator(".grid button").nth(3)).to_be_focused()


def test_a_phone_shows_every_run_and_any_of_100_samples_by_keyboard(show):
    page = show(*(record("P" * 99 + last, model=f"provider/model-{last}") for last in "PFT"))
    page.set_viewport_size(PHONE)
    control(page, "verdict").focus()
    page.keyboard.press("Tab")
    for cell in page.locator(".grid button").all():
        expect(cell).to_be_in_viewport(ratio=0.99)
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(part(page, "Message")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_label("Sample 99: timeout")).to_be_in_viewport()
    for key in ("Tab", "Tab", "Tab", "Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_label("Sample 1: passed")).to_be_focused()
    expect(page.locator("#outcome")).to_have_text("passed")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
