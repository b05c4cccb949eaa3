"""Grading a run's attempts again, verifying them, and saying so beside every score."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from conversations import asked, attempt_of, by_attempt, counting, returning, verdicts
from scripted_server import Refusal

import proctor
from proctor import _cli
from proctor._core.grade import GradeFacts
from proctor._core.model import ReplyFacts
from proctor._core.record import StepSummary
from proctor._results.attest.envelope import write_envelope
from proctor._results.export.exports import FORMATS
from proctor._store import read_record, reader

GREEDY = "```python\ndef f():\n    held = b'x' * (200 << 20)\n    return 1\n```"


def said(name, *arguments):
    result = CliRunner().invoke(_cli._load(name), list(arguments), catch_exceptions=False)
    return " ".join(result.stdout.split())


def exported(form="jsonl", run="run"):
    Path(f"{form}.jsonl").write_text(text := "".join(FORMATS[form](read_record(run))))
    return text


@pytest.fixture
def run(numbers):
    proctor.keygen("k.key")
    return asked(numbers, counting, attempts=2, key="k.key")[0]


def test_an_earlier_attempt_can_come_to_pass_and_then_fail_again(numbers):
    script = by_attempt(GREEDY, returning(5))
    run, _ = asked(numbers, script, attempts=2, task="t1", memory=100)
    assert verdicts(run) == [["memory_limit", "wrong_answer"]]
    run = proctor.regrade(run, memory=1000)
    assert (verdicts(run), run.samples[0]["reply"]) == ([["passed"]], GREEDY)
    assert (run.metrics["first_attempt_pass_at_1"], run.metrics["tokens_out_total"]) == (1, 40)
    assert "Attempt 2: not_needed" in said("show", "run", "t1")
    assert verdicts(proctor.regrade(run, memory=100)) == [["memory_limit", "wrong_answer"]]


def test_a_pass_that_comes_to_fail_is_unfinished_until_the_run_resumes(numbers):
    script = by_attempt(GREEDY, returning(1))
    run, _ = asked(numbers, script, attempts=2, task="t1")
    run = proctor.regrade(run, memory=100)
    assert [row["verdict"] for row in run.samples] == ["unfinished"]
    run, requests = asked(numbers, script, attempts=2, task="t1", memory=100)
    assert (verdicts(run), len(requests)) == ([["memory_limit", "passed"]], 1)


def change(statement):
    with closing(sqlite3.connect("run/run.db")) as database, database:
        assert database.execute(statement).rowcount


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE steps SET reply = replace(reply, 'return 0', 'return 7') WHERE task = 1",
        "UPDATE steps SET told = replace(told, 'Fix', 'Hint')",
        "UPDATE steps SET reply = replace(reply, 'return 1', 'return 2')",
        "UPDATE samples SET attempts_allowed = 1",
    ],
)
def test_the_signature_covers_every_turn(run, statement, monkeypatch):
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", 0)
    assert proctor.verify("run", key="k.pub").ok
    change(statement)
    assert not proctor.verify("run", key="k.pub").ok


def test_verify_notices_a_pass_that_was_moved_to_the_first_attempt(run):
    assert proctor.verify("run", regrade=True, workers=1).ok
    change("UPDATE steps SET grade = replace(grade, 'wrong_answer', 'passed') WHERE task = 1")
    write_envelope(Path("run"), read_record("run"), Path("k.key"))
    found = proctor.verify("run", regrade=True, workers=1).checks[-1]
    assert not found.ok
    assert "is passed at attempt 2 of 2, not passed at attempt 1 of 2" in found.message


def test_an_envelope_that_leaves_the_attempts_out_is_not_signed(run):
    del run.envelope["metrics"]["attempts_allowed"]
    Path("run/envelope.json").write_text(json.dumps(run.envelope))
    with pytest.raises(proctor.ProctorError, match="attempts_allowed is 2"):
        proctor.sign("run", key="k.key")


def test_every_score_says_within_how_many_attempts(run, numbers):
    summary = said("show", "run")
    assert "pass@1 50.0% within 2 attempts" in summary
    assert "First attempt 25.0%" in summary
    assert "sums: 50.0% on 4 tasks within 2 attempts" in summary
    assert "(within 2 attempts; 25.0% at the first attempt)" in said("runs", ".")
    assert "within 2 attempts" in said("verify", "run")
    assert "within 2 attempts" in run.envelope["warnings"]
    assert "within 2 attempts" in exported("junit")
    for form in ("jsonl", "csv", "human-eval", "livecodebench", "baseline"):
        assert "attempts_allowed" in exported(form)
    asked(numbers, counting, out="once")
    for name in ("run", "jsonl.jsonl", "baseline.jsonl"):
        for form in ([], ["--markdown"]):
            comparison = said("compare", "once", name, *form)
            assert "50.0% within 2 attempts" in comparison
            assert "25.0% at the first attempt" in comparison
        assert "The number of attempts differs" in proctor.compare("once", name).warnings[-1]


def test_an_export_graded_again_keeps_its_attempts_and_what_was_unscored(numbers):
    def script(request):
        is_down = attempt_of(request) and "Return 2" in request.messages[0]["content"]
        return Refusal(400) if is_down else counting(request)

    run, _ = asked(numbers, script, attempts=2)
    rows = list(map(json.loads, exported().splitlines()))
    rows[3] |= {"reply": returning(0), "attempts": rows[3]["attempts"][:1]}
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    again = proctor.grade(numbers, "rows.jsonl", workers=1)
    assert verdicts(again)[:3] == verdicts(run)[:3]
    expected = ["passed", "passed", "model_error", "unfinished"]
    assert [row["verdict"] for row in again.samples] == expected
    assert again.metrics["first_attempt_pass_at_1"] == 0.25
    assert again.samples[1]["attempts"][1]["told"] == rows[1]["attempts"][1]["told"]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"attempts": [{"reply": returning(0)}, {"Reply": returning(1)}]}, "passed"),
        ({"attempts": [{"reply": returning(0)}], "attempts_allowed": "2.0"}, "unfinished"),
        ({"attempts": [{"reply": returning(0)}], "reply": returning(1)}, "passed"),
        ({"attempts": 3, "reply": returning(0)}, "wrong_answer"),
    ],
)
def test_attempts_in_a_file_of_ones_own(numbers, fields, outcome):
    Path("rows.jsonl").write_text(json.dumps({"task_id": "t1", **fields}))
    assert proctor.grade(numbers, "rows.jsonl", workers=1).samples[0]["verdict"] == outcome


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"attempts": [{"reply": "a"}, {"text": "b"}]}, "attempt 2 has no 'reply'"),
        ({"attempts": [{"reply": "a"}] * 101}, "more attempts than the limit of 100"),
        ({"attempts": [{"reply": "a"}] * 3, "attempts_allowed": 2}, "whole number from 3 to 100"),
    ],
)
def test_bad_attempts_are_refused_with_their_line(numbers, fields, problem):
    Path("rows.jsonl").write_text(json.dumps({"task_id": "t1", **fields}))
    with pytest.raises(proctor.ProctorError, match=f"rows.jsonl.*1.*{problem}"):
        proctor.grade(numbers, "rows.jsonl")


def test_a_large_run_keeps_no_attempts_text_in_memory(run, monkeypatch):
    whole = {form: exported(form) for form in FORMATS}
    monkeypatch.setattr(reader, "WHOLE_CHARACTERS", 0)
    kinds = {(type(a), type(a.reply), type(a.grade)) for a in read_record("run").attempts()}
    assert kinds == {(StepSummary, ReplyFacts, GradeFacts)}
    assert {form: exported(form) for form in FORMATS} == whole
