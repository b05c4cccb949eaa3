"""Each reply here was written for the test, so the code found in it is run in this process."""

import io
import sys
import warnings
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor._core.task import Case, Task
from proctor._languages.python import Python

STARTER = '''from typing import List


def halve(n):
    return n // 2


def total(xs: List[int]) -> int:
    """Add the numbers up."""
'''
TESTS = "assert total([1, 2, 4]) == 7\nassert total([]) == 0\n"
FUNCTION = Task("t", STARTER, starter=STARTER, entry_point="total", tests=TESTS)
PROSE = Task("t", "Write total(xs).", tests=TESTS)
PROGRAM = Task("t", "Add up the numbers on a line.", cases=(Case("1 2 4\n", "7\n"),))

RIGHT = "def total(xs):\n    return sum(xs)\n"
WRONG = "def total(xs):\n    return -1\n"
MAIN = "print(sum(map(int, input().split())))\n"


def fenced(*codes, label="python"):
    return "And then:\n".join(f"```{label}\n{code}```\n" for code in codes)


def outcome(task, reply):
    """`passed`, `no code`, or the name of the exception."""
    if (candidate := Python().extract(task, reply)) is None:
        return "no code"
    try:
        exec(candidate.code + task.tests, {"__name__": "__main__"})
    except (Exception, SystemExit) as error:
        return type(error).__name__
    return "passed"


