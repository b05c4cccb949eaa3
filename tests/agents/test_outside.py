"""Other people's agents, behind the gateway."""

import json
import shlex

import pytest
from agent_projects import MEND
from scripted_server import Refusal
from scripted_turns import following

import proctor
from proctor._solvers.agents.screening import screened
from proctor._store import read_record

CLIENT = """
import json, os, subprocess, urllib.error, urllib.request

def ask(path="/chat/completions", **body):
    url = os.environ.get("OPENAI_BASE_URL") or os.environ["ANTHROPIC_BASE_URL"] + "/v1"
    try:
        return urllib.request.urlopen(url + path, json.dumps(body).encode()).read().decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()
"""
LOOP = f"""{CLIENT}
messages = [{{"role": "user", "content": open(os.environ["PROCTOR_PROMPT"]).read()}}]
tools = [{{"type": "function", "function": {{"name": "bash"}}}}]
while True:
    answer = json.loads(ask(model="a-dearer-one", messages=messages, tools=tools))
    messages.append(answer["choices"][0]["message"])
    if not messages[-1].get("tool_calls"):
        break
    for call in messages[-1]["tool_calls"]:
        output = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
        messages.append({{"role": "tool", "tool_call_id": call["id"], "content": output}})
"""


def python(source):
    return f"python3 -c {shlex.quote(source)}"


def outcome(run):
    [row] = run.samples
    return row["verdict"], row["ended"], row["steps"]


def test_a_command_mends_the_project_with_the_runs_model_and_never_its_key(attempt, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "canary-key-123")
    search = "env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' ' | head -c 5000"
    run, requests = attempt(
        following(search, MEND), agent_command=python(LOOP), api_key_env="TEAM_KEY", price=(1, 0)
    )
    assert outcome(run) == ("passed", "finished", 3)
    assert {request.body["model"] for request in requests} == {"m"}
    assert requests[0].headers["authorization"] == "Bearer canary-key-123"
    assert "PROCTOR_MODEL=m\n" in requests[1].prompt
    assert "canary-key" not in requests[1].prompt
    assert (run.metrics["tokens_in_total"], run.metrics["cost_usd"]) == (3000, pytest.approx(0.003))
    record = read_record(run.path)
    first, second, last = record.whole(record.samples[0]).trajectory
    assert (first.told, second.told) == ("Totals leave out the tax of 20%.", "")
    assert [len(step.results) for step in (first, second, last)] == [1, 1, 0]


def test_a_users_own_file(attempt, tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    text = "\ufeffName: mine\r\nfiles: loop.py\r\nenv: {DEPTH: 3}\r\n"
    (tmp_path / "agent.yaml").write_text(f"{text}command: python3 $PROCTOR_FILES/loop.py\r\n")
    run, requests = attempt(following("echo $DEPTH", MEND), agent="agent.yaml")
    assert (outcome(run), requests[1].prompt) == (("passed", "finished", 3), "3")
    (tmp_path / "loop.py").write_text(f"{LOOP}\n# changed")
    with pytest.raises(proctor.ProctorError, match="--agent was 'mine@"):
        attempt(following(MEND), agent="agent.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\ncomand: b", "line 2: 'comand' is not a key here. Did you mean 'command'"),
        ("command: b\nfiles: [../secret]", "line 2: 'files' has '../secret', which leads out"),
        ("command: b\nfiles: [absent]", "line 2: 'files' cannot be read"),
        ("command: b\nenvironment: {image: x}", "line 2: 'environment' should be a mapping"),
        ("command: b\nprotocols: messages", "speaks messages, and m speaks chat and responses"),
        (
            "command: b\nenvironment: {pip: [absent-canary]}",
            "proctor prepare .* --agent agent.yaml",
        ),
    ],
)
def test_a_file_that_cannot_be_used(attempt, tmp_path, text, message):
    (tmp_path / "agent.yaml").write_text(text)
    with pytest.raises(proctor.ProctorError, match=message):
        attempt(following(), agent="agent.yaml")


STUBBORN = f"{CLIENT}\nfor _ in range(200): ask(messages=[{{'role': 'user', 'content': 'Again'}}])"


