"""The messages of a conversation with a model, and their parts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Part:
    kind: Literal["text", "reasoning", "call", "result"]
    # For a call, its arguments as JSON.
    text: str = ""
    # Of a call, and of the result that answers it.
    id: str = ""
    name: str = ""
    # The provider's own fields, such as a signature. They go back to it unchanged.
    own: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Message:
    role: str
    # Its text.
    content: str
    # All of it, in order, where it is more than text.
    parts: tuple[Part, ...] = field(default=(), hash=False)

    def of_kind(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # A JSON Schema of its arguments.
    parameters: Mapping[str, Any]
