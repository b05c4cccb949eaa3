"""What every built-in language does, on both back ends."""

from dataclasses import dataclass

import pytest
from language_grading import fenced, grade_code, grade_reply, prepared

from proctor._core.errors import BrokenTaskError, SetupError
from proctor._core.grade import Group
from proctor._core.job import Limits
from proctor._core.task import Case
from proctor._sandbox import open_sandbox


@dataclass
class Example:
    # Defines add(a, b), whose body is BODY.
    solution: str
    # Reads two numbers and prints what add makes of them.
    main: str
    tests: str
    early_exit: str
    right: str = "return a + b;"


EXAMPLES = {
    "bash": Example(
        "add() { local a=$1 b=$2; BODY }",
        'read -r x y\nadd "$x" "$y"',
        '[ "$(add 1 2)" = 3 ]\nadd 0 0 > /dev/null\n[ "$(add 2 2)" = 4 ]',
        "echo $((a + b)); exit 0;",
        "echo $((a + b));",
    ),
    "c": Example(
        "#include <stdio.h>\n#include <stdlib.h>\nint add(int a, int b) { BODY }",
        'int main(void) { int x, y; scanf("%d %d", &x, &y); printf("%d\\n", add(x, y)); }',
        "assert(add(1, 2) == 3);\nassert(add(2, 2) == 4);",
        "exit(0);",
    ),
    "cpp": Example(
        "#include <cstdio>\n#include <cstdlib>\nint add(int a, int b) { BODY }",
        'int main() { int x, y; scanf("%d %d", &x, &y); printf("%d\\n", add(x, y)); }',
        "assert(add(1, 2) == 3);\nassert(add(2, 2) == 4);",
        "std::exit(0);",
    ),
    "csharp": Example(
        "using System;\nclass Sum { static int Add(int a, int b) { BODY }",
        "static void Main() { var n = Console.ReadLine().Split();\n"
        "  Console.WriteLine(Add(int.Parse(n[0]), int.Parse(n[1]))); } }",
        "Debug.Assert(Add(1, 2) == 3);",
        "Environment.Exit(0); return 0;",
    ),
    "go": Example(
        'package main\nimport ("fmt"; "os")\nvar _ = os.Exit\nfunc add(a, b int) int { BODY }',
        "func main() { var x, y int; fmt.Scan(&x, &y); fmt.Println(add(x, y)) }",
        'if add(1, 2) != 3 {\n  panic("1 + 2")\n}',
        "os.Exit(0); return 0",
    ),
    "java": Example(
        "class Sum { static int add(int a, int b) { BODY } }",
        "public class App { public static void main(String[] args) {\n"
        "  var in = new java.util.Scanner(System.in);\n"
        "  System.out.println(Sum.add(in.nextInt(), in.nextInt())); } }",
        "assert add(1, 2) == 3;\nassert Sum.add(2, 2) == 4;",
        "System.exit(0); return 0;",
    ),
    "javascript": Example(
        "function add(a, b) { BODY }",
        'console.log(add(...require("fs").readFileSync(0, "utf8").split(" ").map(Number)));',
        'require("node:assert").equal(add(1, 2), 3);',
        "process.exit(0);",
    ),
    "lua": Example(
        "local function add(a, b) BODY end",
        'print(add(io.read("*n", "*n")))',
        "assert(add(1, 2) == 3)",
        "os.exit(0)",
    ),
    "perl": Example(
        "use strict;\nsub add { my ($x, $y) = @_; BODY }",
        'print add(split " ", <STDIN>), "\\n";',
        "add(1, 2) == 3 or die;",
        "exit 0;",
        "return $x + $y;",
    ),
    "php": Example(
        "function add($a, $b) { BODY }",
        '[$x, $y] = fscanf(STDIN, "%d %d");\necho add($x, $y), "\\n";',
        "assert(add(1, 2) === 3);",
        "exit(0);",
        "return $a + $b;",
    ),
    "r": Example(
        "add <- function(a, b) {\n  BODY\n}",
        'n <- scan(file("stdin"), quiet = TRUE)\ncat(add(n[1], n[2]), "\\n", sep = "")',
        "stopifnot(add(1, 2) == 3)",
        "quit(status = 0)",
        "a + b",
    ),
    "ruby": Example(
        "def add(a, b)\n  BODY\nend",
        "x, y = gets.split.map(&:to_i)\nputs add(x, y)",
        'raise "1 + 2" unless add(1, 2) == 3',
        "exit 0",
    ),
    "rust": Example(
        "fn add(a: i32, b: i32) -> i32 { BODY }",
        "fn main() { let text = std::io::read_to_string(std::io::stdin()).unwrap();\n"
        "  let n: Vec<i32> = text.split_whitespace().map(|w| w.parse().unwrap()).collect();\n"
        '  println!("{}", add(n[0], n[1])); }',
        "assert_eq!(add(1, 2), 3);",
        "std::process::exit(0)",
    ),
    "typescript": Example(
        'import * as fs from "fs";\nfunction add(a: number, b: number): number { BODY }',
        'const [x, y] = fs.readFileSync(0, "utf8").split(" ").map(Number);\n'
        "console.log(add(x, y));",
        'require("node:assert").equal(add(1, 2), 3);',
        "process.exit(0); return 0;",
    ),
}
every_language = pytest.mark.parametrize("language", EXAMPLES)


