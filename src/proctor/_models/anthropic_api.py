"""Anthropic's Messages protocol."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from proctor._core.client import CONNECT_SECONDS
from proctor._core.errors import ModelAccessError
from proctor._core.message import Message, Part
from proctor._core.model import Request, Sampling
from proctor._models.endpoint import Endpoint
from proctor._models.offer import Setting
from proctor._models.sampling import arguments_of, messages_of
from proctor._models.transcript import Transcript, Usage

# The protocol has no default. This is tried first where the server lists no maximum.
UNLISTED_TOKENS = 128_000


class _OutputDetails(BaseModel):
    thinking_tokens: int | None = None


class _Usage(BaseModel):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class AnthropicApi:
    def __init__(self, model: str, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self._model, self._endpoint, self._http = model, endpoint, http
        self._maximum: asyncio.Task[int] | None = None

    async def settings(self, request: Request) -> list[Setting]:
        sampling = request.sampling
        if sampling.mode == "completion":
            raise ModelAccessError("Anthropic's API has no completion mode. Use --mode chat")
        if not (limit := sampling.max_tokens):
            self._maximum = self._maximum or asyncio.create_task(self._listed_maximum())
            limit = await self._maximum
        return [
            Setting("temperature", "temperature", sampling.temperature),
            Setting("top_p", "top_p", sampling.top_p),
            Setting("max_tokens", "max_tokens", limit, flexible=not sampling.max_tokens),
            Setting("stop", "stop_sequences", list(request.stop) or None),
            *_thinking(sampling),
            # Later models show none of their thinking unless they are asked to.
            Setting(None, "thinking.display", "summarized" if _thinks(sampling) else None),
        ]

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        messages = list(map(_as_sent, messages_of(request)))
        opening = [each["content"] for each in takewhile(lambda m: m["role"] == "system", messages)]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        if tools:
            messages[-1] = _marked_for_caching(messages[-1])
        # The protocol demands a limit, so the user's is never given up.
        further = {
            "system": "\n\n".join(opening),
            "tools": tools,
            "max_tokens": request.sampling.max_tokens,
        }
        body = {"model": self._model, "messages": messages[len(opening) :], "stream": True}
        return "../v1/messages", body | {name: value for name, value in further.items() if value}

    def read(self, event: Any, transcript: Transcript) -> None:
        if isinstance(event, dict) and event.get("type") == "message":
            for each in _as_events(event):
                self.read(each, transcript)
            return
        _read_parts(event, transcript)
        match event:
            case {"message": {"model": str(model)} as message}:
                transcript.served_model = model
                transcript.usage = _prompt_usage(_Usage.model_validate(message.get("usage") or {}))
            case {"delta": {"text": str(text)}} | {"content_block": {"text": str(text)}}:
                transcript.add(text)
            case {"delta": {"thinking": str(thinking)}}:
                transcript.add(reasoning=thinking)
            case {"delta": {"stop_reason": str(reason)}}:
                truncated = reason in ("max_tokens", "model_context_window_exceeded")
                transcript.end(truncated=truncated, filtered=reason == "refusal")
        match event:
            case {"usage": {"output_tokens": int(tokens)} as usage}:
                details = _Usage.model_validate(usage).output_tokens_details or _OutputDetails()
                transcript.usage = replace(
                    transcript.usage, tokens_out=tokens, reasoning=details.thinking_tokens
                )

    async def _listed_maximum(self) -> int:
        with suppress(httpx2.HTTPError, ValueError):
            url = self._endpoint.at(f"../v1/models/{quote(self._model, safe='')}")
            match (await self._http.get(url, timeout=CONNECT_SECONDS)).json():
                case {"max_tokens": int(maximum)} if maximum > 0:
                    return maximum
        return UNLISTED_TOKENS


def _as_sent(message: Message) -> dict[str, Any]:
    role = "system" if message.role == "developer" else message.role
    blocks = [_block(part) for part in message.parts if part.text.strip() or part.kind != "text"]
    return {"role": role, "content": blocks or message.content}


def _marked_for_caching(message: dict[str, Any]) -> dict[str, Any]:
    """All before the mark is cached, and the next request finds it from its own mark."""
    content = message["content"]
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message | {"content": [*blocks, {**last, "cache_control": {"type": "ephemeral"}}]}


def _as_events(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Of a reply that was not streamed."""
    yield {"message": message}
    for index, block in enumerate(message.get("content") or ()):
        yield {"index": index, "content_block": block}
        if "input" in block:
            yield {"index": index, "delta": {"partial_json": json.dumps(block["input"])}}
        if "thinking" in block:
            yield {"index": index, "delta": {"thinking": block["thinking"]}}
    yield {
        "delta": {"stop_reason": message.get("stop_reason") or ""},
        "usage": message.get("usage"),
    }


def _block(part: Part) -> Mapping[str, Any]:
    match part.kind:
        case "call":
            return {
                "type": "tool_use",
                "id": part.id,
                "name": part.name,
                "input": arguments_of(part),
            }
        case "result":
            return {"type": "tool_result", "tool_use_id": part.id, "content": part.text}
        case "reasoning" if "data" not in part.own:
            return {**part.own, "thinking": part.text}
    return part.own or {"type": "text", "text": part.text}


def _read_parts(event: Any, transcript: Transcript) -> None:
    match event:
        case {"index": int(at), "content_block": {"type": "tool_use", "id": id, "name": name}}:
            transcript.extend(at, Part("call", "", str(id), str(name)))
        case {"index": int(at), "content_block": {"type": "thinking" | "redacted_thinking"} as own}:
            transcript.extend(at, Part("reasoning", own=own))
            transcript.is_thinking = True
        case {"index": int(at), "delta": {"partial_json": str(text)}}:
            transcript.extend(at, Part("call", text))
        case {"index": int(at), "delta": {"thinking": str(text)}}:
            transcript.extend(at, Part("reasoning", text))
        case {"index": int(at), "delta": {"signature": str(signature)}}:
            transcript.extend(at, Part("reasoning", own={"signature": signature}))
        case {"index": int(at), "delta": {"text": str(text)}}:
            transcript.extend(at, Part("text", text))
        case {"type": "content_block_stop"}:
            transcript.is_thinking = False


def _thinks(sampling: Sampling) -> bool:
    budget = sampling.thinking_budget
    return sampling.reasoning_effort not in (None, "none") if budget is None else budget > 0


def _thinking(sampling: Sampling) -> list[Setting]:
    effort, budget = sampling.reasoning_effort, sampling.thinking_budget
    if effort == "none":
        return [Setting("reasoning_effort", "thinking.type", "disabled")]
    level = Setting("reasoning_effort", "output_config.effort", effort)
    if budget is None:
        # Some models do not think at any effort unless they are told that they may.
        return [level, Setting("reasoning_effort", "thinking.type", effort and "adaptive")]
    return [
        level,
        Setting("thinking_budget", "thinking.type", "enabled" if budget else "disabled"),
        Setting("thinking_budget", "thinking.budget_tokens", budget or None),
    ]


def _prompt_usage(usage: _Usage) -> Usage:
    if usage.input_tokens is None:
        return Usage()
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    tokens_in = usage.input_tokens + (read or 0) + (written or 0)
    return Usage(tokens_in, cache_read=read, cache_write=written)
