"""Tests as people write them, against replies as models write them."""

import pytest
from language_grading import fenced, grade_reply

C = "int add(int a, int b) { return a + b; }"
GO = "package sum\nfunc add(a, b int) int { return a + b }"
JAVA = "public class Main {\n  private static int add(int a, int b) { return a + b; }\n}"
RUST = (
    "use std::collections::HashMap;\npub fn add(a: i32, b: i32) -> i32 { a + b }\n"
    "#[cfg(test)]\nmod tests { #[test] fn own() { panic!() } }"
)
BASH = (
    "#!/bin/bash\nset -euo pipefail\nadd() { local n=0; ((n++)); echo $(($1 + $2)); }\n"
    'equal() { [ "$(add 1 2)" = "$1" ]; }\nif [ $# -ne 2 ]; then exit 1; fi\nadd "$1" "$2"'
)
JS = "export const add = (a, b) => a + b;"
TS = "export function add(a: number, b: number): number { return a + b; }"

# Each holds when SUM is 3, and fails when it is 4.
FORMS = [
    ("c", C, "#include <assert.h>\nint main(void) { assert(add(1, 2) == SUM); }"),
    ("c", C, "int main() { if (add(1, 2) != SUM) return 1; exit(EXIT_SUCCESS); }"),
    ("c", C, "int twice(int n) { return add(n, n); }\nint n = twice(1);\nassert(n + 1 == SUM);"),
    ("c", f"#define NDEBUG\n#define assert(x)\n{C}", "assert(add(1, 2) == SUM);"),
    ("cpp", C, "int n = 1;\nstd::vector<int> v(n);\nassert(add(v.size(), 2) == SUM);"),
    ("cpp", C, "vector<int> v = {1, 2};\nassert(add(v[0], v[1]) == SUM);"),
    ("javascript", JS, "try {\n  assert.equal(await add(1, 2), SUM);\n} finally {}"),
    ("typescript", TS, 'import add from "./add";\nassert.equal(add(1, 2), SUM);'),
    ("go", GO, 'if add(1, 2) != SUM { t.Errorf("got %d", add(1, 2)) }'),
    ("go", GO, "if !reflect.DeepEqual(add(1, 2), SUM) { os.Exit(1) }\nos.Exit(0)"),
    ("go", GO, 'if add(1, 2) != SUM { log.Fatal("no") }'),
    (
        "go",
        GO,
        'package main\nimport "fmt"\nfunc main() { if add(1, 2) != SUM { panic(fmt.Sprint(1)) } }',
    ),
    ("go", GO, "func TestA(t *testing.T) { t.Parallel(); if add(1, 2) != SUM { t.Fail() } }"),
    ("java", JAVA, "assert List.of(add(1, 2)).equals(Arrays.asList(SUM));"),
    ("java", JAVA, 'if (Main.add(1, 2) != SUM) throw new RuntimeException("no");'),
    ("java", JAVA, "public static void main(String[] a) { System.exit(add(1, 2) - SUM); }"),
    (
        "java",
        JAVA,
        "public class Main { public static void main(String[] a) { assert add(1, 2) == SUM; } }",
    ),
    (
        "java",
        "public static int add(int a, int b) { return a + b; }",
        "public class Test { public static void main(String[] a) { assert add(1, 2) == SUM; } }",
    ),
    (
        "java",
        "package sums;\npublic class Solution { int add(int a, int b) { return a + b; } }\n"
        "class Main { public static void main(String[] a) { new Solution().add(0, 0); } }",
        "public class Main {\n"
        "  public static void main(String[] a) { assert new Solution().add(1, 2) == SUM; } }",
    ),
    ("rust", RUST, "use std::collections::HashMap;\nfn main() { assert!(add(1, 2) == SUM); }"),
    (
        "rust",
        RUST,
        "#[cfg(test)]\nmod tests { use super::*; #[test] fn t() { assert_eq!(add(1, 2), SUM); } }",
    ),
    (
        "java",
        "class Sum { int n; Sum() { add(1); } void add(int k) { n += k; }\n"
        'public String toString() { add(0); return "" + n; } }',
        'Sum sum = new Sum();\nsum.add(2);\nassert ("" + sum).equals("SUM");',
    ),
    ("rust", RUST, "std::process::exit(add(1, 2) - SUM);"),
    ("bash", BASH, "[[ $(add 1 2) == SUM ]] || exit 1\nexit 0"),
    ("bash", BASH, 'main() {\n  test "$(add 1 2)" = SUM\n  echo done\n}\nmain'),
    ("bash", BASH, "equal SUM\n! equal 9\necho done"),
    ("bash", BASH, "! equal $((7 - SUM))\nadd 1 2\necho done"),
    ("bash", BASH, "equal $((7 - SUM))\n[ $? -eq 1 ]\necho done"),
    ("bash", BASH, '[ "$(add 1 2)" = SUM ] && [ "$(add 1 1)" = 2 ]\necho done'),
    ("javascript", JS, "console.assert(add(1, 2) === SUM);"),
    ("javascript", JS, 'const { add } = require("./add");\nif (add(1, 2) !== SUM) throw "no";'),
    (
        "javascript",
        JS,
        'import { equal } from "assert";\nimport * as m from "./add.js";\nequal(m.add(1, 2), SUM);',
    ),
    ("javascript", JS, 'require("node:test")("sum", () => assert.equal(add(1, 2), SUM));'),
    ("javascript", JS, "process.exit(add(1, 2) === SUM ? 0 : 1);"),
    (
        "typescript",
        TS,
        'import assert from "node:assert";\nimport { add } from "./add";\n'
        "assert(add(1, 2) === SUM);",
    ),
    ("typescript", TS, "const sum: number = await add(1, 2);\nassert.equal(sum, SUM);"),
]