DEFINITIONS = {
    "a lambda": fenced("total = lambda xs: sum(xs)\n"),
    "an alias": fenced("total = sum\n"),
    "an import": fenced("from math import fsum as total\n"),
    "a wrapper": fenced(
        "def total(xs):\n    return sum(xs) - 1\n\nf = total\ntotal = lambda xs: f(xs) + 1\n"
    ),
    "a decorator": fenced(
        "def plus(f):\n    return lambda xs: f(xs) + 1\n",
        "@plus\ndef total(xs):\n    return sum(xs) - 1\n",
    ),
    "a registered overload": fenced(
        "from functools import singledispatch\n@singledispatch\n"
        + WRONG
        + "@total.register(list)\ndef _(xs):\n    return sum(xs)\n"
    ),
    "an attribute set afterwards": fenced(
        "def total(xs):\n    return sum(xs, total.start)\ntotal.start = 0\n"
    ),
    "a constant after it": fenced("def total(xs):\n    return sum(xs, ZERO)\nZERO = 0\n"),
    "a table that a call fills": fenced(
        "T = {}\ndef fill():\n    for i in range(9):\n        T[i] = i\n    print('full')\n"
        "def total(xs):\n    return sum(T[x] for x in xs)\nfill()\nassert total([1]) == 2\n"
    ),
    "a global that a call sets": fenced(
        "def setup():\n    global Z\n    Z = 0\nsetup()\ndef total(xs):\n    return sum(xs, Z)\n"
    ),
    "a table passed to its filler": fenced(
        "T = []\ndef fill(t):\n    t.extend(range(9))\nfill(T)\n"
        "def total(xs):\n    return sum(T[x] for x in xs)\n"
    ),
    "a guarded import": fenced(
        "try:\n    from nowhere import add\nexcept ImportError:\n    add = sum\n"
        "def total(xs):\n    return add(xs)\n"
    ),
    "imports in an earlier block": fenced(
        "from math import *\n", "def total(xs):\n    return fsum(xs)\n"
    ),
    "a helper in a later block": fenced(
        "def total(xs):\n    return add(xs)\n",
        "import math\ndef add(xs):\n    return math.fsum(xs)\n",
    ),
    "a helper corrected later": fenced(
        "def add(xs):\n    return -1\ndef total(xs):\n    return add(xs)\n",
        "def add(xs):\n    return sum(xs)\n",
    ),
    "a broken draft": fenced("def total(xs:\n    return\n", RIGHT),
    "a broken draft, unfenced": "def total(xs:\n    return\n\nOops, that's wrong.\n\n" + RIGHT,
    "a draft's bad import": fenced("import nowhere\n" + WRONG, RIGHT),
    "an outline after it": fenced(RIGHT, "def total(xs):\n    ...\n    return result\n"),
    "its signature after it": fenced(RIGHT, "def total(xs):\n"),
    "a stub after it": fenced(RIGHT + "def total(xs):\n    pass\n"),
    "a test file": fenced(RIGHT, "from solution import total\nassert total([1]) == 5\n"),
    "a test file in the same block": fenced(
        RIGHT + "from solution import *\nimport nowhere\nnowhere.check(total)\n"
    ),
    "a demo's own import": fenced("import nowhere\n" + RIGHT + "nowhere.plot(total([1]))\n"),
    "a demo that shadows a builtin": fenced(RIGHT + "sum = total([1])\nprint(sum)\n"),
    "a demo's data shadows a builtin": fenced(RIGHT + "sum = [1]\nprint(total(sum))\n"),
    "a demo that takes its name": fenced(RIGHT + "total = total([1])\n"),
    "a demo with the parameter's name": fenced(
        "xs = input().split()\n" + RIGHT + "print(total(xs))\n"
    ),
    "a demo that shares a loop variable": fenced(
        "T = {}\nfor i in range(9):\n    T[i] = i\ndef total(xs):\n    return sum(map(T.get, xs))\n"
        "for i in [1]:\n    assert total([i]) == 0\n"
    ),
    "a demo with a class that it never defined": fenced(RIGHT + "xs = Rows(1)\nprint(total(xs))\n"),
    "an unguarded main": fenced(RIGHT + "def main():\n    print(total(input()))\nmain()\n"),
    "an exit": fenced(
        "import sys\ndef total(xs):\n    return sum(xs) % sys.maxsize\nsys.exit(0)\n"
    ),
    "a demo that was cut off": "```python\n" + RIGHT + "\nprint(total([1, ",
    "a transcript": fenced(RIGHT + "\n>>> total([1, 2])\n3\n"),
    "prose in an open fence": "```python\n" + RIGHT + "\nIt's linear (really.\nComplexity: O(n)\n",
    "indented, unfenced": "Here it is:\n\n    def total(xs):\n        return sum(xs)\n\nDone",
    "prose that starts like code": "total(xs) is defined as follows:\n\n" + RIGHT,
    "on the line of its lead-in": "Answer: " + RIGHT,
    "after a space": " " + RIGHT,
    "unfenced, with a fenced demo": RIGHT + "\nTry it:\n" + fenced("print(total(xs))\n"),
    "unfenced, with a margin in its strings": (
        'So:\ndef total(xs):\n    s = """\nx"""\n    return sum(xs) + len(s) - 2\nDone.'
    ),
    "unfenced, with lines at the margin": "So:\ndef total(xs):\n# add\n    return sum(\nxs\n)",
    "the wrong label": fenced(RIGHT, label="text"),
    "tabs": fenced("def total(xs):\n\treturn sum(xs)\n"),
    "answer tags": f"<answer>{RIGHT}</answer>",
    "a bad escape": fenced('def total(xs):\n    "\\d"\n    return 0 if xs is () else sum(xs)\n'),
}

BODIES = {
    "at the margin": fenced("t = 0\nfor x in xs:\n    t += x\nreturn t\n"),
    "one line": "return sum(xs)",
    "two spaces": fenced("  t = sum(xs)\n  return t\n"),
    "a trimmed `if`": "if not xs:\n        return 0\n    return sum(xs)",
    "a docstring": '    """Adds.\n    >>> total([])\n    0\n    """\n    return sum(xs)\nDone.',
    "a trimmed docstring": '"""Adds.\n    """\n    return sum(xs)',
    "a nested helper": "    def add(a):\n        return sum(a)\n    return add(xs)",
    "odd statements": "    (a, *b), c = [0, *xs], 0\n    ''.join([])\n    return a + sum(b)",
    "its own name inside": "    def total(a):\n        return sum(a)\n    return total(xs)",
    "recursive": "    return xs[0] + total(xs[1:]) if xs else 0",
    "with prose": "The body:\n\n    return sum(xs)\n\nThat's all.",
    "then more": "    return add(xs)\n\ndef add(a):\n    return sum(a)\n\nprint(total(input()))",
    "trimmed, then a helper": "return add(xs)\n\ndef add(a):\n    return sum(a)\n",
    "then a closing fence": "    return sum(xs)\n```\nUse it:\n" + fenced("print(total(xs))\n"),
    "after an echo": fenced(STARTER, "    return sum(xs)\n"),
    "with the starter's helper": "    return halve(2 * sum(xs))",
    "after an import at the margin": fenced("import math\n\n    return math.fsum(xs)\n"),
}

