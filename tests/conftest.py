import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

QUICK = (
    *("stats/", "answers/", "extract/", "attempts/", "test_public_surface.py"),
    *("suites/test_yaml_suites.py", "suites/test_samples.py", "suites/test_calls.py"),
    *("python/test_plain_run.py", "python/test_table.py", "python/test_codec.py"),
    *("runs/test_grade.py", "runs/test_stored_formats.py"),
)
NO_DATA = "the public data is not"
DATA = Path(os.environ.get("PROCTOR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    # The public data is no part of a clone, and no installer can bring it.
    if report.skipped and os.environ.get("CI") and NO_DATA not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure in CI: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    for item in items:
        path = item.path.relative_to(Path(__file__).parent).as_posix()
        if path.startswith(QUICK) and not {"data", "browser"} & set(item.fixturenames):
            item.add_marker("quick")


@pytest.fixture
def data(monkeypatch):
    """The folder of public benchmarks and real samples, with PROCTOR_DATA pointing into it."""
    if not DATA.is_dir():
        pytest.skip(f"{NO_DATA} at {DATA}; set PROCTOR_TEST_DATA")
    monkeypatch.setenv("PROCTOR_DATA", str(DATA / "benchmarks"))
    return DATA


@pytest.fixture(scope="session")
def sandbox():
    """The strongest sandbox that works here."""
    from proctor._sandbox import open_sandbox

    opened = open_sandbox("auto")
    yield opened
    opened.close()
