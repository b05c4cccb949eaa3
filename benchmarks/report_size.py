"""The size of the report for 16,400 real samples, and how long the page takes to answer.

    python benchmarks/report_size.py

The 1,640 Qwen3 samples are graded once, and their tasks repeated ten times. The copies lie too far
apart to compress against each other. Chromium must be on PATH.
"""

import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from peers import DATA, ENVIRONMENT
from playwright.sync_api import sync_playwright

import proctor
from proctor._results.report.html import render_report


def tenfold(record):
    tasks = [replace(t, id=f"{t.id}/{n}") for n in range(10) for t in record.tasks.values()]
    samples = [replace(s, task_id=f"{s.task_id}/{n}") for n in range(10) for s in record.samples]
    return replace(record, tasks={task.id: task for task in tasks}, samples=tuple(samples))


def timed(label, action):
    start = time.perf_counter()
    action()
    print(f"{label}: {time.perf_counter() - start:.2f} s")


def open_sample(page):
    page.locator(".grid button").last.click()
    page.wait_for_selector("dialog[open]")


def reopen(page):
    page.reload()
    page.wait_for_selector("dialog[open]")


def main():
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        samples, out = DATA / "samples" / "humaneval.qwen3-0.6b.jsonl.gz", Path(scratch, "r.html")
        run = proctor.grade("humaneval", samples, out=Path(scratch, "run"), timeout=1, quiet=True)
        record = tenfold(run._record)
        timed("write", lambda: out.write_text(render_report([("run", record)]), "utf-8"))
        print(f"size: {out.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        timed("load", lambda: page.goto(out.as_uri()))
        timed("filter", lambda: page.get_by_label("Tasks to show").select_option("failures"))
        timed("search", lambda: page.get_by_label("Find a task").fill("s"))
        timed("open a sample", lambda: open_sample(page))
        timed("load its address", lambda: reopen(page))


if __name__ == "__main__":
    main()
