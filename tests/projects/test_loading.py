import json
import os
import shutil
import subprocess

import pytest

import proctor
from proctor._cache import blobs
from proctor._core.errors import InputError
from proctor._core.model import Sampling
from proctor._core.project import Project
from proctor._tasks import index
from proctor._tasks.prompt import prompt_sent
from proctor._tasks.rows import tasks_from_rows
from proctor._trees.limits import MOST_FILES
from proctor._trees.trees import read_tree

SHOP = {"shop/cart.py": "TOTAL = 1\n", "shop/tax.py": "RATE = 2\n", "notes.md": "```\nx\n```\n"}
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def load(tmp_path, write):
    def loaded(config=None, **keys):
        test = {"prompt": "Mend it.", "runner": "pytest"} | keys
        test = {key: value for key, value in test.items() if value is not None}
        write({"suite/tests.json": json.dumps({"config": config, "tests": [test]})})
        return proctor.load_suite(tmp_path / "suite" / "tests.json")

    return loaded


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def files_of(suite):
    return {path: data.decode() for path, data in read_tree(suite.tasks[0].files).items()}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@localhost", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "m"]):
        git(folder, *arguments)
    return git(folder, "rev-parse", "HEAD")


@needs_git
@pytest.mark.parametrize("extra", [{}, {"large.txt": "x" * 200_000}])
def test_the_hash_is_that_of_the_files_or_of_the_commit_alone(tmp_path, write, load, extra):
    files = SHOP | extra
    write(under("suite/a", files) | under("elsewhere", files))
    sha = commit(tmp_path / "elsewhere")
    litter = [".git/HEAD", "shop/__pycache__/a.pyc", "node_modules/a", ".env", "env/pyvenv.cfg"]
    write(under("suite/a", dict.fromkeys(litter, "x")) | {"elsewhere/shop/cart.py": "later"})
    (tmp_path / "suite/a/notes.md").chmod(0o700)
    suites = [
        load(files="a"),
        load(files=dict(reversed(files.items()))),
        load(files=json.dumps(files)),
        load({"files": ".\\a\\"}),
        load(repo="../elsewhere", commit=sha),
        load({"repo": str(tmp_path / "elsewhere")}, commit=sha[:8].upper()),
    ]
    assert [files_of(suite) for suite in suites] == [files] * 6
    assert [len({suite.info.hash for suite in same}) for same in (suites[:4], suites[4:])] == [1, 1]
    assert bool(suites[0].tasks[0].files.blob) == bool(extra)
    assert load(files=files | {"a": ""}).info.hash != suites[0].info.hash


def test_a_large_suite_notices_a_changed_folder_and_a_lost_blob(write, load, monkeypatch, tmp_path):
    monkeypatch.setattr(index, "_LARGE_BYTES", 0)
    write({"suite/a/x": "1"})
    load(files="a")
    write({"suite/a/x": "2"})
    assert files_of(proctor.load_suite(tmp_path / "suite/tests.json")) == {"x": "2"}
    blobs.path_of(load(files={"x": "\0"}).tasks[0].files.blob).unlink()
    assert files_of(proctor.load_suite(tmp_path / "suite/tests.json")) == {"x": "\0"}


def test_links_inside_a_folder_become_copies(tmp_path, write, load):
    write({"suite/a/lib/x": "1"})
    (tmp_path / "suite/a/y").symlink_to("lib/x")
    (tmp_path / "suite/a/alias").symlink_to("lib")
    os.mkfifo(tmp_path / "suite/a/pipe")
    assert files_of(load(files="a")) == {"lib/x": "1", "y": "1", "alias/x": "1"}


@pytest.mark.parametrize("key", ["files", "hidden"])
@pytest.mark.parametrize("name", ["../private", "{}/private", ".", "..", ".keys", "link", "a"])
def test_a_suite_reads_nothing_outside_its_folder(tmp_path, write, load, key, name):
    write({"private/canary": "x", "suite/.keys/canary": "x", "suite/a/x": "1"})
    (tmp_path / "suite/link").symlink_to(tmp_path / "private")
    (tmp_path / "suite/a/leak").symlink_to(tmp_path / "private/canary")
    with pytest.raises(InputError, match=r"below the suite's own|with a dot|the link leak"):
        load(**{key: name.format(tmp_path)})


@pytest.mark.parametrize("key", ["files", "hidden", "repo", "reference"])
def test_a_task_in_a_list_reads_nothing(tmp_path, write, monkeypatch, key):
    write({"a.diff/x": "1"})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="only a suite's file"):
        tasks_from_rows([{"prompt": "p", "runner": "pytest", key: "a.diff"}])


@needs_git
def test_only_a_hash_opens_a_repository_outside_the_folder(tmp_path, write, load):
    write(under("outside", SHOP) | under("suite/inside", SHOP))
    sha = commit(tmp_path / "outside")
    commit(tmp_path / "suite/inside")
    git(tmp_path / "outside", "branch", "abcdef0")
    write({"suite/pointer/.git": f"gitdir: {tmp_path}/outside/.git"})
    assert files_of(load(repo="inside")) == SHOP
    assert files_of(load(repo="inside/shop", commit="HEAD")).keys() == {"cart.py", "tax.py"}
    for repo, name in [("../outside", "HEAD"), ("../outside", "abcdef0"), ("pointer", "HEAD")]:
        with pytest.raises(InputError, match=f"write: commit: {sha}"):
            load(repo=repo, commit=name)
    with pytest.raises(InputError, match="has no commit '--output=x'"):
        load(repo="inside", commit="--output=x")


