"""The Responses API. Every event is first checked against the SDK's type for it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter
from scripted_model import HELLO, ask, asking, serving
from scripted_server import Answer, Refusal, Stream, error

from proctor._core.errors import ModelAccessError
from proctor._models import failures
from proctor._models.providers import Provider
from proctor._models.responses_api import ResponsesApi
from proctor._models.transcript import Transcript

RESPONSES = asking(api="responses")
EVENTS = TypeAdapter(ResponseStreamEvent)
USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
    "output_tokens": 50,
    "output_tokens_details": {"reasoning_tokens": 40},
    "total_tokens": 150,
}


def event(kind, **fields):
    place = {"sequence_number": 0, "item_id": "i", "output_index": 0, "content_index": 0}
    made = {"type": kind, **place, "summary_index": 0, "logprobs": [], **fields}
    EVENTS.validate_python(made)
    return made


def response(status, **fields):
    made = {"id": "r", "object": "response", "created_at": 0, "model": "m-1", "status": status}
    made |= {"output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    Response.model_validate(made | fields)
    return made | fields


def ending(status, **fields):
    return event(f"response.{status}", response=response(status, **fields))


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "i", "role": "assistant", "status": "completed"} | {
        "content": content
    }


def text(delta):
    return event("response.output_text.delta", delta=delta)


def summary(delta):
    yield event("response.reasoning_summary_part.added", part={"type": "summary_text", "text": ""})
    yield event("response.reasoning_summary_text.delta", delta=delta)


def test_a_stream_gives_the_text_the_summary_and_the_tokens():
    opening = event("response.output_item.added", item=message(""))
    events = [event("response.created", response=response("in_progress"))]
    events += [*summary("First"), *summary("Second"), opening, text("Here"), opening]
    events += [text("pri"), text("nt"), ending("completed", usage=USAGE, output=[message("print")])]
    reply, [sent] = ask(Stream(events), request=RESPONSES)
    assert (reply.text, reply.reasoning) == ("Here\n\nprint", "First\n\nSecond")
    assert (reply.tokens_in, reply.tokens_out, reply.tokens_reasoning) == (100, 50, 40)
    assert (reply.tokens_cache_read, reply.tokens_cache_write) == (30, 20)
    assert (reply.served_model, reply.truncated, reply.error) == ("m-1", False, None)
    assert (sent.path, sent.body["store"]) == ("/v1/responses", False)
    assert sent.messages == [{"type": "message", "role": "user", "content": "hello"}]


def test_a_limit_that_is_spent_on_reasoning_gives_an_empty_cut_reply():
    end = ending("incomplete", incomplete_details={"reason": "max_output_tokens"}, usage=USAGE)
    reply, _ = ask(Stream([end]), request=RESPONSES)
    assert (reply.text, reply.truncated, reply.error, reply.tokens_out) == ("", True, None, 50)


@pytest.mark.parametrize(("limit", "truncated"), [(20, True), (21, False)])
def test_a_complete_response_that_used_the_whole_limit_was_cut(limit, truncated):
    request = asking(api="responses", max_tokens=limit)
    assert ask(Answer("x", usage=(1, 20)), request=request)[0].truncated == truncated


@pytest.mark.parametrize(
    ("end", "cause", "attempts"),
    [
        (ending("failed", error={"code": "server_error", "message": "Oops"}), "Oops", 4),
        (ending("failed", error={"code": "invalid_prompt", "message": "Flagged"}), "Flagged", 1),
        (event("error", code="rate_limit_exceeded", message="Slow down"), "Slow down", 8),
        (ending("incomplete", incomplete_details={"reason": "content_filter"}), "filter", 1),
        (ending("incomplete", incomplete_details={"reason": "steered"}), "steered", 4),
        (text("way"), "ended before", 4),
    ],
)
def test_a_failure_is_never_the_models_answer(end, cause, attempts):
    reply, requests = ask(Stream([text("half"), end]), request=RESPONSES)
    assert cause in reply.error
    assert len(requests) == attempts


def test_a_stream_that_ends_in_a_loop_is_a_cut_reply():
    reply, [_] = ask(Stream([text("a")] * 31), request=RESPONSES)
    assert (reply.text, reply.truncated, reply.error) == ("a" * 31, True, None)


def test_an_empty_account_in_the_stream_stops_the_run():
    failure = event("error", code="insufficient_quota", message="Check your plan")
    with pytest.raises(ModelAccessError, match="Check your plan"):
        ask(Stream([failure]), request=RESPONSES)


def test_an_unverified_organisation_gets_no_stream_or_summary_but_keeps_its_effort():
    whole = Stream([json.dumps(response("completed", output=[message("x")]))], "application/json")
    refusals = [error(400, "Must be verified", param=p) for p in ("stream", "reasoning.summary")]
    request = asking(api="responses", reasoning_effort="high")
    reply, [*_, last] = ask(*refusals, whole, request=request)
    assert (reply.text, reply.ttft_ms) == ("x", None)
    assert (last.body["reasoning"], last.body.get("stream")) == ({"effort": "high"}, None)


@pytest.mark.parametrize(
    ("name", "api", "path"),
    [
        ("openai/gpt-5.1-codex-max", None, "responses"),
        ("azure/o3-pro", None, "responses"),
        ("openai/gpt-5-pro", "chat", "completions"),
        ("openai/gpt-5", None, "completions"),
        ("openai/gemini-2.5-pro", None, "completions"),
        ("openrouter/openai/gpt-5-pro", None, "completions"),
    ],
)
def test_the_name_chooses_the_api(name, api, path):
    reply, [sent] = ask("x", name=name, request=asking(api=api))
    assert sent.path.endswith(path)
    assert reply.sent.get("api") == ("responses" if path == "responses" else api)


def test_a_server_that_asks_for_responses_gets_them_unless_chat_was_chosen():
    only = Refusal(404, "This model is only supported in v1/responses")
    with serving(lambda r: "x" if r.path == "/v1/responses" else only) as (model, requests):
        assert [model.generate(HELLO).sent for _ in range(2)] == [{"api": "responses"}] * 2
        assert len(requests) == 3
        with pytest.raises(ModelAccessError, match=only.message):
            model.generate(asking(api="chat"))


WORDS = st.sampled_from(["error", "completed", "message", "response.output_text.delta"])
KEYS = st.sampled_from(["type", "delta", "response", "status", "output", "usage", "error", "code"])


@given(st.recursive(WORDS | st.none() | st.integers(), lambda v: st.dictionaries(KEYS, v)))
def test_any_event_is_read_or_is_called_malformed(sent):
    transcript = Transcript()
    try:
        ResponsesApi("m", Provider("openai")).read(sent, transcript)
    except (ValueError, failures.RequestError):
        assert not transcript.ended
    assert all(isinstance(piece, str) for piece in transcript.text)
