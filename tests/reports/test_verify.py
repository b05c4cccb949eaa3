import json
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from records import record

import proctor
from proctor._core.grade import GradingSettings
from proctor._results.attest.envelope import write_envelope
from proctor._runs.confirm import _with_bounded_limits
from proctor._store import read_record

CALL_IT_PASSED = (
    """UPDATE steps SET grade = json_set(grade, '$.verdict', 'passed', '$.score', 100.0)"""
)
WEAKEN_TESTS = """UPDATE tasks SET task = json_set(
    task, '$.tests', 'assert ' || json_extract(task, '$.entry_point') || '.__code__.co_code',
    '$.entry_point', NULL)"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A key pair and a signed run of humaneval-mini, in which the last of five samples fails."""
    folder = tmp_path_factory.mktemp("original")
    tasks = proctor.load_suite("humaneval-mini").tasks
    rows = [{"task_id": task.id, "solution": task.reference} for task in tasks]
    rows[-1]["solution"] = f"def {tasks[-1].entry_point}(*arguments): pass"
    (folder / "samples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    proctor.keygen(folder / "x.key")
    proctor.grade("humaneval-mini", folder / "samples.jsonl", out=folder / "run")
    proctor.sign(folder / "run", key=folder / "x.key")
    return folder


@pytest.fixture
def run(original, tmp_path, monkeypatch):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run"


def tamper(run, statement):
    with closing(sqlite3.connect(run / "run.db")) as database, database:
        assert database.execute(statement).rowcount


def forge(run, *statements):
    """What a dishonest signer can do: change the run, and sign an envelope that fits it."""
    for statement in statements:
        tamper(run, statement)
    write_envelope(run, read_record(run), run.parent / "x.key")


def failures(run, **options):
    checks = proctor.verify(run, key="x.pub", **options).checks
    return {check.name: check.message for check in checks if not check.ok}


def test_a_genuine_run_is_confirmed_and_left_as_it_was(run):
    def snapshot():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in run.iterdir()}

    before = snapshot()
    result = proctor.verify(run, key="x.pub", regrade=True)
    assert (result.ok, result.trusted, len(result.checks)) == (True, True, 5)
    assert snapshot() == before


def test_it_says_whose_key_signed(run):
    alone = proctor.verify(run)
    assert (alone.ok, alone.trusted) == (True, False)
    other = proctor.verify(run, key=proctor.keygen("other.key"))
    assert (other.ok, other.trusted, other.signer) == (False, False, alone.signer)


def test_a_changed_metric_is_found_and_cannot_be_signed(run):
    path = run / "envelope.json"
    path.write_text(path.read_text().replace('"pass_at_1": 0.8', '"pass_at_1": 0.9'))
    assert failures(run).keys() == {"signature", "metrics"}
    with pytest.raises(proctor.ProctorError, match=r"pass_at_1 is 0\.8, not 0\.9"):
        proctor.sign(run, key="x.key")


@pytest.mark.parametrize(
    ("statement", "changed"),
    [
        ("UPDATE steps SET reply = json_set(reply, '$.text', 'x') WHERE task = 0", "samples"),
        ("UPDATE steps SET grade = replace(grade, 'wrong_answer', 'timeout')", "samples"),
        ("UPDATE steps SET grade = json_set(grade, '$.code', 'x')", "samples"),
        ("DELETE FROM samples WHERE task = 4", "samples"),
        (WEAKEN_TESTS, "tasks"),
        ("UPDATE run SET info = json_set(info, '$.model.id', 'rival')", "settings"),
        ("UPDATE steps SET reply = json_set(reply, '$.tokens_in', 'many')", "malformed"),
    ],
)
def test_a_change_to_the_store_is_found(run, statement, changed):
    tamper(run, statement)
    assert changed in failures(run)["contents"]


@pytest.mark.parametrize(
    "statements",
    [
        [CALL_IT_PASSED],
        ["UPDATE steps SET grade = replace(grade, 'wrong_answer', 'harness_error')"],
        [
            "UPDATE steps SET grade = NULL WHERE task = 4",
            "UPDATE run SET info = json_set(info, '$.broken_tasks', json((SELECT json_group_object("
            "json_extract(task, '$.id'), 'so I say') FROM tasks WHERE position = 4)))",
        ],
    ],
    ids=["passed", "unscored", "broken"],
)
def test_regrading_finds_a_failure_that_the_signer_called_something_else(run, statements):
    forge(run, *statements)
    assert failures(run) == {}
    assert "1 of 5 samples changed" in failures(run, regrade=True)["regrade"]


def test_regrading_finds_weakened_tests(run):
    forge(run, WEAKEN_TESTS, CALL_IT_PASSED)
    assert failures(run, regrade=True) == {"suite": "the tasks are not those of humaneval-mini"}
    forge(run, "UPDATE run SET info = json_set(info, '$.suite.id', 'private')")
    assert failures(run, regrade=True) == {"suite": "the tasks do not have the suite's hash"}


def test_a_task_that_is_broken_here_too_stays_unscored(run):
    tasks = [
        {"name": "fine", "prompt": "p", "language": "python", "tests": "assert x == 1"},
        {"name": "broken", "prompt": "p", "language": "python", "tests": "import absent"},
    ]
    (run.parent / "s.json").write_text(json.dumps([t | {"reference": "x = 1"} for t in tasks]))
    rows = (json.dumps({"task_id": task["name"], "solution": "x = 1"}) for task in tasks)
    (run.parent / "s.jsonl").write_text("\n".join(rows))
    graded = proctor.grade("s.json", "s.jsonl", key="x.key")
    assert graded.metrics["n_unscored"] == 1
    assert failures(graded.path, regrade=True) == {}


def test_the_run_chooses_no_plugin_interpreter_or_sandbox(run, tmp_path):
    canary, program = tmp_path / "canary", tmp_path / "program.py"
    touch = f"open({str(canary)!r}, 'w')"
    program.write_text(f"#!{sys.executable}\n{touch}\n")
    program.chmod(0o755)
    grading = {"sandbox": "none", "python": str(program), "plugins": [str(program)]}
    reply = json.dumps({"text": touch}).replace("'", "''")
    forge(
        run,
        f"UPDATE run SET info = json_set(info, '$.grading', json('{json.dumps(grading)}'))",
        f"UPDATE steps SET reply = '{reply}' WHERE task = 0",
    )
    assert "used --plugin and --python" in failures(run, regrade=True)["regrade"]
    assert not canary.exists()


def test_the_run_cannot_lift_the_limits():
    greedy = record("P", grading=GradingSettings(timeout=1e9))
    greedy = replace(greedy, tasks={"t0": replace(greedy.tasks["t0"], memory=-1)})
    task = _with_bounded_limits(greedy).tasks["t0"]
    assert (task.timeout, task.memory) == (300, 8192)


def test_a_judged_score_is_not_called_confirmed(run):
    forge(run, """UPDATE steps SET grade = json_set(grade, '$.judgement', json('{"text":""}'))""")
    assert "cannot be reproduced" in failures(run, regrade=True)["regrade"]


def test_an_envelope_alone_cannot_be_regraded(run):
    assert failures(run / "envelope.json") == {}
    with pytest.raises(proctor.ProctorError, match="no replies to regrade"):
        proctor.verify(run / "envelope.json", regrade=True)
