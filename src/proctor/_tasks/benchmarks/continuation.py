"""What MultiPL-E and HumanEvalPack share: each task is a source file that stops in a function."""

from collections.abc import Mapping
from typing import Any

_TITLES = {
    "cpp": "C++",
    "csharp": "C#",
    "javascript": "JavaScript",
    "php": "PHP",
    "typescript": "TypeScript",
}


def chat_prompt(language: str, starter: str) -> str:
    return (
        f"Complete the last function of this {_TITLES.get(language, language.title())} code. "
        "Keep its signature, and reply with the whole code, imports included, in one code block."
        f"\n\n```{language}\n{starter.strip()}\n```"
    )


def text_fields(row: Mapping[str, Any], *names: str) -> list[str]:
    for name in names:
        if not isinstance(row.get(name), str):
            raise ValueError(f"{name!r} must be text")
    return [row[name] for name in names]
