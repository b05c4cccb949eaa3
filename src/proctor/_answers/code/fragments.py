"""Telling a later piece of code that explains the answer from one that corrects it."""

import re
from collections.abc import Sequence

from proctor._answers.code.parser import Item
from proctor._answers.reply import Block

_COMMENT = re.compile(r"(?:^|[ \t])(?:#(?!include|define|\[)|//|-- |/\*).*")
_ELISION = re.compile(
    r"""^[ \t]*+(?:\.\.\.|…)[ \t]*+$
    | (?:^|[ \t])(?:\#|//|--|/\*)[ (\[<]*+
      (?: (?:\.\.\.|…) | (?:the\ )?rest\ of\ (?:the\ |your\ )?(?:code|function|method|body|logic)
        | [\w ]{0,40}\b(?: as\ (?:above|before)|unchanged|omitted|(?:remains|stays)\ the\ same
                         | (?:existing|previous)\ (?:code|implementation) )[ .)\]>*/}]*+$ )""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_CORRECTS = re.compile(
    r"\b(?:correct(?:ed|ion)|fixed|wrong|mistake|bug|oops|wait|actually|instead|simpl(?:er|ified)"
    r"|unnecessary|not needed|redundant|without the|(?:revised|updated|final) (?:code|version))\b",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"(?im)\bsteps?\b|explanation|how it works|breakdown|^[ *#]*+\d+\. ")
_CLOSERS = frozenset({"", "}", "};", "end", "..."})


def without_fragments(blocks: Sequence[Block], read: Sequence[list[Item]]) -> list[list[Item]]:
    """Each block's items, less those that only quote or outline what stands above them."""
    kept: list[list[Item]] = []
    versions: dict[object, _Code] = {}
    above = _Code("")
    for block, items in zip(blocks, read, strict=True):
        code, reason = _Code(block.code), _Reason(block)
        # A block that leaves its imports out, say, may still correct a function.
        if not code.only_shows(above, reason, elided=reason.elided and not _defines(items)):
            above = code if len(code.lines) > 1 or not above.lines else above
        else:
            items = []
        own = {item: _Code(item.text) for item in items if item.defines and not item.is_stub}
        fragments = {
            item
            for item, version in own.items()
            if (first := versions.get(_name(item)))
            and version.only_shows(first, reason, elided=bool(version.set & reason.gaps))
        }
        stubs = (item for item in items if item.is_stub and item.kind == "function")
        fragments |= {item for item in stubs if item.defines and _name(item) in versions}
        versions |= {_name(item): own[item] for item in own if item not in fragments}
        kept.append([item for item in items if item not in fragments])
    return kept


class _Reason:
    """What a block, and the prose before it, say of its purpose."""

    def __init__(self, block: Block) -> None:
        self.elided = bool(_ELISION.search(block.code))
        # The lines after which a function's body leaves something out.
        self.gaps: set[str] = set()
        last = ""
        for line in block.code.split("\n") if self.elided else ():
            code = _COMMENT.sub("", line).strip()
            last = last if code in _CLOSERS else code
            if _ELISION.search(line) and (code or line[0] in " \t"):
                self.gaps.add(last)
        # A last answer that was cut off is the answer all the same.
        self.replaces = not block.closed or bool(_CORRECTS.search(block.lead))
        self.explains = bool(_EXPLAINS.search(block.lead))


class _Code:
    def __init__(self, text: str) -> None:
        lines = (_COMMENT.sub("", line).rstrip() for line in text.split("\n"))
        self.lines = [line for line in lines if line.strip() not in _CLOSERS]
        self.set = {line.strip() for line in self.lines}

    def only_shows(self, whole: "_Code", reason: _Reason, *, elided: bool) -> bool:
        if len(self.lines) >= len(whole.lines):
            return False
        if elided or reason.replaces or not self.set <= whole.set:
            return elided
        is_small = 2 * len(self.lines) <= len(whole.lines)
        return reason.explains or is_small or whole._last_return not in (None, self._last_return)

    @property
    def _last_return(self) -> int | None:
        """The indent of the `return` that it ends in."""
        found = re.match(r"(\s*)return\b", self.lines[-1]) if self.lines else None
        return len(found[1]) if found else None


def _defines(items: Sequence[Item]) -> bool:
    return any(item.defines for item in items)


def _name(item: Item) -> object:
    return min(item.names or item.defines)
