"""A task of three keys: `repo`, `fix` and `environment: project`."""

import json
import os
import signal
import subprocess
import time
import uuid

import psutil
import pytest
from command_line import PROCTOR
from command_line import proctor as command
from programs import need
from repositories import PACKAGE, PACKAGE_FIX, commit, git

import proctor
from proctor._trees.trees import read_tree

SOURCE = {"shop.py": "def total(): return 1\n"}
MENDED = {"shop.py": "def total(): return 2\n"}
TEST = "from shop import total\ndef test_total(): assert total() == 2\n"
TOTAL = {"tests/test_total.py": TEST}


@pytest.fixture
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(before, after, **keys):
        commit(tmp_path / "shop", before)
        task = {"name": "t", "prompt": "Mend it.", "repo": "shop", "runner": "pytest"}
        task |= {"fix": commit(tmp_path / "shop", after), **keys}
        (tmp_path / "suite.json").write_text(json.dumps({"tests": [task]}))
        return "suite.json"

    return write


def grades(suite, *answers, **options):
    """Of the reference, and then of these."""
    [task] = proctor.load_suite(suite).tasks
    samples = [{"patch": task.reference}, *({"reply": each} for each in answers)]
    with proctor.Grader(workers=1, quiet=True, **options) as grader:
        return grader.grade(suite, [{"task_id": "t", **each} for each in samples])


def test_a_fix_is_parted_into_tests_and_source(suite):
    before = SOURCE | {"tests/test_old.py": "def test_old(): assert False\n", "contest.py": ""}
    after = MENDED | TOTAL | {"tests/test_old.py": None, "contest.py": "x = 1\n"}
    file = suite(before, after | {"tests/data/a.json": "{}"})
    [task] = proctor.load_suite(file).tasks
    assert set(read_tree(task.project.hidden)) == {"tests/test_total.py", "tests/data/a.json"}
    assert "contest.py" in task.reference
    assert "tests/" not in task.reference
    assert task.date == "2025-06-10"
    right, idle = grades(file, "shop.py\n```python\ndef total(): return 1  # seen\n```")
    assert (right.passed, [test.name for test in right.tests]) == (
        True,
        [f"{next(iter(TOTAL))}::test_total"],
    )
    assert (idle.verdict, idle.score) == ("wrong_answer", 0)


def test_a_large_suite_is_narrowed_to_what_the_fix_touches(suite):
    others = {f"tests/test_{name}.py": "def test_it(): pass\n" for name in ("shop", *range(60))}
    [grade] = grades(suite(SOURCE | others, MENDED | TOTAL))
    files = {test.name.partition("::")[0] for test in grade.tests}
    assert grade.passed
    assert files == {"tests/test_shop.py", "tests/test_total.py"}


def test_a_clone_in_the_data_folder_stands_in_for_a_url(suite, tmp_path, monkeypatch):
    file = suite(SOURCE, MENDED | TOTAL, repo="https://example.invalid/acme/shop.git")
    assert "proctor prepare suite.json" in command("validate", file, status=2).stderr
    git(tmp_path, "clone", "--quiet", "--bare", "shop", "data/acme__shop")
    monkeypatch.setenv("PROCTOR_DATA", "data")
    command("validate", file)


def test_a_shallow_clone_is_named_as_the_cause(suite, tmp_path):
    file = suite(SOURCE, MENDED | TOTAL, repo="shallow")
    git(tmp_path, "clone", "--quiet", "--depth=1", (tmp_path / "shop").as_uri(), "shallow")
    assert "git fetch --unshallow" in command("validate", file, status=2).stderr


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("import leftpad", "It needs leftpad"),
        ("raise OSError('Network is unreachable')", "A test needs the network"),
        ("import importlib.metadata as m; m.version('shop')", "environment: project"),
    ],
)
def test_a_broken_task_explains_itself_once(suite, line, advice):
    file = suite(SOURCE, MENDED | {"tests/test_total.py": f"{line}\n{TEST}"})
    done = command("validate", file, status=1)
    assert (done.stdout + done.stderr).count(advice) == 1
    assert "| ERROR tests/test_total.py" in done.stdout + done.stderr


def test_must_pass_leaves_an_old_failure_out_of_a_folder_unless_it_names_it(suite):
    stale = {"tests/test_old.py": "def test_stale(): assert False\n"}
    [grade] = grades(suite(SOURCE | stale, MENDED | TOTAL, must_pass=["tests/"]))
    assert grade.passed, grade.message
    [grade] = grades(suite(SOURCE, MENDED, must_pass=["tests/", "test_stale"]))
    assert grade.broken_task


def test_pytest_starts_with_no_module_of_proctors_guards(suite):
    test = f"{TEST}def test_modules(): import sys; assert 'unittest.mock' not in sys.modules\n"
    file = suite(SOURCE, MENDED | {"tests/test_total.py": test}, environment={"pip": ["pytest"]})
    [grade] = grades(file, prepare=True)
    assert grade.passed, grade.message


def test_a_package_is_installed_with_its_dependencies_of_that_time(suite):
    file = suite(PACKAGE, PACKAGE_FIX, environment="project")
    [prepared] = proctor.prepare(file, quiet=True)
    assert {"six==1.17.0", "pytest==8.4.1"} <= set(prepared.versions)
    assert [grades(file, sandbox=each)[0].passed for each in ("auto", "landlock")] == [True, True]


