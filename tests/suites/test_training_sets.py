"""Each line of the manual's table of data sets, on rows in that set's shape."""

import json
import re
import shlex
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from command_line import proctor as command

import proctor
from proctor.rewards import trl_reward

MANUAL = (Path(__file__).parents[2] / "docs/guides/training.md").read_text(encoding="utf-8")
LINES = {
    name: shlex.split(flags)
    for name, flags in re.findall(r"(?m)^\| (.+?) \| `(--field .+?)` \|", MANUAL)
}
PROGRAMS = ("print(2 * int(input()))", "print(int(input()) ** 2)")
FUNCTIONS = ("def twice(n): return 2 * n", "def twice(n): return n * n")
METHODS = tuple(f"class Solution:\n    {code.replace('(n)', '(self, n)')}" for code in FUNCTIONS)
ASSERTIONS = ["assert twice(2) == 4", "assert twice(3) == 6"]
HUGE = "7" + "0" * 5000
PRINTS_ITS_VERDICT = """
import sys
given, expected, submitted = (open(name).read().split() for name in sys.argv[1:])
print(int(submitted == [str(2 * int(given[0]))] and expected == ["any"]))
"""
STREAMS = json.dumps({"inputs": ["2\n", "3\n"], "outputs": ["4\n", "6\n"]})
CALLS = f'{{"fn_name": "twice", "inputs": [[2], [{HUGE}]], "outputs": [[4], [14{HUGE[1:]}]]}}'
APPS = {"question": "Double.", "starter_code": ""}
ROWS = [
    ("APPS, TACO", APPS | {"input_output": STREAMS, "tags": "['Math']"}, PROGRAMS),
    ("APPS, TACO", APPS | {"input_output": CALLS, "name": None}, FUNCTIONS),
    (
        "KodCode",
        {
            "question": "Double.",
            "solution": PROGRAMS[0],
            "test": repr({"stdin": ["2\n", "3\n"], "stdout": ["4\n", "6\n"]}),
            "test_info": None,
        },
        PROGRAMS,
    ),
    (
        "CodeContests",
        {
            "name": "1_A. Double",
            "description": "Double.",
            "public_tests": {"input": ["2\n"], "output": ["4\n"]},
            "private_tests": {"input": [], "output": []},
            "generated_tests": {"input": ["3\n"], "output": ["6\n"]},
        },
        PROGRAMS,
    ),
    (
        "open-r1/codeforces",
        {
            "id": "1/A",
            **dict.fromkeys(("description", "input_format", "output_format"), "Double."),
            "official_tests": [{"input": n, "output": "any"} for n in "23"],
            "generated_checker": PRINTS_ITS_VERDICT,
            "examples": [{"input": "1\r\n", "output": "2"}],
            "note": None,
            "time_limit": 2.0,
        },
        PROGRAMS,
    ),
    (
        "KodCode",
        {
            "question": "Double.",
            "solution": FUNCTIONS[0],
            "test_info": [{"function_declaration": "def twice(n):"}],
            "test": "from solution import twice\n"
            + "".join(f"def test_{n}(): {line}\n" for n, line in enumerate(ASSERTIONS)),
        },
        FUNCTIONS,
    ),
    ("AceCode", {"question": "Double.", "test_cases": ASSERTIONS}, FUNCTIONS),
    ("OpenCodeInstruct", {"input": "Double.", "unit_tests": json.dumps(ASSERTIONS)}, FUNCTIONS),
    (
        "LeetCodeDataset",
        {
            "task_id": "double",
            "query": "Double.",
            "prompt": "from typing import *\nclass Box:\n    def __init__(self, n): self.n = n\n",
            "entry_point": "Solution().twice",
            "test": "def check(candidate):\n    assert Box(candidate(n=2)).n == 4\n"
            "    assert candidate(n=3) == 6\n",
        },
        tuple(code.replace("n):", "n: Optional[Box]):") for code in METHODS),
    ),
]


def test_every_line_has_a_row():
    assert set(LINES) == {name for name, _, _ in ROWS}


