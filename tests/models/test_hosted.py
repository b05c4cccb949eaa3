import gc
import json
import socket
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_model import HELLO, ask, serving, usage
from scripted_server import DONE, Answer, Refusal, Stream, chunk, in_turn

from proctor._core.errors import ModelAccessError
from proctor._core.model import Price, Request, Sampling
from proctor._models import failures, open_model, transcript, transport

BOTH_PROTOCOLS = pytest.mark.parametrize("name", ["m", "anthropic/m"])


@BOTH_PROTOCOLS
def test_a_reply_has_its_text_reasoning_tokens_and_settings(name):
    sampling = Sampling(temperature=0, max_tokens=9, system="be brief")
    answer = Answer("print(1)", reasoning="hm", truncated=True)
    reply, [sent] = ask(answer, name=name, request=Request("hello", sampling))
    assert (reply.text, reply.reasoning, reply.truncated) == ("print(1)", "hm", True)
    assert (reply.tokens_in, reply.tokens_out, reply.served_model) == (10, 20, "m")
    assert reply.sent == {"temperature": 0, "max_tokens": 9}
    assert sent.body.items() >= reply.sent.items()
    assert sent.path == {"m": "/v1/chat/completions", "anthropic/m": "/v1/messages"}[name]
    assert sent.prompt == "hello"
    assert "be brief" in json.dumps(sent.body)


@BOTH_PROTOCOLS
def test_the_first_token_is_the_first_that_is_not_empty(name):
    reply, _ = ask(Answer("x", delay=0.3), name=name)
    assert 300 <= reply.ttft_ms <= reply.total_ms


def test_reasoning_counts_as_the_first_token():
    reply, _ = ask(Stream([chunk(reasoning="hm"), 0.5, chunk("stop", content="x")]))
    assert reply.reasoning == "hm"
    assert reply.ttft_ms < 500 <= reply.total_ms


def test_a_completion_is_cut_at_every_stop_string_though_four_are_sent():
    request = Request("def f():", Sampling(mode="completion"), stop=("1", "2", "3", "4", "\nif"))
    reply, [sent] = ask(Answer(" pass\nif x: 1", truncated=True), request=request)
    assert (reply.text, reply.truncated) == (" pass", False)
    assert (sent.path, sent.prompt) == ("/v1/completions", "def f():")
    assert (sent.body["stop"], sent.body["max_tokens"]) == (["1", "2", "3", "4"], 512)


def test_anthropic_has_no_completion_mode():
    with pytest.raises(ModelAccessError, match="--mode chat"):
        ask("x", name="anthropic/m", request=Request("a", Sampling(mode="completion")))


def test_each_draw_has_a_seed_of_its_own():
    with serving(lambda request: "x") as (model, requests):
        for seed in (7, 8):
            for draw in range(3):
                model.generate(Request("a", Sampling(seed=seed), draw=draw))
    seeds = [request.body["seed"] for request in requests]
    assert seeds[0] == 7
    assert len(set(seeds)) == 6


def test_requests_run_at_once():
    everyone = threading.Barrier(8, timeout=20)
    with serving(lambda request: str(everyone.wait())) as (model, _), ThreadPoolExecutor(8) as pool:
        assert {reply.text for reply in pool.map(model.generate, [HELLO] * 8)} == set("01234567")


def test_a_lone_surrogate_in_a_prompt_or_reply_stops_nothing():
    reply, [sent] = ask("a\ud800\0", request=Request("b\udfff"))
    assert (reply.text, sent.prompt) == ("a\ud800\0", "b?")


def test_refused_settings_are_left_out_and_remembered():
    def script(request):
        for name in ("stream_options", "max_tokens", "temperature", "stop", "seed"):
            if name in request.body:
                return Refusal(400, f"Unsupported parameter: '{name}' is not supported.")
        return "a END b"

    request = Request("a", Sampling(temperature=0, top_p=0.9, max_tokens=5, seed=1), stop=(" END",))
    with serving(script) as (model, requests):
        replies = [model.generate(request) for _ in range(2)]
    assert len(requests) == 5 + 2
    for reply in replies:
        assert (reply.text, reply.sent) == ("a", {"top_p": 0.9, "max_tokens": 5})
    assert requests[-1].body["max_completion_tokens"] == 5


def test_temperature_is_kept_when_it_cannot_go_with_top_p():
    refusal = Refusal(400, "`temperature` and `top_p` cannot both be specified")
    reply, _ = ask(refusal, "x", request=Request("a", Sampling(temperature=0, top_p=0.9)))
    assert reply.sent == {"temperature": 0}


