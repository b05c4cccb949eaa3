"""What every kind of model does alike with a request's settings."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from proctor._core.message import Message, Part
from proctor._core.model import Reply, Request, Sampling
from proctor._core.text import decode, encode

# A prime far from 1, so that runs with neighbouring seeds share no draw.
_SEED_STRIDE = 1_000_003
_REASONING_MODELS = re.compile(
    r"""(?ix) (?:^|/)o[1-9]\b | gpt-(?:[5-9]|oss) | gemini-(?:2\.5|[3-9]) | grok-[4-9]
    | deepseek-(?:r1|reasoner|v[4-9]) | qwq | magistral | minimax-m | glm-(?:4\.[5-9]|[5-9])
    | qwen3(?!.*(?:coder|instruct|base)) | (?<!non-)(?:thinking|reasoning)"""
)


def seed_of(request: Request) -> int | None:
    """The first draw gets the user's seed, and each later draw another."""
    if request.sampling.seed is None:
        return None
    return (request.sampling.seed + request.draw * _SEED_STRIDE) % 2**31


def sendable(request: Request) -> Request:
    """Replaces lone surrogates, which UTF-8 cannot carry."""
    if request.sampling.mode == "completion" and isinstance(request.prompt, str):
        return replace(request, prompt=_clean(request.prompt))
    return replace(request, prompt=tuple(map(_sendable, messages_of(request))))


def _sendable(message: Message) -> Message:
    if message.content.isascii() and all(part.text.isascii() for part in message.parts):
        return message
    parts = tuple(replace(part, text=_clean(part.text)) for part in message.parts)
    return Message(message.role, _clean(message.content), parts)


def _clean(text: str) -> str:
    return decode(encode(text))


def messages_of(request: Request) -> tuple[Message, ...]:
    if not isinstance(request.prompt, str):
        return request.prompt
    turns = (("system", request.sampling.system or None), ("user", request.prompt))
    return tuple(Message(role, text) for role, text in turns if text is not None)


def arguments_of(call: Part) -> Any:
    """For a protocol that takes them as an object. A model's own may not parse."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(call.text), dict):
            return arguments
    return {}


def valid_arguments(call: Part) -> str:
    """Some servers refuse every later request of a conversation that holds broken JSON."""
    return call.text if arguments_of(call) else "{}"


def reasons(name: str, sampling: Sampling) -> bool:
    """Whether the model is asked to reason, or is known to do so unasked."""
    if sampling.reasoning_effort == "none" or sampling.thinking_budget == 0:
        return False
    is_asked = sampling.reasoning_effort or sampling.thinking_budget
    return bool(is_asked or _REASONING_MODELS.search(name))


def cut_at_stop(reply: Reply, stop: Sequence[str]) -> Reply:
    """A server may have been sent only some of the stop strings, or may ignore them."""
    ends = [end for text in stop if text and (end := reply.text.find(text)) >= 0]
    return replace(reply, text=reply.text[: min(ends)], truncated=False) if ends else reply
