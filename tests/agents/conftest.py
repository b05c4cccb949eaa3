import pytest
from agent_projects import write_suite
from scripted_server import ScriptedServer

import proctor


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """Runs an agent on the shop, with a scripted model. Gives the run and the requests."""
    monkeypatch.chdir(tmp_path)

    def run(script, model="m", suite=None, **options):
        options = {"out": "run", "quiet": True} | options
        options |= {} if "agent_command" in options else {"agent": options.get("agent", "basic")}
        with ScriptedServer(script) as server:
            suite = suite or write_suite(tmp_path)
            return proctor.run(suite, model, base_url=server.url, **options), server.requests

    return run