@pytest.mark.parametrize(
    "message", ["max_tokens is too large: 99", "temperature must be between 0 and 2"]
)
def test_a_value_out_of_range_is_an_error_and_is_not_dropped(message):
    request = Request("a", Sampling(temperature=9, max_tokens=99))
    reply, requests = ask(Refusal(400, message), "x", request=request)
    assert (reply.error, len(requests)) == (f"HTTP 400: {message}", 1)


def test_one_bad_prompt_does_not_cost_the_others_their_settings():
    def script(request):
        return "x" if request.prompt == "good" else Refusal(400, f"Bad input: {request.prompt}")

    with serving(script) as (model, _):
        assert model.generate(Request("temperature", Sampling(temperature=0))).error
        assert model.generate(Request("good", Sampling(temperature=0))).sent == {"temperature": 0}


@pytest.mark.parametrize(
    ("stream", "text"),
    [
        (Stream([chunk(content=None), chunk("stop", content=None), DONE]), ""),
        (Stream([{"choices": []}, ": ping\n\n", chunk(content="x"), DONE]), "x"),
        (Stream([chunk("stop", content="x"), {"usage": {"prompt_tokens": 0}}]), "x"),
        (Stream([chunk("stop", content="x"), "data: {broken\n\n"]), "x"),
        (Stream([chunk("stop", refusal="No.")]), "No."),
        (Stream(['{"choices": [{"message": {"content": "x"}}]}'], "application/json"), "x"),
    ],
    ids=["null content", "no finish", "zero usage", "broken after the end", "refusal", "no stream"],
)
def test_odd_but_whole_replies_are_kept_and_unreported_figures_are_unknown(stream, text):
    reply, requests = ask(stream, price=Price(1, 1))
    assert (reply.text, reply.error, len(requests)) == (text, None, 1)
    assert (reply.tokens_in, reply.tokens_out, reply.cost_usd) == (None, None, None)


@pytest.mark.parametrize(
    "failure",
    [
        Refusal(500),
        Refusal(529, body="<html>busy</html>"),
        Stream([chunk(content="half")]),
        Stream([chunk(content="half"), 'data: {"cho']),
        Stream([chunk(content="half"), {"error": {"message": "overloaded"}}, DONE]),
        Stream([chunk("abort", content="half"), DONE]),
        Stream([chunk("stop", content=["half"])]),
        Stream(["<html></html>"], "text/html"),
        Stream([DONE]),
    ],
    ids=["500", "529", "cut", "cut in an event", "error", "abort", "wrong type", "page", "nothing"],
)
def test_a_failure_is_retried_and_half_a_reply_is_never_kept(failure):
    assert ask(failure, "whole")[0].text == "whole"
    reply, requests = ask(failure)
    assert reply.error
    assert (reply.text, len(requests)) == ("", failures.ATTEMPTS)


def test_an_anthropic_stream_that_fails_is_retried():
    half = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "half"}}
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert ask(Stream([half, error]), Stream([half]), "ok", name="anthropic/m")[0].text == "ok"


@pytest.mark.parametrize("pause", [[30], [0.05, ": ping\n\n", chunk(content="")] * 600])
def test_a_stalled_stream_is_given_up_even_if_it_is_kept_alive(monkeypatch, pause):
    monkeypatch.setenv("PROCTOR_STALL_SECONDS", "0.3")
    stalled = Stream([chunk(content="a"), *pause, chunk("stop", content="b")])
    assert ask(stalled, "whole")[0].text == "whole"


def test_a_model_that_is_thinking_may_be_silent_for_longer(monkeypatch):
    monkeypatch.setenv("PROCTOR_STALL_SECONDS", "0.4")
    thinking = Stream([chunk(reasoning="hm"), 0.6, chunk("stop", content="first try")])
    assert ask(thinking, "second try")[0].text == "first try"


def test_a_filtered_reply_is_not_the_models_answer():
    assert "filter" in ask(Stream([chunk("content_filter", content="de"), DONE]))[0].error


def test_an_overlong_reply_is_cut_and_flagged(monkeypatch):
    monkeypatch.setattr(transcript, "MAX_REPLY_CHARACTERS", 25)
    reply, _ = ask(Stream([chunk(content="x" * 10)] * 100))
    assert (reply.text, reply.truncated, reply.error) == ("x" * 25, True, None)


