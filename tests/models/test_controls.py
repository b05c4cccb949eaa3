"""Reasoning settings, further fields and conversations, as each provider takes them."""

from collections.abc import Iterator

import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter
from scripted_model import ask, asking, serving
from scripted_server import Refusal, error, in_turn

from proctor._core.errors import ModelAccessError
from proctor._core.message import Message
from proctor._core.model import Request, Sampling
from proctor._models.failures import RequestError
from proctor._models.offer import Offer, Setting

TURNS = (("system", "Be brief"), ("user", "1+1"), ("assistant", "2"), ("user", "2+2"))
LOW, BUDGET = {"reasoning_effort": "low"}, {"thinking_budget": 2000}
ENABLED = {"thinking": {"type": "enabled", "budget_tokens": 2000, "display": "summarized"}}
ROUTED = {"provider": {"require_parameters": True}}
DISABLED = {"thinking": {"type": "disabled"}}


def listed(value):
    """The SDKs' types check the items of a list only as they are taken."""
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    return list(map(listed, value)) if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize(
    ("name", "settings", "kind"),
    [
        ("openai/m", {"temperature": 1, "seed": 1}, CompletionCreateParamsStreaming),
        ("openai/m", {"temperature": 1, "api": "responses"}, ResponseCreateParamsStreaming),
        ("anthropic/m", {}, MessageCreateParamsStreaming),
        ("anthropic/m", BUDGET, MessageCreateParamsStreaming),
    ],
)
def test_a_conversation_is_sent_as_the_sdks_own_types_describe(name, settings, kind):
    sampling = Sampling(max_tokens=3000, **LOW, **settings)
    request = Request(tuple(Message(*turn) for turn in TURNS), sampling)
    reply, [sent] = ask("4", name=name, request=request)
    # Validation drops the fields that the type does not know.
    assert listed(TypeAdapter(kind).validate_python(sent.body)) == sent.body
    system = [("system", sent.body["system"])] if "system" in sent.body else []
    assert (*system, *((m["role"], m["content"]) for m in sent.messages)) == TURNS
    assert reply.sent == {"max_tokens": 3000, **LOW, **settings}


@pytest.mark.parametrize(
    ("prefix", "settings", "fields"),
    [
        *(
            (prefix, LOW, LOW)
            for prefix in ("openai", "azure", "gemini", "xai", "groq", "deepseek", "mistral")
        ),
        *((prefix, LOW, LOW) for prefix in ("together", "vllm", "sglang")),
        ("openrouter", LOW, {"reasoning": {"effort": "low"}, **ROUTED}),
        ("openrouter", BUDGET, {"reasoning": {"max_tokens": 2000}, **ROUTED}),
        ("vllm", BUDGET, {"thinking_token_budget": 2000}),
        ("gemini", BUDGET, {"extra_body": {"google": {"thinking_config": BUDGET}}}),
        ("mistral", {"seed": 7}, {"random_seed": 7}),
        (
            "anthropic",
            LOW,
            {
                "output_config": {"effort": "low"},
                "thinking": {"type": "adaptive", "display": "summarized"},
            },
        ),
        ("anthropic", BUDGET, ENABLED),
        ("anthropic", {"thinking_budget": 0}, DISABLED),
        ("anthropic", {"reasoning_effort": "none"}, DISABLED),
        ("vllm", {"param": {"top_k": 5, "a": None}}, {"top_k": 5, "a": None}),
        (
            "openrouter",
            LOW | {"param": {"reasoning": {"exclude": True}}},
            {"reasoning": {"effort": "low", "exclude": True}, **ROUTED},
        ),
    ],
)
def test_a_setting_is_sent_in_the_providers_way_and_recorded_in_ours(prefix, settings, fields):
    reply, [sent] = ask("x", name=f"{prefix}/m", request=asking(max_tokens=9, **settings))
    usual = {"model", "messages", "stream", "stream_options", "max_tokens"}
    assert {key: value for key, value in sent.body.items() if key not in usual} == fields
    assert ("stream_options" in sent.body) == (prefix not in ("anthropic", "mistral"))
    assert reply.sent == {"max_tokens": 9, **settings}


