"""Exercises of our own, laid out as in Aider's polyglot benchmark."""

import json
import tarfile
from pathlib import Path

import pytest
from command_line import proctor as command
from programs import need
from scripted_server import ScriptedServer

import proctor
from proctor._tasks.benchmarks.polyglot import ARCHIVE

EXERCISES = {
    "python": {
        "twice.py": "def twice(n):\n    pass\n",
        "twice_test.py": "from twice import twice\ndef test_two(): assert twice(2) == 4\n",
        ".meta/example.py": "def twice(n):\n    return 2 * n\n",
    },
    "rust": {
        "src/lib.rs": "pub fn twice(n: i32) -> i32 { n }\n",
        "tests/twice.rs": "#[test] #[ignore] fn two() { assert_eq!(twice::twice(2), 4); }\n",
        ".meta/example.rs": "pub fn twice(n: i32) -> i32 { 2 * n }\n",
        "Cargo.toml": '[package]\nname = "twice"\nversion = "1.0.0"\nedition = "2021"\n',
    },
}


@pytest.fixture
def checkout(tmp_path):
    for language, files in EXERCISES.items():
        solution, test, example, *_ = files
        listed = {"solution": [solution], "test": [test], "example": [example]}
        about = {".meta/config.json": json.dumps({"files": listed}), ".docs/instructions.md": "x2"}
        for name, text in (files | about).items():
            path = tmp_path / "polyglot" / language / "exercises/practice/twice" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return tmp_path / "polyglot"


def test_references_pass_and_stubs_fail_with_ignored_tests_switched_on(checkout):
    need("cargo")
    trials = proctor.validate(checkout, quiet=True).trials
    assert [(each.task_id, each.kind, each.ok) for each in trials] == [
        (f"{language}/twice", kind, True)
        for language in EXERCISES
        for kind in ("reference", "stub")
    ]


def test_the_model_sees_neither_tests_nor_example(checkout):
    for task in proctor.load_suite(checkout).tasks:
        assert [path for path, _ in task.files.texts] == [next(iter(EXERCISES[task.language]))]


def test_an_archive_and_a_windows_checkout_are_the_same_suite(checkout, tmp_path):
    with tarfile.open(tmp_path / ARCHIVE, "w:gz") as archive:
        archive.add(checkout, "top")
    for path in filter(Path.is_file, checkout.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert proctor.load_suite(tmp_path / ARCHIVE).tasks == proctor.load_suite(checkout).tasks


def test_a_broken_exercise_is_named(checkout):
    (checkout / "rust/exercises/practice/twice/.meta/config.json").write_text('{"files": {}}')
    with pytest.raises(proctor.ProctorError, match=r"rust/twice has a fault in \.meta"):
        proctor.load_suite(checkout)


def test_it_runs_by_its_leaderboards_rules_unless_told_otherwise(checkout, tmp_path):
    def run(model="m", **options):
        with ScriptedServer(lambda request: "I cannot.") as server:
            done = proctor.run(checkout / "python", model, base_url=server.url, **options)
        said = command("show", done.path).stdout
        return [each.body.get("temperature") for each in server.requests], " ".join(said.split())

    sent, said = run(out=tmp_path / "a")
    assert sent == [0, 0]
    assert "here it uses up an attempt" in said
    assert "a sample has" not in said
    sent, said = run(attempts=1, temperature=0.7, out=tmp_path / "b")
    assert sent == [0.7]
    assert "a sample has 2 attempts" in said
    assert "the temperature is 0" in said
    # Samples at temperature 0 would all be alike.
    assert run(n=2, attempts=1, out=tmp_path / "c")[0] == [0.2, 0.2]
    assert run("o3", out=tmp_path / "d")[0] == [None, None]