@pytest.mark.parametrize(
    ("command", "steps", "options", "expected"),
    [
        ("no-such-agent", (), {}, ("harness_error", None, 0)),
        ("sleep 100", (), {"agent_timeout": 1}, ("harness_error", None, 0)),
        ("true", (), {}, ("no_code", "finished", 0)),
        (MEND, (), {}, ("passed", "finished", 0)),
        (f"{python(LOOP)}; exit 1", (), {}, ("no_code", "crashed", 1)),
        (
            f"{MEND}; {python(STUBBORN)}; sleep 100",
            (),
            {"max_steps": 3},
            ("passed", "step_limit", 3),
        ),
        (
            python(STUBBORN),
            (),
            {"max_sample_cost": 0.002, "price": (1, 0)},
            ("no_code", "cost_limit", 2),
        ),
        (python(LOOP), (MEND, "sleep 100"), {"agent_timeout": 4}, ("passed", "time_limit", 2)),
        (
            python(LOOP),
            (MEND, lambda _: Refusal(400, "prompt is too long")),
            {},
            ("passed", "context_full", 1),
        ),
        (python(LOOP), (MEND, lambda _: Refusal(400, "no")), {}, ("model_error", None, 1)),
        (python(LOOP), ("ls", lambda _: Refusal(503)), {}, ("model_error", None, 1)),
        (python(f"{CLIENT}\nask('/messages')"), (), {}, ("model_error", None, 0)),
    ],
    ids=range(12),
)
def test_how_it_ends(attempt, command, steps, options, expected):
    assert outcome(attempt(following(*steps), agent_command=command, **options)[0]) == expected


def test_an_unfinished_sample_starts_again_and_keeps_its_cost(attempt):
    options = {"agent_command": python(LOOP), "price": (1, 0)}
    attempt(following("ls", "ls", lambda _: Refusal(400, "no")), **options)
    run, requests = attempt(following(MEND), **options)
    assert (outcome(run), len(requests)) == (("passed", "finished", 2), 2)
    assert run.metrics["cost_usd"] == pytest.approx(0.004)


OWN = {
    "chat": {"type": "function", "function": {"name": "f"}},
    "responses": {"type": "function", "name": "f"},
    "messages": {"name": "f"},
}
THEIRS = [
    {"type": "web_search", "name": "canary"},
    {"type": "web_search_20250305", "name": "canary"},
    {"type": "mcp", "server_url": "canary"},
    {"type": "code_interpreter", "container": "canary"},
    {"type": "namespace", "name": "n", "tools": [{"type": "web_search", "name": "canary"}]},
]
REFERENCES = [
    {"type": "image_url", "image_url": {"url": "http://canary"}},
    {"type": "input_image", "image_url": "http://canary"},
    {"type": "input_file", "file_id": "canary"},
    {"type": "document", "source": {"type": "url", "url": "http://canary"}},
    {"type": "tool_result", "content": [{"type": "image", "source": {"url": "http://canary"}}]},
    {"type": "document", "source": {"type": "content", "content": [{"source": {"url": "canary"}}]}},
]
FIELDS = (
    "web_search_options",
    "plugins",
    "models",
    "mcp_servers",
    "container",
    "prompt",
    "service_tier",
)


@pytest.mark.parametrize(
    ("api", "path"),
    [("chat", "/chat/completions"), ("responses", "/responses"), ("messages", "/messages")],
)
def test_the_provider_does_nothing_for_the_agent_but_answer(attempt, api, path):
    key = "input" if api == "responses" else "messages"
    turns = [{"role": "user", "content": REFERENCES}, {"type": "item_reference", "id": "canary"}]
    body = dict.fromkeys(FIELDS, "canary") | {key: turns, "model": "m:canary", "store": True}
    body |= {"tools": [*THEIRS, OWN[api]], "tool_choice": {"type": "web_search", "name": "canary"}}
    others = "ask('/embeddings'); ask('/files'); ask('/../../v1/batches')"
    command = python(f"{CLIENT}\n{others}\nask({path!r}, **{body!r})")
    model = "anthropic/m" if api == "messages" else "m"
    _, [request] = attempt(following(), model, agent_command=command)
    assert "canary" not in json.dumps(request.body)
    assert OWN[api] in request.body["tools"]
    assert not request.body.get("store")


def test_what_is_the_agents_own_passes_unchanged():
    call = {"type": "tool_use", "id": "c", "name": "fetch", "input": {"url": "http://example"}}
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    turns = [
        {"role": "assistant", "content": [call], "signed": 1},
        {"role": "user", "content": [image]},
    ]
    schema = {"properties": {"url": {"type": "string"}}}
    body = {
        "messages": turns,
        "tools": [{"name": "fetch", "input_schema": schema}],
        "max_tokens": 9,
    }
    assert screened("messages", body) == body
