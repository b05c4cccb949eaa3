"""A reply while it arrives."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from proctor._core.message import Part
from proctor._core.model import Reply

MAX_REPLY_CHARACTERS = 4 * 2**20
# Ollama gives up after 31, some of which its parsers may hold back.
_LOOP_TOKENS = 20


@dataclass(frozen=True)
class Usage:
    # Cached tokens count among `tokens_in`, and reasoning among `tokens_out`.
    tokens_in: int | None = None
    tokens_out: int | None = None
    reasoning: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    # What the server says that it charged, in US dollars.
    charged: float | None = None


@dataclass
class Transcript:
    """Times are from `time.perf_counter`."""

    started: float = field(default_factory=time.perf_counter)
    first_token: float | None = None
    ended: float | None = None
    truncated: bool = False
    # The provider's filter ended the reply, so the model's own answer is unknown.
    filtered: bool = False
    usage: Usage = Usage()
    served_model: str | None = None
    served_by: str | None = None
    # The server has said that the model is thinking, of which it may show nothing.
    is_thinking: bool = False
    # By their place in the reply.
    parts: dict[object, Part] = field(default_factory=dict)
    size: int = 0
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)

    @property
    def full(self) -> bool:
        return self.size > MAX_REPLY_CHARACTERS

    @property
    def looping(self) -> bool:
        """Whether it ends with one token over and over."""
        last = (self.text or self.reasoning)[-_LOOP_TOKENS:]
        return len(last) == _LOOP_TOKENS and len({piece.strip() for piece in last}) == 1

    def add(self, text: str | None = None, reasoning: str | None = None) -> None:
        for pieces, piece in ((self.reasoning, reasoning), (self.text, text)):
            if piece and not self.full:
                self.first_token = self.first_token or time.perf_counter()
                pieces.append(piece[: MAX_REPLY_CHARACTERS - self.size])
                self.size += len(piece)
        if self.full:
            self.end(truncated=True)

    def extend(self, place: object, more: Part) -> None:
        """Adds to the part at that place, or begins it."""
        if more.kind == "call":
            self.first_token = self.first_token or time.perf_counter()
            self.size += len(more.text) + 1
        old = self.parts.get(place, Part(more.kind))
        names = old.id or more.id, old.name or more.name
        self.parts[place] = Part(old.kind, old.text + more.text, *names, {**old.own, **more.own})
        if self.full:
            self.end(truncated=True)

    def end(self, *, truncated: bool = False, filtered: bool = False) -> None:
        self.ended = self.ended or time.perf_counter()
        self.truncated |= truncated
        self.filtered |= filtered

    def reply(self, sent: Mapping[str, Any]) -> Reply:
        has_call = any(part.kind == "call" for part in self.parts.values())
        return Reply(
            "".join(self.text),
            reasoning="".join(self.reasoning),
            parts=tuple(self.parts.values()) if has_call else (),
            served_by=self.served_by,
            truncated=self.truncated,
            error="The provider's content filter stopped the reply" if self.filtered else None,
            ttft_ms=self._elapsed_ms(self.first_token),
            total_ms=self._elapsed_ms(self.ended),
            tokens_in=self.usage.tokens_in,
            tokens_out=self.usage.tokens_out,
            tokens_reasoning=self.usage.reasoning,
            tokens_cache_read=self.usage.cache_read,
            tokens_cache_write=self.usage.cache_write,
            sent=sent,
            served_model=self.served_model,
        )

    def _elapsed_ms(self, moment: float | None) -> float | None:
        return None if moment is None else round((moment - self.started) * 1000, 1)