def test_a_package_with_no_release_from_that_time_is_still_installed(suite, tmp_path):
    # Its early releases were removed from PyPI, and came back under dates in 2022.
    files = SOURCE | {"requirements.txt": "atomicwrites>=1.0\nsix\n"}
    commit(tmp_path / "old", files)
    fix = commit(tmp_path / "old", MENDED | TOTAL, date="2019-07-10T12:00:00Z")
    file = suite(
        SOURCE, MENDED, repo="old", fix=fix, environment={"project": True, "python": "3.9"}
    )
    versions = [each for ready in proctor.prepare(file, quiet=True) for each in ready.versions]
    assert {"atomicwrites==1.4.0", "six==1.12.0"} <= set(versions)


def test_an_answer_may_keep_the_dependency_and_the_build_that_the_fix_dropped(suite):
    source = "src/shop/__init__.py"
    manifest = (
        '[build-system]\nrequires = ["flit_core<4"]\nbuild-backend = "flit_core.buildapi"\n'
        '[project]\nname = "shop"\nversion = "1.4"\ndescription = "A shop"\n'
    )
    fix = {"pyproject.toml": manifest, source: PACKAGE_FIX[source].replace("import six", "")}
    file = suite(PACKAGE, PACKAGE_FIX | fix, environment="project")
    _, grade = grades(file, f"{source}\n```python\n{PACKAGE_FIX[source]}```", prepare=True)
    assert grade.passed, grade.message


def test_an_answer_may_keep_the_npm_package_that_the_fix_dropped(suite):
    need("npm")
    source = "exports.total = () => require('is-number')(1) + 0;\n"
    test = "require('node:test')('total', () => require('assert').equal(require('..').total(), 2));"
    before = {"package.json": '{"dependencies": {"is-number": "7"}}', "index.js": source}
    after = {"package.json": "{}", "index.js": "exports.total = () => 2;\n", "test/a.test.js": test}
    file = suite(before, after, environment="project", runner="node")
    _, grade = grades(file, f"index.js\n```js\n{source.replace('+ 0', '+ 1')}```", prepare=True)
    assert grade.passed, grade.message


def test_node_projects_share_an_environment_or_else_its_files(suite):
    need("npm")
    folders = []
    for at, keys in enumerate([{}, {"scripts": {"lint": "true"}}, {"name": "other"}]):
        manifest = json.dumps({"devDependencies": {"is-number": "7"}, **keys})
        before, after = {"package.json": manifest, "index.js": "0"}, {"index.js": f"{at + 1}"}
        file = suite(before, after, environment="project", runner="node")
        folders += [each.folder for each in proctor.prepare(file, quiet=True)]
    assert folders[0] == folders[1] != folders[2]
    one, other = (each / "project/node_modules/is-number/index.js" for each in folders[1:])
    assert one.samefile(other)


@pytest.mark.parametrize("version", ["3.6", "3.8"])
def test_a_task_names_its_python(suite, version):
    test = f"{TEST}def test_python(): import sys; assert sys.version.startswith('{version}.')\n"
    environment = {"python": version, "pip": ["pytest"]}
    file = suite(SOURCE, MENDED | {"tests/test_total.py": test}, environment=environment)
    [grade] = grades(file, prepare=True)
    assert (grade.passed, len(grade.tests)) == (True, 2), grade.message


def test_django_runs_with_the_settings_that_the_project_has(suite):
    test = (
        "from django.contrib.auth.models import Group\nfrom django.test import TestCase\n"
        "from shop import total\nclass T(TestCase):\n    def test_total(self):\n"
        "        Group.objects.create(name='a')\n"
        "        self.assertEqual(Group.objects.count() + 1, total())\n"
    )
    settings = (
        "INSTALLED_APPS = ['django.contrib.contenttypes', 'django.contrib.auth']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n"
    )
    before = SOURCE | {"tests/__init__.py": "", "tests/settings.py": settings}
    keys = {"runner": "django", "environment": {"pip": ["django"]}}
    file = suite(before, MENDED | {"tests/test_total.py": test}, **keys)
    right, wrong = grades(file, "shop.py\n```python\ndef total(): return 3\n```", prepare=True)
    assert [test.name for test in right.tests] == ["tests.test_total.T.test_total"]
    assert (right.passed, wrong.verdict) == (True, "wrong_answer")


@pytest.mark.parametrize(
    ("runner", "files", "source", "test"),
    [
        (
            "go",
            {"go.mod": "module shop\ngo 1.19\n"},
            ("shop.go", "package shop\nfunc Total() int { return %d }\n"),
            (
                "shop_test.go",
                'package shop\nimport "testing"\n'
                "func TestTotal(t *testing.T) { if Total() != 2 { t.Fail() } }\n",
            ),
        ),
        (
            "cargo",
            {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
            ("src/lib.rs", "pub fn total() -> i32 { %d }\n"),
            ("tests/it.rs", "#[test] fn total() { assert_eq!(shop::total(), 2); }\n"),
        ),
    ],
)
def test_a_compiled_project_needs_no_other_key(suite, runner, files, source, test):
    need(runner)
    before, after = ({source[0]: source[1] % number} for number in (1, 2))
    file = suite(files | before, after | dict([test]), runner=runner, environment="project")
    [grade] = grades(file, prepare=True)
    assert grade.passed, grade.message


def test_an_interrupted_prepare_leaves_nothing_running(suite, tmp_path):
    need("node")
    mark = f"30.{uuid.uuid4().int % 10**9}"
    (tmp_path / "npm").write_text(f"#!/bin/sh\ntrap '' INT TERM\nsleep {mark} &\nwait\n")
    (tmp_path / "npm").chmod(0o755)
    after = {"a.js": "2", "a.test.js": ""}
    file = suite({"package.json": "{}", "a.js": "1"}, after, runner="node", environment="project")
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}

    def sleepers():
        return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]

    with subprocess.Popen([*PROCTOR, "prepare", file], env=env) as process:
        while not sleepers():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert not psutil.wait_procs(sleepers(), timeout=5)[1]
