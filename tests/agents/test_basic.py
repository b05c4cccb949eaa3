"""The built-in agent: its conversation with each provider, and each way in which it ends."""

import json

import pytest
from agent_projects import MEND, write_suite
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from grading_server import grading_server
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter
from scripted_server import Answer, Refusal
from scripted_turns import SIGNATURE, following, turn

import proctor

SEVERAL = ["echo one", "echo two; exit 3"], MEND


def held_to(kind, body):
    """The SDKs' lists are checked only as they are read."""

    def read(value):
        if isinstance(value, dict):
            return {key: read(each) for key, each in value.items()}
        return (
            value
            if isinstance(value, str) or not hasattr(value, "__iter__")
            else [*map(read, value)]
        )

    adapter = TypeAdapter(kind)
    return read(adapter.validate_python(body))


def outcome(run):
    [row] = run.samples
    return row["verdict"], row["ended"], row["steps"]


def test_chat(attempt):
    run, requests = attempt(following(*SEVERAL), price=(1, 100))
    assert outcome(run) == ("passed", "finished", 3)
    assert run.metrics["cost_per_solved_usd"] == pytest.approx(3 * 0.002)
    held_to(CompletionCreateParamsStreaming, requests[-1].body)
    prompt, said, one, two, *_ = requests[-1].messages
    assert "def total" not in prompt["content"]
    assert said["reasoning_content"] == "Let me see."
    assert said["tool_calls"][0]["extra_content"]["google"]["thought_signature"] == SIGNATURE
    assert [one["tool_call_id"], two["tool_call_id"]] == [call["id"] for call in said["tool_calls"]]
    assert two["content"] == "two\n[Exit status 3]"


def test_responses(attempt):
    run, requests = attempt(following(*SEVERAL), api="responses")
    assert outcome(run) == ("passed", "finished", 3)
    body = held_to(ResponseCreateParamsStreaming, requests[-1].body)
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    kinds = [item["type"] for item in requests[1].messages]
    assert kinds == ["message", "reasoning", *["function_call"] * 2, *["function_call_output"] * 2]
    assert requests[1].messages[1]["encrypted_content"] == SIGNATURE


def test_anthropic(attempt):
    run, requests = attempt(following(*SEVERAL), "anthropic/m", thinking_budget=2000)
    assert outcome(run) == ("passed", "finished", 3)
    held_to(MessageCreateParamsStreaming, requests[-1].body)
    _, said, results, _, last = requests[-1].messages
    assert said["content"][0] == {
        "type": "thinking",
        "thinking": "Let me see.",
        "signature": SIGNATURE,
    }
    assert [block["type"] for block in results["content"]] == ["tool_result"] * 2
    assert last["content"][-1]["cache_control"] == {"type": "ephemeral"}
    assert json.dumps(requests[-1].body).count("cache_control") <= 4


def test_ollama(attempt):
    run, requests = attempt(following(*SEVERAL), "ollama/m")
    assert outcome(run) == ("passed", "finished", 3)
    _, said, one, *_ = requests[-1].messages
    assert said["tool_calls"][0]["function"] == {
        "name": "bash",
        "arguments": {"command": "echo one"},
    }
    assert (said["thinking"], one["role"], one["tool_name"]) == ("Let me see.", "tool", "bash")


def test_each_command_has_a_fresh_shell_and_long_output_is_cut(attempt):
    _, requests = attempt(following("cd /; X=1; seq 100000", "basename $PWD$X", r"printf '\377\0'"))
    long, fresh, _ = (m["content"] for m in requests[-1].messages if m["role"] == "tool")
    assert long.startswith("1\n2\n")
    assert long.endswith("100000\n[Exit status 0]")
    assert len(long) < 10_100
    assert fresh == "project\n[Exit status 0]"


def test_a_command_that_hangs_is_ended_and_the_agent_goes_on(attempt):
    run, requests = attempt(following("echo so far; sleep 100", "cat", MEND), timeout=1.5)
    assert outcome(run) == ("passed", "finished", 4)
    assert requests[1].prompt == "so far\n[Timed out after 3 s, and was killed]"


def malformed(name, arguments):
    return lambda request: turn(request, calls=[(name, arguments)])


BAD = (
    malformed("bash", '{"command": "ls'),
    malformed("edit", "{}"),
    malformed("bash", '{"command": 1}'),
)