@needs_git
def test_a_commit_is_read_with_no_hook_or_filter(tmp_path, write, load):
    repo, canary = tmp_path / "suite/repo", tmp_path / "canary"
    files = {"a.txt": "$Id$\n", ".gitattributes": "a.txt filter=f ident eol=crlf export-ignore\n"}
    write(under("suite/repo", files) | {"private": "x"})
    (repo / "leak").symlink_to(tmp_path / "private")
    commit(repo)
    write({"suite/repo/.git/hooks/post-checkout": f"#!/bin/sh\ntouch {canary}"})
    (repo / ".git/hooks/post-checkout").chmod(0o755)
    for setting in ("filter.f.smudge", "filter.f.clean", "core.fsmonitor", "core.pager"):
        git(repo, "config", setting, f"touch {canary}")
    assert files_of(load(repo="repo")) == files | {"leak": str(tmp_path / "private")}
    assert not canary.exists()


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"files": "nowhere"}, "'files' cannot be read: .*nowhere: No such file"),
        ({"files": ["a.py"]}, "a mapping of paths to text"),
        ({"files": {"../a": ""}}, "outside the task's folder"),
        ({"files": {"a": "", "./a": ""}}, "there twice"),
        ({"files": {"a": ""}, "hidden": {"a/b": ""}}, "both a file and a folder"),
        ({"files": "a", "hidden": "a/shop"}, "the model would see it"),
        ({"files": "a", "repo": "a"}, "in place of 'files'"),
        ({"files": "a", "show": "*.js"}, "matches none of the files"),
        ({"files": dict.fromkeys(map(str, range(MOST_FILES + 1)), "")}, "limit of 30,000"),
        ({"fix": "abc"}, "needs a 'repo'"),
        ({"commit": "abc"}, "needs a 'repo'"),
        ({"edit": "../*"}, "outside the task's folder"),
        ({"runner": "nose"}, "'pytest', 'unittest'"),
        ({"runner": None, "runer": "pytest"}, "Did you mean 'runner'"),
        ({"hiden": {}}, "Did you mean 'hidden'"),
        ({"command": "make"}, "in place of 'runner'"),
        ({"junit": "a.xml"}, "the report of a 'command'"),
        ({"runner": None, "command": "make", "must_pass": "a"}, "needs 'junit'"),
        ({"runner": None, "command": "make", "runner_args": "a"}, "are for a 'runner'"),
        ({"runner": None, "hidden": {"a": ""}}, "'hidden' is for a project"),
        ({"tests": "assert 1"}, "cannot have 'tests'"),
        ({"reference": "../fix.patch"}, "below the suite's own folder"),
    ],
    ids=range(22),
)
def test_a_fault_is_named(write, load, keys, why):
    write(under("suite/a", SHOP))
    with pytest.raises(InputError, match=f"tests.json, test 1: .*{why}"):
        load(**keys)


def test_a_folder_past_the_limit_is_refused_unread(tmp_path, write, load):
    write({"suite/a/x": ""})
    os.truncate(tmp_path / "suite/a/x", 1 << 40)
    with pytest.raises(InputError, match="limit of 256 MB"):
        load(files="a")


def test_columns_that_were_ignored_still_are(load):
    suite = load(runner=None, expected="1", repo="owner/name", comment="a note", report="x")
    assert suite.tasks[0].files is None
    assert "'comment', 'repo', 'report'" in suite.warnings[0]


def test_config_gives_defaults_that_a_test_sets_aside(load):
    config = {"runner": "PyTest", "runner_args": "-k 'a or b'", "edit": "a, b/", "files": SHOP}
    own = Project("pytest", ("-k", "a or b"), edit=("a", "b"))
    assert load(config, runner=None).tasks[0].project == own
    command = load(config, runner=None, command="make").tasks[0].project
    assert command == Project(command="make", edit=("a", "b"))
    ordinary = load(config, runner=None, expected="1")
    assert (ordinary.tasks[0].project, files_of(ordinary)) == (None, SHOP)


def test_the_prompt_shows_the_chosen_files_and_no_hidden_one(load):
    def prompt(edit_format=None, **keys):
        files = SHOP | {"logo.png": "\0", "test_old.py": "secret"}
        [task] = load(files=files, hidden={"test_old.py": "secret"}, **keys).tasks
        return prompt_sent(task, Sampling(edit_format=edit_format, template="<{prompt}>"))[
            0
        ].content

    whole = prompt()
    assert whole.startswith("<Mend it.")
    assert "shop/cart.py\n```py\nTOTAL = 1\n```" in whole
    assert "notes.md\n````md\n```\nx\n```\n````" in whole
    assert not any(word in whole for word in ("secret", "test_old", "\0", "SEARCH"))
    assert "RATE" not in prompt(edit="shop/cart.py")
    assert "RATE" in prompt(edit="shop/cart.py", show="shop")
    assert "<<<<<<< SEARCH" in prompt("diff")
    assert "+++ b/" in prompt("udiff")
