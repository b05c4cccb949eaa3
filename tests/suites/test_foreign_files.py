"""Other harnesses' files, in the shapes that their sources write."""

import gzip
import json
from pathlib import Path

import pytest
from command_line import proctor as command

import proctor
from proctor._core.task import Task
from proctor._tasks.samples.reading import read_samples
from proctor._tasks.suite import suite_of

SUITE = suite_of(
    "s",
    [
        Task("HumanEval/0", "p", starter="def f():\n"),
        Task("HumanEval_1_g", "p", starter="int g() {\n", closing="}"),
    ],
)
MULTIPL_E = {"name": "HumanEval_1_g", "language": "cpp", "prompt": "int g() {\n", "tests": "}T"}
RESULTS = [
    {"program": "int g() {\n1;\n}T", "status": "OK", "exit_code": 0},
    {"program": "int g() {\n2;\n}T", "status": "Exception", "exit_code": 1},
]
DOC = {"doc": {"task_id": "HumanEval/0"}, "resps": [["x"]]}


def read(path):
    samples, warnings = read_samples(path, SUITE)
    assert {sample.form for sample in samples} == {"solution"}
    return [(s.task_id, s.reply.text, s.extra.get("published")) for s in samples], warnings


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            [["a", "b"], ["int g() {"]],
            [
                ("HumanEval/0", "a", None),
                ("HumanEval/0", "b", None),
                ("HumanEval_1_g", "int g() {}", None),
            ],
        ),
        (
            {
                "eval": {
                    "HumanEval/0": [{"solution": "a", "base_status": "pass", "plus_status": "fail"}]
                }
            },
            [("HumanEval/0", "a", True)],
        ),
        (MULTIPL_E | {"completions": ["1;"]}, [("HumanEval_1_g", "int g() {\n1;}", None)]),
        (DOC | {"filtered_resps": [["a"]], "pass@1": 0.0}, [("HumanEval/0", "a", False)]),
        (DOC | {"filtered_resps": ["a"], "pass_at_1": 1.0}, [("HumanEval/0", "a", True)]),
        (
            DOC | {"filtered_resps": [["a", "b"]], "pass@1": 0.5},
            [("HumanEval/0", "a", None), ("HumanEval/0", "b", None)],
        ),
        ({"task_id": 0, "completion": "a", "solution": "b"}, [("HumanEval/0", "b", None)]),
    ],
    ids=["bigcode", "evalplus", "multipl-e", "lm-eval", "its mbpp", "its repeats", "both"],
)
def test_a_file(tmp_path, content, wanted):
    (tmp_path / "file.json").write_text(json.dumps(content, indent=1))
    assert read(tmp_path / "file.json") == (wanted, [])


def test_evalpluss_folder(tmp_path):
    (tmp_path / "HumanEval_0").mkdir()
    for number in (10, 2):
        (tmp_path / "HumanEval_0" / f"{number}.py").write_text(f"x = {number}")
    assert read(tmp_path)[0] == [("HumanEval/0", "x = 2", None), ("HumanEval/0", "x = 10", None)]


def test_multipl_es_folder_gives_each_task_once(tmp_path):
    for suffix, more in (("", {"completions": ["1;", "2;"]}), (".results", {"results": RESULTS})):
        packed = gzip.compress(json.dumps(MULTIPL_E | more).encode())
        (tmp_path / f"HumanEval_1_g{suffix}.json.gz").write_bytes(packed)
    assert [each[1:] for each in read(tmp_path)[0]] == [
        ("int g() {\n1;}", True),
        ("int g() {\n2;}", False),
    ]


def test_lists_that_do_not_fit_the_suite_are_not_taken_in_silence(tmp_path):
    (path := tmp_path / "generations.json").write_text('[["a"]]')
    assert "first of the suite's 2" in read(path)[1][0]
    path.write_text('[["a"],\n["b"],\n["c"]]')
    with pytest.raises(proctor.ProctorError, match="line 3: the file has more lists"):
        read(path)


def test_the_summary_names_the_verdicts_that_differ(tmp_path):
    right, wrong = (f"def f(): return {n}" for n in (1, 2))
    claims = [(right, True), (right, False), (wrong, True), (wrong, False)]
    rows = [{"task_id": "t", "solution": code, "published": claim} for code, claim in claims]
    Path(tmp_path, "samples.json").write_text(json.dumps(rows))
    Path(tmp_path, "suite.yaml").write_text("- {name: t, prompt: p, tests: assert f() == 1}")
    shown = command("grade", "suite.yaml", "samples.json", cwd=tmp_path).stdout
    assert "2 of the file's 4 verdicts differ" in shown
    assert "1 pass only here: t [1]" in shown
    assert "1 pass only in the file: t [2]" in shown


@pytest.mark.parametrize(
    ("file", "passes"),
    [("bigcode.humaneval.generations", 40), ("evalplus.humaneval.eval_results", 101)],
)
def test_real_files_give_their_published_totals(data, tmp_path, file, passes):
    run = proctor.grade("humaneval", data / "foreign" / f"{file}.json.gz", out=tmp_path, timeout=2)
    assert (run.metrics["n_passed"], run.metrics["n_samples"]) == (passes, 164)
