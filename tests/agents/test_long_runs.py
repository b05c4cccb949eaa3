"""Before, during and after a run of agents: forecasts, limits on cost, resuming and results."""

import json
import subprocess
import threading

import pytest
from agent_projects import MEND, write_suite
from command_line import PROCTOR, proctor, rows
from scripted_server import ScriptedServer
from scripted_turns import following, steps_taken

STEPS = "echo one >> notes.txt", "echo two >> notes.txt; echo $RANDOM", "cat notes.txt", MEND


def test_after_a_kill_no_step_is_paid_for_twice(tmp_path):
    reached, script = threading.Event(), following(*STEPS)

    def held(request):
        if steps_taken(request) == 3 and not reached.is_set():
            reached.set()
            server.stopping.wait(60)
        return script(request)

    with ScriptedServer(held) as server:
        command = ["run", write_suite(tmp_path), "--model=m", "--base-url", server.url]
        command += ["--agent=basic", "--price=1,0", "--out", tmp_path / "run"]
        with subprocess.Popen([*PROCTOR, *command], stderr=subprocess.DEVNULL) as process:
            assert reached.wait(60)
            process.kill()
        assert [row["verdict"] for row in rows(tmp_path / "run")] == ["model_error"]
        done = proctor(*command)
    assert list(map(steps_taken, server.requests)) == [0, 1, 2, 3, 3, 4]
    assert server.requests[3].body == server.requests[4].body
    [row] = rows(tmp_path / "run")
    assert (row["passed"], row["steps"], row["cost_usd"]) == (True, 5, pytest.approx(0.005))
    assert "+one\n+two\ndiff" in row["reply"]
    assert "1 of 1 done, 1 passed, $0.0050 spent, 0:00:00 left" in done.stderr
    proctor("regrade", tmp_path / "run")
    assert "regrade    ok" in proctor("verify", tmp_path / "run", "--regrade", status=1).stdout
    assert rows(tmp_path / "run")[0]["passed"]


def test_the_cost_limit_holds_across_agents_and_the_run_resumes(attempt, tmp_path):
    options = {"suite": write_suite(tmp_path, 6), "price": (1, 0), "concurrency": 6}
    run, first = attempt(following(*STEPS), max_cost=0.0095, **options)
    assert len(first) == 10
    assert run.metrics["cost_usd"] == pytest.approx(0.01)
    assert "pass_at_1" not in run.metrics or run.metrics["pass_at_1"] == 1
    run, rest = attempt(following(*STEPS), **options)
    assert (len(rest), run.metrics["n_passed"]) == (20, 6)


def test_a_dry_run_asks_nothing_and_needs_no_key(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    suite = write_suite(tmp_path, 2, environment={"pip": ["absent-canary"]})
    command = "run", suite, "--model=openai/gpt-4o", "--dry-run", "-n3"
    [plain] = json.loads(proctor(*command, "--json", cwd=tmp_path).stdout)["forecasts"]
    assert (plain["tasks"], plain["n_samples"]) == (["tax", "tax1"], 6)
    assert "absent-canary" in plain["not_prepared"][0]
    assert 0 < plain["cost_low_usd"] < plain["cost_high_usd"] < 1
    limits = "--agent=basic", "--max-sample-cost=0.5"
    [agent] = json.loads(proctor(*command, *limits, "--json").stdout)["forecasts"]
    assert 3 <= agent["cost_high_usd"] < 4
    assert "a single one may cost about $0.04" in proctor(*command, "--max-cost=0.01").stdout
    assert list(tmp_path.iterdir()) == [suite]


def test_results_have_the_steps_and_the_cost(attempt, tmp_path):
    attempt(following(*STEPS), price=(1, 0))
    shown = proctor("show", "run", "tax").stdout
    assert shown.index("+    return sum(cents) * 6") < shown.index("$ cat notes.txt\n")
    assert "Step 3: output\none\ntwo\n" in shown

    [trajectory] = map(json.loads, proctor("export", "run", "--format=atif").stdout.splitlines())
    prompt, first, *_, last = trajectory["steps"]
    assert [step["step_id"] for step in trajectory["steps"]] == [1, 2, 3, 4, 5, 6]
    assert (prompt["source"], last["message"]) == ("user", "Done.")
    assert first["tool_calls"][0]["arguments"] == {"command": STEPS[0]}
    assert first["observation"]["results"][0]["source_call_id"] == "call_0_0"
    assert trajectory["final_metrics"]["total_prompt_tokens"] == 5000

    [prediction] = map(
        json.loads, proctor("export", "run", "--format=swe-bench").stdout.splitlines()
    )
    figures = {"cost_usd": "0.25", "tokens_in": 7, "tokens_out": 3, "total_ms": 61_000}
    (tmp_path / "theirs.jsonl").write_text(json.dumps(prediction | figures))
    proctor("grade", "shop.json", "theirs.jsonl", "--out=theirs")
    compared = proctor("compare", "run", "theirs").stdout
    assert "cost $0.0050 ($0.0050 for each solved), 5 steps" in compared
    assert "tokens 7 in, 3 out, cost $0.25 ($0.25 for each solved), 61.0 s" in compared
