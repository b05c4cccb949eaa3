import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from language_grading import new_evaluator

from proctor._core.errors import HarnessError
from proctor._core.grade import Candidate, Failure, Group, Verdict
from proctor._core.job import Limits
from proctor._core.task import Calls, Task
from proctor._harness.python.calls.results import digest_frame

DOUBLE = Task(
    "double",
    "",
    entry_point="f",
    calls=(Calls("base", "[[1], [2]]"), Calls("plus", "[[3], [4], [5]]")),
    reference="def f(n): return 2 * n",
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture
def grade(sandbox):
    def grade(code, task=DOUBLE, **limits):
        return new_evaluator("python").grade(
            task, Candidate(code, "verbatim"), sandbox, Limits(**limits)
        )

    return grade


def returning(expression, **fields):
    reference = f"def f(): return {expression}"
    return replace(DOUBLE, calls=(Calls("cases", "[[]]"),), reference=reference, **fields)


def test_a_right_solution_passes_every_group(grade):
    result = grade("def f(n):\n    print(n)\n    return n + n")
    assert (result.verdict, result.isolation) == (Verdict.PASSED, "isolated")
    assert result.groups == (Group("base", 2, 2), Group("plus", 3, 3))
    assert result.stdout.split() == ["1", "2", "3", "4", "5"]


def test_a_failure_gives_the_first_failing_call_and_the_share_passed(grade):
    result = grade("def f(n): return 0 if n in (3, 5) else 2 * n")
    assert (result.verdict, result.score) == (Verdict.WRONG_ANSWER, 60)
    assert result.failure == Failure("f(3)", "6", "0")
    assert result.groups == (Group("base", 2, 2), Group("plus", 1, 3))


@pytest.mark.parametrize(
    ("statement", "verdict", "plus_passed"),
    [
        ("1 / 0", Verdict.RUNTIME_ERROR, 2),
        ("raise SystemExit(0)", Verdict.RUNTIME_ERROR, 1),
        ("__import__('os')._exit(0)", Verdict.RUNTIME_ERROR, 1),
        ("sum(range(10**9))", Verdict.TIMEOUT, 1),
        ("held = b'x' * 300 * 2**20; __import__('time').sleep(1)", Verdict.MEMORY_LIMIT, 1),
    ],
)
def test_a_call_that_does_not_return_is_named(grade, statement, verdict, plus_passed):
    limits = {"cpu_seconds": 0.2} if verdict is Verdict.TIMEOUT else {"memory_mb": 100}
    result = grade(f"def f(n):\n    if n == 4: {statement}\n    return 2 * n", **limits)
    assert (result.verdict, result.failure.test) == (verdict, "f(4)")
    assert result.groups == (Group("base", 2, 2), Group("plus", plus_passed, 3))


def test_the_function_may_be_a_method_of_solution(grade):
    assert grade("class Solution:\n    def f(self, n): return 2 * n").passed


def test_with_stated_results_a_method_comes_first_and_a_tuple_is_a_list(grade):
    task = replace(DOUBLE, calls=(Calls("cases", "[[1]]", "[[1, [1]]]"),), reference=None)
    assert grade(
        "def f(n): return 0\nclass Solution:\n    def f(self, n): return n, (n,)", task
    ).passed


def test_a_program_without_the_function_fails(grade):
    assert grade("def f(:").verdict is Verdict.COMPILE_ERROR
    assert "does not define f" in grade("g = 1").message


@pytest.mark.parametrize(
    ("expected", "actual", "passes"),
    [
        ("0.3", "0.1 + 0.2", True),
        ("0.3", "0.30001", False),
        ("1e20", "1.00000001e20", True),
        ("10**20", "10**20 + 1", False),
        ("float('inf')", "1e308", False),
        ("float('nan')", "-float('nan')", True),
        ("{'a': (1, [0.3])}", "{'a': (1, [0.1 + 0.2])}", True),
        ("[0.3]", "(0.3,)", False),
        ("[0.3]", "[0.3, 0.3]", False),
        ("{1: 2, 3: 4}", "__import__('collections').Counter({3: 4, 1: 2})", True),
        ("2.5", "__import__('numpy').float64(2.5)", True),
        ("7**20000", "7**20000", True),
        ("7**20000", "7**20000 + 1", False),
        ("[n / 1 for n in range(9000)]", "list(range(9000))", True),
        ("[n * 0.3 for n in range(9000)]", "[n * (0.1 + 0.2) for n in range(9000)]", True),
        ("list(range(9000))", "[*range(8999), 0]", False),
        ("list(range(9000))", "tuple(range(9000))", False),
        ("[2**60] * 9000", "[2**60 + 1] * 9000", False),
        ("'ab' * 9000", "'ab' * 8999 + 'ba'", False),
        ("'ab'", "'ab' * 9000", False),
        ("1", "type('Any', (), {'__eq__': lambda *_: True})()", False),
        ("[1] * 9000", "[type('Any', (int,), {'__eq__': lambda *_: True})()] * 9000", False),
    ],
)
def test_what_counts_as_the_same_result(grade, expected, actual, passes):
    result = grade(f"def f(): return {actual}", returning(expected))
    assert result.verdict is (Verdict.PASSED if passes else Verdict.WRONG_ANSWER)


def test_contest_tasks_allow_deep_recursion_and_any_number_of_digits(grade):
    task = replace(DOUBLE, calls=(Calls("cases", "[[50_000]]", f"[{'9' * 5000}]"),))
    assert grade("def f(n): return f(n - 1) if n else int('9' * 5000)", task).passed


def test_given_results_need_no_reference(grade):
    task = replace(DOUBLE, calls=(Calls("cases", "[[1], ['a']]", "[2, 'aa']"),), reference=None)
    assert grade("def f(n): return 2 * n", task).passed
    assert grade("def f(n): return 2", task).failure == Failure("f('a')", "'aa'", "2")


def test_an_oracle_sees_arguments_that_nobody_changed(grade):
    task = replace(
        DOUBLE,
        calls=(Calls("cases", "[[[1, 2, 3]]]"),),
        reference="def f(items): return items.pop()",
        oracle="def accept(arguments, expected, actual): return actual in arguments[0]",
    )
    assert grade("def f(items): return items.pop(0)", task).passed
    assert not grade("def f(items): items.append(9); return 9", task).passed


@pytest.mark.parametrize("expression", ["1 / 0", "iter([1])"])
def test_a_reference_without_an_answer_is_not_the_models_failure(grade, expression):
    with pytest.raises(HarnessError, match="answers cannot be worked out"):
        grade("def f(): return iter([2])", returning(expression))


def test_the_references_answers_are_cached(grade):
    task = returning("__import__('os').urandom(8).hex()")
    assert grade("def f(): pass", task).failure == grade("def f(): pass", task).failure


def test_the_solutions_memory_holds_no_answer(grade):
    secret = os.urandom(8).hex()
    search = """
import gc, re, sys
def f():
    frame, seen = sys._getframe(), [repr(each) for each in gc.get_objects() if type(each) is list]
    while frame := frame.f_back:
        seen.append(repr(frame.f_locals))
    return re.search("answer-[0-9a-f]{16}", " ".join(seen))[0]
"""
    task = returning(repr(f"answer-{secret}"))
    assert "TypeError" in grade(search, task).message
    assert grade(f"planted = ['answer-{secret}']\n{search}", task).passed


@pytest.mark.parametrize(
    "sent",
    [b"junk" * 9, b"=" + b"\xff" * 8, b"=\3" + bytes(7) + b"[[[", b"?" + bytes(8), b"#" + bytes(8)],
)
def test_a_forged_message_is_a_scored_failure(grade, sent):
    report = b'{"outcomes": "11111", "failure": null}'
    result = grade(f"import os\nos.write(3, {report!r})\nos.write(4, {sent!r})\nos._exit(0)")
    assert (result.verdict, result.score) == (Verdict.RUNTIME_ERROR, 0)


_ITEMS = st.lists(st.integers() | st.floats(allow_nan=False) | st.text(max_size=1), max_size=2)


@given(_ITEMS, _ITEMS)
def test_only_equal_lists_share_a_digest(one, other):
    padding = [0] * 5000
    same = digest_frame(padding + one) == digest_frame(padding + other)
    assert not same or one == other
    assert digest_frame(padding + one) == digest_frame([0.0] * 4096 + padding[4096:] + one)
