"""Ollama's own protocol. Its copy of OpenAI's cuts a long prompt, and does not say so."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Any

import httpx2
from pydantic import BaseModel

from proctor._core.client import CONNECT_SECONDS
from proctor._core.message import Message, Part
from proctor._core.model import Request
from proctor._models.endpoint import Endpoint
from proctor._models.failures import RequestError
from proctor._models.offer import Setting
from proctor._models.openai_api import COMPLETION_TOKENS, tools_of
from proctor._models.sampling import arguments_of, messages_of, reasons, seed_of
from proctor._models.transcript import Transcript, Usage

# Room for a reply that has no limit, and for one with reasoning. Memory is taken for all of it.
_ROOM, _ROOM_TO_REASON = 4096, 16_384
_SMALLEST_CONTEXT, _UNLISTED_CONTEXT = 4096, 1 << 18
_BYTES_PER_TOKEN = 3
_TOO_LONG = re.compile(r"(?i)context (length|size|window)|input length|prompt.* too long")
# The fields of a request. Any other --param is one of its `options`.
_FIELDS = frozenset(
    {"format", "keep_alive", "logprobs", "options", "suffix", "think", "top_logprobs"}
)


class _Function(BaseModel):
    name: str
    arguments: Any = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function


class _Said(BaseModel):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Event(BaseModel):
    model: str | None = None
    message: _Said | None = None
    response: str | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


class OllamaApi:
    def __init__(self, model: str, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        self._model, self._endpoint, self._http = model, endpoint, http
        self._shown: asyncio.Task[None] | None = None
        # It only grows, as every change loads the model again.
        self._context, self._largest = _SMALLEST_CONTEXT, _UNLISTED_CONTEXT

    async def settings(self, request: Request) -> list[Setting]:
        self._shown = self._shown or asyncio.create_task(self._read_model())
        await self._shown
        sampling, effort = request.sampling, request.sampling.reasoning_effort
        limit = sampling.max_tokens or (
            COMPLETION_TOKENS if sampling.mode == "completion" else None
        )
        room = limit or (_ROOM_TO_REASON if reasons(self._model, sampling) else _ROOM)
        size = len(json.dumps(self.post(request)[1], ensure_ascii=False).encode())
        self._grow(size // _BYTES_PER_TOKEN + room)
        return [
            Setting("temperature", "options.temperature", sampling.temperature),
            Setting("top_p", "options.top_p", sampling.top_p),
            Setting("max_tokens", "options.num_predict", limit),
            Setting("seed", "options.seed", seed_of(request)),
            Setting("stop", "options.stop", list(request.stop) or None),
            Setting("reasoning_effort", "think", False if effort == "none" else effort),
            Setting("thinking_budget", None, sampling.thinking_budget),
        ]

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        body = {"model": self._model, "stream": True, "truncate": False, "shift": False}
        body["options"] = {"num_ctx": self._context}
        if request.sampling.mode == "completion":
            return "../api/generate", body | {"prompt": request.prompt, "raw": True}
        messages = [each for message in messages_of(request) for each in _as_sent(message)]
        return "../api/chat", body | {"messages": messages, **tools_of(request)}

    def read(self, event: Any, transcript: Transcript) -> None:
        parsed = _Event.model_validate(event)
        said = parsed.message or _Said(content=parsed.response)
        transcript.add(said.content, said.thinking)
        if said.thinking:
            transcript.extend("thought", Part("reasoning", said.thinking))
        for call in said.tool_calls or ():
            at, arguments = len(transcript.parts), json.dumps(call.function.arguments or {})
            transcript.extend(
                at, Part("call", arguments, call.id or f"call_{at}", call.function.name)
            )
        if parsed.done:
            transcript.served_model = parsed.model
            transcript.usage = Usage(parsed.prompt_eval_count, parsed.eval_count)
            transcript.end(truncated=parsed.done_reason == "length")

    def makes_room(self, error: RequestError, body: dict[str, Any]) -> bool:
        """Whether a prompt that was too long for the context that it had now gets a larger one."""
        tried = body["options"]["num_ctx"]
        if not _TOO_LONG.search(error.message) or not isinstance(tried, int):
            return False
        self._grow(2 * tried)
        return self._context > tried

    def _grow(self, tokens: int) -> None:
        self._context = min(max(self._context, 1 << (tokens - 1).bit_length()), self._largest)

    async def _read_model(self) -> None:
        """The most that it can take, and the context that its Modelfile asks for."""
        with suppress(httpx2.HTTPError, ValueError, TypeError, AttributeError):
            url, body = self._endpoint.at("../api/show"), {"model": self._model}
            shown = (await self._http.post(url, json=body, timeout=CONNECT_SECONDS)).json()
            lengths = (
                n
                for key, n in shown.get("model_info", {}).items()
                if key.endswith(".context_length")
            )
            self._largest = int(max(lengths, default=_UNLISTED_CONTEXT))
            if own := re.search(r"(?m)^num_ctx +(\d+)", shown.get("parameters", "")):
                self._grow(int(own[1]))


def with_options(param: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in param.items() if name not in _FIELDS}
    fields = {name: value for name, value in param.items() if name in _FIELDS}
    return fields | {"options": options | fields.get("options", {})} if options else fields


def _as_sent(message: Message) -> list[dict[str, Any]]:
    results = [
        {"role": "tool", "tool_name": p.name, "content": p.text} for p in message.of_kind("result")
    ]
    role = "system" if message.role == "developer" else message.role
    sent: dict[str, Any] = {"role": role, "content": message.content}
    if calls := message.of_kind("call"):
        sent["tool_calls"] = [
            {"function": {"name": p.name, "arguments": arguments_of(p)}} for p in calls
        ]
    for thought in message.of_kind("reasoning"):
        sent["thinking"] = thought.text
    return [*results, sent] if message.content or not results else results