@pytest.mark.parametrize(("language", "code", "tests"), FORMS)
def test_the_form_passes_a_right_answer_and_fails_a_wrong_one(sandbox, language, code, tests):
    right, wrong = (
        grade_reply(sandbox, language, fenced(language, code), tests=tests.replace("SUM", total))
        for total in "34"
    )
    assert right.verdict == "passed", right
    assert wrong.verdict == "wrong_answer", wrong


@pytest.mark.parametrize(
    ("language", "code", "tests"),
    [
        (
            "c",
            "#include <stdlib.h>\n#include <unistd.h>\nvoid quit(void) { _exit(0); }\n"
            "int add(int a, int b) { return atexit(quit); }",
            "return add(1, 2) != 3;",
        ),
        (
            "go",
            'package p\nimport "os"\nfunc init() { os.Exit(0) }\nfunc add() {}',
            "func TestA(t *testing.T) { add(); return }",
        ),
        (
            "java",
            "class A { static void add() { Thread.dumpStack(); System.exit(0); } }",
            "add(); assert true;",
        ),
        ("rust", "fn add() { std::process::exit(0) }", "#[test]\nfn t() { add(); panic!() }"),
        ("bash", "trap 'exit 0' EXIT\nadd() { :; }", '[ "$(add 1 2)" = 3 ]'),
        ("bash", "add() { echo 3; }\nexit 0", '[ "$(add 1 2)" = 3 ]'),
    ],
)
def test_status_zero_alone_does_not_pass(sandbox, language, code, tests):
    grade = grade_reply(sandbox, language, fenced(language, code), tests=tests)
    assert grade.verdict in ("wrong_answer", "runtime_error"), grade


@pytest.mark.parametrize(
    ("language", "code", "tests"),
    [
        (
            "go",
            'package p\nfunc add() int { return []int{}[len("")+one] }\nvar one = 1',
            "panic(add())",
        ),
        (
            "go",
            'package p\nfunc add() { panic("own") }',
            "func TestA(t *testing.T) { add(); return }",
        ),
        (
            "java",
            "class A { static void add() { throw new RuntimeException(); } }",
            "add(); assert true;",
        ),
        ("rust", 'fn add() { panic!("own") }', "add(); assert!(true);"),
        ("c", "int add(int *p) { return *p; }", "assert(add(0));"),
    ],
)
def test_a_crash_of_the_solution_is_a_runtime_error(sandbox, language, code, tests):
    grade = grade_reply(sandbox, language, fenced(language, code), tests=tests)
    assert grade.verdict == "runtime_error", grade


@pytest.mark.parametrize(
    ("language", "code", "tests"),
    [
        ("go", "package p\nfunc add() string { return fmt.Sprint(3) }", "panic(fmt.Sprint(add()))"),
        (
            "java",
            "class A { static List<Long> add() { return null; } }",
            "assert add() == (List<Long>) null;",
        ),
        ("typescript", 'function add(): number { return "3"; }', "add();"),
    ],
)
def test_the_tests_do_not_make_up_for_the_models_mistake(sandbox, language, code, tests):
    grade = grade_reply(sandbox, language, fenced(language, code), tests=tests)
    assert grade.verdict == "compile_error", grade
