"""Not every program knows `--version`."""

import proctor

PLUGIN = """
from proctor import Language

class Dash(Language):
    names = ("dash",)
    extension = ".sh"
    run = ("sh", "{source}")
    version_flag = "--no-such-flag"
    self_test = "echo {text}"
"""


def test_a_language_whose_program_tells_no_version_is_graded(tmp_path):
    (plugin := tmp_path / "dash.py").write_text(PLUGIN)
    (suite := tmp_path / "t.yaml").write_text(
        "- {name: t, language: dash, prompt: Go, expected: 42}"
    )
    samples = [{"task_id": "t", "solution": f"echo {number}"} for number in (42, 7)]
    with proctor.Grader(workers=1, quiet=True, plugin=[plugin]) as grader:
        assert [grade.passed for grade in grader.grade(suite, samples)] == [True, False]
