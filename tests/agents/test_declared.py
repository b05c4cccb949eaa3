"""The declared agents, each installed from its registry into a cache of the test's own."""

import shutil

import pytest
from agent_projects import MEND
from command_line import proctor
from programs import need
from scripted_turns import following

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """It grows past 2 GB, so it does not wait for the last test."""
    yield (folder := tmp_path_factory.mktemp("cache"))
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("agent", "model", "path"),
    [
        ("mini-swe-agent", "m", "/v1/chat/completions"),
        ("mini-swe-agent", "anthropic/m", "/v1/messages"),
        ("codex", "m", "/v1/responses"),
        ("opencode", "m", "/v1/chat/completions"),
        ("opencode", "anthropic/m", "/v1/messages"),
    ],
)
def test_it_mends_a_project(attempt, cache, monkeypatch, agent, model, path):
    if agent != "mini-swe-agent":
        need("npm")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    proctor("prepare", "--agent", agent)
    run, requests = attempt(following(MEND, SUBMIT), model, agent=agent, agent_timeout=200)
    [row] = run.samples
    assert (row["verdict"], row["ended"]) == ("passed", "finished"), row["message"]
    assert (row["steps"], row["tokens_in"]) == (len(requests), 1000 * len(requests))
    assert row["diff"].count("+++ ") == 1
    assert {request.path for request in requests} == {path}
    assert not any("web_search" in tool.get("type", "") for tool in requests[0].body["tools"])
