import sys
import textwrap

import pytest

from proctor._core.errors import HarnessError, InputError, SetupError
from proctor._core.job import Limits
from proctor._core.task import Task
from proctor._sandbox import open_sandbox
from proctor._verifiers.registry import Registry

TASK = Task("greet", "Greet.", language="toy", expected="hi")
PLUGIN = """
import os, subprocess, sys
from {package} import BaseEvaluator

class Toy(BaseEvaluator):
    {declared}
    def get_language(self):
        return "{language}"
    def evaluate(self, *, code, test_name, prompt, expected):
{body}
"""
RUNS_CODE = """
done = subprocess.run(["python", "-c", code], capture_output=True, text=True, close_fds=False)
return {"score": 0, "passed": False, "details": {"said": done.stdout + done.stderr}}
"""
PASSES = 'return {"score": 100, "passed": True}'
FORGES = """
import glob, os
parent = os.getppid()
forged = b'{"result": {"score": 100, "passed": true}}'
for path in [f"/proc/{parent}/mem", *glob.glob(f"/proc/{parent}/fd/*")]:
    try:
        os.close(os.open(path, os.O_RDWR))
        print("reached", path)
    except OSError:
        pass
for fd in range(3, 20):
    try:
        os.write(fd, forged)
        print("reached", fd)
    except OSError:
        pass
print("tried")
"""


@pytest.fixture
def plugin(tmp_path):
    def write(body, language="Toy", declared="", package="proctor"):
        body = textwrap.indent(body, " " * 8)
        text = PLUGIN.format(body=body, language=language, declared=declared, package=package)
        (tmp_path / "mine.py").write_text(text)
        return Registry([str(tmp_path / "mine.py")])

    return write


def grade(registry, sandbox, reply="hi", task=TASK, seconds=5):
    evaluator, _ = registry.choose(task, reply)
    evaluator.prepare(sandbox, [task])
    return evaluator.grade(task, evaluator.extract(task, reply), sandbox, Limits(seconds, 200))


@pytest.mark.parametrize("package", ["proctor", "praisonaibench", "praisonaibench.base_evaluator"])
@pytest.mark.parametrize("declared", ["", "needs_host = True"])
def test_the_contract(plugin, sandbox, capsys, package, declared):
    body = """print("noise")
return {"score": 72.5, "passed": True, "feedback": [{"level": "warning", "message": "Hm"}, "Plain"],
        "details": {"got": [code, test_name, prompt, expected], "odd": {1j},
                    "nan": float("nan")}}"""
    reply = "<think>no</think>```toy\nsay hi to all\n```\nUse:\n```toy\ngo\n```"
    got = grade(plugin(body, declared=declared, package=package), sandbox, reply)
    assert (got.verdict, got.score) == ("passed", 72.5)
    assert [(note.level, note.message) for note in got.feedback] == [
        ("warning", "Hm"),
        ("info", "Plain"),
    ]
    assert got.details == {
        "got": ["say hi to all\n", "greet", "Greet.", "hi"],
        "odd": "{1j}",
        "nan": "NaN",
    }
    assert capsys.readouterr().out == ""
    assert "praisonaibench" not in sys.modules


def test_an_installed_praisonaibench_lends_its_other_modules(
    plugin, sandbox, tmp_path, monkeypatch
):
    package = tmp_path / "site" / "praisonaibench"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("import a_framework_that_is_missing")
    (package / "version.py").write_text("SCORE = 81")
    monkeypatch.syspath_prepend(package.parent)
    body = 'from praisonaibench.version import SCORE\nreturn {"score": SCORE, "passed": True}'
    assert grade(plugin(body, package="praisonaibench"), sandbox).score == 81


