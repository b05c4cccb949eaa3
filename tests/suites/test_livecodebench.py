import base64
import gzip
import json
import pickle
import zlib
from pathlib import Path

import pytest
from command_line import proctor as command

import proctor
from proctor._cache import blobs
from proctor._tasks import index, suite


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def cases(*pairs):
    return json.dumps([{"input": given, "output": wanted} for given, wanted in pairs])


def private(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def row(id, day, *pairs, method=None, **fields):
    return {
        "question_id": id,
        "question_content": "Solve it.",
        "platform": "leetcode" if method else "atcoder",
        "difficulty": "easy",
        "contest_date": f"{day}T00:00:00",
        "starter_code": f"class Solution:\n    def {method}(self, a, b):\n        "
        if method
        else "",
        "public_test_cases": cases(pairs[0]),
        "private_test_cases": private(cases(*pairs[1:])),
        "metadata": json.dumps({"func_name": method} if method else {}),
    } | fields


HALF = row("abc311_c", "2024-01-31", ("3", "1.50\n"), ("4", "2"), ("5", "2.5"))
PAIR = row("77", "2024-02-01", ('1\n"a"', '["a", [1]]'), ("2\n[]", "[[], [2]]"), method="pair")


def write(name, *rows):
    Path(name).write_text("".join(f"{json.dumps(each)}\n" for each in rows))
    return name


def method(body):
    return f"class Solution:\n    def pair(self, a: List[int], b): {body}"


@pytest.mark.parametrize(
    ("task", "code", "verdict"),
    [
        ("abc311_c", "print(truediv(int(stdin.readline()), 2))", "passed"),
        ("abc311_c", "print(int(input()) / 2 + 1e-9)", "wrong_answer"),
        ("abc311_c", "print(1.5)", "wrong_answer"),
        ("77", method("return b, list(repeat(a, 1))"), "passed"),
        ("77", method("return b, (a,)"), "wrong_answer"),
        ("77", method("self.n = getattr(self, 'n', 0) + 1; return b, [self.n]"), "passed"),
        ("77", method("\n        while a == 2: pass"), "wrong_answer"),
        ("77", method("return b, [a + len(stdin.read())]"), "passed"),
    ],
)
def test_its_prelude_calls_and_comparison(task, code, verdict):
    with proctor.Grader(workers=1) as grader:
        [grade] = grader.grade([HALF, PAIR], [{"task_id": task, "solution": code}])
    assert (grade.verdict, grade.score) == (verdict, 100 * (verdict == "passed")), grade


def test_a_pickle_cannot_name_a_global(tmp_path):
    class Planted:
        def __reduce__(self):
            return Path.touch, (tmp_path / "canary",)

    with pytest.raises(proctor.ProctorError, match=r"line 1: 'private_test_cases'.*only text"):
        proctor.load_suite(write("lcb.jsonl", HALF | {"private_test_cases": private(Planted())}))
    assert not (tmp_path / "canary").exists()


def test_dates_tags_errata_and_its_own_files():
    answers = [
        {"question_id": id, "code_list": ["print(int(input()) / 2)"]} for id in ("77", "abc311_c")
    ]
    Path("outputs.json").write_text(json.dumps(answers, indent=2))
    line = ("grade", write("lcb.jsonl", HALF, PAIR), "outputs.json")
    shown = command(*line, "--out", "all").stdout
    assert "atcoder: 100.0% on 1 task" in shown
    assert "several right answers, by the benchmark's authors: abc311_c" in shown
    assert json.loads(command("export", "all", "--format", "livecodebench").stdout) == answers
    for flag, day, id in (("--since", "2024-02-01", "77"), ("--until", "2024-01-31", "abc311_c")):
        command(*line, flag, day, "--out", id)
        assert [sample["task_id"] for sample in proctor.open_run(id).samples] == [id]
    assert "2025-01-31" in command(*line, "--since", "1/2/2024", status=2).stderr


def test_large_cases_lie_in_a_blob_and_the_hash_is_the_same(monkeypatch):
    path = write("lcb.jsonl", HALF, PAIR)
    inline = proctor.load_suite(path)
    monkeypatch.setattr(suite, "_LARGE_CASES", 0)
    monkeypatch.setattr(index, "_LARGE_BYTES", 0)
    packed = proctor.load_suite(path)
    assert (packed.info, [task.cases for task in packed.tasks]) == (inline.info, [(), ()])
    codes = {"abc311_c": "print(int(input()) / 2)", "77": method("return b, [a]")}
    samples = write("samples.jsonl", *({"task_id": k, "solution": v} for k, v in codes.items()))
    proctor.keygen("k.key")
    run = proctor.grade(path, samples, out="run", key="k.key")
    assert run.metrics["pass_at_1"] == 1
    assert proctor.verify(run, regrade=True).ok

    blobs.path_of(packed.tasks[0].packed.blob).write_bytes(b"damaged")
    assert proctor.verify(run).ok
    assert proctor.regrade(run).metrics["pass_at_1"] == 1
    for folder in (blobs.folder(), run.path / "blobs"):
        (folder / packed.tasks[0].packed.blob).write_bytes(b"damaged")
    with pytest.raises(proctor.ProctorError, match=r"abc311_c has tests.*proctor validate SUITE"):
        proctor.regrade(run)
    assert proctor.open_run("run").metrics["pass_at_1"] == 1
    assert proctor.load_suite(path) == packed
    assert proctor.regrade(run).metrics["pass_at_1"] == 1


def test_a_large_file_is_read_once_until_it_changes(monkeypatch):
    monkeypatch.setattr(index, "_LARGE_BYTES", 0)
    first = proctor.load_suite(write("lcb.jsonl", HALF))
    with monkeypatch.context() as patch:
        patch.setattr(zlib, "decompressobj", None)
        assert proctor.load_suite("lcb.jsonl") == first
    assert len(proctor.load_suite(write("lcb.jsonl", HALF, PAIR)).tasks) == 2


def test_the_complete_tasks_get_their_published_verdicts(data):
    tasks = proctor.load_suite(data / "benchmarks" / "livecodebench-8-complete.jsonl.gz")
    ids = {task.id for task in tasks.tasks}
    with gzip.open(data / "samples" / "livecodebench.qwen3-8b.replies.jsonl.gz") as file:
        rows = [each for each in map(json.loads, file) if each["task_id"] in ids]
    with proctor.Grader() as grader:
        grades = grader.grade(tasks, rows)
    assert len(rows) == 8
    pairs = zip(rows, grades, strict=True)
    # That reply is right, and ends in a stray fence, so its publisher graded an empty block.
    assert [r["task_id"] for r, grade in pairs if grade.passed != r["published_all"]] == ["1873_B"]
