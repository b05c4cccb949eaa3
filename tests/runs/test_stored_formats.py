"""A run of each released format, which every later release must open whole. Never remake one."""

import shutil
from pathlib import Path

import pytest
from command_line import proctor as command
from programs import need
from scripted_server import ScriptedServer

import proctor
from proctor._store.database import MIGRATIONS

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def stored(request, tmp_path):
    shutil.copy(STORED / f"format-{request.param}.pub", tmp_path / "signer.pub")
    return shutil.copytree(STORED / f"format-{request.param}", tmp_path / "run")


def outcomes(run):
    return [(row["task_id"], row["verdict"], row["score"]) for row in run.samples]


def test_it_opens_whole(stored):
    run = proctor.open_run(stored)
    is_recent = run._record.info.proctor_version >= "0.3"
    assert outcomes(run) == [
        ("add", "wrong_answer", 0),
        ("echo", "wrong_answer", 50),
        ("half", "passed", 100),
        ("dot", "unchecked" if is_recent else "passed", 100),
        ("down", "model_error", None),
    ]
    assert run.samples[0]["failure"] == {
        "test": "assert add(1, 2) == 3",
        "expected": "3",
        "actual": "-1",
    }
    assert (run.samples[0]["reasoning"], run.metrics["pass_at_1"]) == (
        "Hm.",
        pytest.approx(1 / 3 if is_recent else 1 / 2),
    )
    # The signature covers every stored field, and the screenshot.
    assert proctor.verify(stored, key=stored.parent / "signer.pub").ok


def test_every_reader_takes_it(stored):
    assert "return a - b" in command("show", stored, "add").stdout
    assert "<testcase" in command("export", stored, "--format", "junit").stdout
    command("report", stored, "--out", "report.html")
    assert Path("report.html").stat().st_size > 10_000


def test_it_can_be_graded_again(stored):
    need("chromium")
    before = outcomes(proctor.open_run(stored))
    # The drawing has nothing to check against.
    after = [(id, "unchecked" if id == "dot" else verdict, score) for id, verdict, score in before]
    assert outcomes(proctor.regrade(stored)) == after


def test_a_signed_run_with_cases_and_calls_verifies_and_resumes_with_no_request(tmp_path):
    folder = shutil.copytree(STORED / "resumable", tmp_path / "stored")
    run, key = folder / "run", folder / "signer.pub"
    assert proctor.verify(run, key=key).ok
    assert [row["passed"] for row in proctor.open_run(run).samples] == [True, True, False, False]
    with ScriptedServer(lambda request: "") as server:
        resumed = proctor.run(folder / "suite.yaml", "small", base_url=server.url, n=2, out=run)
    assert server.requests == []
    # The release that stored it held a tuple to differ from JSON's list.
    assert [row["passed"] for row in resumed.samples] == [True] * 4


def test_a_signed_run_of_a_project_keeps_its_attempts_diffs_and_tests(tmp_path):
    folder = shutil.copytree(STORED / "attempts", tmp_path / "stored")
    assert proctor.verify(folder / "run", key=folder / "signer.pub", regrade=True).ok
    [row] = proctor.open_run(folder / "run").samples
    assert [attempt["verdict"] for attempt in row["attempts"]] == ["wrong_answer", "passed"]
    assert "test_two failed" in row["attempts"][1]["told"]
    assert row["diff"].endswith("-N = 0\n+N = 2\n")
    assert [test["outcome"] for test in row["test_results"]] == ["passed"]


def test_that_run_resumes_with_no_request(tmp_path):
    folder = shutil.copytree(STORED / "attempts", tmp_path / "stored")
    with ScriptedServer(lambda request: "") as server:
        settings = {"base_url": server.url, "attempts": 2, "out": folder / "run"}
        [row] = proctor.run(folder / "tiny.yaml", "m", **settings).samples
    assert (server.requests, row["passed"], len(row["attempts"])) == ([], True, 2)
