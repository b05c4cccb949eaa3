"""What single providers do in their own way."""

import json

import pytest
from anthropic.types import RawMessageStreamEvent
from openai.types import CompletionUsage
from pydantic import TypeAdapter
from scripted_model import HELLO, ask, asking, serving, usage
from scripted_server import DONE, Refusal, Stream, chunk, error

from proctor._core.errors import ModelAccessError
from proctor._models import failures


def test_anthropic_gets_the_maximum_that_it_lists():
    pages = {"/v1/models/m": {"id": "m", "type": "model", "max_tokens": 300_000}}
    reply, [sent] = ask("x", name="anthropic/m", pages=pages)
    assert sent.body["max_tokens"] == reply.sent["max_tokens"] == 300_000


@pytest.mark.parametrize(
    ("message", "most", "limit"),
    [
        ("max_tokens: {} > 4096, which is the maximum allowed number", 4096, 4096),
        ("input length and `max_tokens` exceed context limit: 150000 + {} > 200000", 50000, 50000),
        ("The valid range of max_tokens is [1, 8192]", 8192, 8000),
    ],
)
def test_only_the_default_limit_is_lowered_to_what_anthropic_allows(message, most, limit):
    def script(request):
        asked = request.body["max_tokens"]
        return "x" if asked <= most else Refusal(400, message.format(asked))

    with serving(script, "anthropic/m") as (model, _):
        assert model.generate(HELLO).sent == {"max_tokens": limit}
        assert "max_tokens" in model.generate(asking(max_tokens=60_000)).error


def test_anthropics_thinking_and_cache_are_counted():
    counts = {"input_tokens": 5, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 20}
    message = {"id": "i", "type": "message", "role": "assistant", "model": "m", "content": []}
    spent = {"output_tokens": 50, "output_tokens_details": {"thinking_tokens": 40}}
    deltas = [{"type": "thinking_delta", "thinking": "hm"}, {"type": "text_delta", "text": "x"}]
    events = [
        {"type": "message_start", "message": message | {"usage": counts | {"output_tokens": 1}}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": spent},
    ]
    TypeAdapter(list[RawMessageStreamEvent]).validate_python(events)
    reply, _ = ask(Stream(events), name="anthropic/m")
    assert (reply.text, reply.reasoning) == ("x", "hm")
    assert (reply.tokens_in, reply.tokens_out, reply.tokens_reasoning) == (55, 50, 40)
    assert (reply.tokens_cache_read, reply.tokens_cache_write) == (30, 20)


def test_openais_reasoning_and_cache_writes_are_stored_and_priced():
    def reply_with(written):
        counts = {"prompt_tokens": 1000, "completion_tokens": 9, "total_tokens": 1009}
        counts["prompt_tokens_details"] = {"cache_write_tokens": written}
        counts["completion_tokens_details"] = {"reasoning_tokens": 7}
        reported = CompletionUsage.model_validate(counts)
        assert not reported.prompt_tokens_details.model_extra
        return ask(usage(**counts), name="openai/gpt-5.6-luna")[0]

    plain, cached = reply_with(0), reply_with(1000)
    assert (cached.tokens_reasoning, cached.tokens_cache_write) == (7, 1000)
    assert cached.cost_usd > plain.cost_usd


def test_geminis_reasoning_is_what_only_the_total_holds():
    reply, _ = ask(usage(prompt_tokens=5, completion_tokens=2, total_tokens=57), name="gemini/m")
    assert (reply.tokens_out, reply.tokens_reasoning) == (52, 50)


@pytest.mark.parametrize(
    "fields",
    [
        {"code": "credit_balance_exhausted"},
        {"code": "project_spend_limit_exceeded"},
        {"code": "organization_usage_limit_exceeded"},
        {"code": None, "type": "insufficient_quota"},
    ],
)
def test_an_empty_openai_account_stops_the_run_but_a_rate_limit_does_not(fields):
    assert ask(error(429, "Slow down", code="rate_limit_exceeded"), "x")[0].text == "x"
    with pytest.raises(ModelAccessError, match="Add credit"):
        ask(error(429, "Add credit", **fields), "x")


def test_a_refused_stream_is_asked_for_whole_and_has_no_first_token():
    def script(request):
        if request.body.keys() & {"stream", "stream_options"}:
            return error(400, "Your organization must be verified", param="stream")
        return Stream(
            [json.dumps({"choices": [{"message": {"content": "x"}}]})], "application/json"
        )

    with serving(script) as (model, requests):
        replies = [model.generate(HELLO) for _ in range(2)]
    assert [(reply.text, reply.ttft_ms) for reply in replies] == [("x", None)] * 2
    assert (len(requests), replies[0].total_ms > 0) == (3, True)


@pytest.mark.parametrize(
    ("own_key", "upstream", "cost"), [(True, 2, 2.5), (False, 2, 0.5), (True, None, None)]
)
def test_openrouters_upstream_cost_counts_only_with_ones_own_key(own_key, upstream, cost):
    details = {"upstream_inference_cost": upstream}
    stream = usage(prompt_tokens=1, cost=0.5, is_byok=own_key, cost_details=details)
    assert ask(stream, name="openrouter/a/b")[0].cost_usd == cost


def test_openrouters_passing_402_is_waited_out_and_its_other_is_final():
    reason = {"reason": "in_flight_budget_exhausted"}
    busy = error(402, "Retry later", {"Retry-After": "0"}, code=402, metadata=reason)
    assert ask(*[busy] * failures.ATTEMPTS, "x")[0].text == "x"
    with pytest.raises(ModelAccessError, match="Insufficient credits"):
        ask(error(402, "Insufficient credits", code=402), "x")


def test_the_error_behind_openrouters_is_shown():
    refusal = error(400, "Provider returned error", metadata={"raw": "prompt is too long"})
    assert "prompt is too long" in ask(refusal)[0].error
    assert "prompt is too long" in ask(Stream([json.loads(refusal.body)]))[0].error


def test_mistrals_chunks_are_read():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    events = [chunk(content=[thought]), chunk(content=[thought, {"type": "text", "text": "a"}])]
    reply, [_] = ask(Stream([*events, chunk("model_length", content="b"), DONE]), name="mistral/m")
    assert (reply.text, reply.reasoning, reply.truncated) == ("ab", "hmhm", True)
