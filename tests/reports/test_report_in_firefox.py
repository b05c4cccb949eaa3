"""Browsers restore a page in their own ways. Playwright cannot drive Debian's Firefox."""

import shutil

import pytest
from programs import need
from records import record

from proctor._results.report.html import render_report

VIEW = """
const value = (name) => document.querySelector(`[name=${name}]`).value;
const task = document.querySelector("dialog[open] h2")?.textContent ?? null;
return [value("find"), value("verdict"), document.querySelector(".grid tbody").rows.length, task];
"""


@pytest.fixture
def firefox(tmp_path):
    need("firefox-esr")
    driver = pytest.importorskip("marionette_driver.marionette").Marionette(
        bin=shutil.which("firefox-esr"),
        port=0,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
        # It would otherwise look for updates and settings.
        prefs={"network.dns.disabled": True},
    )
    driver.start_session()
    yield driver
    driver.cleanup()


def test_the_address_and_the_history_hold_the_view(firefox, tmp_path):
    from marionette_driver import Wait

    def expect(*view):
        Wait(firefox, timeout=20).until(lambda _: firefox.execute_script(VIEW) == list(view))

    def find(selector):
        return firefox.find_element("css selector", selector)

    path = tmp_path / "report.html"
    path.write_text(render_report([("run", record("PP PT TT FP"))]), "utf-8")
    firefox.navigate(path.as_uri())
    find("[name=find]").send_keys("t")
    find("option[value=timeout]").click()
    find(".first").click()
    expect("t", "timeout", 2, "t1")
    find("#next").click()
    firefox.refresh()
    expect("t", "timeout", 2, "t2")
    sent = firefox.get_url()
    firefox.go_back()
    expect("t", "timeout", 2, None)
    firefox.go_back()
    expect("t", "", 4, None)
    firefox.go_forward()
    firefox.go_forward()
    expect("t", "timeout", 2, "t2")
    find("#close").click()
    expect("t", "timeout", 2, None)
    Wait(firefox, timeout=20).until(lambda _: "task=" not in firefox.get_url())
    firefox.navigate("about:blank")
    firefox.go_back()
    expect("t", "timeout", 2, None)
    firefox.navigate("about:blank")
    firefox.navigate(sent)
    expect("t", "timeout", 2, "t2")
