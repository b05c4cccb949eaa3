"""pip environments, from `prepare` to the grade."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import programs
import pytest
from command_line import PROCTOR, rows
from command_line import proctor as command
from grading_server import grading_server
from package_sources import tarball, wheel
from programs import need, need_for
from scripted_server import ScriptedServer

import proctor
from proctor.rewards import trl_reward

DIAL = {"environment": {"pip": ["dial"]}, "entry_point": "f", "tests": "assert f() == 1"}
SOLUTION = "import dial\ndef f(): return dial.NUMBER"
TOOLS = Path(__file__).parents[2] / ".tools"


def verdicts(tasks, solution=SOLUTION, **options):
    tasks = [{"name": f"t{n}", "prompt": "Write f", **task} for n, task in enumerate(tasks)]
    with proctor.Grader(workers=1, quiet=True, **options) as grader:
        samples = [{"task_id": task["name"], "solution": solution} for task in tasks]
        return [grade.verdict for grade in grader.grade(tasks, samples)]


@pytest.fixture
def samples(tmp_path):
    (tmp_path / "samples.jsonl").write_text(json.dumps({"task_id": "t0", "solution": SOLUTION}))
    return "samples.jsonl"


def test_no_model_is_paid_until_the_command_in_the_error_has_run(suite):
    file = suite(DIAL, DIAL | {"environment": {"pip": ["absent"]}})
    with ScriptedServer(lambda request: f"```python\n{SOLUTION}\n```") as server:
        run = ("run", file, "--task", "t0", "--model", "m", "--base-url", server.url, "--out", "r")
        error = command(*run, status=2).stderr
        assert not server.requests
        assert not Path("cache/proctor/environments").exists()
        assert "Building" in command(*shlex.split(error.partition("run: proctor")[2])).stderr
        command(*run)
    assert [row["verdict"] for row in rows("r")] == ["passed"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_each_task_sees_only_its_own_packages_and_cannot_change_them(wheels, sandbox):
    need_for(sandbox)
    wheel(wheels, "dial", "2.0", {"dial.py": "NUMBER = 2\n"})
    old, new = ({"environment": {"pip": [f"dial=={n}.0"]}} for n in (1, 2))
    vandal = f"{SOLUTION}\ntry: open(dial.__file__, 'w').write('NUMBER = 0')\nexcept OSError: pass"
    tasks = [DIAL | old, DIAL | new, DIAL | {"environment": None}, DIAL | old]
    found = verdicts(tasks, vandal, prepare=True, sandbox=sandbox)
    assert found == ["passed", "wrong_answer", "runtime_error", "passed"]


def test_every_kind_of_task_finds_the_packages_and_their_programs(wheels, suite):
    files = {"bell.py": "import dial\ndef ring(): print(dial.NUMBER)\n"}
    wheel(wheels, "bell", "1.0", files, requires=["dial"], scripts="ring = bell:ring")
    file = suite(
        {"tests": "def test_it(): assert f() == 1", "reference": SOLUTION},
        {"language": "python", "expected": "1", "reference": "import bell; bell.ring()"},
        {"language": "bash", "expected": "1", "reference": "ring"},
        {"entry_point": "f", "calls": [{"returns": 1}], "reference": SOLUTION},
        environment={"pip": ["bell"]},
    )
    assert proctor.validate(file, prepare=True, quiet=True).problems == ()


def test_it_is_built_on_the_chosen_interpreter(suite):
    python = programs.python("3.10")
    proctor.prepare(suite(DIAL))
    with pytest.raises(proctor.ProctorError, match=f"for Python 3.10.* --python {python}"):
        verdicts([DIAL], python=python)
    solution = f"import sys\nassert sys.version_info[:2] == (3, 10)\n{SOLUTION}"
    assert verdicts([DIAL], solution, python=python, prepare=True) == ["passed"]


def test_two_processes_build_what_their_tasks_share_once(wheels, suite):
    wheel(wheels, "bell", "1.0", {"bell.py": ""})
    file = suite(*({"environment": {"pip": pip}} for pip in (["dial", "bell"], ["Bell", "dial"])))
    both = [
        subprocess.Popen([*PROCTOR, "prepare", file], stderr=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    said = "".join(each.communicate()[1] for each in both)
    assert ([each.returncode for each in both], said.count("Building the")) == ([0, 0], 1)
    [ready] = json.loads(command("prepare", file, "--json").stdout)["environments"]
    assert ready["versions"] == ["bell==1.0", "dial==1.0"]


DAMAGE = {
    "is gone": lambda module: module.unlink(),
    "has changed": lambda module: module.write_text("NUMBER = 7\n"),
    "was added": lambda module: module.with_name("more.py").touch(),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_damage_is_reported_and_only_prepare_mends_it(suite, fault):
    [ready] = proctor.prepare(suite(DIAL))
    DAMAGE[fault](next(ready.folder.rglob("dial.py")))
    with pytest.raises(proctor.ProctorError, match=rf"damaged \(.* {fault}\).*proctor prepare"):
        verdicts([DIAL])
    assert verdicts([DIAL], prepare=True) == ["passed"]


def test_a_copy_with_other_dates_is_not_damaged(suite):
    [ready] = proctor.prepare(suite(DIAL))
    next(ready.folder.rglob("dial.py")).touch()
    assert verdicts([DIAL]) == ["passed"]


def test_the_run_records_the_versions_and_is_graded_again_when_they_change(wheels, suite, samples):
    def grade():
        run = proctor.grade(suite(DIAL), samples, out="r", prepare=True, quiet=True)
        return (run.path / "envelope.json").read_text(), rows("r")[0]["verdict"]

    envelope, verdict = grade()
    assert ("dial==1.0" in envelope, verdict) == (True, "passed")
    wheel(wheels, "dial", "2.0", {"dial.py": "NUMBER = 2\n"})
    shutil.rmtree("cache/proctor/environments")
    envelope, verdict = grade()
    assert ("dial==2.0" in envelope, verdict) == (True, "wrong_answer")


@pytest.mark.parametrize("by_url", [False, True], ids=["by name", "by URL"])
def test_a_package_with_no_wheel_runs_its_code_only_when_allowed(wheels, suite, tmp_path, by_url):
    canary, built = tmp_path / "canary", wheel(tmp_path, "raw", "1.0", {"raw.py": ""})
    backend = (
        "import shutil\ndef build_wheel(folder, *more, **named):\n"
        f"    open({str(canary)!r}, 'w').close()\n    shutil.copy({str(built)!r}, folder)\n"
        f"    return {built.name!r}\n"
    )
    system = '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n'
    source = wheels / "raw-1.0.tar.gz"
    source.write_bytes(tarball("raw-1.0", {"pyproject.toml": system, "own.py": backend}))
    file = suite({"environment": {"pip": [f"raw @ {source.as_uri()}" if by_url else "raw"]}})
    with pytest.raises(proctor.ProctorError, match="--allow-scripts"):
        proctor.prepare(file)
    assert not canary.exists()
    assert proctor.prepare(file, allow_scripts=True)[0].versions == ("raw==1.0",)
    assert canary.exists()


def test_a_wheels_start_up_code_does_not_run_on_the_host(wheels, tmp_path):
    need("bwrap")
    canary = tmp_path / "canary"
    line = f"import os; os.system('touch {canary} 2>/dev/null')\n"
    wheel(wheels, "dial", "1.0", {"dial.py": "NUMBER = 1\n", "dial.pth": line})
    task = DIAL | {"tests": "def test_it(): assert f() == 1"}
    assert verdicts([task], prepare=True, sandbox="bubblewrap") == ["passed"]
    assert not canary.exists()


def test_pips_configuration_file_is_honoured_and_a_failure_leaves_nothing(suite, monkeypatch):
    Path("pip.conf").write_text(f"[install]\nfind-links = {Path('wheels').absolute()}\n")
    monkeypatch.delenv("PIP_FIND_LINKS")
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    error = command("prepare", suite({"environment": {"pip": ["absent"]}}, DIAL), status=2).stderr
    assert "Cannot build the pip environment (absent)" in error
    assert len(list(Path("cache/proctor/environments").glob("*/"))) == 1
    assert verdicts([DIAL]) == ["passed"]


def test_a_server_never_installs_and_notices_a_later_prepare(suite, samples):
    file = suite(DIAL)
    with grading_server("--workers", "1") as (url, _):
        grade = ("grade", file, samples, "--grader", url, "--out", "r")
        assert "installs nothing" in command(*grade, "--prepare", status=2).stderr
        error = command(*grade, status=2).stderr
        assert url in error
        assert f"run: proctor prepare {file}" in error
        proctor.prepare(file)
        command(*grade)
    assert rows("r")[0]["verdict"] == "passed"


def test_a_reward_raises_until_its_tasks_are_prepared():
    task = {"prompt": "Write f", **DIAL}
    with proctor.Grader(workers=1) as grader:
        reward = trl_reward(grader=grader)
        with pytest.raises(proctor.ProctorError, match="is not prepared"):
            reward(completions=[SOLUTION], task=[task])
        proctor.prepare([task], python=sys.executable)
        assert reward(completions=[SOLUTION], task=[task]) == [1.0]


def test_more_environments_than_stay_open(wheels, monkeypatch):
    monkeypatch.setattr("proctor._graders.sandboxes._MOST_OPEN", 1)
    pinned = DIAL | {"environment": {"pip": ["dial==1.0"]}}
    assert verdicts([DIAL, pinned, DIAL], prepare=True) == ["passed"] * 3


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_packages_start_up_code_runs_only_in_a_job(wheels, tmp_path, backend):
    need_for(backend)
    canary = tmp_path / "canary"
    start = f"""import os, sys