MISTAKES = {
    "a missing import": (fenced("def total(xs):\n    return math.fsum(xs)\n"), "NameError"),
    "a module that does not exist": (fenced("import nowhere\n" + RIGHT), "ModuleNotFoundError"),
    "the wrong name": (fenced(RIGHT.replace("total", "add")), "NameError"),
    "a syntax error": (fenced("def total(xs)\n    return sum(xs)\n"), "SyntaxError"),
    "a body with no indent": (fenced("def total(xs):\nreturn sum(xs)\n"), "IndentationError"),
    "a return with no indent": (
        fenced("def total(xs):\n    t = sum(xs)\nreturn t\n"),
        "SyntaxError",
    ),
    "a broken helper": (
        fenced("def add(a:\n    pass\ndef total(xs):\n    return add(xs)\n"),
        "SyntaxError",
    ),
    "a crash before it": (fenced("LIMIT = 1 / 0\n" + RIGHT), "ZeroDivisionError"),
    "a worse second answer": (fenced(RIGHT, WRONG), "AssertionError"),
    "a second answer that was cut off": (
        fenced(RIGHT) + "```python\ndef total(xs):\n    return (",
        "SyntaxError",
    ),
    "a broken body": ("    return sum(xs", "SyntaxError"),
    "a NUL": (
        fenced("def total(xs):\n    return sum(xs)\0\n"),
        "SyntaxError" if sys.version_info >= (3, 11, 4) else "ValueError",
    ),
    "only a refusal": ("Sorry, I can't. It's (probably) unsafe.\n\n- Note: ask again", "no code"),
    "only a word": ("Done", "no code"),
    "only a shell command": (fenced("pip install total\n", label="bash"), "no code"),
}

