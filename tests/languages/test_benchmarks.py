"""A slice of each published result. benchmarks/reproduce.py runs them whole."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from language_grading import prepared

from proctor._core.grade import Candidate
from proctor._core.job import Limits
from proctor._tasks.benchmarks import humanevalpack, multipl_e
from proctor._tasks.load import load_suite


def number(task_id):
    return int(task_id.replace("/", "_").split("_")[1])


def tasks_of(suite, numbers):
    tasks = [task for task in load_suite(suite).tasks if number(task.id) in numbers]
    assert len(tasks) == len(numbers)
    return tasks


def rows_of(data, name):
    with gzip.open(data / "samples" / f"{name}.jsonl.gz") as lines:
        return {row["task_id"]: row for row in map(json.loads, lines)}


def verdicts(sandbox, tasks, code_of):
    language = prepared(tasks[0].language, sandbox, tasks)

    def grade(task):
        return language.grade(task, Candidate(code_of(task), ""), sandbox, Limits()).verdict

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(grade, tasks))


# 32 needs the starter's helper, 137 Boost, 162 an MD5 library, and Go's 17 and 65 an import.
@pytest.mark.parametrize(
    ("language", "numbers"),
    [("js", {32, 114, 162}), ("go", {17, 65, 162}), ("java", {32, 99}), ("cpp", {137, 162})],
)
def test_humanevalpack_references_pass_and_buggy_solutions_fail(data, sandbox, language, numbers):
    tasks = tasks_of(f"humanevalpack-{language}", numbers)
    evaluator = prepared(tasks[0].language, sandbox)

    def as_reply(task):
        return evaluator.extract(task, f"```\n{task.reference}\n```").code

    assert set(verdicts(sandbox, tasks, as_reply)) == {"passed"}
    buggy = verdicts(sandbox, tasks, lambda task: task.counterexample)
    assert all(verdict.scored and verdict != "passed" for verdict in buggy)


@pytest.mark.parametrize("language", ["js", "ts", "java", "cpp", "php", "sh"])
def test_completions_get_their_published_verdicts(data, sandbox, language):
    tasks = tasks_of(f"multipl-e-{language}", {8, 23, 89, 95, 162})
    rows = rows_of(data, f"multipl-e-{language}.qwen2.5-coder-7b")
    found = verdicts(sandbox, tasks, lambda t: t.starter + rows[t.id]["completion"] + t.closing)
    assert [verdict == "passed" for verdict in found] == [rows[t.id]["published"] for t in tasks]
    assert len(set(found)) > 1


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("js.llama3-70b", {0: "passed", 17: "runtime_error", 51: "passed"}),
        ("ts.llama3-70b", {0: "passed", 89: "compile_error", 95: "wrong_answer"}),
        ("java.llama3-70b", {0: "passed", 139: "compile_error"}),
        ("cpp.llama3-70b", {0: "passed", 87: "compile_error"}),
        # 29 lacks the brace that the benchmark supplies, and 124 is cut off.
        ("rs.gpt-4", {29: "passed", 47: "passed", 124: "compile_error"}),
        # 12 is tested with `.Equals(null)`, and 136 has a nested generic type.
        ("cs.llama3-70b", {12: "passed", 133: "compile_error", 136: "wrong_answer"}),
        ("php.llama3-70b", {0: "passed"}),
        ("sh.llama3-70b", {85: "passed"}),
        # 56 has an unused import of its own.
        ("go.gpt", {1: "passed", 56: "compile_error", 87: "passed"}),
    ],
)
def test_chat_replies_are_fitted_to_continuation_tests(data, sandbox, name, wanted):
    tasks = tasks_of(f"multipl-e-{name.partition('.')[0]}", set(wanted))
    rows = rows_of(data, f"multipl-e-{name}.replies")
    evaluator = prepared(tasks[0].language, sandbox)
    found = verdicts(
        sandbox, tasks, lambda task: evaluator.extract(task, rows[task.id]["reply"]).code
    )
    assert found == [wanted[number(task.id)] for task in tasks]


@pytest.mark.parametrize(
    ("suite", "body"),
    [
        ("cs", "return x + y;"),
        ("lua", "return x + y"),
        ("pl", "return $x + $y;"),
        ("r", "x + y"),
        ("rb", "x + y"),
    ],
)
def test_a_body_passes_and_the_stub_does_not(data, sandbox, suite, body):
    tasks = tasks_of(f"multipl-e-{suite}", {53})
    evaluator = prepared(tasks[0].language, sandbox)
    right = evaluator.extract(tasks[0], f"```\n{body}\n```").code
    assert verdicts(sandbox, tasks, lambda task: right) == ["passed"]
    empty = "compile_error" if suite == "cs" else "wrong_answer"
    assert verdicts(sandbox, tasks, evaluator.stub) == [empty]


@pytest.mark.parametrize("loader", [humanevalpack, multipl_e])
@pytest.mark.parametrize("value", [None, 5, "unknown"])
def test_a_bad_row_is_refused(loader, value):
    with pytest.raises(ValueError, match=r"must be|is not one of"):
        loader.task_from_row(dict.fromkeys(loader.FIELDS, value))
