"""OpenAI's chat and completion protocols, as the many servers that copy them speak them."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from proctor._core.message import Message, Part
from proctor._core.model import Request, Sampling
from proctor._models.failures import RequestError
from proctor._models.offer import Setting
from proctor._models.openai_usage import read_usage
from proctor._models.providers import Provider
from proctor._models.sampling import messages_of, seed_of, valid_arguments
from proctor._models.transcript import Transcript

MAX_STOP_STRINGS = 4
# The protocol's own default for a completion is 16 tokens.
COMPLETION_TOKENS = 512


class _Chunk(BaseModel):
    """Mistral's reasoning models send their content as a list of these."""

    text: str = ""
    thinking: list["_Chunk"] = []


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function = _Function()
    # Gemini's signature of the thought that led to it.
    extra_content: Any = None


class _Message(BaseModel):
    content: str | list[_Chunk] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    # OpenRouter's form of other providers' signed reasoning.
    reasoning_details: list[Any] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    delta: _Message | None = None
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None


class _Event(BaseModel):
    model: str | None = None
    provider: Any = None
    choices: list[_Choice] | None = None
    usage: Any = None


class OpenAiApi:
    def __init__(self, model: str, provider: Provider) -> None:
        self._model, self._provider = model, provider
        self._fields = {"thinking_budget": None, **provider.fields}

    async def settings(self, request: Request) -> list[Setting]:
        sampling = request.sampling
        default_tokens = (
            COMPLETION_TOKENS if sampling.mode == "completion" else self._provider.max_tokens
        )
        recorded = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_tokens or default_tokens,
            "seed": seed_of(request),
            "stop": list(request.stop[:MAX_STOP_STRINGS]) or None,
            "reasoning_effort": sampling.reasoning_effort,
            "thinking_budget": sampling.thinking_budget,
        }
        unrecorded = {"stream": True, "stream_options": {"include_usage": True}}
        is_ours = not sampling.max_tokens and sampling.mode != "completion"
        return [
            *(
                Setting(name, self._fields.get(name, name), value, is_ours and name == "max_tokens")
                for name, value in recorded.items()
            ),
            *(Setting(None, self._fields.get(name, name), v) for name, v in unrecorded.items()),
            *routing(self._provider, sampling),
            *self._caching(request),
        ]

    def _caching(self, request: Request) -> list[Setting]:
        """Through OpenRouter too, Anthropic's models cache only when they are asked to."""
        is_needed = self._provider.name == "openrouter" and self._model.startswith("anthropic/")
        return [Setting(None, "cache_control", {"type": "ephemeral"})] * (
            is_needed and bool(request.tools)
        )

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        if request.sampling.mode == "completion":
            return "completions", {"model": self._model, "prompt": request.prompt}
        messages = [each for message in messages_of(request) for each in _as_sent(message)]
        return "chat/completions", {"model": self._model, "messages": messages, **tools_of(request)}

    def read(self, event: Any, transcript: Transcript) -> None:
        parsed = _Event.model_validate(event)
        transcript.served_model = parsed.model or transcript.served_model
        if isinstance(parsed.provider, str):
            transcript.served_by = parsed.provider
        if parsed.usage:
            transcript.usage = read_usage(parsed.usage)
        if parsed.choices:
            _read_choice(parsed.choices[0], transcript)


def routing(provider: Provider, sampling: Sampling) -> list[Setting]:
    """OpenRouter would otherwise send it to a host that drops the reasoning settings."""
    is_asked = sampling.reasoning_effort or sampling.thinking_budget is not None
    is_needed = provider.name == "openrouter" and is_asked
    return [Setting(None, "provider.require_parameters", True)] if is_needed else []


def tools_of(request: Request) -> dict[str, Any]:
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    return {"tools": tools} if tools else {}


def _as_sent(message: Message) -> Iterator[dict[str, Any]]:
    for result in message.of_kind("result"):
        yield {"role": "tool", "tool_call_id": result.id, "content": result.text}
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    for call in message.of_kind("call"):
        function = {"name": call.name, "arguments": valid_arguments(call)}
        sent.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": function, **call.own}
        )
    for thought in message.of_kind("reasoning"):
        sent |= {thought.name: thought.text, **thought.own} if thought.name else thought.own
    if message.content or not message.of_kind("result"):
        yield sent


def _read_parts(message: _Message, transcript: Transcript) -> None:
    if message.reasoning_content:
        # DeepSeek needs it back beside the calls that it led to.
        transcript.extend(
            "thought", Part("reasoning", message.reasoning_content, name="reasoning_content")
        )
    elif message.reasoning and not message.reasoning_details:
        transcript.extend("thought", Part("reasoning", message.reasoning, name="reasoning"))
    if message.reasoning_details:
        earlier = transcript.parts.get("thought", Part("reasoning")).own.get(
            "reasoning_details", []
        )
        details = {"reasoning_details": [*earlier, *message.reasoning_details]}
        transcript.extend("thought", Part("reasoning", own=details))
    for call in message.tool_calls or ():
        known = {place: p for place, p in transcript.parts.items() if p.kind == "call"}
        # Some servers number every call 0, or none of them.
        alike = [at for at, p in known.items() if isinstance(at, tuple) and at[0] == call.index]
        is_new = not alike or (call.id and call.id != known[alike[-1]].id)
        arguments = call.function.arguments or ""
        transcript.extend(
            (call.index, len(known)) if is_new else alike[-1],
            Part(
                "call",
                arguments if isinstance(arguments, str) else json.dumps(arguments),
                call.id or f"call_{len(known)}",
                call.function.name or "",
                {"extra_content": call.extra_content} if call.extra_content else {},
            ),
        )


def _read_choice(choice: _Choice, transcript: Transcript) -> None:
    message = choice.delta or choice.message or _Message(content=choice.text)
    if isinstance(message.content, list):
        for chunk in message.content:
            transcript.add(chunk.text, "".join(thought.text for thought in chunk.thinking))
    else:
        reasoning = message.reasoning_content or message.reasoning
        transcript.add(message.content or message.refusal, reasoning)
    _read_parts(message, transcript)
    reason = choice.finish_reason or ""
    if reason in ("abort", "error", "insufficient_system_resource"):
        raise RequestError(f"The server gave the reply up ({reason})")
    if reason or (choice.message and not choice.delta):
        truncated = reason in ("length", "model_length")
        transcript.end(truncated=truncated, filtered=reason.startswith("content_filter"))
