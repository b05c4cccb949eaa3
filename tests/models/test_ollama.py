"""Ollama's own protocol, under which no prompt is cut."""

import pytest
from scripted_model import ask, asking
from scripted_server import Refusal, ndjson

from proctor._core.model import Request

TOO_LONG = Refusal(400, body='{"error": "the input length exceeds the context length"}')
SMALL = {"/api/show": {"model_info": {"llama.context_length": 16_384}}}


def test_the_context_holds_the_prompt_and_nothing_may_be_cut():
    reply, [sent] = ask("Hi", name="ollama/m", request=Request("word " * 10_000))
    assert (sent.path, sent.body["truncate"], sent.body["shift"]) == ("/api/chat", False, False)
    assert sent.body["options"]["num_ctx"] == 32_768
    assert (reply.text, reply.tokens_in, reply.tokens_out) == ("Hi", 10, 20)


def test_a_prompt_that_is_refused_gets_more_room_while_the_model_has_any():
    reply, requests = ask(TOO_LONG, name="ollama/m", pages=SMALL)
    assert [each.body["options"]["num_ctx"] for each in requests] == [8192, 16_384]
    assert "exceeds the context length" in reply.error


def test_settings_and_fields_become_options():
    param = {"top_k": 20, "num_ctx": 2048, "keep_alive": "1h"}
    request = asking(temperature=0.5, max_tokens=9, reasoning_effort="none", param=param)
    reply, [sent] = ask(TOO_LONG, name="ollama/m", request=request)
    assert sent.body["options"] == {
        "num_ctx": 2048,
        "num_predict": 9,
        "temperature": 0.5,
        "top_k": 20,
    }
    assert (sent.body["think"], sent.body["keep_alive"], bool(reply.error)) == (False, "1h", True)


def test_a_completion_gets_no_chat_template():
    reply, [sent] = ask("more", name="ollama/m", request=asking(mode="completion"))
    assert (sent.path, sent.body["raw"], reply.text) == ("/api/generate", True, "more")


@pytest.mark.parametrize("part", ["content", "thinking"])
def test_a_loop_is_a_cut_reply_and_a_crash_is_not(part):
    loop = ndjson(*[{"message": {part: " a"}}] * 30)
    reply, [_] = ask(loop, "a second try", name="ollama/m")
    assert reply.truncated
    crash = ndjson(*({"message": {part: f" {n}"}} for n in range(30)))
    assert ask(crash, "whole", name="ollama/m")[0].text == "whole"