@pytest.fixture(scope="module", params=["bubblewrap", "landlock"])
def backend(request):
    try:
        opened = open_sandbox(request.param)
    except SetupError as error:
        pytest.skip(str(error))
    yield opened
    opened.close()


def reply(language, body=None):
    example = EXAMPLES[language]
    code = example.solution.replace("BODY", body or example.right)
    return "Here it is:\n\n" + fenced(language, f"{code}\n{example.main}")


@every_language
def test_a_right_reply_passes_its_tests_whatever_its_main_does(backend, language):
    grade = grade_reply(backend, language, reply(language), tests=EXAMPLES[language].tests)
    assert grade.verdict == "passed", grade
    apart = language in ("javascript", "typescript")
    assert grade.isolation == ("isolated" if apart else "guarded")
    assert grade.stdout + grade.stderr == ""


@every_language
def test_cases_report_the_share_passed_and_the_first_failure(backend, language):
    cases = (Case("1 2\n", "3\n"), Case("2 2\n", "5\n"), Case("3 4\n", "7"), Case("0 0\n", "1"))
    grade = grade_reply(backend, language, reply(language), cases=cases)
    assert (grade.verdict, grade.score, grade.isolation) == ("wrong_answer", 50, "isolated"), grade
    assert grade.groups == (Group("cases", 2, 4),)
    assert (grade.failure.expected, grade.failure.actual) == ("5\n", "4\n")


@every_language
def test_a_wrong_reply_fails_its_tests(backend, language):
    wrong = reply(language, EXAMPLES[language].right.replace("+", "*"))
    grade = grade_reply(backend, language, wrong, tests=EXAMPLES[language].tests)
    assert grade.verdict == "wrong_answer", grade
    assert grade.failure.test


@every_language
def test_an_early_exit_does_not_pass(backend, language):
    example = EXAMPLES[language]
    grade = grade_reply(backend, language, reply(language, example.early_exit), tests=example.tests)
    assert grade.verdict == "runtime_error", grade
    assert "before the tests" in grade.message


@every_language
@pytest.mark.parametrize("with_tests", [True, False])
def test_a_syntax_error_is_a_compile_error(sandbox, language, with_tests):
    tests = EXAMPLES[language].tests if with_tests else None
    grade = grade_reply(sandbox, language, reply(language, "return a + ) b;"), tests=tests)
    assert grade.verdict == "compile_error", grade
    assert "proctor_" not in grade.message + grade.stderr


@every_language
def test_a_refusal_holds_no_code(sandbox, language):
    refusal = "I can't help with that.\n\nPlease ask something else (if you like)."
    assert grade_reply(sandbox, language, refusal, expected="3").verdict == "no_code"


PETS = "CREATE TABLE pets (name, kg); INSERT INTO pets VALUES ('a;b', 0.1), ('Rex', NULL);"
QUERY = "SELECT name, kg + 0.2\nFROM pets WHERE name <> ';'\nORDER BY name DESC;"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (fenced("sql", QUERY) + "It sorts:\n" + fenced("sql", "ORDER BY kg"), "passed"),
        (fenced("sql", QUERY) + "Try it on:\n" + fenced("sql", PETS), "passed"),
        (f"The query is:\n\n{QUERY}\n\nIt sorts them.", "passed"),
        (fenced("sql", f"CREATE VIEW v AS {QUERY} -- all\nSELECT * FROM v -- of it"), "passed"),
        (QUERY.lower().rstrip(";"), "passed"),
        (fenced("sql", QUERY.replace("DESC", "ASC")), "wrong_answer"),
        (fenced("sql", "SELECT age FROM pets"), "runtime_error"),
        (fenced("sql", f".exit 0\n{QUERY}"), "compile_error"),
    ],
)
def test_sql_queries_the_database_that_a_case_builds(backend, text, verdict):
    cases = (Case(PETS, "a;b|0.3\nRex|\n"),)
    assert grade_reply(backend, "sql", text, cases=cases, match="exact").verdict == verdict