@pytest.mark.parametrize(("name", "row", "codes"), ROWS, ids=[row[0] for row in ROWS])
def test_the_line_reads_the_set_as_a_suite_and_as_a_trainers_columns(tmp_path, name, row, codes):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "set.parquet")
    fields = [word for word in LINES[name] if "=" in word]
    [task] = proctor.load_suite(tmp_path / "set.parquet", field=fields).tasks
    lines = (json.dumps({"task_id": task.id, "solution": code}) for code in codes)
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    command("grade", "set.parquet", "samples.jsonl", *LINES[name], "--out", "run", cwd=tmp_path)
    samples = proctor.open_run(tmp_path / "run").samples
    assert [sample["verdict"] for sample in samples] == ["passed", "wrong_answer"]

    columns = {"prompts" if key == "prompt" else key: [value] * 2 for key, value in row.items()}
    reward = trl_reward(fields=fields, partial=True, grader={"workers": 1})
    replies = [f"```python\n{code}\n```" for code in codes]
    # One script of assertions is one test.
    assert reward(completions=replies, **columns) == [1, 0 if name == "LeetCodeDataset" else 0.5]


def test_a_row_with_no_tests_is_left_out_and_a_wrong_column_is_named(tmp_path):
    rows = [{"question": "Double.", "input_output": tests} for tests in ("", STREAMS, None)]
    (path := tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    suite = proctor.load_suite(path, field={"prompt": "question", "cases": "input_output"})
    assert [task.id for task in suite.tasks] == ["test_2"]
    assert "left out: 2, from" in suite.warnings[0]
    with pytest.raises(proctor.ProctorError, match=r"line 1: there is no column 'q'.*question"):
        proctor.load_suite(path, field=["prompt=q"])
    with pytest.raises(proctor.ProctorError, match="one of a task's keys"):
        proctor.load_suite(path, field=["question=prompt"])


def test_a_damaged_parquet_file_is_a_clear_error(tmp_path):
    (tmp_path / "set.parquet").write_bytes(b"PAR1 and no more")
    assert "as Parquet" in command("validate", tmp_path / "set.parquet", status=2).stderr


@pytest.mark.parametrize("suffix", ["", "; assert f"], ids=["a table", "the plain run"])
def test_a_list_of_tests_goes_on_after_a_failure(suffix):
    tests = ["import math", *(f"assert f({n}) == 6 // {n or 6}{suffix}" for n in (0, 1, 2, 3))]
    with proctor.Grader(workers=1) as grader:
        [grade] = grader.grade(
            [{"name": "t", "prompt": "p", "tests": tests}],
            [{"task_id": "t", "solution": "def f(n): return 6 // n + (n == 2)"}],
        )
    assert (grade.verdict, grade.score) == ("runtime_error", 50)


def test_a_prelude_that_fails_breaks_the_task():
    task = {"name": "t", "prompt": "p", "prelude": "import nowhere", "expected": "1"}
    with proctor.Grader(workers=1) as grader:
        [grade] = grader.grade([task], [{"task_id": "t", "solution": "print(1)"}])
    assert (grade.score, "prelude fails" in grade.message) == (None, True)


def test_the_prompt_names_the_function_and_shows_the_examples(tmp_path):
    def prompt(name):
        row = [row for each, row, _ in ROWS if each == name][-1]
        (path := tmp_path / "set.jsonl").write_text(json.dumps(row))
        return proctor.load_suite(path, field=LINES[name][1::2]).tasks[0].prompt

    assert prompt("KodCode") == "Double.\n\ndef twice(n):"
    assert prompt("open-r1/codeforces").endswith("input:\n```\n1\n\n```\nOutput:\n```\n2\n```")


@pytest.mark.parametrize(
    ("output", "passed"), [("0.5", True), ("0.500001", True), ("0.51", False), ("half", False)]
)
def test_numbers_in_such_rows_have_a_tolerance(output, passed):
    task = {"name": "t", "prompt": "p", "inputs": ["1"], "outputs": ["0.500000000"]}
    with proctor.Grader(workers=1) as grader:
        [grade] = grader.grade([task], [{"task_id": "t", "solution": f"print({output!r})"}])
    assert grade.passed == passed


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cases": [{"type": "assert", "input": "", "output": ""}]}, "of the type 'assert'"),
        ({"cases": [{"testtype": "functional", "input": "1", "output": "1"}]}, "'entry_point'"),
        ({"tests": "{'stdin': ['1'], "}, "table of 'stdin'"),
    ],
)
def test_a_shape_that_is_not_understood_is_refused_by_name(tmp_path, keys, cause):
    (path := tmp_path / "set.jsonl").write_text(json.dumps({"prompt": "p", **keys}))
    with pytest.raises(proctor.ProctorError, match=f"line 1: .*{cause}"):
        proctor.load_suite(path)
