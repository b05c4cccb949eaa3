"""Asking a model, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from proctor._core.message import Message, Part, Tool
from proctor._core.options import Api, EditFormat, Mode


@dataclass(frozen=True)
class Sampling:
    """None leaves a setting to the server."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    system: str | None = None
    mode: Mode = "chat"
    reasoning_effort: str | None = None
    thinking_budget: int | None = None
    # Further fields of the request's body.
    param: Mapping[str, Any] = field(default_factory=dict)
    # Each header's name, and the environment variable that holds its value.
    header_env: Mapping[str, str] = field(default_factory=dict)
    # How many answers a sample may have, where that is more than one.
    attempts: int | None = None
    api: Api | None = None
    # The text that wraps every prompt, in which `{prompt}` stands for it.
    template: str | None = None
    # What a project's prompt asks for.
    edit_format: EditFormat | None = None
    # The agent's name, with a hash of its declaration, and its limits for each sample.
    agent: str | None = None
    max_steps: int | None = None
    max_sample_cost: float | None = None
    agent_timeout: float | None = None


ApiName = Literal["chat", "responses", "messages"]


@dataclass
class Relayed:
    """An outside agent's own request, and the server's own answer once that has come."""

    api: ApiName
    body: dict[str, Any]
    headers: Mapping[str, str] = field(default_factory=dict)
    # The events of a stream, or else one document.
    events: list[Any] = field(default_factory=list)
    # The status with which the server refused it.
    status: int | None = None


@dataclass(frozen=True)
class Request:
    # Messages are the whole conversation. In chat mode, text follows `sampling.system`.
    prompt: str | tuple[Message, ...]
    sampling: Sampling = Sampling()
    stop: tuple[str, ...] = ()
    # Which of a task's samples this is. Each draw gets its own seed.
    draw: int = 0
    tools: tuple[Tool, ...] = ()
    # It is sent in place of the prompt and the tools.
    relayed: Relayed | None = None


@dataclass(frozen=True, kw_only=True)
class ReplyFacts:
    """All of a reply but what it says. A figure that the server did not report is None."""

    truncated: bool = False
    # Why the call failed, after every retry. Such a reply is unscored and is asked for again.
    error: str | None = None
    ttft_ms: float | None = None
    total_ms: float | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    # The part of `tokens_out` that went on reasoning.
    tokens_reasoning: int | None = None
    # The parts of `tokens_in` that were read from the provider's cache, and written to it.
    tokens_cache_read: int | None = None
    tokens_cache_write: int | None = None
    cost_usd: float | None = None
    # The settings that the server accepted, by the names of `Sampling`'s fields.
    sent: Mapping[str, Any] = field(default_factory=dict)
    # The model that the server says it used.
    served_model: str | None = None
    # The host to which a router, such as OpenRouter, sent the request.
    served_by: str | None = None
    # Runs in format 2 note here that Ollama may have cut the prompt.
    warnings: tuple[str, ...] = ()
    # Of an agent's answer, whose other figures are those of all its steps together.
    steps: int | None = None
    ended: str | None = None


@dataclass(frozen=True)
class Reply(ReplyFacts):
    text: str
    reasoning: str = ""
    # All that it says, in order, where it calls a tool.
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class ModelInfo:
    id: str
    provider: str = "unknown"
    # SHA-256 of the server's URL, which may hold a secret.
    endpoint_hash: str | None = None
    revision: str | None = None
    engine_version: str | None = None
    quantization: str | None = None
    # Whether the model runs on this machine.
    local: bool = False


class Model(Protocol):
    """Safe to call from several threads."""

    @property
    def info(self) -> ModelInfo: ...

    @property
    def priced(self) -> bool:
        """Whether a reply's cost will be known, if the server reports its tokens."""

    def cost_of(self, tokens_in: int, tokens_out: int) -> float | None:
        """Of one request, at the listed or the given price."""

    def generate(self, request: Request) -> Reply:
        """Raises ModelAccessError when no request can succeed; other failures set `Reply.error`."""

    def close(self) -> None: ...
