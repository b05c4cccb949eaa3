"""Later fragments and starter code, under both parsers."""

import json
from pathlib import Path

import pytest
from language_grading import fenced, grade_reply
from programs import need

from proctor._core.grade import GradingSettings, Submission
from proctor._core.task import Case, Task
from proctor._graders.local import LocalGrading
from proctor._tasks.load import load_suite
from proctor._verifiers.registry import Registry

REPLIES = Path(__file__).parent / "replies"
REGISTRY = Registry()


def extracted(language, reply, prompt="", **fields):
    return REGISTRY.get(language).extract(Task("t", prompt, language, **fields), reply).code


def test_every_recorded_reply_gets_its_verdict():
    need("node", "g++")
    tasks = {task.id: task for task in load_suite(REPLIES / "tasks.jsonl").tasks}
    rows = list(map(json.loads, (REPLIES / "cases.jsonl").read_text().splitlines()))
    grading = LocalGrading(GradingSettings(), workers=1)
    try:
        grades = [grading.grade(Submission(tasks[r["task_id"]], r["reply"], "reply")) for r in rows]
    finally:
        grading.close()
    found = {row["task_id"]: [grade.verdict] for row, grade in zip(rows, grades, strict=True)}
    assert found == {row["task_id"]: row["want"] for row in rows}


def python(*lines):
    return "def f(n):\n" + "".join(f"    {line}\n" for line in lines)


def javascript(*lines):
    return python(*lines).replace("def f(n):", "function f(n) {").replace("#", "//") + "}\n"


WHOLE = ("a = n + 1", "a = a * 2", "log(a)", "return a")
FRAGMENTS = {
    "its start": ("It starts so:", WHOLE[:3]),
    "its start, with comments": ("So:", ("a = n + 1  # one more", *WHOLE[1:3])),
    "a step": ("**Step 2** doubles:", ("a = n + 1", "a = a * 2", "return a")),
    "same as above": ("Use it:", ("# (same as above)", "return b")),
    "an elided end": ("Actually, check first:", ("check(n)", "# ... rest of the function")),
}
CORRECTIONS = {
    "a changed line": ("Or:", ("a = n + 2", *WHOLE[1:])),
    "a dropped line": ("Here it is again:", (*WHOLE[:2], "return a")),
    "most lines dropped": ("2. Wait, that is wrong.", ("a = n + 1", "return a")),
    "another order": ("Attempt 2:", (WHOLE[0], WHOLE[2], WHOLE[1], WHOLE[3])),
    "a remark on the old one": ("Or:", ("# Same as before, but in one line", "return 2 * n + 2")),
}
both_parsers = pytest.mark.parametrize("write", [python, javascript])


def final(write, lead, lines):
    reply = (
        fenced(write.__name__, write(*WHOLE)) + f"{lead}\n" + fenced(write.__name__, write(*lines))
    )
    return extracted(write.__name__, reply, tests="f(1)", entry_point="f")


@both_parsers
@pytest.mark.parametrize(("lead", "lines"), FRAGMENTS.values(), ids=FRAGMENTS)
def test_a_fragment_does_not_replace_the_answer(write, lead, lines):
    assert final(write, lead, lines) == write(*WHOLE)


@both_parsers
@pytest.mark.parametrize(("lead", "lines"), CORRECTIONS.values(), ids=CORRECTIONS)
def test_a_correction_replaces_the_answer(write, lead, lines):
    assert final(write, lead, lines) == write(*lines)


@both_parsers
def test_a_fragment_does_not_replace_a_helper(write):
    whole = write(*WHOLE) + write("return f(n)").replace("f(n)", "g(n)", 1)
    reply = fenced(write.__name__, whole) + fenced(write.__name__, write(*WHOLE[:3]))
    assert extracted(write.__name__, reply, tests="g(1)") == whole


@both_parsers
def test_a_correction_counts_beside_a_helper_that_is_left_out(write):
    def helper(*lines):
        return write(*lines).replace("f(n)", "g(n)", 1)

    first = helper("b = n", "return b") + write(*WHOLE)
    second = helper("# ... same as above") + write("return g(n)")
    reply = fenced(write.__name__, first) + fenced(write.__name__, second)
    code = extracted(write.__name__, reply, tests="f(1)")
    assert "return g(n)" in code
    assert "return b" in code
    assert "log" not in code


def test_an_outline_does_not_replace_a_program():
    program = "#include <stdio.h>\nint main() {\n  int n = 1;\n  n++;\n  putchar(n);\n}\n"
    outline = "int main() {\n  // ...\n  putchar(n + 0);\n}"
    assert extracted("c", fenced("c", program) + fenced("c", outline)) == program


# A prompt's code, a body for it, the whole function, and tests.
STARTERS = {
    "bash": ("one() { echo 1; }\nf() {", "one", "f() { one; }", '[ "$(f)" = 1 ]'),
    "c": (
        "#include <stdlib.h>\nint one(void) { return abs(-1); }\nint f(void) {\n  // TODO\n}",
        "return one();",
        "int f(void) { return one(); }",
        "assert(f() == 1);",
    ),
    "go": (
        'package p\nimport ("math"; "os")\nfunc one() float64 { return math.Abs(-1) }\n'
        "func f() float64 {",
        "return one()",
        "func f() float64 { return one() }",
        'if f() != 1 { panic("no") }',
    ),
    "java": (
        "import java.util.*;\nclass A {\n  static int one() { return List.of(1).get(0); }\n"
        "  static int f() {\n  }\n}",
        "return one();",
        "static int f() { return one(); }",
        "assert A.f() == 1;",
    ),
    "javascript": (
        "const ONE = 1;\nfunction f() {",
        "return ONE;",
        "function f() { return ONE; }",
        "assert.equal(f(), 1);",
    ),
}


@pytest.mark.parametrize("language", STARTERS)
def test_a_prompt_that_is_code_is_its_own_starter(sandbox, language):
    code, body, function, tests = STARTERS[language]
    for prompt, reply in ((code, body), (f"Finish it:\n{fenced(language, code)}", function)):
        grade = grade_reply(sandbox, language, fenced(language, reply), prompt=prompt, tests=tests)
        assert grade.verdict == "passed", grade


def test_a_prompt_gives_only_what_the_answer_lacks():
    old = "import nowhere\nimport math\nn = int(input())\ndef f(n):\n    return 0\nprint(f(n))"
    new = "def f(n):\n    return math.isqrt(n)\nn = int(input())\nprint(f(n))\n"
    prompt = "Mend it:\n" + fenced("python", old)
    found = extracted("python", fenced("python", new), prompt, cases=(Case("4", "2"),))
    assert found == f"import math\n\n\n{new}"


def test_a_prompts_code_in_another_language_is_no_starter():
    prompt = "Port it:\n" + fenced("c", "int one() { return 1; }")
    code = "int f() { return one(); }\n"
    assert extracted("cpp", fenced("cpp", code), prompt, tests="f();") == code


@both_parsers
def test_a_prompts_function_does_not_stand_in_for_a_misnamed_answer(write):
    prompt = "Make it faster:\n" + fenced(write.__name__, write(*WHOLE))
    code = write("return 2").replace("f(n)", "faster(n)")
    assert extracted(write.__name__, fenced(write.__name__, code), prompt, tests="f(1)") == code
