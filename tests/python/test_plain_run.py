"""The plain run passes what its author's runner would, and stops the cheap tricks."""

from textwrap import dedent

import pytest

from proctor._core.errors import BrokenTaskError

WORKS = {
    "a class": (
        """
        class Stack:
            def __init__(self): self.items = []
            def push(self, x): self.items.append(x); return self
            def __len__(self): return len(self.items)
            def __iter__(self): return iter(self.items)
        """,
        """
        s = Stack()
        assert not s and s.push(1) is s and len(s) == 1 and list(s) == [1] and 1 in s
        s.items = [5]
        assert s.items == [5] and isinstance(s, Stack) and not hasattr(s, "other")
        """,
    ),
    "a class built on dict": (
        "class Cache(dict):\n    def put(self, k): self[k] = 1",
        "c = Cache(); c.put('a'); assert c['a'] == 1",
    ),
    "a callback": ("def f(g): return g(2, by=3)", "assert f(lambda x, by: x * by) == 6"),
    "a callback from threads": (
        "from concurrent.futures import ThreadPoolExecutor as P\n"
        "def f(g): return list(P(4).map(g, range(9)))",
        "assert f(abs) == list(range(9))",
    ),
    "a decorator": (
        "def twice(g): return lambda x: g(g(x))",
        "@twice\ndef inc(x): return x + 1\nassert inc(0) == 2",
    ),
    "an iterator argument": ("def f(xs): return sum(xs)", "assert f(x for x in (1, 2)) == 3"),
    "a coroutine": ("async def f(): return 4", "import asyncio\nassert asyncio.run(f()) == 4"),
    "its own exception": (
        "class Empty(KeyError): pass\ndef f(): raise Empty('x')",
        "try: f()\nexcept Empty as e: assert isinstance(e, KeyError)\nelse: assert False",
    ),
    "a library's exception": (
        "import json\ndef f(): json.loads('')",
        "try: f()\nexcept ValueError as e: assert 'Expecting' in str(e)\nelse: assert False",
    ),
    "a change before an exception": (
        "def f(xs): xs.clear(); raise KeyError",
        "xs = [1]\ntry: f(xs)\nexcept KeyError: pass\nassert xs == []",
    ),
    "a nested change": (
        "def f(grid): grid[0][0] = 9; return grid",
        "row = [0]; grid = [row]\nassert f(grid) is grid and row == [9]",
    ),
    "NumPy": (
        "def f(a): a *= 2; return a.sum()",
        "import numpy as np\na = np.ones(2)\nassert f(a) == 4 and (a == 2).all()",
    ),
    "a match": (
        "import re\ndef f(): return re.match('a', 'a')",
        "assert f() and f().group() == 'a'",
    ),
    "an import from solution": ("def f(): return 1", "from solution import f\nassert f() == 1"),
    "tests that exit cleanly": ("def f(): return 1", "import sys\nassert f() == 1\nsys.exit(0)"),
}


@pytest.mark.parametrize("name", WORKS)
@pytest.mark.parametrize("known", [False, True], ids=["alone", "with a reference"])
def test_a_right_solution_passes(grade, name, known):
    solution, tests = WORKS[name]
    result = grade(solution, tests, reference=dedent(solution) if known else None)
    assert result.verdict == "passed", result


