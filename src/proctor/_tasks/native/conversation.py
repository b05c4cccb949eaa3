"""A prompt that is a list of messages."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from proctor._core.message import Message
from proctor._tasks.formats.schema import Keys, Lowered, checked, fault
from proctor._tasks.formats.values import YamlList, YamlMap, as_text, is_null, key_of, shown


def _content(value: Any) -> str:
    """Chat APIs also take it as a list of parts."""
    parts = value if isinstance(value, list) else []
    if not any(isinstance(part, Mapping) and "type" in part for part in parts):
        return as_text(value)
    if not all(isinstance(part, Mapping) and "text" in part for part in parts):
        raise ValueError("may hold only parts that are text")
    return "\n".join(as_text(part["text"]) for part in parts)


class _Message(Keys):
    role: Annotated[Literal["system", "developer", "user", "assistant"], Lowered]
    content: Annotated[str, BeforeValidator(_content)]


def read_messages(row: Mapping[str, Any], prompt: Any, ignored: set[str]) -> tuple[Message, ...]:
    """Empty for a prompt that is text, as `[1, 2]` is."""
    items = prompt if isinstance(prompt, list | tuple) else [prompt]
    in_block = isinstance(prompt, YamlList) and not prompt.typed
    if not any(_is_message(item) or (in_block and isinstance(item, YamlMap)) for item in items):
        return ()
    messages = []
    for item in items:
        if is_null(item):
            continue
        if not isinstance(item, Mapping):
            raise fault(row, "prompt", f"holds {shown(item)}, which has no 'role' and 'content'.")
        message = checked(_Message, item, ignored)
        messages.append(Message(message.role, message.content))
    # A reply that continued the assistant's words would be graded without them.
    if messages[-1].role != "user":
        raise fault(row, "prompt", "must end with a message whose role is user.")
    return tuple(messages)


def _is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and not {"role", "content"}.isdisjoint(map(key_of, item))