def test_a_param_replaces_what_proctor_itself_chose():
    param = {"store": True, "reasoning": {"summary": "detailed"}}
    _, [sent] = ask("x", request=asking(api="responses", param=param))
    assert sent.body.items() >= param.items()


@pytest.mark.parametrize(
    ("name", "settings", "flag"),
    [
        ("openai/m", BUDGET, "--thinking-budget"),
        ("ollama/m", {"thinking_budget": 0}, "--thinking-budget"),
        ("vllm/m", BUDGET | {"api": "responses"}, "--thinking-budget"),
        ("openrouter/m", LOW | {"param": {"reasoning": {"effort": "high"}}}, "both set"),
        ("anthropic/m", {"api": "responses"}, "--api responses"),
    ],
)
def test_what_an_api_cannot_take_stops_before_any_request(name, settings, flag):
    with serving(in_turn("x"), name) as (model, requests):
        with pytest.raises(ModelAccessError, match=flag):
            model.generate(asking(**settings))
        assert not requests


@pytest.mark.parametrize(
    ("name", "settings", "refusal", "flag"),
    [
        ("m", LOW, error(400, "Unsupported value", param="reasoning_effort"), "effort"),
        ("m", LOW | {"api": "responses"}, error(400, "No", param="reasoning.effort"), "effort"),
        ("ollama/m", LOW, Refusal(400, '"m" does not support thinking'), "effort"),
        ("anthropic/m", BUDGET, Refusal(400, '"thinking.type.enabled" is not supported'), "budget"),
        (
            "anthropic/m",
            BUDGET | {"max_tokens": 9},
            Refusal(400, "`max_tokens` must be greater than `thinking.budget_tokens`"),
            "budget",
        ),
        ("m", {"param": {"top_k": 5}}, Refusal(400, "Unrecognized argument: top_k"), "top_k"),
    ],
)
def test_a_refused_control_stops_the_run_with_the_cause(name, settings, refusal, flag):
    with pytest.raises(ModelAccessError, match=rf"with --\S+[- ]{flag}\. HTTP 400") as raised:
        ask(refusal, "x", name=name, request=asking(temperature=0, **settings))
    assert refusal.message in str(raised.value)


def test_temperature_gives_way_to_thinking():
    refusal = Refusal(400, "`temperature` may only be set to 1 when thinking is enabled")
    request = asking(temperature=0, max_tokens=3000, **BUDGET)
    reply, _ = ask(refusal, "x", name="anthropic/m", request=request)
    assert reply.sent == {"max_tokens": 3000, **BUDGET}


def test_one_flagged_prompt_is_not_taken_for_a_refused_effort():
    flagged = Refusal(400, "Your prompt was flagged. See https://example.com/guides/reasoning")
    assert "flagged" in ask(flagged, request=asking(**LOW))[0].error


WORDS = ["max_tokens", "max_completion_tokens", "stream", "reasoning", "effort", "top_k", "9 > 9"]


@given(st.lists(st.sampled_from(WORDS) | st.text()), st.booleans())
def test_conceding_always_ends_and_never_costs_a_control(words, flexible):
    settings = [
        Setting("max_tokens", "max_tokens", 9, flexible),
        Setting("reasoning_effort", "reasoning.effort", "low"),
        Setting(None, "reasoning.summary", "auto"),
        Setting(None, "stream", True),
    ]
    offer = Offer(settings, Sampling(param={"top_k": 5}, **LOW), set())
    assert not all(offer.concede(RequestError(" ".join(words), 400)) for _ in range(5))
    assert (offer.body["reasoning"]["effort"], offer.body["top_k"]) == ("low", 5)