@pytest.mark.parametrize(
    ("steps", "options", "expected"),
    [
        ((), {}, ("no_code", "finished", 1)),
        (("rm -rf ~/project",), {}, ("runtime_error", "finished", 2)),
        ((MEND, "ls", "ls"), {"max_steps": 2}, ("passed", "step_limit", 2)),
        (
            (MEND, "ls", "ls"),
            {"max_sample_cost": 0.0015, "price": (1, 0)},
            ("passed", "cost_limit", 2),
        ),
        ((MEND, "sleep 100"), {"agent_timeout": 3}, ("passed", "time_limit", 2)),
        ((MEND, *BAD), {}, ("passed", "malformed_calls", 4)),
        ((*BAD[:2], MEND, *BAD[:2]), {}, ("passed", "finished", 6)),
        ((MEND, lambda _: Answer("And so", truncated=True)), {}, ("passed", "cut_off", 2)),
        ((MEND, lambda _: Refusal(400, "prompt is too long")), {}, ("passed", "context_full", 1)),
        ((lambda _: Refusal(400, "prompt is too long"),), {}, ("model_error", None, 0)),
        ((MEND, lambda _: Refusal(400, "something else")), {}, ("model_error", None, 1)),
        (
            (MEND, *[lambda _: Refusal(500, "error parsing tool call")] * 3),
            {},
            ("passed", "malformed_calls", 4),
        ),
        ((MEND, lambda _: "<tool_call>{"), {}, ("passed", "finished", 3)),
    ],
)
def test_how_it_ends(attempt, steps, options, expected):
    run, requests = attempt(following(*steps), **options)
    assert outcome(run) == expected
    for call in (call for m in requests[-1].messages for call in m.get("tool_calls", ())):
        json.loads(call["function"]["arguments"])


@pytest.mark.parametrize(
    "answer",
    [
        Refusal(400, "m does not support tools"),
        Refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>',
    ],
)
def test_a_server_that_cannot_call_tools_is_refused_and_the_run_goes_on_once_it_can(
    attempt, answer
):
    with pytest.raises(proctor.ProctorError, match="tool"):
        attempt(lambda _: answer)
    assert outcome(attempt(following(MEND))[0]) == ("passed", "finished", 2)


def test_no_model_is_paid_for_a_broken_task(attempt, tmp_path):
    suite = write_suite(tmp_path, reference={"shop.py": "def total(cents): return 0\n"})
    run, requests = attempt(following(MEND), suite=suite)
    assert (requests, run.samples[0]["broken_task"]) == ([], True)


def test_the_diff_has_new_and_removed_files_and_no_litter(attempt, tmp_path):
    files = {"shop.py": "from rates import total\n", "old.py": "", ".gitignore": "*.log\n"}
    work = "echo 'total = lambda cents: 120' > rates.py; rm old.py; python -c 'import shop'"
    litter = "touch run.log; git add -A; git commit -qm Mine; git log --oneline | wc -l"
    run, requests = attempt(following(work, litter), suite=write_suite(tmp_path, files=files))
    assert run.samples[0]["passed"]
    assert requests[-1].prompt == "2\n[Exit status 0]"
    heads = [line for line in run.samples[0]["reply"].splitlines() if line.startswith("diff ")]
    assert heads == ["diff --git a/old.py b/old.py", "diff --git a/rates.py b/rates.py"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attempts": 2}, "--attempts is for a model that answers without an agent"),
        ({"agent": "nobody"}, "basic, codex, mini-swe-agent, opencode or an agent's file"),
        ({"agent": None, "max_steps": 3}, "--max-steps limits an agent"),
        ({"max_sample_cost": 1}, "--max-sample-cost cannot be kept"),
        ({"sandbox": "none"}, "An agent needs a sandbox"),
        ({"agent_command": "true", "sandbox": "landlock"}, "needs the bubblewrap sandbox"),
        ({"agent_command": "true", "ray": "local"}, "runs only on this machine"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(attempt, options, message):
    with pytest.raises(proctor.ProctorError, match=message):
        attempt(lambda _: pytest.fail("The model was asked"), **options)


def test_under_landlock(attempt):
    assert outcome(attempt(following(MEND), sandbox="landlock")[0]) == ("passed", "finished", 2)


def test_on_a_grader(attempt):
    with grading_server() as (url, _):
        run, requests = attempt(following("cat shop.py", MEND), grader=url, n=3)
    assert [row["passed"] for row in run.samples] == [True] * 3
    assert any("def total" in request.prompt for request in requests)
