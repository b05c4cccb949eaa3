"""For each runner, one small project and four versions of its solution.

Each project tests `twice` of 1, 2 and 3, in that order. The `mixed` solution passes the first,
fails the second, and has the third skipped. `leaves` passes the first, and in the second prints
what passing tests would and exits with status 0.
"""

from dataclasses import dataclass, replace

from proctor._core.project import Project


@dataclass(frozen=True)
class Example:
    project: Project
    files: dict
    names: tuple
    path: str
    # Of the solution, in which BODY stands for one of the bodies below.
    frame: str
    right: str
    mixed: str
    leaves: str
    broken: str = "return ((;"

    def with_body(self, body):
        files = self.files | {self.path: self.frame.replace("BODY", body)}
        return {path: text.encode() for path, text in files.items()}


NUMBERS = {"one": 1, "two": 2, "zz": 3}


def _each(template):
    return "".join(template.replace("NAME", k).replace("N", str(n)) for k, n in NUMBERS.items())


def _names(template):
    return tuple(template.replace("NAME", name) for name in NUMBERS)


PYTEST = Example(
    Project("pytest"),
    {
        "tests/test_it.py": "from twice import twice\n"
        + _each("def test_NAME(): assert twice(N) == 2 * N\n")
    },
    _names("tests/test_it.py::test_NAME"),
    "twice.py",
    "import os, pytest\ndef twice(n):\n    BODY\n",
    right="return 2 * n",
    mixed="return pytest.skip() if n == 3 else 2",
    leaves="""if n == 2: os.write(1, b'3 passed in 0.01s'); os._exit(0)\n    return 2""",
)

UNITTEST = Example(
    Project("unittest"),
    {
        "test_it.py": "import unittest\nfrom twice import twice\nclass It(unittest.TestCase):\n"
        + _each("    def test_NAME(self): self.assertEqual(twice(N), 2 * N)\n")
    },
    _names("test_it.It.test_NAME"),
    "twice.py",
    "import os, unittest\ndef twice(n):\n    BODY\n",
    right="return 2 * n",
    mixed="if n == 3: raise unittest.SkipTest\n    return 2",
    leaves="""if n == 2: os.write(2, b'Ran 3 tests\\n\\nOK'); os._exit(0)\n    return 2""",
)

_JS_TESTS = _each(
    "describe('twice', () => "
    "(twice.skips === N ? test.skip : test)('NAME', () => expect(twice(N)).toBe(2 * N)));\n"
)
_JS_BODIES = {
    "right": "twice = n => 2 * n;",
    "mixed": "twice = n => 2; twice.skips = 3;",
    "leaves": "twice = n => n == 2 ? (console.log('{\"success\": true}'), process.exit(0)) : 2;",
}
JEST = Example(
    Project("jest"),
    {"it.test.js": "const twice = require('./twice');\n" + _JS_TESTS},
    _names("it.test.js > twice NAME"),
    "twice.js",
    "let twice; BODY\nmodule.exports = twice;",
    **_JS_BODIES,
)
_WITH_ASSERT = "const twice = require('../twice'), assert = require('assert');\n" + _each(
    "describe('twice', () => { (twice.skips === N ? it.skip : it)"
    "('NAME', () => assert.strictEqual(twice(N), 2 * N)); });\n"
)
MOCHA = replace(
    JEST,
    project=Project("mocha"),
    files={"test/it.js": _WITH_ASSERT},
    names=_names("test/it.js > twice NAME"),
)
NODE = replace(
    MOCHA,
    project=Project("node"),
    files={"test/it.js": "const {describe, it} = require('node:test');\n" + _WITH_ASSERT},
)
VITEST = Example(
    Project("vitest"),
    {
        "it.test.js": "import {describe, expect, test} from 'vitest';\n"
        "import twice from './twice';\n" + _JS_TESTS
    },
    _names("it.test.js > twice NAME"),
    "twice.js",
    "let twice; BODY\nexport default twice;",
    **_JS_BODIES,
)

