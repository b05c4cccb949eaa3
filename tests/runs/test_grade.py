"""`grade`, `regrade`, `validate`, `show` and `doctor`."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from command_line import proctor as command
from command_line import rows

import proctor

SLOW = "import time\ndef f():\n    while time.process_time() < 0.4: pass\n    return 0"


def returns(number):
    return f"def f(): return {number}"


def test_samples_keep_the_order_of_the_input(suite, samples):
    file = samples(("t2", returns(2)), ("t0", returns(9)), ("t2", returns(9)))
    done = command("grade", suite, file, "--out", "out")
    found = [(row["task_id"], row["index"], row["verdict"]) for row in rows("out")]
    assert found == [("t2", 0, "passed"), ("t0", 0, "wrong_answer"), ("t2", 1, "wrong_answer")]
    assert "25.0%" in done.stdout
    assert "2 of the suite's 4" in done.stdout
    assert "assert f() == 0" in command("show", "out", "T0").stdout


@pytest.mark.parametrize(("threshold", "status"), [(0.5, 0), (0.51, 1)])
def test_fail_under(suite, samples, threshold, status):
    file = samples(("t0", returns(0)), ("t1", returns(0)))
    command("grade", suite, file, "--fail-under", threshold, status=status)


def test_proctors_own_interpreter_flags_change_no_verdict(samples):
    Path("t.yaml").write_text("tests: [{name: t, prompt: p, tests: assert f() is 1}]")
    flags = os.environ | {"PYTHONOPTIMIZE": "2", "PYTHONWARNINGS": "error::SyntaxWarning"}
    command(
        "grade", "t.yaml", samples(("t", returns(0)), ("t", returns(1))), "--out", "o", env=flags
    )
    assert [row["verdict"] for row in rows("o")] == ["wrong_answer", "passed"]


def test_identical_programs_are_graded_once(suite, samples):
    noisy = "import os\nprint(os.urandom(8).hex())\n" + returns(0)
    run = proctor.grade(suite, samples(("t0", noisy), ("t0", noisy), ("t0", noisy + "\npass")))
    first, twin, other = (row["stdout"] for row in run.samples)
    assert first == twin != other


def test_other_limits_grade_again_and_regrade_keeps_them(suite, samples):
    file = samples(("t0", SLOW))
    assert proctor.grade(suite, file, timeout=0.1, out="out").metrics["timeout_rate"] == 1
    assert proctor.regrade("out").metrics["timeout_rate"] == 1
    assert proctor.grade(suite, file, out="out").metrics["pass_at_1"] == 1
    envelope = json.loads(command("regrade", "out", "--timeout", 0.1, "--json").stdout)
    assert envelope["metrics"]["pass_at_1"] == 0


def test_an_edited_plugin_grades_again(samples):
    Path("t.yaml").write_text("tests: [{name: t, prompt: p, language: mine}]")
    for passed in (True, False):
        Path("mine.py").write_text(
            "from proctor import BaseEvaluator\n"
            "class Mine(BaseEvaluator):\n"
            "    def get_language(self): return 'mine'\n"
            "    def evaluate(self, code, test_name, prompt, expected=None):\n"
            f"        return dict(score=70, passed={passed}, feedback=[], details={{}})\n"
        )
        run = proctor.grade("t.yaml", samples(("t", "x")), plugin="mine.py", out="out")
        assert run.metrics["pass_at_1"] == passed


def test_a_task_whose_reference_fails_is_unscored_and_named(suite, samples):
    tasks = [json.loads(line) for line in suite.read_text().splitlines()[:2]]
    tasks[0]["canonical_solution"] = returns(0)
    tasks[1]["canonical_solution"] = "import no_such_library"
    suite.write_text("\n".join(map(json.dumps, tasks)))
    file = samples(("t0", returns(9)), ("t1", returns(9)))
    assert "t1" in command("grade", suite, file, "--out", "out", status=3).stdout
    assert [row["verdict"] for row in rows("out")] == ["wrong_answer", "harness_error"]
    problems = json.loads(command("validate", suite, "--json", status=1).stdout)["problems"]
    assert [(p["task_id"], p["kind"]) for p in problems] == [("t1", "reference")]
    assert "no_such_library" in problems[0]["message"]


def test_validate_finds_tests_that_pass_a_stub():
    Path("t.yaml").write_text("tests: [{prompt: p, language: python, entry_point: f, tests: f()}]")
    assert "An empty program passes" in command("validate", "t.yaml", status=1).stdout


@pytest.mark.parametrize("name", ["humaneval-mini", "code.generation.mbpp-mini"])
def test_the_bundled_suites_validate(name):
    assert "5 of 5 references pass\n5 of 5 stubs fail" in command("validate", name).stdout


def test_no_sandbox_warns_loudly_and_refuses(suite, samples):
    file = samples(("t0", "import socket\n" + returns(0)), ("t1", returns(1)))
    assert "NO SANDBOX" in command("grade", suite, file, "--sandbox", "none", "--out", "o").stderr
    assert [row["verdict"] for row in rows("o")] == ["refused", "passed"]


def test_any_text_is_stored_as_it_came(suite, samples):
    text = "# \ud800 \x00 '); DROP TABLE samples; --"
    run = proctor.grade(suite, samples(("t0", text)))
    assert proctor.open_run(run.path).samples[0]["reply"] == text
    assert run.samples[0]["verdict"] == "compile_error"


def test_a_later_format_is_refused(suite, samples):
    run = proctor.grade(suite, samples(("t0", returns(0))))
    with closing(sqlite3.connect(run.path / "run.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "later Proctor" in command("show", run.path, status=2).stderr


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("grade numbers.jsonl missing.jsonl", "missing.jsonl"),
        ("grade no-such-suite samples.jsonl", "no-such-suite"),
        ("grade numbers.jsonl samples.jsonl --task t9", "t9"),
        ("grade numbers.jsonl samples.jsonl --task t3", "no sample"),
        ("grade numbers.jsonl samples.jsonl -k one", "-k"),
        ("grade numbers.jsonl samples.jsonl -k 0", "-k"),
        ("grade numbers.jsonl samples.jsonl --timeout nan", "--timeout"),
        ("grade numbers.jsonl samples.jsonl --fail-under 80", "--fail-under"),
        ("grade numbers.jsonl samples.jsonl --sandbox docker", "docker"),
        ("grade numbers.jsonl samples.jsonl --out numbers.jsonl", "numbers.jsonl"),
        ("grade numbers.jsonl samples.jsonl --key missing.key", "missing.key"),
        ("run numbers.jsonl", "--model"),
        ("run numbers.jsonl --model m -n 0", "-n"),
        ("show nowhere", "nowhere"),
        ("export damaged", "run.db"),
    ],
)
def test_bad_input_gets_one_message(suite, samples, line, named):
    samples(("t0", returns(0)))
    Path("damaged").mkdir()
    Path("damaged/run.db").write_text("not a database" * 100)
    done = command(*line.split(), status=2)
    assert named in done.stderr.splitlines()[-1]
    assert done.stdout == ""


def test_doctor_names_the_gaps_and_the_fixes():
    done = command("doctor", "--json", env={"PATH": "/nowhere"})
    found = {(f["area"], f["name"]): f for f in json.loads(done.stdout)["findings"]}
    assert "apt install bubblewrap" in found["sandbox", "bubblewrap"]["detail"]
    assert found["sandbox", "landlock"]["gaps"]
    assert found["evaluator", "python"]["ok"]
    assert "install" in found["evaluator", "go"]["detail"]
