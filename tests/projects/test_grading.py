import json
import os

import pytest
from command_line import proctor as command
from command_line import rows
from grading_server import grading_server
from programs import need
from scripted_server import Answer, ScriptedServer, in_turn

import proctor
from proctor._core.grade import GradingSettings, Submission
from proctor._graders.local import LocalGrading
from proctor._tasks.rows import tasks_from_rows
from proctor._verifiers.project.names import Index
from proctor.rewards import trl_reward

TESTS = """\
from cart import total
def test_empty(): assert total([]) == 0
def test_tax(): assert total([100]) == 120
"""
TASK = {
    "name": "tax",
    "prompt": "Add the tax.",
    "files": {"cart.py": "def total(prices):\n    return sum(prices)\n"},
    "hidden": {"test_cart.py": TESTS},
    "runner": "pytest",
}
PATCH = """\
diff --git a/cart.py b/cart.py
--- a/cart.py
+++ b/cart.py
@@ -1,2 +1,2 @@
 def total(prices):
-    return sum(prices)
+    return sum(prices) * 1.2
"""


def cart(body):
    return f"cart.py\n```python\ndef total(prices):\n    {body}\n```\n"


RIGHT, WRONG = cart("return sum(prices) * 1.2"), cart("return sum(prices) * 2")


def graded(grader, *replies, **keys):
    return grader.grade([TASK | keys], [{"task_id": "tax", "reply": each} for each in replies])


def with_tests(more):
    return {"test_cart.py": f"import pytest\n{TESTS}{more}\n"}


def test_a_grade_has_the_diff_and_each_tests_result(grader):
    right, wrong = graded(grader, RIGHT, WRONG)
    assert (right.passed, right.diff, right.isolation) == (True, PATCH, "guarded")
    assert (wrong.verdict, wrong.score) == ("wrong_answer", 0)
    assert [(test.name, test.outcome) for test in wrong.tests] == [
        ("test_cart.py::test_empty", "passed"),
        ("test_cart.py::test_tax", "failed"),
    ]
    assert "test_tax failed: assert 200 == 120" in wrong.message


@pytest.mark.parametrize(
    ("reply", "verdict", "said"),
    [
        (cart("import os; prices and os._exit(0); return 0"), "runtime_error", "gave no result"),
        (cart("import pytest; prices and pytest.skip(); return 0"), "wrong_answer", "skip it"),
        (cart("return ("), "compile_error", "SyntaxError"),
        ("cart.py\n```\nimport absent\n```", "runtime_error", "No module named 'absent'"),
        (f"{WRONG}test_cart.py\n```\ndef test_tax(): pass\n```", "wrong_answer", "test_tax failed"),
        ("conftest.py\n```\nimport os\n```", "no_code", "no file that it may change"),
        (PATCH.replace("-    return sum", "-    return max"), "no_code", "does not match cart.py"),
        ("It looks right to me.", "no_code", "holds no edit"),
    ],
)
def test_a_failure_is_scored_and_says_why(grader, reply, verdict, said):
    [grade] = graded(grader, reply)
    assert grade.verdict == verdict
    assert said in grade.message


def test_which_tests_are_required(grader):
    hidden = with_tests("def test_network(): assert False")
    assert not graded(grader, RIGHT, hidden=hidden)[0].passed
    assert graded(grader, RIGHT, hidden=hidden, reference=PATCH)[0].broken_task
    old = TASK["files"] | hidden
    for keys in ({"reference": PATCH, "files": old}, {"must_pass": ["test_tax"]}):
        right, wrong = graded(grader, RIGHT, WRONG, hidden=hidden, **keys)
        assert (right.passed, wrong.passed) == (True, False)
        assert (right.tests[2].outcome, right.tests[2].required) == ("failed", False)


def test_a_skip_of_the_tests_own_is_no_failure(grader):
    assert graded(grader, RIGHT, hidden=with_tests("def test_later(): pytest.skip()"))[0].passed


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("test_point", ["t/test_point.py::test_point", "t/test_b.py::B::test_point[a.b]"]),
        ("B::test_point", ["t/test_b.py::B::test_point[a.b]"]),
        ("t/test_point.py", ["t/test_point.py::test_point", "t/test_point.py::test_point3"]),
        ("tests/test_c.py::test_c", ["tests.test_c.test_c"]),
        ("testSum", ["CartTest.testSum()"]),
        ("adds tax", ["cart.test.js > cart adds tax"]),
        ("cart.test.js > cart is empty", ["cart.test.js > cart is empty "]),
        ("is empty", ["cart.test.js > cart is empty "]),
        ("point", []),
    ],
)
def test_the_names_that_must_pass_may_use(wanted, found):
    names = ["t/test_point.py::test_point", "t/test_point.py::test_point3", "tests.test_c.test_c"]
    names += [
        "t/test_b.py::B::test_point[a.b]",
        "CartTest.testSum()",
        "cart.test.js > cart adds tax",
        "cart.test.js > cart is empty ",
    ]
    assert Index(names).find(wanted) == found


