import json
import socket
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from scripted_server import ScriptedServer

from proctor._core.errors import InputError, SetupError
from proctor._core.grade import (
    Failure,
    Feedback,
    Grade,
    GradingSettings,
    Group,
    Submission,
    Verdict,
)
from proctor._core.serial import to_json
from proctor._core.task import Calls, Case, Task
from proctor._graders import http_node, wire
from proctor._graders.http_node import open_server
from proctor._graders.local import LocalGrading
from proctor._tasks.load import load_suite

TOKEN = "canary-0123456789"
ECHO = Task("echo", "Echo", "python", cases=(Case("a", "a"), Case("b", "b")))
SUBMISSIONS = [
    Submission(ECHO, "print(input())", "solution"),
    Submission(ECHO, "\ud800\0\n```python\nprint('a')\n```"),
    Submission(ECHO, "import time; time.sleep(1)", "solution"),
    Submission(replace(ECHO, cases=(Case("a", "b"),)), "print(input())", "solution"),
    Submission(
        Task(
            "f", "", "python", "def f(x):\n", entry_point="f", calls=(Calls("c", "[[1]]", "[2]"),)
        ),
        "    return x + 1",
        "completion",
    ),
]


def grades_from(grading, submissions):
    with closing(grading):
        environment = grading.prepare([each.task for each in submissions])
        futures = list(map(grading.submit, submissions))
        grades = [replace(f.result(), cpu_seconds=None, peak_memory_mb=None) for f in futures]
    return environment, grades


def test_a_server_grades_as_this_machine_does(client):
    settings = GradingSettings(timeout=0.15)
    there = grades_from(open_server(str(client.base_url), settings), SUBMISSIONS)
    assert there == grades_from(LocalGrading(settings), SUBMISSIONS)
    verdicts = ["passed", "wrong_answer", "timeout", "wrong_answer", "passed"]
    assert [grade.verdict for grade in there[1]] == verdicts


def test_every_part_of_a_grade_travels():
    grade = Grade(
        Verdict.WRONG_ANSWER,
        "\ud800",
        failure=Failure("a", "b"),
        groups=(Group("base", 1, 2),),
        feedback=(Feedback("info", "c"),),
        details={"d": [1]},
        screenshot=b"\x89PNG",
    )
    assert wire.read_grade(json.loads(to_json(wire.write_grade(grade)))) == grade


def test_large_batches_are_split(client, monkeypatch):
    monkeypatch.setattr(http_node, "USUAL_REQUEST_BYTES", 1)
    _, grades = grades_from(
        open_server(str(client.base_url), GradingSettings()), SUBMISSIONS[:2] * 9
    )
    assert [grade.passed for grade in grades] == [True, False] * 9


def test_the_token_comes_from_the_url_or_the_environment(serving, monkeypatch):
    def passes(url):
        return grades_from(open_server(url, GradingSettings()), SUBMISSIONS[:1])[1][0].passed

    with serving(TOKEN) as client:
        with pytest.raises(SetupError, match="PROCTOR_TOKEN") as raised:
            passes(f"{client.base_url}?token={TOKEN}x")
        assert TOKEN not in str(raised.value)
        assert passes(f"{client.base_url}/?token={TOKEN}")
        monkeypatch.setenv("PROCTOR_TOKEN", TOKEN)
        assert passes(str(client.base_url))


def test_loopback_is_never_reached_through_a_proxy(client, monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        grading = open_server(str(client.base_url), GradingSettings())
        assert grades_from(grading, SUBMISSIONS[:1])[1][0].passed


def test_an_outage_leaves_samples_unscored(serving, monkeypatch):
    monkeypatch.setattr(http_node, "WAITS", (0.01,))
    with serving() as client:
        grading = open_server(str(client.base_url), GradingSettings())
    with closing(grading):
        grade = grading.submit(SUBMISSIONS[0]).result()
    assert (grade.verdict, "cannot be reached" in grade.message) == ("harness_error", True)


def test_a_grader_that_cannot_be_used_is_named_at_once(client, monkeypatch):
    with socket.socket() as bound, pytest.raises(SetupError, match="cannot be reached"):  # noqa: PT012
        bound.bind(("127.0.0.1", 0))
        open_server(f"http://127.0.0.1:{bound.getsockname()[1]}", GradingSettings())
    with ScriptedServer(str) as other, pytest.raises(SetupError, match="does not answer as"):
        open_server(other.url, GradingSettings())
    with pytest.raises(InputError, match="proctor serve"):
        open_server(str(client.base_url), GradingSettings(plugins=("mine.py",)))
    monkeypatch.setattr(http_node, "VERSION", "0.0.0")
    with pytest.raises(SetupError, match=r"this is 0\.0\.0"):
        open_server(str(client.base_url), GradingSettings())


WITHOUT_LINUX = """
import os, sys
for name in "fcntl grp pty pwd pyseccomp resource syslog termios tty".split():
    sys.modules[name] = None
for name in "fork getuid geteuid killpg memfd_create pidfd_open sched_getaffinity splice".split():
    vars(os).pop(name, None)
os.process_cpu_count = os.cpu_count
from proctor._cli import main
sys.exit(main())
"""


def test_run_compare_and_report_need_nothing_of_linux(client, tmp_path):
    def proctor(*arguments):
        command = [sys.executable, "-c", WITHOUT_LINUX, *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    answers = {task.prompt: task.reference for task in load_suite("humaneval-mini").tasks}

    def script(request):
        return (
            f"```python\n{answers[request.prompt]}```" if request.body["model"] == "good" else "?"
        )

    with ScriptedServer(script) as server:
        models = ("--model", "good", "--model", "bad", "--base-url", server.url)
        grader = ("--grader", f"{client.base_url}?token={TOKEN}")
        printed = proctor("run", "humaneval-mini", *models, *grader, "--out", "runs", "--json")
    assert [envelope["metrics"]["pass_at_1"] for envelope in json.loads(printed)] == [1, 0]
    runs = [path.parent for path in tmp_path.glob("runs/*/envelope.json")]
    assert "good" in proctor("compare", *runs)
    proctor("report", *runs, "--out", "report.html")
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"<html" in content for content in written)
    assert not any(TOKEN.encode() in content for content in written)
