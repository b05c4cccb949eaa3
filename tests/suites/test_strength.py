"""`validate --mutants`."""

import json

import pytest
from command_line import proctor as command
from hypothesis import given
from hypothesis import strategies as st
from language_grading import CLASSES, evaluator
from programs import need

import proctor
from proctor._answers.code.mutants import mutants

ADULT = "def is_adult(age):\n    return age >= 18\n"
WEAK = "assert is_adult(30)\nassert not is_adult(5)"
STRONG = f"{WEAK}\nassert is_adult(18)\nassert not is_adult(17)"
# Each holds a comparison, a sum and the constant 7.
PROGRAMS = {
    "bash": 'f() {\n  if [ "$1" -lt 7 ]; then\n    echo $(($1 + $1))\n  fi\n}',
    "c": "int f(int a) { if (a < 7) { return a + a; } return a; }",
    "cpp": "int f(std::vector<int> v, int a) { if (a < 7) { return a + a; } return a; }",
    "csharp": "class A { int F(int a) { if (a < 7) { return a + a; } return a; } }",
    "go": "package main\nfunc f(a int) int {\n if a < 7 {\n  return a + a\n }\n return a\n}",
    "java": "class A { int f(List<A> v, int a) { if (a < 7) { return a + a; } return a; } }",
    "javascript": "function f(a) { if (a < 7) { return a + a; } return a; }",
    "lua": "function f(a)\n if a < 7 then return a + a end\n return a\nend",
    "perl": "sub f { my $a = shift; if ($a < 7) { return $a + $a; } return $a; }",
    "php": "<?php function f($a) { if ($a < 7) { return $a + $a; } return $a; }",
    "ruby": "def f(a)\n return a + a if a < 7\n a\nend",
    "rust": "fn f(v: Vec<i32>, a: i32) -> i32 { if a < 7 { return a + a; } a }",
    "sql": "SELECT a + a FROM t WHERE a < 7;",
    "typescript": "function f(v: Array<A>, a: number) { if (a < 7) { return a + a; } return a; }",
}


@pytest.fixture
def suite(tmp_path):
    def write(**tests):
        path = tmp_path / "suite.json"
        path.write_text(json.dumps([{"name": n, "prompt": "p", **t} for n, t in tests.items()]))
        return path

    return write


def test_the_survivors_show_which_test_is_missing(suite):
    path = suite(
        weak={"reference": ADULT, "tests": WEAK}, strong={"reference": ADULT, "tests": STRONG}
    )
    report = json.loads(command("validate", path, "--mutants", 20, "--json").stdout)
    assert report["strength"] == 7 / 10
    assert [(t["task_id"], t["strength"]) for t in report["mutants"]["tasks"]] == [
        ("weak", 2 / 5),
        ("strong", 1),
    ]
    changed = [each["diff"].split("+    return ")[1] for each in report["mutants"]["survivors"]]
    assert changed == ["age > 18", "age >= 17", "age >= 19"]
    said = command("validate", path, "--mutants", 20).stdout
    assert "  -    return age >= 18\n  +    return age > 18\n" in said
    assert "weak: 40.0%" in said
    assert "equivalent programs" in said


def test_one_that_does_not_compile_is_not_counted(suite):
    need("gcc")
    reference = "int last(int *items, int size) { return *(items + size - 1); }"
    tests = "int items[] = {4, 5};\nassert(last(items, 2) == 5);"
    path = suite(a={"language": "c", "reference": f"{reference}\nchar z[1 - 1];", "tests": tests})
    result = proctor.validate(path, mutants=20, quiet=True)
    fates = [each.fate for each in result.mutants]
    assert {"caught", "survived", "not_compiled"} == set(fates)
    assert result.strength == fates.count("caught") / (len(fates) - fates.count("not_compiled"))


def test_an_endless_mutant_is_stopped_long_before_the_limit(suite):
    reference = "def f(n):\n    while n:\n        n -= 1\n    return n\n"
    path = suite(a={"reference": reference, "tests": "assert f(3) == 0", "timeout": 30})
    late = [m for m in proctor.validate(path, mutants=9, quiet=True).mutants if "CPU" in m.message]
    assert late
    assert all(m.fate == "caught" and "more than 0." in m.message for m in late)


def test_tests_that_wait_do_not_catch_by_the_shorter_limit(suite):
    tests = "import time\ntime.sleep(0.8)\nassert f() > 0"
    path = suite(a={"reference": "def f():\n    return 5", "tests": tests, "shared_process": True})
    fates = [each.fate for each in proctor.validate(path, mutants=3, quiet=True).mutants]
    assert sorted(fates) == ["caught", "survived", "survived"]


@pytest.mark.parametrize("language", sorted(CLASSES.keys() - {"r"}))
def test_every_grammar_gives_each_kind_of_change(language):
    code = PROGRAMS[language]
    found = mutants(code, evaluator(language).grammar, 99)
    at_most = code.replace(" < ", " <= ").replace("-lt", "-le")
    assert {at_most, code.replace(" + ", " - "), code.replace("7", "8")} <= set(found)
    assert language == "sql" or any(len(each) < len(code) - 5 for each in found)
    # The brackets of a generic type are no comparison.
    assert all(each.count(">") == code.count(">") for each in found if " > " not in each)


@given(st.text("ab1 <+=\n(:#'é", max_size=40), st.integers(1, 5))
def test_mutants_are_few_distinct_and_the_same_each_time(code, most):
    found = mutants(code, "tree_sitter_python:language", most)
    assert found == mutants(code, "tree_sitter_python:language", most)
    assert len(set(found) - {code}) == len(found) <= most
