"""OpenAI's Responses protocol."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from proctor._core.message import Message, Part
from proctor._core.model import Request
from proctor._models.failures import RequestError, stream_failure
from proctor._models.offer import Setting
from proctor._models.openai_api import routing
from proctor._models.openai_usage import read_usage
from proctor._models.providers import Provider
from proctor._models.sampling import messages_of, valid_arguments
from proctor._models.transcript import Transcript

_LIMITS = ("max_output_tokens", "reasoning_deadline_exceeded", "max_messages")


class _Part(BaseModel):
    text: str | None = None
    refusal: str | None = None


class _Item(BaseModel):
    type: str
    content: list[_Part] | None = None
    summary: list[_Part] | None = None


class _Incomplete(BaseModel):
    reason: str | None = None


class _Response(BaseModel):
    status: str
    model: str | None = None
    output: list[_Item] | None = None
    incomplete_details: _Incomplete | None = None
    error: Any = None
    usage: Any = None


class ResponsesApi:
    def __init__(self, model: str, provider: Provider) -> None:
        self._model, self._provider = model, provider
        # The protocol has no budget, but OpenRouter adds one beside the effort.
        budget = provider.fields.get("thinking_budget") or ""
        self._budget_path = budget if budget.startswith("reasoning.") else None

    async def settings(self, request: Request) -> list[Setting]:
        sampling = request.sampling
        return [
            Setting("temperature", "temperature", sampling.temperature),
            Setting("top_p", "top_p", sampling.top_p),
            Setting("max_tokens", "max_output_tokens", sampling.max_tokens),
            Setting("reasoning_effort", "reasoning.effort", sampling.reasoning_effort),
            Setting("thinking_budget", self._budget_path, sampling.thinking_budget),
            Setting(None, "reasoning.summary", "auto"),
            # Unlike chats, responses are kept by the provider unless it is told otherwise.
            Setting(None, "store", False),
            Setting(None, "include", ["reasoning.encrypted_content"] if request.tools else None),
            Setting(None, "stream", True),
            *routing(self._provider, sampling),
        ]

    def post(self, request: Request) -> tuple[str, dict[str, Any]]:
        items = [item for message in messages_of(request) for item in _as_sent(message)]
        tools = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
        return "responses", {
            "model": self._model,
            "input": items,
            **({"tools": tools} if tools else {}),
        }

    def read(self, event: Any, transcript: Transcript) -> None:
        match event:
            case {"item": {"type": "reasoning"}, "type": str(kind)}:
                transcript.is_thinking = kind.endswith(".added")
            case {"type": "response.function_call_arguments.delta"}:
                transcript.size += len(_delta(event))
            case {"type": "response.output_text.delta" | "response.refusal.delta"}:
                transcript.add(_delta(event))
            case {
                "type": "response.reasoning_summary_text.delta" | "response.reasoning_text.delta"
            }:
                transcript.add(reasoning=_delta(event))
            case {"type": "response.reasoning_summary_part.added"} if transcript.reasoning:
                transcript.add(reasoning="\n\n")
            case {"type": "response.output_item.added", "item": {"type": "message"}}:
                transcript.add("\n\n" if transcript.text else None)
            case {"type": "error"}:
                raise stream_failure(event)
            case {"response": {"status": str()} as response} | ({"output": _} as response):
                _read_response(_Response.model_validate(response), transcript)
                for place, item in enumerate(response.get("output") or ()):
                    transcript.parts[place] = _part(item)


def _as_sent(message: Message) -> Iterator[Mapping[str, Any]]:
    for part in message.parts:
        if part.kind == "result":
            yield {"type": "function_call_output", "call_id": part.id, "output": part.text}
        elif part.kind == "call":
            yield {**part.own, "arguments": valid_arguments(part)}
        # Nothing is stored, so reasoning can go back only with its content.
        elif part.own and (part.kind != "reasoning" or part.own.get("encrypted_content")):
            yield part.own
    if not message.parts or (message.content and not any(part.own for part in message.parts)):
        # The type is optional, but llama.cpp needs it on the assistant's messages.
        yield {"type": "message", "role": message.role, "content": message.content}


def _part(item: Mapping[str, Any]) -> Part:
    if item["type"] == "function_call":
        arguments, id, name = (str(item.get(key) or "") for key in ("arguments", "call_id", "name"))
        return Part("call", arguments, id, name, item)
    return Part("reasoning" if item["type"] == "reasoning" else "text", own=item)


def _delta(event: Mapping[str, Any]) -> str:
    if not isinstance(delta := event.get("delta"), str):
        raise ValueError("a delta is not text")
    return delta


def _read_response(response: _Response, transcript: Transcript) -> None:
    if response.status in ("queued", "in_progress"):
        return
    transcript.usage = read_usage(response.usage)
    if response.error:
        raise stream_failure({"error": response.error})
    reason = (response.incomplete_details or _Incomplete()).reason
    truncated, filtered = reason in _LIMITS, reason == "content_filter"
    if not (response.status == "completed" or truncated or filtered):
        raise RequestError(f"The server gave the reply up ({reason or response.status})")
    transcript.served_model = response.model
    # What was not streamed is only here.
    transcript.add(
        None if transcript.text else _joined(response, "message"),
        None if transcript.reasoning else _joined(response, "reasoning"),
    )
    transcript.end(truncated=truncated, filtered=filtered)


def _joined(response: _Response, kind: str) -> str:
    items = (item for item in response.output or () if item.type == kind)
    parts = (part for item in items for part in item.content or item.summary or ())
    return "\n\n".join(part.text or part.refusal or "" for part in parts)
