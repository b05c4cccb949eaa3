import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from records import HOSTILE, at_effort, hostile_record, record, record_of, sample
from rich.console import Console

from proctor._core.grade import Grade, Verdict
from proctor._core.model import Reply, Sampling
from proctor._results.compare.comparison import compare_records
from proctor._results.export.exports import FORMATS, csv_lines, json_array
from proctor._results.text.listing import listing_row
from proctor._results.text.terminal import print_summary


def exported(run, name):
    return "".join(FORMATS[name](run)).encode()


def json_rows(run, name):
    return [json.loads(line) for line in exported(run, name).splitlines()]


def csv_rows(run):
    return list(csv.reader(io.StringIO(exported(run, "csv").decode(), newline="")))


def test_jsonl_keeps_text_exactly_and_carries_other_fields():
    first, second = json_rows(hostile_record(), "jsonl")
    for name in ("task_id", "evaluator", "message", "reply", "code", "stdout", "stderr", HOSTILE):
        assert first[name] == HOSTILE
    assert (first["verdict"], first["passed"], first["score"]) == ("wrong_answer", False, 40)
    assert (second["index"], second["verdict"], second["score"]) == (1, "model_error", None)


@pytest.mark.parametrize("name", ["jsonl", "human-eval"])
def test_an_input_field_cannot_replace_the_verdict(name):
    claimed = replace(sample(grade=Grade(Verdict.WRONG_ANSWER)), extra={"passed": True})
    assert json_rows(record_of([claimed]), name)[0]["passed"] is False


def test_human_eval_repeats_the_row_and_adds_its_results():
    run = record("P F T H")
    run = replace(run, samples=[replace(s, form="completion", extra={"n": 1}) for s in run.samples])
    rows = json_rows(run, "human-eval")
    passed = {"task_id": "t0", "completion": "a reply", "n": 1, "result": "passed", "passed": True}
    assert rows[0] == passed
    results = [row["result"] for row in rows[1:]]
    assert results == ["failed: it broke", "timed out", "failed: unscored: it broke"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "\r\n=1"])
def test_csv_cells_are_never_formulas(text):
    header, row = csv_rows(record_of([replace(sample(text, text=text), extra={text: text})]))
    cells = [row[0], row[header.index("reply")], header[-1], row[-1]]
    assert cells == ["'" + text.replace("\r", "")] * 4


def test_csv_cells_fit_a_spreadsheet_and_hold_no_controls():
    assert max(map(len, csv_rows(record_of([sample(text="x" * 10**5)]))[1])) < 32767
    assert all(cell.isprintable() for row in csv_rows(hostile_record()) for cell in row)


def test_junit_tells_failures_from_errors():
    (suite,) = ElementTree.fromstring(exported(record("PF H"), "junit"))
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), [part.tag for part in case]) for case in suite] == [
        ("t0 [0]", []),
        ("t0 [1]", ["failure"]),
        ("t1", ["error"]),
    ]


def test_junit_stays_well_formed():
    root = ElementTree.fromstring(exported(hostile_record(), "junit"))
    assert root.find(".//script") is None
    assert "<script>window.hacked=1</script>" in root.find(".//failure").text


def test_a_row_has_the_model_and_prompt_unless_its_input_has_its_own():
    (row, _) = json_rows(at_effort("low", 200), "jsonl")
    ours = {"model": "openai/o3", "prompt": "Prompt of t0", "tags": [], "tokens_reasoning": 200}
    assert ours.items() <= row.items()
    theirs = {"model": "tuned", "prompt": "Theirs"}
    (row,) = json_rows(record_of([replace(sample(), extra=theirs)]), "jsonl")
    assert theirs.items() <= row.items()


def test_several_runs_make_one_table_or_array():
    runs = record("P", "a"), record_of([replace(sample(), extra={"score": 7})], "b")
    table = csv.DictReader(csv_lines(*runs))
    assert [(row["model"], row["input_score"]) for row in table] == [("a", ""), ("b", "7")]
    assert [row["model"] for row in json.loads("".join(json_array(*runs)))] == ["a", "b"]
    assert json.loads("".join(json_array(record_of([])))) == []


@pytest.fixture
def watched():
    """A run of ten failures, and the numbers of those whose texts have been read."""
    read = set()

    def watching(kind, number):
        def get(self, name):
            if name in ("text", "reasoning", "code", "stdout", "stderr", "__dict__"):
                read.add(number)
            return object.__getattribute__(self, name)

        return type(kind.__name__, (kind,), {"__getattribute__": get})

    samples = [
        replace(sample(f"t{n}"), reply=watching(Reply, n)("x"), grade=watching(Grade, n)(failed))
        for n, failed in enumerate([Verdict.WRONG_ANSWER] * 10)
    ]
    return record_of(samples, sampling=Sampling()), read


def test_summaries_comparisons_and_baselines_read_no_texts(watched, tmp_path):
    run, read = watched
    print_summary(Console(file=io.StringIO()), run)
    compare_records({"a": run, "b": run})
    listing_row(tmp_path, run)
    exported(run, "baseline")
    assert read == set()


@pytest.mark.parametrize("export", [*FORMATS.values(), json_array])
def test_an_export_reads_one_sample_at_a_time(watched, export):
    run, read = watched
    pieces = 0
    for _ in export(run):
        assert len(read) <= 1
        read.clear()
        pieces += 1
    assert pieces >= 10
