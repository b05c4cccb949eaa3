"""Match modes, cases and checkers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from language_grading import fenced, grade_code, grade_reply

from proctor._core.errors import BrokenTaskError
from proctor._core.job import Limits
from proctor._core.task import Case
from proctor._verifiers.output.match import matches


@pytest.mark.parametrize(
    ("mode", "expected", "right", "wrong"),
    [
        (
            "contains",
            "5",
            ["5", "It is 5.", "[4,5]", "3-5", "答案是5"],
            ["15", "-5", "0.5", "5.1", "x5"],
        ),
        ("contains", "Hello World", ["Say Hello\nWorld!"], ["hello world", "Hello Worlds"]),
        ("contains", "1.10", ["1.10"], ["1.1", "1.100", "1x10"]),
        ("contains", "[1]", ["a[1]b"], ["1"]),
        ("contains", "", ["\n"], ["anything"]),
        ("exact", "a b\nc", ["a b\r\nc\r\n"], ["a  b\nc", "a b \nc", "a b\nc\nd"]),
        ("tokens", "1 2\n", [" 1\n2"], ["12", "1 2 3", "1.0 2"]),
        ("float", "x 0.5", ["x 0.5000004", "x 5e-1", "x .5"], ["x 0.50001", "y 0.5", "x nan", "x"]),
        ("float", "2e9", ["2000000100.0"], ["2000010000.0", "inf", "1e999", "2_000_000_000"]),
        ("float", "9" * 5000, ["+" + "9" * 5000], ["9" * 4999 + "8"]),
        ("lines", "a b\nc\nc", ["c\na b \r\nc\n"], ["a b\nc", "b a\nc\nc", "a b c c"]),
        ("decimals", "1.5 2\nx", [" 1.50  2.0\nx\n"], ["1.5\n2 x", "1.5000001 2\nx", "1.5 2\nX"]),
        ("regex", "^b+$\n", ["a\nbb\nc"], ["abb"]),
    ],
)
def test_match_modes(mode, expected, right, wrong):
    assert [text for text in right + wrong if matches(text, expected, mode)] == right


@given(st.text(), st.sampled_from(["contains", "exact", "tokens", "float"]))
def test_a_text_matches_itself(text, mode):
    assert matches(text, text, mode)


def test_with_nothing_to_check_a_clean_run_passes_as_ran_only(sandbox):
    clean, failing = (grade_code(sandbox, "bash", code) for code in ("true", "false"))
    assert (clean.verdict, clean.ran_only, failing.verdict) == ("passed", True, "runtime_error")


def test_the_right_output_does_not_excuse_a_crash(sandbox):
    assert grade_code(sandbox, "bash", "echo 1; exit 1", expected="1").verdict == "runtime_error"


def test_tests_and_cases_must_both_hold(sandbox):
    fields = {"tests": "one", "cases": (Case("", "1"),)}
    codes = ("one() { echo 1; }; one", "one() { echo 2; }; one", "one() { false; }; echo 1")
    verdicts = [grade_reply(sandbox, "bash", fenced("sh", c), **fields).verdict for c in codes]
    assert verdicts == ["passed", "wrong_answer", "wrong_answer"]


def test_cases_stop_after_three_timeouts(sandbox):
    cases = (Case("0", "up"), *[Case("5", "up")] * 3, Case("0", "up"))
    grade = grade_code(sandbox, "bash", "sleep $(cat); echo up", cases=cases, limits=Limits(0.2))
    assert (grade.verdict, grade.score) == ("timeout", 20)


DIVISOR = """
import sys
number, answer = (int(open(name).read()) for name in sys.argv[1:3])
assert 1 < answer < number and number % answer == 0, "not a divisor"
"""


@pytest.mark.parametrize(
    ("output", "verdict"),
    [("2", "passed"), ("3", "passed"), ("4", "wrong_answer"), ("?", "wrong_answer")],
)
def test_a_checker_accepts_any_right_answer(sandbox, output, verdict):
    grade = grade_code(
        sandbox, "bash", f"echo '{output}'", cases=(Case("6", "2"),), checker=DIVISOR
    )
    assert grade.verdict == verdict


@pytest.mark.parametrize(
    "checker",
    [
        "if",
        "misspelt",
        "import no_such_module",
        "import os; os.abort()",
        "import sys\nassert int(open(sys.argv[2]).read()) / 0",
        "for _ in range(10**10): pass",
    ],
)
def test_a_broken_checker_is_not_the_models_failure(sandbox, checker):
    with pytest.raises(BrokenTaskError, match="checker is broken"):
        grade_code(sandbox, "bash", "echo 1", checker=checker, expected="1")


def test_an_output_cannot_make_the_checker_look_broken(sandbox):
    grade = grade_code(sandbox, "bash", "echo misspelt", checker="eval(input())")
    assert grade.verdict == "wrong_answer"


def test_a_checker_is_confined(sandbox, tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    with pytest.raises(BrokenTaskError, match="canary"):
        grade_code(sandbox, "bash", "true", checker=f"open({str(canary)!r}).read()")


@pytest.mark.parametrize(("output", "verdict"), [("n=42", "passed"), ("n=", "wrong_answer")])
def test_a_pattern_is_matched_in_the_sandbox(sandbox, output, verdict):
    grade = grade_code(sandbox, "bash", f"echo {output}", expected=r"^n=\d+$", match="regex")
    assert grade.verdict == verdict


@pytest.mark.parametrize("said", ["0", "False", "wrong answer: expected 2"])
def test_a_checker_that_prints_its_rejection_rejects(sandbox, said):
    checker = f"print(1 if int(input()) == 2 else {said!r})"
    verdicts = [grade_code(sandbox, "bash", f"echo {n}", checker=checker).verdict for n in (2, 3)]
    assert verdicts == ["passed", "wrong_answer"]
