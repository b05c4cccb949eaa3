"""Turning a program's output into text that is fit to keep."""

import re

KEPT_CHARACTERS = 4000
QUOTE = "\n  | "
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def clip(text: str, limit: int = KEPT_CHARACTERS) -> str:
    """Keeps the start and the end, where errors usually are."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def without_colours(output: str) -> str:
    return _COLOURS.sub("", output)


def quoted(output: str, most_lines: int = 12) -> str:
    """Its end, to follow a message."""
    lines = [line for line in without_colours(output).splitlines() if line.strip()]
    return "".join(f"{QUOTE}{line:.200}" for line in lines[-most_lines:])


def decode(output: bytes) -> str:
    return output.decode(errors="replace")


def encode(text: str) -> bytes:
    return text.encode(errors="replace")
