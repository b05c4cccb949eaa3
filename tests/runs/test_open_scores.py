"""A score claims nothing that was not checked, and shows what an outage leaves open."""

import json
import re

import pytest
from command_line import proctor as command
from conversations import asked, attempt_of, returning
from records import record, stored
from scripted_server import Refusal

import proctor
from proctor._results.report.boards import boards_of


def write(name, *rows):
    with open(name, "w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)
    return name


def test_an_unchecked_task_is_no_pass_no_failure_and_no_error():
    suite = write(
        "suite.jsonl",
        {"name": "open", "prompt": "Sort.", "language": "python"},
        {"name": "sum", "prompt": "Print 2.", "language": "python", "expected": "2"},
    )
    answers = [("open", "x = 1"), ("open", "1 / 0"), ("sum", "print(2)")]
    samples = write("samples.jsonl", *({"task_id": t, "solution": code} for t, code in answers))
    shown = command("grade", suite, samples, "--out", "run").stdout
    assert "1 task with no check: 1 of 2 samples ran cleanly" in shown
    assert "give it `tests`" in shown
    run = proctor.open_run("run")
    assert [row["verdict"] for row in run.samples] == ["unchecked", "runtime_error", "passed"]
    names = ("pass_at_1", "pass_at_1_at_least", "n_tasks_scored", "n_unscored", "n_unchecked")
    assert [run.metrics[name] for name in names] == [1, 1, 1, 0, 2]
    with open("baseline.jsonl", "w") as file:
        file.write(command("export", "run", "--format", "baseline").stdout)
    assert proctor.compare("baseline.jsonl", "run", max_drop=0).ok
    assert "<skipped" in command("export", "run", "--format", "junit").stdout
    command("grade", suite, samples, "--task", "open", "--fail-under", 0.5, status=3)


def test_a_sample_whose_second_attempt_never_came_has_not_passed(suite):
    run, _ = asked(suite, lambda r: Refusal(400) if attempt_of(r) else returning(0), attempts=2)
    names = ("pass_at_1", "pass_at_1_at_least", "pass_at_1_at_most")
    assert [run.metrics[name] for name in names] == [0.25, 0.25, 1]
    assert "between 25.0% and 100.0%" in command("show", "run").stdout
    assert proctor.sign(run, key=proctor.keygen("me.key") and "me.key")
    assert proctor.verify(run, regrade=True).ok


@pytest.mark.parametrize(("limit", "status"), [(0.5, 0), (0.6, 3), (0.75, 3), (0.8, 1)])
def test_fail_under_goes_by_the_range(suite, limit, status):
    def script(request):
        return (
            Refusal(400)
            if "Return 3" in request.prompt
            else returning(int("n 1" in request.prompt))
        )

    asked(suite, script)
    command("regrade", "run", "--fail-under", limit, status=status)


def test_a_run_gains_no_rank_by_losing_its_hard_tasks():
    runs = [("a", record("P " * 27 + "M M M", "lost")), ("b", record("P " * 28 + "F F", "whole"))]
    assert [(e.name, e.rank) for e in boards_of(runs)[0].entries] == [("whole", 1), ("lost", 2)]


@pytest.mark.parametrize(("limit", "status"), [(0.5, 0), (0.3, 3), (0.2, 1)])
def test_a_gate_goes_by_the_range(limit, status):
    runs = stored(record("P P P P"), "a"), stored(record("P P F M"), "b")
    command("compare", *runs, "--max-drop", limit, status=status)


def graded(task, *solutions, **options):
    with proctor.Grader(**options) as grader:
        rows = [{"task_id": "t", "solution": code} for code in solutions]
        return grader.grade([{"name": "t", "language": "python", **task}], rows)


def test_tests_that_call_the_reference_wrong_reward_nothing():
    task = {"prompt": "Add.", "tests": "assert f(1, 2) == 4", "reference": "f = int.__add__"}
    grades = graded(task, "f = lambda a, b: a + b", "f = lambda a, b: 4")
    assert [(grade.score, "own reference" in grade.message) for grade in grades] == [
        (None, True)
    ] * 2


@pytest.mark.parametrize(
    ("prompt", "code", "verdict"),
    [
        ("Write f with the nowhere library.", "import nowhere", "harness_error"),
        ("Write f without the nowhere library.", "import nowhere", "runtime_error"),
        ("Write f using recursion.", "import recursion", "runtime_error"),
        ("Use numpy.", "raise ModuleNotFoundError(\"No module named 'numpy'\")", "runtime_error"),
    ],
)
def test_only_a_missing_package_that_was_asked_for_is_unscored(prompt, code, verdict):
    assert graded({"prompt": prompt, "tests": "assert f() == 1"}, code)[0].verdict == verdict


def test_landlock_sets_modes_and_times_and_blames_no_answer_for_what_it_lacks(tmp_path):
    (canary := tmp_path / "canary").touch(0o644)
    changing = f"""import os, shutil
open('a', 'w').close(); os.chmod('a', 0o604); os.utime('a', (5, 7)); shutil.copy2('a', 'b')
os.symlink({str(canary)!r}, 'link')
for path in ('link', {str(canary)!r}):
    try: os.chmod(path, 0o777)
    except PermissionError: pass
print(int((os.stat('b').st_mode & 0o777, os.stat('b').st_mtime) == (0o604, 7)))
"""
    lacking = (
        "import socket; socket.create_server(('127.0.0.1', 0))",
        "import multiprocessing; multiprocessing.Manager()",
        "import tempfile; tempfile.TemporaryFile(dir='/tmp')",
    )
    answers = (changing, *(f"{code}\nprint(1)" for code in lacking), "print(2) # socket /tmp")
    grades = graded({"prompt": "Print 1.", "expected": "1"}, *answers, sandbox="landlock")
    assert [g.verdict for g in grades] == ["passed", *["harness_error"] * 3, "wrong_answer"]
    assert canary.stat().st_mode & 0o777 == 0o644


def test_a_list_of_samples_follows_the_order_of_a_suite_with_decimals():
    shared = {"prompt": "Print.", "language": "python", "match": "decimals"}
    suite = write(
        "s.jsonl",
        {"name": "z", "expected": "1", **shared},
        {"name": "a", "expected": "2", **shared},
    )
    samples = write("samples.json", [["print(1)"], ["print(2)"]])
    assert proctor.grade(suite, samples, quiet=True).metrics["pass_at_1"] == 1


def test_a_table_of_what_feedback_showed_does_not_pass():
    def copying(request):
        told = "".join(message["content"] for message in request.messages[1:])
        table = {int(a): int(b) for a, b in re.findall(r"f\((\d+)\) == (\d+)", told)}
        return f"```python\ndef f(x): return {table}.get(x, 0)\n```"

    task = {"prompt": "Square.", "tests": "\n".join(f"assert f({n}) == {n * n}" for n in (2, 3, 4))}
    run, requests = asked(write("held.jsonl", task), copying, attempts=6)
    assert (run.metrics["pass_at_1"], "f(2) == 4" in requests[1].prompt) == (0, True)
    run, _ = asked(write("open.jsonl", task | {"show_tests": True}), copying, attempts=6, out="b")
    assert run.metrics["pass_at_1"] == 1
