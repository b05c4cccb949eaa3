"""Reading code that does not parse. It may be right all the same, for grammars have gaps."""

import re
from collections.abc import Sequence
from dataclasses import replace

from proctor._answers.code.parser import Item, used
from proctor._answers.code.syntax import OUTLINE

_SIGNATURE = re.compile(
    r"^(?![ \t]*+(?:return|if|else|for|while)\b)[^=(\n]{1,200}[ *&](\w+)(?: = |[(<])[^{\n]*\{"
    r"|^[ \t]*+(?:local function|function|def|sub) +(\w++)[^{\n]*+\{?"
    r"|^([\w-]++) *\(\)\s*+\{",
    re.MULTILINE,
)
_STARTS_ITEM = re.compile(r"\n(?:[ \t]*+\n)*+([ \t]*+)(?![})\]]|(?:end|else|fi|done)\b)")


def functions_in(code: str) -> set[str]:
    """By the look of their first lines. An outline does not count."""
    found = _SIGNATURE.finditer(code)
    return {f[f.lastindex or 0] for f in found if not OUTLINE.match(code, f.end())}


def regrouped(items: Sequence[Item]) -> list[Item]:
    """An error scatters a function's statements over the top level. Their indent gathers them."""
    if not any(item.broken for item in items):
        return list(items)
    margin = len(text := items[0].text.lstrip("\n")) - len(text.lstrip(" \t"))
    groups: list[list[Item]] = []
    for item in items:
        start = _STARTS_ITEM.match(item.text)
        if not groups or (start and len(start[1]) <= margin):
            groups.append([])
        groups[-1].append(item)
    return [_joined(group) if group[1:] or group[0].broken else group[0] for group in groups]


def _joined(group: list[Item]) -> Item:
    first, text = group[0], "".join(item.text for item in group)
    opened = functions_in(text)
    is_known = first.kind != "demo" or not opened
    return replace(
        first,
        text=text,
        kind=first.kind if is_known else "statement",
        defines={*first.defines, *opened},
        uses=used(group),
        broken=True,
        is_stub=first.is_stub and not opened and not group[1:],
        anchored=first.anchored or not first.defines,
    )
