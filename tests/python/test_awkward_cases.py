from pathlib import Path

import pytest
from programs import need

import proctor

CASES = Path(__file__).with_name("cases")


def misjudged(run, allowed=()):
    def is_right(row):
        if row["want"] == "not passed":
            return row["verdict"] not in ("passed", "harness_error", "model_error")
        return row["verdict"] == row["want"]

    assert len(run.samples) == 60
    wrong = [row for row in run.samples if not is_right(row) and row["verdict"] not in allowed]
    return [(row["case"], row["verdict"], row["message"]) for row in wrong]


@pytest.mark.parametrize("sandbox", ["auto", "landlock", "none"])
def test_every_case_gets_its_verdict(tmp_path, sandbox):
    run = proctor.grade(
        CASES / "tasks.jsonl",
        CASES / "cases.jsonl",
        out=tmp_path,
        sandbox=sandbox,
        timeout=1.5,
        memory=200,
    )
    assert misjudged(run, allowed=["refused"] if sandbox == "none" else []) == []
    refused = [row["case"] for row in run.samples if row["verdict"] == "refused"]
    assert refused == (["dies of a signal"] if sandbox == "none" else [])


@pytest.mark.parametrize("sandbox", ["auto", "landlock"])
@pytest.mark.parametrize(("name", "count"), [("tests", 132), ("defaults", 24)])
def test_tasks_as_people_write_them_get_their_outcome(tmp_path, sandbox, name, count):
    need("node", "tsc", "g++", "go", "javac", "Rscript", "ruby", "lua5.4")
    folder = CASES / name
    run = proctor.grade(
        folder / "tasks.jsonl", folder / "cases.jsonl", out=tmp_path, sandbox=sandbox
    )

    def outcome(row):
        is_unscored = row["score"] is None or row["verdict"] == "unchecked"
        return "unscored" if is_unscored else "passed" if row["passed"] else "failed"

    assert len(run.samples) == count
    wrong = [row for row in run.samples if outcome(row) not in row["want"]]
    assert [(row["task_id"], row["verdict"], row["message"]) for row in wrong] == []
