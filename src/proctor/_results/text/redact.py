"""Keeping URLs and local folders out of what gets published."""

import re

from proctor._results.text.printable import one_line

_URL = re.compile(r"\b[a-z]{2,10}://\S+", re.IGNORECASE)
# The folders of a path that starts at the root, a drive, the home folder or a dot.
_FOLDERS = re.compile(r"(?<![^\s'\"(=])(?:~|\.\.?|[A-Za-z]:)?[/\\](?:[^\s'\"]*[/\\])?(?=[\w.])")
# The same in a name, where the path may follow a provider and may hold spaces.
_NAME_FOLDERS = re.compile(r"^(\w+/)?(?:~|\.\.?|[A-Za-z]:)?[/\\](?:.*[/\\])?")


def public_text(text: str) -> str:
    return one_line(_FOLDERS.sub("", _URL.sub("[URL]", text)), limit=500)


def public_name(name: str) -> str:
    """`local//home/me/tuned` becomes `local/tuned`, and `openai/gpt-4o` stays."""
    return one_line(_NAME_FOLDERS.sub(r"\1", _URL.sub("[URL]", name).rstrip("/\\"))) or "unknown"
