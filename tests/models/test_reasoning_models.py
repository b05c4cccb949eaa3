"""What a model that reasons needs by default: time, room and its own temperature."""

import pytest
from scripted_model import ask, asking
from scripted_server import DONE, Refusal, ScriptedServer, Stream, chunk

import proctor
from proctor._core.model import Price


def test_silent_thought_is_waited_for_while_the_server_lives(monkeypatch):
    monkeypatch.setenv("PROCTOR_STALL_SECONDS", "0.03")
    thought = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking"}},
        *[0.05, {"type": "ping"}] * 20,
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ]
    reply, [_] = ask(Stream(thought), name="anthropic/m")
    assert reply.error is None
    _, [sent] = ask("Hi", name="anthropic/m", request=asking(reasoning_effort="high"))
    assert sent.body["thinking"] == {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize("prefix", ["together", "groq", "mistral"])
def test_a_small_default_limit_is_replaced_and_lowered_when_refused(prefix):
    refusal = Refusal(413, "Request too large on tokens per minute")
    reply, requests = ask(refusal, refusal, "Hi", name=f"{prefix}/m")
    assert [each.body["max_tokens"] for each in requests] == [65_536, 32_768, 16_384]
    assert reply.sent["max_tokens"] == 16_384


@pytest.mark.parametrize(
    ("model", "options", "sent"),
    [
        ("m", {}, 0.2),
        ("gemini-3-pro-preview", {}, None),
        ("Qwen/QwQ-32B", {}, None),
        ("Qwen/Qwen3-Coder-30B", {}, 0.2),
        ("m", {"reasoning_effort": "high"}, None),
        ("m", {"temperature": "default"}, None),
        ("gemini-3-pro-preview", {"temperature": 0.4}, 0.4),
    ],
)
def test_the_temperature_is_left_to_a_reasoning_model(model, options, sent, tmp_path):
    with ScriptedServer(lambda _: "No.") as server:
        proctor.run("humaneval-mini", model, base_url=server.url, limit=1, out=tmp_path, **options)
    assert server.requests[0].body.get("temperature") == sent


def ended(status, **fields):
    usage = {"input_tokens": 1, "output_tokens": 2}
    return Stream([{"type": "end", "response": {"status": status, "usage": usage, **fields}}])


def test_a_response_that_ran_out_is_cut_and_one_that_failed_is_paid_for():
    late = ended("incomplete", incomplete_details={"reason": "reasoning_deadline_exceeded"})
    failed = ended("failed", error={"message": "It broke"})
    options = {"request": asking(api="responses"), "price": Price(1e6, 1e6)}
    reply, [_, _] = ask(failed, late, **options)
    assert (reply.truncated, reply.error, reply.cost_usd) == (True, None, 6)


def test_openrouter_must_honour_the_effort_and_its_host_is_kept():
    served = Stream([chunk("stop", content="x") | {"provider": "Host"}, DONE])
    reply, [sent] = ask(served, name="openrouter/a/b", request=asking(reasoning_effort="low"))
    assert (sent.body["provider"], reply.served_by) == ({"require_parameters": True}, "Host")
