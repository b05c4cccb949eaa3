"""Exercises of our own, laid out as in Aider's polyglot benchmark."""

import json
import tarfile
from pathlib import Path

import pytest
from programs import need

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
