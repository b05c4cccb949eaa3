"""With default settings, no secret leaves the machine and nothing that was paid for is lost."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import proctor as command
from command_line import rows
from conversations import asked
from programs import need
from scripted_server import Refusal, ScriptedServer

import proctor

FIX = "a.py\n```\nx = 2\n```"
PATCH = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
PROJECT = {
    "prompt": "Make x 2.",
    "runner": "pytest",
    "hidden": {"test_a.py": "from a import x\ndef test(): assert x == 2"},
}


def lay_out(folder, files):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def committed(folder):
    need("git")
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for line in (("init", "-q"), ("add", "."), (*who, "commit", "-qm", "Start")):
        subprocess.run(["git", "-C", folder, *line], check=True)


def suite_of(*tasks):
    Path("suite.json").write_text(json.dumps({"tests": tasks}))
    return "suite.json"


def all_that_is_shared(run):
    texts = [command("export", run, "--format", form).stdout for form in ("jsonl", "baseline")]
    files = [*Path(run).rglob("*"), proctor.report(run, out="report.html")]
    return "".join(
        [*texts, *(path.read_bytes().decode("latin-1") for path in files if path.is_file())]
    )


@pytest.mark.parametrize("in_git", [False, True])
def test_ignored_files_and_credentials_stay_at_home(in_git):
    need("git")
    lay_out(
        "shop",
        {
            "a.py": "x = 1\n",
            ".gitignore": "notes/\n*.log\n!kept.log\n",
            "kept.log": "KEPT",
            "fix.patch": PATCH,
        },
    )
    if in_git:
        committed("shop")
    private = (
        "notes/plan.txt",
        "deep/debug.log",
        ".env.local",
        ".ssh/id_ed25519",
        "deploy.pem",
        ".npmrc",
    )
    lay_out("shop", dict.fromkeys(private, "CANARY"))
    suite = suite_of(PROJECT | {"files": "shop", "reference": "shop/fix.patch"})
    run, [request] = asked(suite, lambda _: FIX)
    assert run.metrics["pass_at_1"] == 1
    assert "KEPT" in request.prompt
    assert "+x = 2" not in request.prompt
    assert "CANARY" not in request.prompt + all_that_is_shared("run")
    said = " ".join(proctor.load_suite(suite).warnings)
    assert all(name in said for name in ("notes", "deep", ".env.local", "id_ed25519", "fix.patch"))


def test_a_commits_credentials_serve_its_tests_and_nobody_else():
    lay_out("shop", {"a.py": "x = 1\n", ".env": "TOKEN=CANARY-0123456789"})
    committed("shop")
    hidden = {
        "test_a.py": "from a import x\ndef test(): assert (x, len(open('.env').read())) == (2, 23)"
    }
    run, [request] = asked(suite_of(PROJECT | {"repo": "shop", "hidden": hidden}), lambda _: FIX)
    assert run.metrics["pass_at_1"] == 1
    assert "CANARY" not in request.prompt + all_that_is_shared("run")


def test_a_secret_field_is_sent_and_kept_nowhere(suite, right):
    def script(request):
        return (
            Refusal(400, "CANARY-1 is no good here")
            if "Return 3" in request.prompt
            else right(request)
        )

    param = {
        "vendor_token": "CANARY-1",
        "extra": {"apiKey": "CANARY-2"},
        "user": "PRIVATE 3",
        "top_k": 20,
    }
    run, requests = asked(suite, script, param=param, concurrency=1)
    assert requests[0].body["vendor_token"] == "CANARY-1"
    assert "CANARY" not in all_that_is_shared("run")
    baseline = command("export", "run", "--format", "baseline").stdout
    assert "PRIVATE" not in json.dumps(run.envelope) + Path("report.html").read_text() + baseline
    assert run.envelope["driver_options"]["sampling"]["param"]["top_k"] == 20
    assert len(asked(suite, right, param=param)[1]) == 1


def test_nothing_names_the_machine(samples, monkeypatch):
    from proctor._results.attest import machine

    monkeypatch.setattr(machine, "_read", lambda path: "CANARY" * (path.name == "product_uuid"))
    tests = "def check(f):\n    import random\n    assert random and f() == 1\ncheck(f)"
    suite = suite_of(
        {"name": "a", "prompt": "f", "tests": tests},
        {"name": "b", "prompt": "Print.", "language": "python", "expected": "1"},
    )
    proctor.grade(suite, samples(("a", "f = int"), ("b", "import json; json.loads('')")), out="run")
    shared = all_that_is_shared("run")
    assert "CANARY" not in shared
    assert f"{sys.base_prefix}/lib" not in shared or sys.base_prefix.startswith("/usr")


def test_a_judge_is_paid_once_and_never_overruled(samples):
    need("node")
    suite = suite_of(
        {"name": "a", "prompt": "Print.", "language": "python", "rubric": "Prints a poem."},
        {"name": "b", "prompt": "Print.", "language": "javascript", "expected": "1"},
    )
    file = samples(("a", "print(1)"), ("b", "console.log(1)"))
    with ScriptedServer(lambda _: '{"score": 5, "reason": "No poem."}') as server:
        judge = {"judge": "j", "judge_base_url": server.url, "out": "run", "quiet": True}
        proctor.grade(suite, file, limit=1, **judge)
        for again in (
            lambda: proctor.regrade("run"),
            lambda: proctor.grade(suite, file, **judge),
            lambda: proctor.grade(suite, file, **judge, timeout=3),
            lambda: proctor.grade(suite, file, out="run"),
        ):
            assert "No poem" in again().samples[0]["message"]
        assert len(server.requests) == 1
        proctor.regrade("run", judge="j", judge_base_url=server.url)
        assert len(server.requests) == 2


def test_regrade_keeps_fail_fast(samples):
    cases = [{"input": "", "output": text} for text in "21"]
    suite = suite_of({"name": "a", "prompt": "Print.", "language": "python", "cases": cases})
    proctor.grade(suite, samples(("a", "print(1)")), out="run", fail_fast=True)
    command("regrade", "run")
    assert rows("run")[0]["score"] == 0
    command("regrade", "run", "--no-fail-fast")
    assert rows("run")[0]["score"] == 50


@pytest.mark.parametrize("source", ["files", "repo"])
def test_a_run_outlives_the_cache(source, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    lay_out("shop", {"a.py": "x = 1\n", "logo.png": b"\x89\0"})
    committed("shop")
    _, [request] = asked(suite_of(PROJECT | {source: "shop"}), lambda _: FIX)
    shutil.rmtree("cache")
    if source == "files":
        shutil.rmtree("shop")
    assert rows("run")[0]["prompt"] == request.prompt
    assert "100.0%" in command("regrade", "run").stdout


def test_bare_proctor_asks_no_model():
    Path("tests.yaml").write_text("tests: [{prompt: Hello}]")
    with ScriptedServer(lambda _: "Hi") as server:
        env = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
        assert "Usage: proctor" in command(env=env).stdout
        command("--json", env=env, status=2)
    assert not server.requests
