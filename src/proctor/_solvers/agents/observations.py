"""What is new in an outside agent's request, so that a trajectory holds each text once."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from proctor._core.message import Part


class Observations:
    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def new_in(self, body: Mapping[str, Any]) -> tuple[str, list[Part]]:
        """What the model is told, and what its calls gave."""
        counts, new = Counter[int](), []
        for part in _parts(body):
            counts[key := hash(part.id or part.text)] += 1
            if counts[key] > self._seen[key]:
                new.append(part)
        self._seen |= counts
        told = "\n\n".join(part.text for part in new if part.kind == "text" and part.text)
        return told, [part for part in new if part.kind == "result"]


def _parts(body: Mapping[str, Any]) -> Iterator[Part]:
    yield Part("text", _text(body.get("system") or body.get("instructions")))
    items = body.get("messages") or body.get("input")
    for item in items if isinstance(items, list) else [{"role": "user", "content": items}]:
        match item:
            case {"role": "assistant"}:
                pass
            case {"tool_call_id": id, "content": output} | {"call_id": id, "output": output}:
                yield Part("result", _text(output), str(id))
            case {"role": _, "content": [*blocks]}:
                for block in blocks:
                    if isinstance(block, dict) and "tool_use_id" in block:
                        yield Part("result", _text(block.get("content")), str(block["tool_use_id"]))
                    else:
                        yield Part("text", _text(block))
            case {"role": _, "content": text}:
                yield Part("text", _text(text))


def _text(content: Any) -> str:
    match content:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case [*blocks]:
            return "\n".join(map(_text, blocks))
        case {"type": str(kind)}:
            return f"[{kind}]"
    return json.dumps(content)