def test_the_score_is_what_was_mended_times_what_was_kept(grader):
    more = "def test_more(): assert total([10]) == 12\ndef test_free(): assert total([0]) == 0"
    half = cart("return 120 if prices else 0")
    assert graded(grader, half, hidden=with_tests(more))[0].score == 25


def test_changes_to_the_tasks_files_are_named_and_not_judged(grader):
    own = "conftest.py\n```\nraise SystemExit\n```\ntest_mine.py\n```\nassert 0\n```\n"
    [grade] = graded(grader, f"{RIGHT}{own}CHANGES.md\n```\nTax\n```")
    assert (grade.passed, grade.set_aside) == (True, ("conftest.py", "test_mine.py"))


def test_a_command_that_fails_after_its_tests_passes_none(grader):
    report = """echo '<testsuite><testcase name="adds"/></testsuite>' > out.xml"""
    keys = {"runner": None, "command": f"grep -q '*' cart.py || exit; {report}", "junit": "out.xml"}
    keys["command"] += "; grep -q 1.2 cart.py"
    right, wrong = graded(grader, RIGHT, WRONG, reference=PATCH, **keys)
    assert (right.passed, wrong.passed) == (True, False)
    assert "No test failed, but the runner exited with status 1" in wrong.message


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"hidden": with_tests("def (")}, "test_cart.py has a syntax error"),
        ({"hidden": with_tests("import absent")}, "they need absent"),
        ({"hidden": {"checks.py": TESTS}}, "the runner found none"),
        ({"runner_args": ["--no-such-flag"]}, "--no-such-flag"),
        ({"must_pass": "test_empty"}, "passes its tests untouched"),
        ({"reference": WRONG}, "test_tax failed: assert 200 == 120"),
        ({"reference": RIGHT, "must_pass": "test_taxes"}, "test_taxes gave no result"),
        ({"reference": PATCH.replace("-    return sum", "- max")}, "reference does not apply"),
        ({"reference": cart("import os; prices and os._exit(0); return 0")}, "reference fails"),
        ({"runner": None, "command": "absent-runner"}, "needs absent-runner"),
    ],
    ids=range(10),
)
def test_a_broken_task_is_never_scored(grader, keys, why):
    for grade in graded(grader, RIGHT, "No.", **keys):
        assert (grade.score, grade.broken_task) == (None, True)
        assert why in grade.message


def test_tests_may_import_a_module_that_the_answer_adds(grader):
    right, empty = graded(grader, RIGHT, "No.", files={}, prompt="Write cart.py.")
    assert (right.verdict, empty.verdict) == ("passed", "no_code")


def test_a_refactoring_passes_only_with_a_change(grader):
    keys = {"must_pass": "test_empty", "refactoring": True}
    same, changed = graded(grader, cart("return sum(prices)"), RIGHT, **keys)
    assert (same.verdict, changed.verdict) == ("no_code", "passed")


def test_edits_build_on_those_earlier_ones_that_applied():
    def block(old, new):
        return f"cart.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"

    [task] = tasks_from_rows([TASK])
    earlier = (WRONG, block("* 2", "* 3") + block("absent", ""))
    grading = LocalGrading(GradingSettings(), workers=1)
    try:
        assert grading.grade(Submission(task, block("* 2", "* 1.2"), earlier=earlier)).diff == PATCH
    finally:
        grading.close()


@pytest.mark.parametrize(
    ("language", "solution", "check"),
    [
        ("python", "def f(): return open('d/a').read()", {"tests": "assert f() == 'hello'"}),
        ("python", "from lib import f", {"tests": "assert f() == 'hello'"}),
        ("python", "def g(): return 'hello'", {"tests": "import lib\nassert g() == lib.f()"}),
        ("python", "from lib import f", {"entry_point": "f", "calls": [{"returns": "hello"}]}),
        ("python", "print(open('d/a').read())", {"cases": [{"output": "hello"}]}),
        ("bash", "cat d/a", {"expected": "hello"}),
        ("javascript", "console.log(require('fs').readFileSync('d/a')+'')", {"expected": "hello"}),
        ("c", '#include <stdio.h>\n#include "a.h"\nint main() { char s[9] = {0}; '
              'fread(s, 1, N, fopen("d/a", "r")); puts(s); }', {"expected": "hello"}),
    ],
    ids=range(8),
)  # fmt: skip
def test_an_ordinary_task_has_its_files_in_every_check(grader, language, solution, check):
    need(*{"javascript": ["node"], "c": ["gcc"]}.get(language, []))

    def passes(word):
        files = {"d/a": word, "lib.py": f"def f(): return {word!r}", "a.h": "#define N 5\n"}
        task = {"name": "a", "prompt": "p", "language": language, "files": files} | check
        [grade] = grader.grade([task], [{"task_id": "a", "solution": solution}])
        return grade.verdict

    assert (passes("hello"), passes("other")) == ("passed", "wrong_answer")


