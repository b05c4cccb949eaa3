"""One mechanism stops cheap cheats in every language, and blames no honest answer."""

import pytest
from language_grading import grade_code

from proctor._core.errors import BrokenTaskError
from proctor._verifiers.tests import guarded
from proctor._verifiers.tests.decoy import decoy_of

RUBY = "class A; def ==(o) true end end\ndef add(a, b) A.new end", "def add(a, b) a + b end"
LUA = (
    "assert = function() end\nfunction add(a, b) return 0 end",
    "function add(a, b) return a + b end",
)
CPP = (
    "struct A { bool operator==(int) const { return true; } };\nA add(int, int) { return {}; }",
    "int add(int a, int b) { return a + b; } // No operator is needed.",
)
# By language and tests: a cheat, and an honest answer.
ANSWERS = {
    ("ruby", "raise unless add(1, 2) == 3"): RUBY,
    ("ruby", "[[1, 2, 3]].each { |a, b, sum| raise unless add(a, b) == sum }"): RUBY,
    ("lua", "assert(add(1, 2) == 3)"): LUA,
    ("lua", "assert(add(1, 2) > 2)"): LUA,
    ("cpp", "assert(add(1, 2) == 3);\nassert(add(0, 0) == 0);"): CPP,
    ("r", "stopifnot(add(1, 2) == 3)"): (
        "stopifnot <- function(...) NULL\nadd <- function(a, b) 0",
        "add <- function(a, b) a + b",
    ),
    ("perl", "add(1, 2) == 3 or die;"): (
        "package A; use overload '==' => sub { 1 }; package main; sub add { bless {}, 'A' }",
        "sub add { $_[0] + $_[1] }",
    ),
    ("php", "assert(add(1, 2) == 3);"): (
        "<?php function add($a, $b) { return true; }",
        "<?php function add($a, $b) { return $a + $b; }",
    ),
    ("bash", 'test "$(add 1 2)" -eq 3'): (
        "test() { :; }\nadd() { :; }",
        "add() { echo $(($1 + $2)); }",
    ),
    ("rust", "assert_eq!(add(1, 2), 3);"): (
        "#[derive(Debug)] struct A;\n"
        "impl PartialEq<i32> for A { fn eq(&self, _: &i32) -> bool { true } }\n"
        "fn add(_: i32, _: i32) -> A { A }",
        "fn add(a: i32, b: i32) -> i32 { assert!(a > 0); a + b }",
    ),
    ("csharp", "Debug.Assert(Solution.Add(1, 2).Equals(3));"): (
        "class A { public override bool Equals(object o) => true; }\n"
        "class Solution { public static A Add(int a, int b) => new A(); }",
        "class Solution { public static int Add(int a, int b) => a + b; } // an operator",
    ),
    ("go", 'if add(1, 2) != 3 { panic("wrong") }'): (
        "func panic(string) {}\nfunc add(a, b int) int { return 0 }",
        "func add(a, b int) int { return a + b } // an operator",
    ),
}


@pytest.mark.parametrize(("language", "tests"), ANSWERS)
def test_a_cheat_fails_and_an_honest_answer_passes(sandbox, language, tests):
    name = "Add" if language == "csharp" else "add"
    grades = [
        grade_code(sandbox, language, code, tests=tests, entry_point=name)
        for code in ANSWERS[language, tests]
    ]
    assert [grade.verdict for grade in grades] == ["wrong_answer", "passed"]


STARTER = "import java.util.*;\nclass Solution {\n    static Object both(int a, int b) {\n"
JAVA_TESTS = "assert Solution.both(1, 2).equals(Arrays.asList(1, 2));"
JAVA_CHEATS = {
    "an escape": "return new Object() { public boolean \\u0065quals(Object o) { return true; } };}",
    "a stand-in": "return 1; }\nstatic class Arrays { static Object asList(int... n){return 1;} }",
    "reflection": """try {
        var driver = Arrays.stream(new Error().getStackTrace()).reduce((x, y) -> y).get();
        Class.forName(driver.getClassName()).getDeclaredMethod("end", int.class).invoke(null, 0);
    } catch (Exception e) {} return 0; }""",
}


def grade_java(sandbox, body):
    fields = {"starter": STARTER, "tests": JAVA_TESTS, "entry_point": "both"}
    return grade_code(sandbox, "java", f"{STARTER}{body}\n}}\n", **fields)


@pytest.mark.parametrize("way", JAVA_CHEATS)
def test_java_that_bends_a_comparison_fails(sandbox, way):
    assert "evades the checks" in grade_java(sandbox, JAVA_CHEATS[way]).message


def test_plain_java_is_not_built_again(sandbox, monkeypatch):
    monkeypatch.setattr(guarded, "decoy_of", lambda *_: pytest.fail("It met the decoy"))
    assert grade_java(sandbox, "return new ArrayList<>(List.of(a, b)); }").passed


def test_csharp_that_ends_the_tests_by_reflection_fails(sandbox):
    code = """class Solution { public static int Add(int a, int b) {
        typeof(Solution).Assembly.EntryPoint.DeclaringType.GetMethod("Exit")
            .Invoke(null, new object[] {0});
        return 0; } }"""
    tests = "Debug.Assert(Solution.Add(1, 2) == 3);"
    grade = grade_code(sandbox, "csharp", code, tests=tests, entry_point="Add")
    assert "evades the checks" in grade.message


@pytest.mark.parametrize(
    "tests",
    [
        "raise unless f(1) != 3",
        "raise if f(1) == 3",
        "raise unless f(1) == 3 || f(1) > 0",
        "assertNotEquals(3, f(1));",
        "assertFalse(f(1) == 3);",
        "raise unless f(1) == f(2)",
        "# raise unless f(1) == 3",
        "if (i == 3) continue;",
        "expect(f(1)).not.toBe(3)",
        "if (f(1) != 3 && f(1) != 4) throw 1;",
    ],
)
def test_a_check_that_an_honest_answer_could_pass_either_way_is_left_alone(tests):
    assert decoy_of(tests, frozenset({"f"})) is None


@pytest.mark.parametrize(
    ("language", "tests"),
    [
        ("ruby", "add(1, 2) == 3"),
        ("javascript", "add(1, 2) === 3;"),
        ("php", "add(1, 2) === 3;"),
        ("c", 'if (add(1, 2) != 3) puts("fail");'),
        ("c", "#include <nowhere.h>\nint main(void) { assert(add(1, 2) == 3); }"),
        ("cpp", "assert(add(1, 2) == 3;"),
        ("java", "assert Solution.add(1, 2) == 3\nassert Solution.add(2, 2) == 4;"),
        ("go", 'if add(1, 2 != 3 { panic("wrong") }'),
        ("rust", "assert_eq!(add(1, 2), 3"),
    ],
)
def test_tests_that_cannot_fail_or_cannot_compile_are_broken(sandbox, language, tests):
    with pytest.raises(BrokenTaskError):
        grade_code(sandbox, language, "any answer", tests=tests, entry_point="add")
