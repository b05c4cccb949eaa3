import json
from pathlib import Path

import pytest
from records import at_effort, hostile_record, record, stored, with_tasks

import proctor
from proctor._core.task import SuiteInfo
from proctor._results.export.exports import FORMATS

ROWS = '{"task_id": "t0", "verdict": "passed"}\n{"task_id": "t1", "verdict": "timeout"}\n'


def exported(run, form):
    Path("base.jsonl").write_text("".join(FORMATS[form](run)))
    return "base.jsonl"


def against_new(text):
    Path("base.jsonl").write_bytes(text.encode() if isinstance(text, str) else text)
    return proctor.compare("base.jsonl", stored(record("F P"), "new"), max_lost=0)


@pytest.mark.parametrize("form", ["baseline", "jsonl"])
@pytest.mark.parametrize(
    "run",
    [with_tasks(record("PF PP TM HH"), t0={"tags": ("easy", "a, b")}), hostile_record()],
    ids=["plain", "hostile"],
)
def test_an_export_compares_as_its_run_does(run, form):
    new = stored(run, "new")
    from_run = proctor.compare(stored(run, "base.jsonl"), new, max_lost=0)
    Path("base.jsonl").rename("old")
    from_file = proctor.compare(exported(run, form), new, max_lost=0)
    for field in ("pairs", "tags", "warnings", "failures", "doubts"):
        assert getattr(from_file, field) == getattr(from_run, field)


def test_a_jsonl_export_keeps_its_tokens_and_cost():
    run = at_effort("low", 200)
    first, second = proctor.compare(exported(run, "jsonl"), stored(run, "new")).runs.values()
    assert first == second


def test_a_baseline_has_no_texts_and_tells_what_changed_since():
    baseline = exported(at_effort("low", 200), "baseline")
    assert json.loads(Path(baseline).read_text().splitlines()[1]) == {
        "task_id": "t0",
        "index": 0,
        "verdict": "passed",
    }
    assert proctor.compare(baseline, stored(at_effort("high", 900), "a")).settings == {
        "low": "reasoning effort low",
        "high": "reasoning effort high",
    }
    changed = stored(record("P P", suite=SuiteInfo("suite", "cd" * 32, 2)), "b")
    assert "The suite differs" in proctor.compare(baseline, changed).warnings[0]


def test_a_baseline_of_a_stopped_run_decides_nothing():
    baseline = exported(record("P", planned=2), "baseline")
    assert not proctor.compare(baseline, stored(record("P P"), "new"), strict=True).ok


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n\r\n"),
        ROWS.replace("task_id", "Task ID").replace("passed", " Passed"),
        ROWS.replace("}", ', "index": "0", "tags": 2024, "cost_usd": "n/a", "model": 4}'),
        json.dumps([json.loads(line) for line in ROWS.splitlines()], indent=2),
    ],
    ids=["plain", "windows", "case", "types", "array"],
)
def test_it_is_read_as_people_save_it(text):
    (pair,) = against_new(text).pairs
    assert (pair.lost, pair.won) == (("t0",), ("t1",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "base.jsonl holds no samples"),
        (ROWS[:-9], "base.jsonl, line 2: this is not valid JSON"),
        (f"{ROWS}<<<<<<< HEAD", "line 3: this is not valid JSON"),
        (ROWS.replace("timeout", "ok"), "line 2: 'ok' is not a verdict"),
        (ROWS.replace("verdict", "completion"), "line 1: this row has no 'verdict'. Make a"),
        (2 * ROWS.replace("}", ', "index": 0}'), "line 3: sample 0 of 't0' appears twice"),
        (ROWS.replace("}", ', "index": 0.5}'), "line 1: 'index' should be a whole number"),
        (f'{{"settings": 1}}\n{ROWS}', "line 1: 'settings' should be keys and values"),
        (ROWS.encode("utf-16"), "line 1: this is not UTF-8"),
        ("[1]", "line 1: expected keys and values"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(text, message):
    with pytest.raises(proctor.ProctorError, match=message):
        against_new(text)
