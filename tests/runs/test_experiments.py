"""Reasoning settings, further fields, headers and prompts, from the flag to the server."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from command_line import proctor as command
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import Refusal, ScriptedServer

import proctor
from proctor._core.errors import InputError
from proctor._core.task import Task
from proctor._runs.sampling import sampling_of
from proctor._tasks.suite import suite_of

SECRET = "canary-0123456789"
ONE_TASK = suite_of("one", [Task("t", "Say x", "text", expected="x")])
FEW_SHOT = """\
config:
  reasoning_effort: High
  param: {top_k: 5, min_p: 0.1}
  template: "Q: {prompt}"
tests:
  - language: text
    expected: x
    prompt:
      - {role: system, content: Be brief}
      - {role: user, content: Say y}
      - {role: assistant, content: y}
      - {role: user, content: "Say {prompt} x"}
"""


@pytest.fixture
def server():
    with ScriptedServer(lambda request: "x") as started:
        yield started


def sampling(**options):
    return sampling_of(options, ONE_TASK, ONE_TASK.tasks, "m")


def test_flags_join_the_suites_config_and_no_secret_is_stored(server, monkeypatch):
    monkeypatch.setenv("TEAM", SECRET)
    Path("t.yaml").write_text(FEW_SHOT)
    flags = ["--param", "top_k=9", "--param", 'extra={"a": "b=c"}', "--thinking-budget", 0]
    flags += ["--header-env", "X-Team=TEAM", "--system", "No jokes", "--out", "out"]
    done = command("run", "t.yaml", "--model", "vllm/m", "--base-url", server.url, *flags)
    [sent] = server.requests
    wanted = {"top_k": 9, "min_p": 0.1, "extra": {"a": "b=c"}, "reasoning_effort": "high"}
    assert sent.body.items() >= (wanted | {"thinking_token_budget": 0}).items()
    assert [(message["role"], message["content"]) for message in sent.messages] == [
        ("system", "No jokes\n\nBe brief"),
        ("user", "Say y"),
        ("assistant", "y"),
        ("user", "Q: Say {prompt} x"),
    ]
    stored = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert (sent.headers["x-team"], b"X-Team" in stored) == (SECRET, True)
    assert SECRET not in stored.decode(errors="replace") + done.stdout + done.stderr


def test_the_same_fields_in_another_order_or_form_resume_the_run(server):
    first, second = (
        proctor.run(ONE_TASK, "m", base_url=server.url, param=param)
        for param in ({"b": (1, 2), "a": {1: 2}}, ['a={"1": 2}', "b=[1,2]"])
    )
    assert (len(server.requests), second.path) == (1, first.path)


def test_a_model_that_only_the_suite_names_gets_no_header(server, monkeypatch):
    monkeypatch.setenv("TEAM", SECRET)
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    suite = suite_of("two", [*ONE_TASK.tasks, Task("u", "p", "text", model="ollama/theirs")])
    proctor.run(suite, ["ollama/mine"], header_env={"X-Team": "TEAM"})
    headers = {r.body["model"]: r.headers.get("x-team") for r in server.requests}
    assert headers == {"mine": SECRET, "theirs": None}


def test_a_refused_effort_leaves_no_run(server):
    server.script = lambda request: Refusal(400, "Unrecognized argument: reasoning_effort")
    with pytest.raises(proctor.ProctorError, match=r"--reasoning-effort.*Unrecognized"):
        proctor.run(ONE_TASK, "m", base_url=server.url, reasoning_effort="low")
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize("saved", ["é {a}\n{prompt}", "\ufeffé {a}\r\n{prompt}\r\n\r\n"])
def test_a_template_file_is_read_however_it_was_saved(saved):
    Path("wrap.txt").write_bytes(saved.encode())
    assert sampling(template=Path("wrap.txt")).template == "é {a}\n{prompt}"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"{Prompt}", "wrap.txt lacks {prompt}"),
        (b"a\n{{prompt}}", "wrap.txt, line 2: .* single braces"),
        (b"{prompt}\n\xe9", "wrap.txt, line 2: this is not UTF-8"),
    ],
)
def test_a_bad_template_file_is_named(saved, message):
    Path("wrap.txt").write_bytes(saved)
    with pytest.raises(InputError, match=message):
        sampling(template="wrap.txt")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"param": ["top_k"]}, "NAME=JSON"),
        ({"param": ["think=False"]}, "'think' is not JSON"),
        ({"param": ["a=NaN"]}, "not JSON"),
        ({"param": {"a": {1}}}, "not JSON"),
        ({"param": ["n=4"]}, "Use -n"),
        ({"param": {"model": "other"}}, "Use --model"),
        ({"param": {"api_key": SECRET}}, "would be stored"),
        ({"header_env": [f"Authorization: Bearer {SECRET}=="]}, "a header's name"),
        ({"header_env": {"X-A\r\nX-B": "HOME"}}, "a header's name"),
        ({"header_env": ["Host=HOME"]}, "cannot set Host"),
        ({"reasoning_effort": 2000}, "--thinking-budget"),
        ({"reasoning_effort": "none", "thinking_budget": 9}, "cannot go with"),
        ({"mode": "completion", "api": "responses"}, "--mode chat"),
        ({"mode": "completion", "thinking_budget": 0}, "--mode chat"),
        ({"template": "gone.txt"}, "'gone.txt' is neither a file nor text"),
    ],
)
def test_a_bad_option_is_named_without_its_secret(options, message):
    with pytest.raises(InputError, match=message) as raised:
        sampling(**options)
    assert SECRET not in str(raised.value)


def test_completion_mode_does_not_drop_a_conversations_examples():
    Path("t.yaml").write_text(FEW_SHOT.replace("reasoning_effort: High", "mode: completion"))
    with pytest.raises(InputError, match="'test_1' is a conversation"):
        proctor.run("t.yaml", "m", base_url="http://127.0.0.1:1")


@given(st.text() | st.from_regex(r'\A[\[\]{}":,=1a\\ud8 ]{0,8}\Z'))
def test_any_typed_value_is_json_or_is_refused(typed):
    with suppress(InputError):
        assert sampling(param=[f"a={typed}"]).param == {"a": json.loads(typed)}