@pytest.mark.parametrize("action", [Refusal(500, "x" * 5000), Stream([chunk(content="x" * 5000)])])
def test_an_overlong_error_or_event_is_not_read(monkeypatch, action):
    monkeypatch.setattr(transport, "MAX_DOCUMENT_BYTES", 1000)
    error = ask(action)[0].error
    assert "larger than" in error or "limit" in error


def test_retry_after_is_honoured_and_is_not_latency():
    times = []

    def script(request):
        times.append(time.monotonic())
        return "x" if len(times) > 1 else Refusal(429, headers={"Retry-After": "1"})

    with serving(script) as (model, _):
        assert model.generate(HELLO).total_ms < 1000
    assert times[1] - times[0] >= 1


def test_retry_after_may_be_a_date_and_a_long_one_is_not_waited_for():
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    reply, requests = ask(Refusal(429, headers={"Retry-After": tomorrow}))
    assert "asks for a wait of 86," in reply.error
    assert len(requests) == 1


@given(st.integers(300, 599), st.text(), st.text() | st.sampled_from(['[{"error": 1}]', "null"]))
def test_any_refusal_has_a_message_and_a_bounded_wait(status, retry_after, body):
    error = failures.refusal(status, {"retry-after": retry_after}, body)
    assert error.message
    assert 0 <= (error.wait(1) or 0) <= failures.LONGEST_WAIT_SECONDS


def test_closing_ends_waits_and_streams():
    script = in_turn(Refusal(429, headers={"Retry-After": "40"}), Answer("late", delay=40))
    with ThreadPoolExecutor(2) as pool, serving(script) as (model, requests):
        futures = [pool.submit(model.generate, HELLO) for _ in range(2)]
        while len(requests) < 2 and not futures[0].done():
            time.sleep(0.01)
        model.close()
        assert all(future.result(timeout=20).error for future in futures)
        assert model.generate(HELLO).error


@BOTH_PROTOCOLS
@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(401, "Incorrect key"),
        Refusal(403, "Forbidden"),
        Refusal(404, "model 'm' not found"),
        Refusal(400, "The model `m` does not exist"),
        Refusal(400, "API key not valid", body='[{"error": {"message": "API key not valid"}}]'),
        Refusal(429, "Pay", body='{"error": {"message": "Pay", "code": "insufficient_quota"}}'),
    ],
)
def test_a_bad_key_or_model_stops_at_once_with_the_cause(name, refusal):
    with serving(in_turn(refusal), name) as (model, requests):
        with pytest.raises(ModelAccessError, match=refusal.message):
            model.generate(HELLO)
        assert len(requests) == 1


def test_an_unreachable_server_is_named():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{bound.getsockname()[1]}"
        with (
            closing(open_model("m", base_url=address)) as model,
            pytest.raises(ModelAccessError, match=f"{address}.*cannot be reached"),
        ):
            model.generate(HELLO)


MILLION = Answer("x", usage=(1_000_000, 1_000_000))
HALF_CACHED = usage(
    prompt_tokens=1_000_000, completion_tokens=0, prompt_tokens_details={"cached_tokens": 500_000}
)


@pytest.mark.parametrize(
    ("name", "price", "action", "cost"),
    [
        ("openai/gpt-4o-mini", None, MILLION, 0.15 + 0.6),
        ("openai/gpt-4o-mini", None, HALF_CACHED, 0.075 + 0.0375),
        ("openai/gpt-4o-mini", Price(1, 2), MILLION, 3),
        ("anthropic/claude-3-haiku-20240307", None, MILLION, 0.25 + 1.25),
        ("openrouter/a/b", None, usage(prompt_tokens=1, completion_tokens=1, cost=0.5), 0.5),
        ("openai/no-such-model", None, MILLION, None),
        ("vllm/gpt-4o-mini", None, MILLION, None),
    ],
)
def test_cost(name, price, action, cost):
    assert ask(action, name=name, price=price)[0].cost_usd == pytest.approx(cost)


def test_a_request_that_was_answered_keeps_no_copy_of_its_body():
    with serving(lambda request: "ok") as (model, requests):
        model.generate(Request("warm"))
        gc.disable()
        tracemalloc.start()
        try:
            for _ in range(20):
                assert model.generate(Request("x" * 1_000_000)).text == "ok"
                requests.clear()
            kept, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
            gc.enable()
    assert kept < 10_000_000