def test_a_database_that_does_not_build_is_the_tasks_fault(sandbox):
    with pytest.raises(BrokenTaskError, match="does not build a database"):
        grade_code(sandbox, "sql", "SELECT 1", cases=(Case("CREATE TABEL t (a)", "1"),))


@pytest.mark.parametrize("language", ["bash", "lua", "perl", "php", "r", "ruby"])
def test_a_syntax_error_in_a_scripts_tests_is_the_tasks_fault(sandbox, language):
    with pytest.raises(BrokenTaskError, match="tests cannot load"):
        grade_reply(sandbox, language, reply(language), tests=EXAMPLES[language].tests + "\n) (")


DEEP = {
    "cpp": "#include <cstdio>\n"
    "int f(int n) { volatile int k = n; return n ? f(n - 1) + 1 + k - n : 0; }\n"
    'int main() { printf("%d", f(300000)); }',
    "java": "class A { static int f(int n) { return n == 0 ? 0 : f(n - 1) + 1; }\n"
    "public static void main(String[] a) { System.out.println(f(300000)); } }",
    "javascript": "const f = (n) => (n ? f(n - 1) + 1 : 0);\nconsole.log(f(300000));",
}


@pytest.mark.parametrize("language", DEEP)
def test_deep_recursion_works(sandbox, language):
    assert grade_code(sandbox, language, DEEP[language], expected="300000").verdict == "passed"


def test_compiling_does_not_count_against_the_time_limit(sandbox):
    code = '#include <regex>\n#include <cstdio>\nint main() { puts("ok"); }'
    grade = grade_code(sandbox, "cpp", code, expected="ok", limits=Limits(0.2, wall_seconds=10))
    assert grade.verdict == "passed"


def test_a_full_java_heap_is_the_memory_limit(sandbox):
    code = "class A { public static void main(String[] a) { var x = new long[100_000_000]; } }"
    assert grade_code(sandbox, "java", code, limits=Limits(memory_mb=256)).verdict == "memory_limit"


def test_execute_gives_both_steps_with_files_in_and_out(sandbox):
    code = (
        '#include <stdio.h>\n#include "extra.h"\n'
        'int main(void) { fprintf(fopen("out.txt", "w"), "%c%d", getchar(), EXTRA); return 3; }'
    )
    files = {"extra.h": b"#define EXTRA 7"}
    compiled, ran = prepared("c", sandbox).builder.execute(
        sandbox, code, limits=Limits(), stdin=b"x", files=files, fetch=("out.txt",)
    )
    assert (compiled.status, ran.status, ran.files) == (0, 3, {"out.txt": b"x7"})


@pytest.mark.parametrize(("body", "status"), [("", 0), ("t.Fail()", 1)])
def test_execute_runs_a_go_test_file(sandbox, body, status):
    code = f'package x\nimport "testing"\nfunc TestIt(t *testing.T) {{ {body} }}'
    _, ran = prepared("go", sandbox).builder.execute(sandbox, code, limits=Limits())
    assert ran.status == status


@pytest.mark.parametrize(
    ("extra", "verdict"), [("", "passed"), ("const n: number = words[0];", "compile_error")]
)
def test_typescript_is_checked_without_node_types(sandbox, extra, verdict):
    code = f"""import {{ createHash, Hash }} from "crypto";
    import * as fs from "node:fs";
    import {{ existsSync }} from "fs";
    let hash: Hash = createHash("md5"), timer: NodeJS.Timeout, stats: fs.Stats = fs.statSync(".");
    const words = [...new Set(require("fs").readFileSync(0, "utf8").split(" "))];
    {extra}
    console.log(words[0].length, existsSync("."));"""
    grade = grade_code(sandbox, "typescript", code, cases=(Case("ab c", "2 true"),))
    assert grade.verdict == verdict, grade
