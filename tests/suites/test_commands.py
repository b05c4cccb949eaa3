import json
import subprocess
import sys
from pathlib import Path

import proctor
from proctor._tasks.benchmarks.catalogue import SUITES


def command(*arguments, cwd=None):
    program = Path(sys.executable).with_name("proctor")
    return subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True)


def test_init_writes_a_suite_that_validates_and_never_overwrites(tmp_path):
    assert command("init", cwd=tmp_path).returncode == 0
    result = proctor.validate(tmp_path / "tests.yaml", quiet=True)
    assert (result.ok, len(result.trials)) == (True, 6)
    (tmp_path / "tests.yaml").write_text("mine")
    again = command("init", cwd=tmp_path)
    assert (again.returncode, (tmp_path / "tests.yaml").read_text()) == (2, "mine")
    assert "already exists" in again.stderr


def test_suites_lists_every_name_and_where_its_file_is(data):
    rows = {row["name"]: row for row in json.loads(command("suites", "--json").stdout)}
    assert rows.keys() == SUITES.keys()
    assert (rows["mbpp-mini"]["status"], rows["mbpp"]["status"]) == ("bundled", "on disk")
    table = command("suites").stdout
    assert all(name in table for name in SUITES)


def test_the_help_groups_the_flags():
    said = command("run", "--help").stdout
    order = [
        "The model:",
        "--seed",
        "Which tasks:",
        "--tag",
        "Running",
        "--ray",
        "Results:",
        "--out",
    ]
    assert sorted(order, key=said.index) == order