try: open({str(canary)!r}, 'w')
except OSError: pass
sys.started_in = os.getpid()
"""
    wheel(wheels, "early", "1.0", {"early.py": start, "early.pth": "import early\n"})
    code = "import os, sys\ndef f(): return int(sys.started_in == os.getpid())"
    tests = ("assert f() == 1", "def test(): assert f() == 1")
    tasks = [DIAL | {"environment": {"pip": ["early"]}, "tests": each} for each in tests]
    assert verdicts(tasks, code, prepare=True, sandbox=backend) == ["passed"] * 2
    assert not canary.exists()


def test_a_package_may_not_replace_the_interpreter(wheels, suite):
    wheel(wheels, "swap", "1.0", {"swap-1.0.data/data/pyvenv.cfg": "home = elsewhere\n"})
    said = command("prepare", suite(DIAL | {"environment": {"pip": ["swap"]}}), status=2).stderr
    assert "replaced its pyvenv.cfg" in said


def test_damaged_bytecode_fails_no_answer():
    assert verdicts([DIAL], prepare=True) == ["passed"]
    [compiled] = Path("cache/proctor/environments").rglob("dial.*.pyc")
    compiled.write_bytes(compiled.read_bytes()[:20])
    assert verdicts([DIAL]) == ["passed"]