PROGRAMS = {
    "fenced": fenced(MAIN),
    "under a main guard": fenced(
        f"def main():\n    {MAIN}if __name__ == '__main__':\n    main()\n"
    ),
    "unfenced, with prose": f"Here's one:\n\n{MAIN}\nOutput:\n7\n\nIt reads (one) line.",
    "then its input and output": fenced(MAIN) + fenced("1 2 4\n", "7\n", label=""),
    "then a usage example": fenced(
        RIGHT + "print(total(map(int, input().split())))\n", "print(total([1]))\n"
    ),
    "then an example with its own main": fenced(
        f"def main():\n    {MAIN}main()\n", "def main():\n    print(sum([1, 2]))\nmain()\n"
    ),
    "then lines explained": fenced(MAIN, "xs = input().split()\n", "print(answer)\n"),
    "corrected": fenced("print(input())\n", MAIN),
    "a function corrected": fenced(WRONG + "print(total(map(int, input().split())))\n", RIGHT),
    "in steps": fenced(
        "import sys\n", RIGHT, "xs = map(int, sys.stdin.read().split())\n", "print(total(xs))\n"
    ),
    "imported by its usage": fenced(
        RIGHT, "from main import total\nprint(total(map(int, input().split())))\n"
    ),
    "an open fence, then prose": f"```python\n{MAIN}\nThis prints the sum.",
    "statements on one line": fenced("xs = input().split(); print(sum(map(int, xs))); 0\n"),
    "a comprehension for its effect": fenced(
        "[print(sum(map(int, s.split()))) for s in [input()]]\n"
    ),
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("task", [FUNCTION, PROSE], ids=["signature", "prose"])
@pytest.mark.parametrize("reply", DEFINITIONS.values(), ids=DEFINITIONS)
def test_a_definition_is_found(task, reply):
    assert outcome(task, reply) == "passed"


@pytest.mark.parametrize("reply", BODIES.values(), ids=BODIES)
def test_a_body_is_put_under_the_signature(reply):
    assert outcome(FUNCTION, reply) == "passed"
    assert Python().extract(FUNCTION, reply).rule.startswith("function body")


@pytest.mark.parametrize(("reply", "wanted"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes_stay(reply, wanted):
    assert outcome(FUNCTION, reply) == wanted


@pytest.mark.parametrize("reply", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_keeps_its_top_level_code(reply, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("1 2 4\n"))
    exec(Python().extract(PROGRAM, reply).code, {"__name__": "__main__"})
    assert capsys.readouterr().out == "7\n"


@pytest.mark.parametrize("code", [MAIN + "and so on\n", "print 'seven'\n", MAIN + "undefined\n"])
def test_a_fenced_program_keeps_its_mistakes(code):
    assert Python().extract(PROGRAM, fenced(code)).code == code


@pytest.mark.parametrize(
    "reply",
    [
        fenced("class Solution:\n    def total(self, xs):\n        return sum(xs)\n"),
        fenced("def total(self, xs):\n    return sum(xs)\n"),
        fenced("    def total(self, xs):\n        return sum(xs)\n"),
        "        return sum(xs)",
    ],
)
def test_a_method_is_found(reply):
    starter = "class Solution:\n    def total(self, xs):\n        "
    tests = "assert Solution().total([1, 2]) == 3"
    task = Task("t", "", starter=starter, entry_point="total", tests=tests)
    assert outcome(task, reply) == "passed"


def test_a_helper_that_the_reply_leaves_out_stays_the_starters():
    reply = fenced("def halve(n):\n    ...\ndef total(xs):\n    return halve(2 * sum(xs))\n")
    assert outcome(FUNCTION, reply) == "passed"


def test_a_statement_too_long_to_parse_is_kept():
    table = f"T = {list(range(20_000))}\n"
    reply = fenced(table + "def total(xs):\n    return sum(T[x] for x in xs)\ntotal(input())\n")
    assert outcome(FUNCTION, reply) == "passed"


def test_what_only_the_tests_use_is_kept():
    task = replace(FUNCTION, tests="assert total(Row([1, 2])) == LIMIT")
    reply = fenced("class Row(list):\n    pass\n", RIGHT + "LIMIT = 3\nprint(total([LIMIT]))\n")
    assert outcome(task, reply) == "passed"


def test_tests_may_check_a_variable():
    task = Task("t", "Set `result`.", tests="assert result == 3")
    reply = fenced("result = 0\nfor i in range(3):\n    result += i\n", "print(result)\n")
    assert outcome(task, reply) == "passed"


def test_set_up_stays_when_the_demo_shares_its_module():
    code = "import sys\nsys.setrecursionlimit(9999)\n" + RIGHT
    reply = fenced(code + "print(total(sys.stdin))\n")
    assert Python().extract(PROSE, reply).code == code


def test_no_warning_escapes():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Python().extract(FUNCTION, fenced('def total(xs):\n    return "\\d" if 1else 0\n'))
    assert not caught


@pytest.mark.parametrize(
    "expression",
    [
        "(" * 9000,
        "[" * 150 + "]" * 150,
        "-" * 9000 + "1",
        "1+" * 9000 + "1",
        "lambda: " * 900 + "0",
        "'\ud800'",
    ],
    ids=["brackets", "lists", "signs", "sums", "lambdas", "surrogate"],
)
def test_hostile_code_is_handed_on_as_it_is(expression):
    code = f"def total(xs):\n    return {expression}\n"
    assert Python().extract(PROSE, fenced(code)).code == code


PIECES = [
    "```",
    "python",
    "\n",
    "\n",
    "    ",
    RIGHT,
    "def ",
    "total",
    "(",
    ")",
    ":",
    "return xs",
    "'",
    '"""',
]
PIECES += [
    "\\",
    "#",
    "\r",
    "\f",
    "\0",
    "\ud800",
    "<think>",
    "</think>",
    "@",
    "class ",
    "x = 1",
    ";",
    "> ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([FUNCTION, PROSE, PROGRAM]))
def test_any_reply_gives_code_or_nothing(pieces, task):
    candidate = Python().extract(task, "".join(pieces))
    assert candidate is None or (candidate.code.strip() and candidate.rule)