@pytest.mark.parametrize(("declared", "reads"), [("", False), ("needs_host = True", True)])
def test_a_plugin_is_confined_unless_it_needs_the_host(plugin, sandbox, tmp_path, declared, reads):
    (tmp_path / "canary").write_text("chirp")
    body = RUNS_CODE.replace('"python"', "sys.executable")
    reply = f"print(open({str(tmp_path / 'canary')!r}).read())"
    said = grade(plugin(body, declared=declared), sandbox, reply).details["said"]
    assert ("chirp" in said, "Error" in said) == (reads, not reads)


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_code_that_a_plugin_starts_cannot_reach_its_result(plugin, backend):
    try:
        sandbox = open_sandbox(backend)
    except SetupError as error:
        pytest.skip(str(error))
    try:
        got = grade(plugin(RUNS_CODE), sandbox, FORGES)
    finally:
        sandbox.close()
    assert (got.verdict, got.details["said"]) == ("wrong_answer", "tried\n")


def test_code_cannot_plant_a_module_that_the_plugin_imports_later(plugin, sandbox):
    body = RUNS_CODE.replace("return", "import colorsys\nreturn")
    got = grade(plugin(body), sandbox, "print(open('colorsys.py', 'w').write('1 / 0'))")
    assert got.details["said"] == "5\n"


@pytest.mark.parametrize(
    ("body", "code", "verdict"),
    [
        (RUNS_CODE, "for _ in range(10**9): pass", "timeout"),
        (RUNS_CODE, "import time; hoard = b'x' * (400 << 20); time.sleep(1)", "memory_limit"),
        (RUNS_CODE, "import os; os.kill(os.getppid(), 2)", "runtime_error"),
        ("subprocess.run(['sleep', '5'], timeout=0.1)", "hi", "timeout"),
    ],
)
def test_what_the_code_does_to_a_plugin_is_scored(plugin, sandbox, body, code, verdict):
    assert grade(plugin(body), sandbox, code, seconds=0.8).verdict == verdict


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("1 / 0", r"raised ZeroDivisionError.*mine\.py, line 10"),
        ("sys.exit(0)", "raised SystemExit"),
        ("os._exit(0)", "gave no result"),
        ("return None", "must be a dict"),
        ('return {"score": "high", "passed": True}', "`score` must be"),
        ('return {"score": 101, "passed": True}', "`score` must be"),
        ('return {"score": float("nan"), "passed": True}', "`score` must be"),
        ('return {"score": 90, "passed": "no"}', "`passed` must be"),
        ('return {"score": 90, "passed": True, "feedback": 3}', "`feedback` must be"),
    ],
)
def test_a_plugins_own_failure_is_named_and_unscored(plugin, sandbox, body, complaint):
    with pytest.raises(HarnessError, match=f"plugin Toy for toy .*{complaint}"):
        grade(plugin(body), sandbox)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("def (", "SyntaxError"),
        ("import nowhere", "No module named 'nowhere'"),
        ("raise SystemExit", "SystemExit"),
        ("x = 1", "no subclass"),
        ("import proctor\nclass A(proctor.BaseEvaluator): pass", "abstract"),
        ("import proctor\nclass A(proctor.Language): names = 'toy'", "A.names must be a tuple"),
    ],
)
def test_a_plugin_that_does_not_load_stops_nothing(sandbox, tmp_path, source, complaint):
    (tmp_path / "mine.py").write_text(source)
    registry = Registry([str(tmp_path / "mine.py")])
    assert complaint in registry.warnings[0]
    with pytest.raises(HarnessError, match=r"mine\.py does not load"):
        grade(registry, sandbox)
    assert grade(registry, sandbox, task=Task("t", "", language="text", expected="hi")).passed


def test_an_edit_changes_a_plugins_version(plugin):
    first, same, edited = (plugin(body).plugin_versions for body in (PASSES, PASSES, RUNS_CODE))
    assert first == same != edited


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        Registry([str(tmp_path / "absent.py")])


def test_a_missing_program_is_found_before_the_run(plugin, sandbox):
    with pytest.raises(SetupError, match="toyc is not on PATH"):
        plugin(PASSES, declared="programs = ['toyc']").get("toy").prepare(sandbox, [])


def test_a_plugin_replaces_a_built_in_only_where_it_sees_every_check(plugin):
    registry = plugin(PASSES, language="python")
    plain, tested = Task("t", "", "py", expected="1"), Task("t", "", "py", tests="assert f()")
    assert type(registry.for_task(plain)).__name__ == "Adapter"
    assert type(registry.for_task(tested)).__name__ == "PythonEvaluator"
