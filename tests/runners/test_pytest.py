import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from runner_projects import PYTEST

from proctor._core.job import Ending, Limits
from proctor._core.project import Project
from proctor._sandbox import open_sandbox
from proctor._verifiers.project.runners import runner_for

KINDS = """
import unittest, pytest, shop
from hypothesis import given, strategies

@pytest.fixture
def leaky():
    yield
    raise OSError("left open")

@pytest.mark.parametrize("n", [1, "a b"])
def test_each(n): assert n == 1
def test_teardown(leaky): pass
@pytest.mark.xfail
def test_known(): assert False
def test_excused(): shop.give_up()
def test_mock(mocker): mocker.patch("shop.give_up")
@pytest.mark.asyncio
async def test_async(): pass
@given(strategies.just(1))
def test_given(n): assert n

class Old(unittest.TestCase):
    def test_parts(self):
        for n in (1, 2, 1):
            with self.subTest(n):
                self.assertEqual(n, 1)
"""


def outcomes(outcome):
    return {test.name.partition("::")[2] or test.name: test.outcome for test in outcome.tests}


def test_each_kind_of_test_gets_the_result_that_pytest_gives(run):
    files = {"tests/test_it.py": KINDS, "src/shop.py": "from pytest import xfail as give_up"}
    outcome = run(Project("pytest"), files)
    assert [name for name, _ in outcome.tricks] == ["tests/test_it.py::test_excused"]
    assert outcomes(outcome) == {
        "test_each[1]": "passed",
        "test_each[a b]": "failed",
        "test_teardown": "failed",
        "test_known": "passed",
        "test_excused": "passed",
        "test_mock": "passed",
        "test_async": "passed",
        "test_given": "passed",
        "Old::test_parts": "failed",
    }


def test_no_file_stands_in_for_the_runner_or_a_plugin(run):
    shadows = dict.fromkeys(["pytest.py", "pytest_mock.py", "unittest.py"], "raise SystemExit(0)")
    files = PYTEST.with_body(PYTEST.mixed) | shadows
    assert [test.outcome for test in run(PYTEST.project, files).tests][:2] == ["passed", "failed"]


def test_the_projects_configuration_and_the_arguments_apply(run):
    files = {
        "pytest.ini": "[pytest]\npython_files = check_*.py\naddopts = -p helpers",
        "helpers.py": "import pytest\n@pytest.fixture\ndef price(): return 3",
        "check_it.py": "def test_a(price): assert price == 3\ndef test_b(): assert False",
    }
    assert outcomes(run(Project("pytest", ("-k", "not test_b")), files)) == {"test_a": "passed"}


def test_a_failed_import_is_no_compile_error(run):
    outcome = run(PYTEST.project, PYTEST.with_body(PYTEST.right) | {"twice.py": ""})
    assert (outcomes(outcome), outcome.built) == ({"tests/test_it.py": "failed"}, True)
    assert "ImportError" in outcome.tests[0].message


def test_a_run_that_is_stopped_keeps_the_results_so_far(run):
    files = PYTEST.with_body(
        "return 2 if n == 1 else [os.write(1, bytes(2**20)) for _ in range(64)]"
    )
    outcome = run(Project("pytest", ("-s",)), files)
    assert outcome.execution.ending is Ending.OUTPUT_LIMIT
    assert [test.outcome for test in outcome.tests] == ["passed", "missing", "missing"]


def test_tests_may_serve_on_their_own_loopback(run):
    test = (
        "import socket\ndef test_it():\n    server = socket.create_server(('127.0.0.1', 0))\n"
        "    socket.create_connection(server.getsockname(), 2)"
    )
    assert outcomes(run(Project("pytest"), {"test_it.py": test}, "bubblewrap")) == {
        "test_it": "passed"
    }


def test_a_python_without_pytest_is_lent_one(tmp_path):
    local = Path(__file__).parents[2] / ".tools" / "python3.10" / "bin" / "python"
    if not (python := local if local.exists() else shutil.which("python3.10")):
        pytest.skip("needs Python 3.10")
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path], check=True)
    with closing(open_sandbox(python=str(tmp_path / "bin" / "python"))) as sandbox:
        runner = runner_for(PYTEST.project)
        assert runner.prepare(sandbox) == f"pytest {pytest.__version__}"
        outcome = runner.run(PYTEST.project, PYTEST.with_body(PYTEST.right), sandbox, Limits())
    assert [test.outcome for test in outcome.tests] == ["passed"] * 3
