"""One cache with one limit, from which nothing goes that is in use or cannot be had again."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import proctor as command

from proctor._cache import blobs

PUT = """
import sys
from proctor._cache import blobs
print(blobs.put([sys.argv[1].encode() * 2**20]), flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def added(letter):
    """A blob of 1 MB, from a process that has ended."""
    return subprocess.check_output([sys.executable, "-c", PUT, letter], input=b"").decode().strip()


def shown(*flags):
    return json.loads(command("cache", "--json", *flags).stdout)


def test_it_keeps_to_its_limit_from_then_on():
    first, second, third = map(added, "abc")
    added("a")
    assert shown()["kinds"]["blobs"] == {"bytes": 3 << 20, "entries": 3, "held": {}}
    assert shown("--max-size", 2.5 / 1024)["freed_bytes"] == 1 << 20
    assert list(map(blobs.has, (first, second, third))) == [True, False, True]
    fourth = added("d")
    assert list(map(blobs.has, (first, third, fourth))) == [True, False, True]
    assert "--max-size must be" in command("cache", "--max-size", -1, status=2).stderr


def test_clearing_leaves_what_is_in_use_and_what_an_earlier_release_stored():
    unused, earlier = added("a"), hashlib.sha256(b"old").hexdigest()
    blobs.path_of(earlier).write_bytes(b"old")
    line = [sys.executable, "-c", PUT, "b"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as user:
        in_use = user.stdout.readline().strip()
        assert "1.0 MB in use" in command("cache", "--clear").stdout
        assert list(map(blobs.has, (unused, in_use, earlier))) == [False, True, True]
    assert shown("--clear")["held"] == {"kept for earlier runs": 3}


def test_a_run_is_graded_again_after_a_clearing(tmp_path, samples):
    cases = [{"input": "x" * 2**21, "output": str(2**21)}]
    (tmp_path / "s.json").write_text(
        json.dumps([{"name": "t", "prompt": "p", "language": "python", "cases": cases}])
    )
    command("grade", "s.json", samples(("t", "print(len(input()))")), "--out", "run")
    assert shown("--clear")["bytes"] == 0
    assert "100.0%" in command("regrade", "run").stdout


CHECK_OUT = """
import sys
from proctor._trees.checkouts import checkout
from proctor._trees.trees import tree_of
with checkout(tree_of({"shop.py": b"secret"}), None) as layer:
    print(layer.parent, flush=True)
    sys.stdin.read()
"""


def test_the_checkout_of_a_killed_process_is_removed_and_that_of_a_live_one_stays(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    (unrelated := temporary / "proctor-notes").mkdir()
    line, env = [sys.executable, "-c", CHECK_OUT], os.environ | {"TMPDIR": str(temporary)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": env}
    with subprocess.Popen(line, **pipes) as killed, subprocess.Popen(line, **pipes) as live:
        left, used = (Path(each.stdout.readline().strip()) for each in (killed, live))
        killed.kill()
        killed.wait()
        for folder in (left, used, unrelated):
            os.utime(folder, (0, 0))
        subprocess.check_output(line, input=b"", env=env)
        assert {*temporary.iterdir()} == {used, unrelated}
    assert [*temporary.iterdir()] == [unrelated]
