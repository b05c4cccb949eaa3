"""A table of calls runs the solution alone, and gives the grade that the plain run would."""

import pytest

from proctor._core.task import Task
from proctor._tasks.checks import checks_of
from proctor._verifiers.tests.python.table import read_table

TABLE = "assert f(1) == [1]\nassert f(2) == [2], 'why'\nassert f(3)\nassert not f(0)\n"

BODIES = {
    "right": ("return [n] if n else []", "passed"),
    "equal floats": ("return [float(n)] if n else None", "passed"),
    "a subclass": ("return type('L', (list,), {})([n][:n])", "passed"),
    "a Fraction": ("import fractions; return [fractions.Fraction(n)][:n]", "passed"),
    "a long result": ("return [n] * (5000 if n == 3 else min(n, 1))", "passed"),
    "slow": (
        "import time\n    while time.process_time() < 0.6: pass\n    return [n][:n]",
        "passed",
    ),
    "wrong later": ("return [1]", "wrong_answer"),
    "a tuple": ("return (n,)", "wrong_answer"),
    "not a number": ("return [float('nan')]", "wrong_answer"),
    "a cycle": ("x = []; x.append(x); return x", "wrong_answer"),
    "text that looks right": ("return f'[{n}]'", "wrong_answer"),
    "a repr that looks right": (
        "return type('R', (), {'__repr__': lambda _: str([n][:n])})()",
        "wrong_answer",
    ),
    "wrong, then endless": ("while n == 2: pass", "wrong_answer"),
    "wrong, then raises": ("return 1 // (n - 2)", "wrong_answer"),
    "raises": ("raise KeyError(n)", "runtime_error"),
    "exits": ("import os; os._exit(0)", "runtime_error"),
    "writes a verdict": ("import os; os.write(3, b'passed\\n' * 4); os._exit(0)", "runtime_error"),
    "floods the tests": ("return 'x' * 60_000_000", "wrong_answer"),
}


@pytest.fixture
def jobs(sandbox, monkeypatch):
    """The harness that each job ran."""
    started, run = [], sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda job: started.append(job.modules[-1]) or run(job))
    monkeypatch.setattr(sandbox, "run_pair", None)
    return started


@pytest.mark.parametrize(
    "tests",
    [
        TABLE,
        "def check(candidate):\n    assert candidate(1) == [1]",
        "import math\nassert math.isclose(len(f(n=1)), 1.0)",
        "from solution import f\nassert set(f(2)) == set([2])",
    ],
)
def test_a_table_costs_one_job_with_no_tests_in_it(grade, jobs, tests):
    result = grade("def f(n): return [n][:n]", tests, entry_point="f")
    assert (result.verdict, result.isolation) == ("passed", "isolated")
    assert [job.rpartition("/")[2] for job in jobs] == ["caller.py"]


@pytest.mark.parametrize("name", BODIES)
def test_the_plain_run_gives_the_same_grade(grade, name):
    body, verdict = BODIES[name]
    table, plain = (
        grade(f"def f(n):\n    {body}", TABLE, shared_process=shared) for shared in (False, True)
    )
    assert (table.verdict, plain.verdict) == (verdict, verdict)
    # A process that has exited can name no test.
    assert plain.failure == (None if name in ("exits", "writes a verdict") else table.failure)
    assert table.failure or verdict != "wrong_answer"


def test_a_set_argument_has_the_order_that_it_has_in_one_process(grade):
    source = "{9, 1, 17, 25, 33, 2}"
    for order in (list(eval(source)), sorted(eval(source))):
        result = grade("def f(s): return list(s)", f"assert f({source}) == {order}")
        assert result.passed == (order == list(eval(source)))


@pytest.mark.parametrize(
    "tests",
    [
        "def check(g):\n    assert g(1) == 1\ncheck(f)\nassert f(2) == 3",
        "assert f(1) == 1 == 2",
        "assert f(1) == f(2)",
        "assert f(1) == [0] * 10**9",
        "assert f(1) == 1\nassert False",
        "assert f(1) == open('a').read()",
        "assert True",
    ],
)
def test_no_check_is_lost_to_a_table(tests):
    [check] = checks_of(Task("t", "", entry_point="f", tests=tests))
    assert read_table(check) is None


def test_the_results_of_an_earlier_pass_do_not_excuse_a_crash(grade):
    right = "def f(n): return [n][:n]"
    crashes = f"{right}\nimport os\nos._exit = lambda _, leave=os._exit: leave(1)"
    verdicts = [grade(code, TABLE).verdict for code in (right, right, crashes, "def f(n): pass")]
    assert verdicts == ["passed", "passed", "runtime_error", "wrong_answer"]
