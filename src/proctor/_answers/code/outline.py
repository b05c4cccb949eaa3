"""Splitting code at its margin and its brackets, for a language that has no grammar to hand."""

import re
from collections.abc import Iterator

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import Item

_STRING = r"""(?s:"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)"""
_NEXT_ITEM = r"(?P<next>\n(?=[^\s{])(?!else\b))"
_NAME = re.compile(r"(?<![\w.$@])[^\W\d][\w.]*+")


def split(code: str, grammar: Grammar) -> list[Item]:
    """An item's kind is that of the first pattern to match it, whose group is its name."""
    items, start, above = [], 0, 0
    for end in (*(at for at, depth in _margins(code, grammar) if depth <= 0), len(code)):
        bare = re.sub(rf"({_STRING})|{_comment(grammar)}", r"\1", code[above:end]).strip()
        if bare or (end == len(code) and code[start:].strip()):
            items.append(_item(code[start:end], bare, grammar))
            start = end
        above = end
    return items


def is_balanced(code: str, grammar: Grammar) -> bool:
    return (len(code), 0) in _margins(code + "\n.", grammar)


def _comment(grammar: Grammar) -> str:
    return grammar.patterns.get("comment", "(?!)")


def _margins(code: str, grammar: Grammar) -> Iterator[tuple[int, int]]:
    """Where each line at the margin begins, and how many brackets are open there."""
    depth = 0
    for token in re.finditer(rf"{_STRING}|{_comment(grammar)}|[][(){{}}]|{_NEXT_ITEM}", code):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token["next"]:
            yield token.start(), depth


def _item(text: str, bare: str, grammar: Grammar) -> Item:
    matches = ((kind, re.match(rule, bare)) for kind, rule in grammar.patterns.items())
    kind, found = next((match for match in matches if match[1]), ("statement", None))
    names = set(found.groups()[:1]) if found else set()
    uses = set(_NAME.findall(bare)) - names
    return Item(
        text=text,
        kind=kind,
        names=names,
        defines=names if kind == "function" else set(),
        uses=uses,
        calls=uses,
        broken=not is_balanced(bare, grammar),
        is_stub=kind == "function" and bare.partition("{")[2].strip(" \n.") == "}",
        returns=bare.startswith(("return", "}")),
        anchored=kind in ("header", "import", "type"),
    )
