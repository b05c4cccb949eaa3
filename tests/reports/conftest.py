import shutil

import pytest
from playwright.sync_api import sync_playwright
from programs import need

from proctor._results.report.html import render_report


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Any console message, script error or request for anything else fails."""
    path, problems = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.split("#")[0] == path.as_uri() or problems.append(r.url))

    def show(*records, address=""):
        if records:
            path.write_text(render_report([("run", each) for each in records]), "utf-8")
        page.goto("about:blank")
        page.goto(path.as_uri() + address)
        return page

    yield show
    page.close()
    assert problems == []
