import hashlib
import json
import math

import pytest

from proctor._core.errors import InputError
from proctor._tasks.benchmarks.catalogue import SUITES
from proctor._tasks.benchmarks.download import Download
from proctor._tasks.load import load_suite
from proctor._tasks.suite import task_finder

# The public data lacks these files, so their tests read others of the same format by path.
BY_PATH = ("livecodebench", "bigcodebench", "aider-polyglot", "swe-bench", "terminal-bench")


@pytest.mark.parametrize("name", [name for name in SUITES if not name.startswith(BY_PATH)])
def test_every_named_suite_loads_with_both_prompts(data, name):
    source = SUITES[name].source
    if isinstance(source, Download):
        # Checked first, so that a missing file can never start a download.
        assert (data / "benchmarks" / source.file).is_file()
        pinned = json.loads((data / "sources.json").read_text())[f"benchmarks/{source.file}"]
        if pinned["sha256"] not in source.also_accepted:
            assert (source.url, source.sha256) == (pinned["url"], pinned["sha256"])
        assert SUITES[name].citation
    suite = load_suite(name)
    assert (suite.info.id, len(suite.tasks)) == (name, SUITES[name].n_tasks)
    assert suite.info.licence
    assert not suite.warnings
    for task in suite.tasks:
        assert all([task.prompt, task.starter, task.stop, task.tests or task.calls]), task.id


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("multipl-e-ts", "905b4f0bfc87"),
        ("multipl-e-js", "e8cf7ee8ddb1"),
        ("multipl-e-go", "5335d69b4b30"),
        ("multipl-e-java", "1649885cbacf"),
        ("multipl-e-cpp", "4787617459ff"),
        ("multipl-e-rs", "8195dabeeec9"),
        ("humanevalpack-js", "05f605dc4435"),
        ("humanevalpack-go", "927c75bde4f9"),
        ("humanevalpack-java", "7631c4739427"),
        ("humanevalpack-cpp", "16cb995e452a"),
    ],
)
def test_a_released_suite_keeps_its_hash(data, name, start):
    assert load_suite(name).info.hash.startswith(start)


def test_the_authors_file_of_mbpp_sanitized_is_the_same_suite(data, tmp_path, monkeypatch):
    indented = load_suite("mbpp-sanitized")
    rows = json.loads((data / "benchmarks" / "sanitized-mbpp.json").read_text())
    theirs = json.dumps(rows).encode()
    assert hashlib.sha256(theirs).hexdigest() == SUITES["mbpp-sanitized"].source.sha256
    (tmp_path / "sanitized-mbpp.json").write_bytes(theirs)
    monkeypatch.setenv("PROCTOR_DATA", str(tmp_path))
    assert load_suite("mbpp-sanitized").info == indented.info


def test_inferencebench_ids_name_the_same_suites():
    assert load_suite("code.generation.mbpp-mini") == load_suite("mbpp-mini")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'humaneval-plus'"):
        load_suite("humanevalplus")


def test_a_package_can_register_suites(tmp_path, monkeypatch):
    (tmp_path / "mine.yaml").write_text("- prompt: p")
    (tmp_path / "my_suites.py").write_text(f"SUITES = {{'mine': {str(tmp_path / 'mine.yaml')!r}}}")
    package = tmp_path / "mine-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[proctor.suites]\ngood = my_suites:SUITES\nbad = no_such_module:SUITES\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert load_suite("mine").tasks[0].prompt == "p"
    with pytest.raises(InputError, match="no_such_module:SUITES did not load"):
        load_suite("theirs")


def test_mbpp_shows_one_assertion_and_sets_up_after_the_solution(data):
    task = task_finder(load_suite("mbpp"))(367)
    assert (task.id, task.entry_point) == ("Mbpp/367", "is_tree_balanced")
    assert (task.prompt.count("assert "), task.tests.count("assert ")) == (1, 3)
    assert task.tests.startswith("root = Node(1)")
    assert len(load_suite(data / "benchmarks/mbpp.jsonl").tasks) == 974


def first_call(task):
    return eval(task.calls[0].arguments, {"inf": math.inf})[0]


def test_mbpp_plus_inputs_get_their_types_back(data):
    find = task_finder(load_suite("mbpp-plus"))
    assert first_call(find(2)) == [(3, 4, 5, 6), (5, 7, 4, 10)]
    assert first_call(find(106)) == [[5, 6, 7], (9, 10)]
    assert first_call(find(252)) == [1 + 0j]
    assert "complex(-0.0, -1.0)" in find(124).calls[1].arguments


def test_mbpp_plus_in_mbpp_format_asserts_every_comparison(data):
    find = task_finder(load_suite(data / "benchmarks/MbppPlus-OriginFmt.jsonl.gz"))
    assert all("assert exact_match" in find(id).tests for id in (737, 787, 794))


def test_apps_arguments_are_told_from_text(data):
    suite = load_suite(data / "benchmarks/apps-150.jsonl")
    find = task_finder(suite)
    assert len(suite.tasks) == 128
    assert first_call(find(3045)) == [0, 1, 0]
    assert first_call(find(4440)) == ["1"]
    assert first_call(find(1627)) == ["123", 10]
    assert first_call(find(1613))[1] == ["#", "!"]
    assert (find(2162).match, find(2012).match) == ("float", "tokens")