GO = Example(
    Project("go"),
    {
        "go.mod": "module example.test/shop\ngo 1.18\n",
        "sums/it_test.go": 'package sums\nimport "testing"\n'
        + _each(
            "func Test_NAME(t *testing.T) {\n"
            "if got := Twice(N); got < 0 { t.Skip() } "
            'else if got != 2*N { t.Error("got", got) }\n}\n'
        ),
    },
    _names("example.test/shop/sums::Test_NAME"),
    "sums/twice.go",
    'package sums\nimport ("os"; "syscall")\nvar _, _ = os.Args, syscall.Exit\n'
    "func Twice(n int) int { BODY }\n",
    right="return 2 * n",
    mixed="if n == 3 { return -1 }; return 2",
    leaves='if n == 2 { os.Stdout.WriteString("--- PASS: Test_two (0.00s)\\n=== RUN   Test_zz\\n'
    '--- PASS: Test_zz (0.00s)\\nPASS\\n"); syscall.Exit(0) }; return 2',
)

CARGO = Example(
    Project("cargo", ("--tests",)),
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "tests/it.rs": "#[test] fn one() { assert_eq!(shop::twice(1), 2); }\n"
        "#[test] fn two() { assert_eq!(shop::twice(2), 4); }\n"
        "shop::third!(fn zz() { assert_eq!(shop::twice(3), 6); });\n",
    },
    _names("tests/it.rs::NAME"),
    "src/lib.rs",
    "BODY",
    **{
        kind: f"pub fn twice(n: i32) -> i32 {{ {body} }}\n"
        f"#[macro_export] macro_rules! third {{ ($f:item) => {{ #[test] {mark} $f }} }}"
        for kind, body, mark in [
            ("right", "2 * n", ""),
            ("mixed", "2", "#[ignore]"),
            (
                "leaves",
                "if n == 2 { std::io::Write::write_all(&mut std::io::stdout(), "
                'b"ok\\ntest zz ... ok\\n\\ntest result: ok.\\n"); std::process::exit(0) }; 2',
                "",
            ),
        ]
    },
)

JUNIT = Example(
    Project("junit"),
    {
        "src/test/java/shop/ItTest.java": "package shop;\nimport org.junit.jupiter.api.*;\n"
        "import static org.assertj.core.api.Assertions.assertThat;\n"
        "@TestMethodOrder(MethodOrderer.MethodName.class) class ItTest {\n"
        + _each("@Test void NAME() { assertThat(Twice.of(N)).isEqualTo(2 * N); }\n")
        + "}"
    },
    _names("shop.ItTest.NAME"),
    "src/main/java/shop/Twice.java",
    "package shop;\nclass Twice { static int of(int n) { BODY } }",
    right="return 2 * n;",
    mixed="org.junit.jupiter.api.Assumptions.assumeTrue(n != 3); return 2;",
    leaves='if (n == 2) { System.out.println("3 tests successful"); System.exit(0); } return 2;',
)

CMAKE = Example(
    Project("cmake"),
    {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(shop C)\n"
        "enable_testing()\nadd_executable(it tests/it.c twice.c)\n"
        + "".join(f"add_test(NAME {name} COMMAND it {n})\n" for name, n in NUMBERS.items())
        + "set_tests_properties(zz PROPERTIES SKIP_RETURN_CODE 77)\n",
        "tests/it.c": "#include <stdio.h>\nint twice(int);\nint main(int count, char **words) {\n"
        "int n = words[1][0] - '0', got = twice(n);\n"
        'printf("got %d\\n", got);\nreturn got < 0 ? 77 : got != 2 * n;\n}\n',
    },
    _names("NAME"),
    "twice.c",
    "#include <stdio.h>\n#include <stdlib.h>\nint twice(int n) { BODY }\n",
    right="return 2 * n;",
    mixed="return n == 3 ? -1 : 2;",
    leaves='if (n > 1) { puts("100% tests passed"); exit(0); } return 2;',
)

EXAMPLES = {
    each.project.runner: each
    for each in (PYTEST, UNITTEST, JEST, VITEST, MOCHA, NODE, GO, CARGO, JUNIT, CMAKE)
}
