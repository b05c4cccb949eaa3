"""What a model is told of its failure, for each kind of task."""

import sys

from conversations import asked, by_attempt, verdicts
from grading_server import grading_server
from hypothesis import given, settings
from hypothesis import strategies as st

import proctor
from proctor._core.grade import Failure, Grade, Reported, Verdict
from proctor._core.model import Reply
from proctor._core.record import Step
from proctor._core.task import Task
from proctor._results.export.exports import FORMATS
from proctor._solvers.feedback import MOST_CHARACTERS, feedback

HIDDEN = """\
from shop import fee, tax

def test_tax():
    assert tax(100) == 20  # CANARY one

def test_fee():
    assert fee(100) == 3  # CANARY two
"""
SHOP = {
    "prompt": "Fix the shop.",
    "files": {"shop.py": "def tax(x):\n    return 0\n\ndef fee(x):\n    return None\n"},
    "hidden": {"test_shop.py": HIDDEN},
    "runner": "pytest",
}


def edit(old, new):
    return f"shop.py\n```\n<<<<<<< SEARCH\n    {old}\n=======\n    {new}\n>>>>>>> REPLACE\n```"


FIX_TAX, FIX_FEE = edit("return 0", "return x // 5"), edit("return None", "return 3")


def told_after(path, first):
    return asked(path, by_attempt(first, ""), attempts=2)[1][1].prompt


def test_a_program_sees_its_first_failing_case_and_no_other(suite):
    cases = [{"input": "2", "output": "four"}, {"input": "3", "output": "nine"}]
    told = told_after(suite({"prompt": "Square it", "cases": cases}), "print('five')")
    assert "with input:\n2\n\nExpected:\nfour\n\nStandard output:\nfive" in told
    assert "nine" not in told


def test_a_tasks_only_answer_is_not_given_away(suite):
    told = told_after(suite({"prompt": "Where?", "expected": "Paris", "language": "text"}), "Lyon")
    assert "Got:\nLyon" in told
    assert "Paris" not in told


def test_a_crash_is_told_without_the_machines_folders(suite):
    crash = (
        "import fractions, traceback\ntry: fractions.Fraction('x')\nfinally: traceback.print_exc()"
    )
    told = told_after(suite({"prompt": "Print 1", "expected": "1", "language": "python"}), crash)
    assert 'File "fractions.py", line' in told
    assert "Invalid literal for Fraction" in told
    assert sys.base_prefix not in told


@settings(max_examples=25)
@given(st.text("a/ \n\x1b", max_size=20), st.integers(0, 3000), st.integers(0, 50))
def test_it_is_bounded_whatever_the_grade_holds(piece, repeats, tests):
    text = piece * repeats
    reported = (Reported(text, "failed", text),) * tests
    grade = Grade(Verdict.TIMEOUT, text, 0, Failure(text, text, text), stderr=text, tests=reported)
    assert len(feedback(Task("t", "p"), [Step(Reply(""), grade)])) < MOST_CHARACTERS + 500


def test_a_projects_hidden_files_stay_hidden_even_if_the_answer_prints_them(suite):
    leak = edit("return 0", "raise ValueError(open('test_shop.py').read())")
    told = told_after(suite(SHOP), leak)
    assert "test_shop.py::test_fee failed" in told
    assert "assert None == 3" not in told
    assert "ValueError" in told
    assert "CANARY" not in told


def test_a_projects_edits_build_on_each_other_here_and_on_a_server(suite):
    path = suite(SHOP)
    script = by_attempt(FIX_TAX, edit("no such line", "pass"), FIX_FEE)
    expected = [["wrong_answer", "no_code", "passed"]]
    proctor.keygen("k.key")
    with grading_server("--workers", "1") as (url, _):
        run, requests = asked(path, script, attempts=3, grader=url, key="k.key")
    assert verdicts(run) == expected
    assert "No edit of this answer was applied" in requests[2].prompt
    [row] = run.samples
    assert "+    return x // 5" in row["diff"]
    assert "+    return 3" in row["diff"]
    assert [test["outcome"] for test in row["test_results"]] == ["passed", "passed"]
    assert proctor.verify(run, regrade=True, workers=1).ok
    with open("export.jsonl", "w") as file:
        file.writelines(FORMATS["jsonl"](run._record))
    assert verdicts(proctor.grade(path, "export.jsonl", workers=1)) == expected


def test_one_edit_after_different_earlier_ones_is_graded_for_each(suite):
    firsts = iter([FIX_TAX, edit("return 0", "return 1")])

    def script(request):
        return next(firsts) if len(request.messages) == 1 else FIX_FEE

    run, _ = asked(suite(SHOP), script, attempts=2, n=2, concurrency=1)
    assert [row["verdict"] for row in run.samples] == ["passed", "wrong_answer"]