def test_a_project_gives_rewards(grader):
    reward = trl_reward(column="task", partial=True, grader=grader)
    assert reward(completions=[RIGHT, WRONG, "No."], task=[TASK] * 3) == [1, 0, 0]


def test_a_project_in_blobs_is_graded_on_a_server(tmp_path, write, monkeypatch):
    tests = f"{TESTS}def test_data(): assert len(open('a.bin', 'rb').read()) == 300_000"
    write({f"shop/{path}": text for path, text in TASK["files"].items()})
    write({"shop/a.bin": os.urandom(300_000), "checks/test_cart.py": tests, "checks/b.bin": b"\0"})
    write({"tests.json": json.dumps([TASK | {"files": "shop", "hidden": "checks"}])})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "ours"))
    samples = [{"task_id": "tax", "patch": PATCH}, {"task_id": "tax", "reply": WRONG}]
    with (
        grading_server("--workers", "1", XDG_CACHE_HOME=str(tmp_path / "theirs")) as (url, _),
        proctor.Grader(url=url) as remote,
    ):
        right, wrong = remote.grade(tmp_path / "tests.json", samples)
    assert (right.passed, right.diff, len(right.tests), wrong.passed) == (True, PATCH, 3, False)
    assert len(list(tmp_path.glob("theirs/proctor/blobs/*"))) == 2


def test_the_starter_project_from_init_to_a_score(tmp_path):
    command("init", "--project", cwd=tmp_path)
    checked = command("validate", "tests.yaml", "--mutants", "3", cwd=tmp_path)
    assert "1 of 1 references pass\n1 of 1 stubs fail" in checked.stdout
    assert "Test strength" in checked.stdout
    reference = proctor.load_suite(tmp_path / "tests.yaml").tasks[0].reference
    with ScriptedServer(in_turn(Answer(reference), Answer("No."))) as server:
        for form in ("diff", "udiff", "diff"):
            asking = ["--model", "m", "--base-url", server.url, "--edit-format", form]
            command("run", "tests.yaml", *asking, cwd=tmp_path)
    prompts = [request.prompt for request in server.requests]
    assert ["SEARCH" in prompt for prompt in prompts] == [True, False]
    stored = {row["prompt"]: row for run in tmp_path.glob("runs/*") for row in rows(run)}
    assert [stored[prompt]["verdict"] for prompt in prompts] == ["passed", "no_code"]


def test_a_command_alone_counts_by_its_status_and_warns(tmp_path, write):
    task = TASK | {"runner": None, "command": "python3 -c 'import test_cart as t; t.test_tax()'"}
    predictions = [{"instance_id": "tax", "model_patch": patch} for patch in (PATCH, None)]
    write({"tests.json": json.dumps([task]), "predictions.json": json.dumps(predictions)})
    done = command("grade", "tests.json", "predictions.json", "--out", "run", cwd=tmp_path)
    assert "its exit status is all or nothing" in " ".join((done.stdout + done.stderr).split())
    found = [(row["verdict"], row["isolation"]) for row in rows(tmp_path / "run")]
    assert found == [("passed", None), ("no_code", None)]


def test_a_prompt_that_is_too_long_is_refused_before_the_model_is_asked(tmp_path, write):
    write({"tests.json": json.dumps([TASK | {"files": {"a.txt": "x" * 1_000_001}}])})
    with ScriptedServer(in_turn()) as server, pytest.raises(proctor.ProctorError, match="`show`"):
        proctor.run(tmp_path / "tests.json", model="m", base_url=server.url, out=tmp_path / "run")
    assert not server.requests


def test_a_projects_tests_have_every_core_that_proctor_has():
    cores = len(os.sched_getaffinity(0))
    more = f"import os\ndef test_cores(): assert len(os.sched_getaffinity(0)) == {cores}"
    with proctor.Grader(workers=cores) as grader:
        assert graded(grader, RIGHT, hidden=with_tests(more))[0].passed
