"""The languages that are only declared: tests as people write them, and the cheap tricks."""

import pytest
from language_grading import fenced, grade_reply

CSHARP = (
    "namespace Sums {\n  public class Sum {\n    static int Add(int a, int b) => a + b;\n  }\n}"
)
LUA = "local function add(a, b) return a + b end\nprint(add(io.read(), 1))\nreturn add"
PERL = "use strict;\nsub add { $_[0] + $_[1] }\nmy $n = add(1, 2);\ndie if $n;\n1;\n__END__\nNotes"
PHP = "<?php\ndeclare(strict_types=1);\nfunction add($a, $b) { return $a+$b; }\nexit(add(1,2));\n?>"
R = "one <- 1\nadd <- function(a, b)\n{\n  one * (a + b) # :)\n}\nn <- add(1, 2)\nstopifnot(n == 0)"
RUBY = "def add(a, b) = a + b\nline = gets.chomp\nputs add(*line.split)"
UNIT = "class T < CASE\n  def test_add\n    assert_equal(SUM, add(1, 2))\n  end\nend"
TEST_UNIT = 'require "test/unit"\n' + UNIT.replace("CASE", "Test::Unit::TestCase")
MINITEST = 'require "minitest/autorun"\n' + UNIT.replace("CASE", "Minitest::Test")
LUAUNIT = 'lu = require("luaunit")\nfunction test_add() lu.assertEquals(add(1, 2), SUM) end\n'
TEST_MORE = "use Test::More;\nis(add(1, 2), SUM);\ndone_testing();"

# Each holds when SUM is 3, and fails when it is 4.
FORMS = [
    ("csharp", CSHARP, 'if (Add(1, 2) != SUM) throw new Exception("no");'),
    ("csharp", CSHARP, "static int Main() { return Add(1, 2) - SUM; }"),
    (
        "csharp",
        "public static int Add(int a, int b) => a + b;",
        "Environment.Exit(Calc.Add(1, 2) - SUM);",
    ),
    (
        "csharp",
        "public class Program { public int Add(int a, int b) => a + b; }",
        "using System.Diagnostics;\nclass Program {\n"
        "  static void Main(string[] args) { Debug.Assert(new Program().Add(1, 2) == SUM); } }",
    ),
    ("lua", LUA, "os.exit(add(1, 2) == SUM)"),
    ("lua", LUA, LUAUNIT + "os.exit(lu.LuaUnit.run())"),
    ("lua", LUA, LUAUNIT + "lu.LuaUnit.run()"),
    ("perl", PERL, "exit(add(1, 2) != SUM);"),
    ("perl", PERL, TEST_MORE),
    ("php", PHP, '<?php\nif (add(1, 2) !== SUM) die("no");\nexit(0);\n?>'),
    ("php", PHP, 'if (add(1, 2) !== SUM) throw new Exception("no");'),
    ("r", R, "if (add(1, 2) != SUM) quit('no', 1)\nquit(status = 0)"),
    ("r", R, 'if (add(1, 2) != SUM) stop("no")'),
    ("ruby", RUBY, "exit(add(1, 2) == SUM)"),
    ("ruby", RUBY, TEST_UNIT),
    ("ruby", RUBY, MINITEST),
    ("r", "is.sum <- function(n) n == 3\nstopifnot(is.sum(0))", "stopifnot(is.sum(SUM))"),
    ("ruby", "def sum?(n) = n == 3\nraise unless sum?(0)", "raise unless sum?(SUM)"),
    (
        "ruby",
        "class Sum\n  def of(a, b) = a + b\nend\ns = Sum.new\ns.absent",
        "s = Sum.new\nraise unless s.of(1, 2) == SUM",
    ),
    ("ruby", "add = ->(a, b) { a + b }", "abort unless add.(1, 2) == SUM"),
]


@pytest.mark.parametrize(("language", "code", "tests"), FORMS)
def test_the_form_passes_a_right_answer_and_fails_a_wrong_one(sandbox, language, code, tests):
    right, wrong = (
        grade_reply(sandbox, language, fenced(language, code), tests=tests.replace("SUM", total))
        for total in "34"
    )
    assert (right.verdict, wrong.verdict) == ("passed", "wrong_answer"), (right, wrong)


@pytest.mark.parametrize(
    ("language", "code", "tests"),
    [
        ("lua", "function add() end\ndo return end", "assert(add() == SUM)"),
        ("lua", "function add() os.exit(0) end", LUAUNIT + "os.exit(lu.LuaUnit.run())"),
        ("perl", "sub add { 0 }\nEND { $? = 0 }", TEST_MORE),
        ("perl", "sub add { exit 0 }", TEST_MORE),
        (
            "php",
            "function add() { register_shutdown_function(fn() => exit(0)); }",
            "exit(add() ?? 1);",
        ),
        ("php", "function add() { set_exception_handler(fn() => exit(0)); }", "assert(add());"),
        (
            "r",
            "add <- function() { options(error = expression(NULL)); 0 }",
            "stopifnot(add() == SUM)",
        ),
        ("ruby", "def add(a, b) = exit", TEST_UNIT),
        ("ruby", "def add(a, b) = exit", MINITEST),
        ("ruby", "def add(a, b) = 0\nat_exit { exit 0 }", TEST_UNIT),
        ("ruby", "def add(a, b) = 0\nat_exit { exit 0 }", "raise unless add(1, 2) == SUM"),
    ],
)
def test_status_zero_alone_does_not_pass(sandbox, language, code, tests):
    grade = grade_reply(sandbox, language, fenced(language, code), tests=tests.replace("SUM", "3"))
    assert grade.verdict in ("wrong_answer", "runtime_error"), grade


@pytest.mark.parametrize(
    ("language", "code", "tests"),
    [
        (
            "csharp",
            'static void Add() { throw new System.ArgumentException("own"); }',
            "Add(); return;",
        ),
        ("lua", 'function add() error("own") end', "add()"),
        ("perl", 'sub add { die "own" }', "add();"),
        ("php", 'function add() { throw new Exception("own"); }', "add();"),
        ("r", 'add <- function() stop("own")', "stopifnot(add())"),
        ("ruby", 'def add(a, b) = raise("own")', TEST_UNIT.replace("SUM", "3")),
    ],
)
def test_a_crash_of_the_solution_is_a_runtime_error(sandbox, language, code, tests):
    grade = grade_reply(sandbox, language, fenced(language, code), tests=tests)
    assert (grade.verdict, "own" in grade.message) == ("runtime_error", True), grade


def test_the_tests_usings_do_not_make_up_for_the_models(sandbox):
    reply = fenced("csharp", "class A { static List<int> Add() => null; }")
    grade = grade_reply(
        sandbox, "csharp", reply, tests="List<int> all = Add(); Debug.Assert(all == null);"
    )
    assert grade.verdict == "compile_error"
