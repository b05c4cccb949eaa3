"""BigCodeBench's format, on rows of the tests' own."""

import hashlib
import json
from dataclasses import replace

import pyarrow
import pyarrow.parquet
import pytest

import proctor
from proctor._tasks.benchmarks.bigcodebench import PACKAGES
from proctor._tasks.benchmarks.catalogue import SUITES

TESTS = """import unittest
class TestCases(unittest.TestCase):
    def test_it(self):
        self.assertEqual(task_func(2), LIMIT)
        self.assertEqual((os.sep, environ["TZ"]), ("/", "UTC"))
class Unused(unittest.TestCase):
    def test_it(self):
        self.fail()
"""


def row(number, library="math", body="    return math.floor(2.5 * n)"):
    head = f"import {library}\nLIMIT = 5\ndef task_func(n):\n"
    return {
        "task_id": f"BigCodeBench/{number}",
        "complete_prompt": f'{head}    """Two and a half times n."""\n',
        "instruct_prompt": f"Scale n.\nYou should write code starting with:\n```\n{head}```",
        "canonical_solution": body,
        "code_prompt": head,
        "test": TESTS,
        "entry_point": "task_func",
        "libs": str([library]),
    }


ROWS = [row(0), row(1, body="    return open('/absent')"), row(2, "pandas")]


def write_lines(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def file(tmp_path):
    return write_lines(tmp_path / "rows.jsonl", ROWS)


def test_only_the_tasks_that_import_a_package_need_the_environment(file):
    plain, _, needy = proctor.load_suite(file).tasks
    assert (plain.prompt, plain.starter) == (ROWS[0]["instruct_prompt"], ROWS[0]["complete_prompt"])
    assert (plain.tags, plain.environment, plain.timeout) == (
        ("math", "standard-library"),
        None,
        241,
    )
    assert (needy.tags, needy.environment) == (("pandas",), PACKAGES)
    with pytest.raises(proctor.ProctorError, match=r"is not prepared.*prepare .*rows.jsonl"):
        proctor.validate(file, quiet=True)


def test_the_prompts_code_comes_first_and_a_failing_reference_unscores_its_task(file, tmp_path):
    samples = [
        {"task_id": 0, "solution": "def task_func(n): return math.ceil(4.5)"},
        {"task_id": 0, "completion": "    return 5"},
        {"task_id": 0, "reply": "```python\ndef task_func(n):\n    return LIMIT\n```"},
        {"task_id": 0, "solution": "def other(n): return 5"},
        {"task_id": 1, "completion": "    return 0"},
    ]
    samples = write_lines(tmp_path / "samples.jsonl", samples)
    rows = proctor.grade(file, samples, out=tmp_path / "run", quiet=True).samples
    assert [row["verdict"] for row in rows] == [*["passed"] * 3, "wrong_answer", "harness_error"]
    assert "reference fails here" in rows[-1]["message"]


def test_by_name_it_is_a_parquet_file_whose_every_task_has_the_packages(file, monkeypatch):
    named = SUITES["bigcodebench-hard"]
    path = file.with_name(named.source.file)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), path)
    assert proctor.load_suite(path).tasks == proctor.load_suite(file).tasks
    source = replace(named.source, sha256=hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setitem(SUITES, "bigcodebench-hard", replace(named, source=source))
    monkeypatch.setenv("PROCTOR_DATA", str(path.parent))
    assert [t.environment for t in proctor.load_suite("bigcodebench-hard").tasks] == [PACKAGES] * 3


def test_the_published_standard_library_tasks_need_no_environment(data):
    folder = data / "benchmarks"
    ids = json.loads((folder / "BigCodeBench-subsets.json").read_text())["standard_library"]
    assert proctor.prepare(folder / "BigCodeBench-v0.1.0.jsonl.gz", task=ids) == []