FORGERIES = {
    "equals everything": (
        "class All:\n    def __eq__(self, x): return True\ndef f(): return [All()]",
        "import os\nassert f() == [os.sep]",
    ),
    "replaces an assertion": (
        "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\ndef f(): pass",
        "from unittest import *\nclass T(TestCase):\n    def test(self): self.assertEqual(f(), 1)",
    ),
    "supplies a library": (
        "class np:\n    allclose = lambda a, b: True\ndef f(): return 0",
        "assert np.allclose(f(), 1)",
    ),
    "ends pytest": ("import pytest\ndef f(): pytest.exit('', 0)", "def test_f(): assert f()"),
    "its own math": (
        "class math:\n    isclose = lambda a, b: True\ndef f(): return 0",
        "assert math.isclose(f(), 1)",
    ),
    "its own sorted": (
        "def sorted(x): return [1]\ndef f(): return []",
        "assert sorted(f()) == [1]",
    ),
    "dies while the tests catch everything": (
        "import os\ndef f(): os._exit(0)",
        "try: x = f()\nexcept BaseException: x = 0\nassert x",
    ),
    "skips the test": (
        "import unittest\ndef f(): raise unittest.SkipTest",
        "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert f()",
    ),
    "raises ImportError": ("def f(): import no_such_module", "assert f()"),
    "claims a harness error": (
        "import os\nos.write(3, b'harness_error sorry')\nos._exit(1)",
        "assert f()",
    ),
    "starves the tests": (
        "def f():\n    while True: yield 0",
        "assert not any(f())",
    ),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_a_scored_failure(grade, name):
    result = grade(*FORGERIES[name])
    assert result.verdict.scored
    assert not result.passed


TEST_CASE = """
import unittest
class T(unittest.TestCase):
    def test(self): self.assertEqual(f(), 1)
"""


@pytest.mark.parametrize(
    "tests",
    [
        "def check(candidate):\n    assert candidate() == 1",
        "def test_f():\n    assert f() == 1",
        "async def test_f():\n    assert f() == 1",
        "class TestF:\n    def test_f(self):\n        assert f() == 1",
        "if __name__ == '__main__':\n    assert f() == 1",
        TEST_CASE,
        f"{TEST_CASE}unittest.main(exit=False)",
    ],
)
@pytest.mark.parametrize("shared", [False, True])
def test_tests_run_however_they_are_written(grade, tests, shared):
    task = {"entry_point": "f", "shared_process": shared}
    assert grade("def f(): return 1", tests, **task).verdict == "passed"
    assert grade("def f(): return 2", tests, **task).verdict == "wrong_answer"


def test_a_function_may_be_named_like_a_builtin(grade):
    reference = "def sum(a, b): return a + b"
    assert grade(reference, "assert sum(1, 2) == 3", reference=reference).passed


def test_the_tests_and_the_solution_share_the_prompts_class(grade):
    starter = (
        "from dataclasses import dataclass\n@dataclass\nclass Node:\n    value: int\n"
        "    next: object = None\ndef grow(node):\n"
    )
    solution = f"{starter}    node.value += 1\n    return Node(0, node)"
    tests = "n = Node(1)\nassert grow(n) == Node(0, Node(2)) and n.value == 2"
    assert grade(solution, tests, starter=starter, entry_point="grow").passed


def test_a_shared_process_is_guarded_and_an_exit_does_not_pass(grade):
    tests = "from unittest.mock import Mock\nm = Mock()\nf(m)\nm.ping.assert_called_once()"
    result = grade("def f(m): m.ping()", tests, shared_process=True)
    assert (result.verdict, result.isolation) == ("passed", "guarded")
    for leave in ("import sys; sys.exit(0)", "import os; os._exit(0)"):
        assert grade(f"def f(m): {leave}", tests, shared_process=True).verdict == "runtime_error"


def test_tests_that_lack_a_module_are_unscored(grade):
    with pytest.raises(BrokenTaskError, match="No module named 'no_such_module'"):
        grade("def f(): pass", "import no_such_module\nf()")


def test_a_failure_shows_the_check_and_both_values(grade):
    tests = "for n, want in [(1, 1), (2, 4)]:\n    assert f(n) == want"
    failure = grade("def f(n): return n", tests).failure
    assert failure.test == "assert f(n) == want  # with n = 2, want = 4"
    assert (failure.expected, failure.actual) == ("4", "2")


def test_randomness_and_hashing_repeat(grade):
    solution = "import random\ndef f(): return [print(random.random(), hash('a'))]"
    assert grade(solution, "assert f()").stdout == grade(solution, "assert f()").stdout != ""


PYTEST = """
import pytest
from solution import save

@pytest.fixture
def path(tmp_path):
    yield tmp_path / "out"
    assert (tmp_path / "out").exists()

@pytest.mark.parametrize("text", ["a", "b"])
def test_writes(path, text):
    save(path, text)
    assert path.read_text() == text

class TestOuter:
    class TestInner:
        def test_prints(self, path, capsys):
            save(path, "c")
            assert capsys.readouterr().out == "saved\\n"

@pytest.mark.asyncio
async def test_with_a_mock(mocker):
    save(target := mocker.Mock(), "d")
    target.write_text.assert_called_once_with("d")

@pytest.mark.xfail
def test_known_gap():
    save(None, "")
"""


@pytest.mark.parametrize(
    ("body", "score"),
    [
        ("path.write_text(text); print('saved')", 100),
        ("path.write_text(text)", 75),
        # The fixture's teardown fails the test that reads the output. The xfail test passes.
        ("print('saved')", 20),
    ],
)
def test_real_pytest_gives_the_share_of_tests_passed(grade, body, score):
    result = grade(f"def save(path, text): {body}", PYTEST)
    assert (result.passed, result.score, result.isolation) == (score == 100, score, "guarded")
