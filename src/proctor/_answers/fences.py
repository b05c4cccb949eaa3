"""Where a reply's fenced blocks open and close.

A CommonMark parser is no help here: the fences that matter are the ones that break its rules.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from proctor._answers.literals import Literals

SEARCH = re.compile(r"([ \t>]*)(?:<{5,9}|-{7}) ?SEARCH>?\s*")
REPLACE = re.compile(r"[ \t>]*?(?:>{5,9}|\+{7}) ?REPLACE\s*")
_FENCE = re.compile(r"`{3,}|^[ \t>]*~{3,}")
# What may stand before a fence in a list or a quotation.
_CONTAINER = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?")
_LABEL = re.compile(r"[ {.]*([\w+#.-]*)")
_CODE = re.compile(r"(?:def|class|import|from|function|package|return|#include) |[\w.]+\(")
_STRAY_LABEL = re.compile(
    r"python3?|(?:java|type)script|java|cpp|csharp|rust|go|bash|html|php|ruby|lua|perl|sql"
)
_COMMENT = re.compile(r"\s*(?:#|//|\*)")
# A sentence, or a file's name.
_SENTENCE = re.compile(r"(?![ \t]).*(?:[:.!?*]|[A-Za-z] [A-Za-z]+)|[\w/.-]+\.[a-z]+")

# What a block holds decides which fences in it are only text.
Content = Literal["code", "document", "diff", "replacements"]


class Opening(NamedTuple):
    at: int
    # What shares its line.
    before: str
    fence: str
    info: str

    @property
    def margin(self) -> str:
        return re.sub(r"[^\s>]", " ", self.before) if _CONTAINER.fullmatch(self.before) else ""


class Fenced(NamedTuple):
    # In lower case, and empty when there is none.
    label: str
    lines: list[str]
    # The line to go on from.
    end: int
    closed: bool


class Fences:
    """Ask it for the blocks in order."""

    def __init__(self, answer: str) -> None:
        self.lines, self._literals = answer.split("\n"), Literals(answer)
        self._offsets = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def unopened(self) -> Fenced | None:
        """The first block, if the prompt held its opening fence."""
        fences = [(at, parts) for at, parts in enumerate(map(_split, self.lines)) if parts[1]]
        if not fences:
            return None
        at, (before, fence, after) = fences[0]
        unpaired = len(fences) % 2 or fences[1][1][2]
        code = "\n".join([*self.lines[:at], before]).rstrip()
        above = code.rpartition("\n")[2]
        is_code = above.strip("> ") and not _SENTENCE.fullmatch(above) and not _COMMENT.match(above)
        if unpaired and is_code and fence[0] == "`" and not after:
            return Fenced("", code.split("\n"), at + 1, False)
        return None

    def opening(self, at: int) -> Opening | None:
        before, fence, after = _split(self.lines[at])
        if fence and fence in after:
            opens = bool(_label(after.partition(fence)[0])[1])
        else:
            opens = bool(fence and (_CONTAINER.fullmatch(before) or " " not in after.strip()))
        return Opening(at, before, fence, after) if opens else None

    def head(self, opening: Opening) -> list[str]:
        """A block's first lines, by which to tell what it holds."""
        lines = _unindent(self.lines[opening.at + 1 : opening.at + 5], opening.margin)
        ends = (at for at, line in enumerate(lines) if line.startswith(opening.fence))
        return [line for line in lines[: next(ends, None)] if line.strip()]

    def block(self, opening: Opening, content: Content = "code") -> Fenced:
        info, closes, _ = opening.info.partition(opening.fence)
        label, first = _label(info)
        if closes:
            return Fenced(label, [first], opening.at + 1, True)
        body, end, closed = self._body(opening, content)
        lines = [first] * bool(first) + _unindent(body, opening.margin)
        if not label and len(lines) > 1 and _STRAY_LABEL.fullmatch(lines[0]):
            label = lines.pop(0)
        return Fenced(label, lines, end, closed)

    def _body(self, opening: Opening, content: Content) -> tuple[list[str], int, bool]:
        lines, start, text_until = self.lines, opening.at + 1, 0
        for at in range(start, len(lines)):
            before, fence, after = _split(lines[at])
            if before.endswith(("'", '"')) and after.endswith(opening.fence):
                before, after = lines[at].rstrip().rstrip("`"), ""
            if content == "replacements" and SEARCH.fullmatch(lines[at]):
                text_until = self._replacement_end(at)
            is_text = content == "code" and self._is_in_literal(at, before)
            if is_text or at < text_until or not fence.startswith(opening.fence):
                continue
            if content == "diff" and len(before) > len(opening.margin):
                continue
            if not _CONTAINER.fullmatch(before) or "*" in before:
                if not (after or _COMMENT.match(before.lstrip("> ")) or content == "document"):
                    return [*lines[start:at], before], at + 1, True
            elif inner_end := self._inner_end(opening, at, content):
                text_until = inner_end
            elif after[:1].isalpha():
                return lines[start:at], at, False  # The next block opens.
            else:
                return lines[start:at], at + 1, True
        return lines[start:], len(lines), False

    def _is_in_literal(self, at: int, code: str) -> bool:
        return self._literals.open_after(self._offsets[at], self._offsets[at] + len(code))

    def _replacement_end(self, start: int) -> int:
        for at in range(start + 1, len(self.lines)):
            if REPLACE.fullmatch(self.lines[at]):
                return at
            if SEARCH.fullmatch(self.lines[at]):
                break
        return 0

    def _inner_end(self, outer: Opening, at: int, content: Content) -> int:
        """The line after a block within the block, if one opens here: indented, or in prose."""
        before, _, info = _split(self.lines[at])
        is_indented = len(before) > len(outer.margin) + 1
        if not (is_indented or content == "document"):
            return 0
        following = (n for n in range(at + 1, len(self.lines)) if _split(self.lines[n])[1])
        if (end := next(following, None)) is None or _split(self.lines[end])[2]:
            return 0
        if is_indented:
            return end + 1 if len(_split(self.lines[end])[0]) == len(before) else 0
        above, below = self.lines[at - 1].strip(), self.lines[at + 1].strip()
        is_set_off = at > outer.at + 1 and (not above or above[-1] == ":" or above[0] == "#")
        is_bare_block = is_set_off and below and len(outer.fence) == 3 and self._has_fence(end + 1)
        return end + 1 if info.strip() or is_bare_block else 0

    def _has_fence(self, start: int) -> bool:
        return any(_split(self.lines[at])[1] for at in range(start, len(self.lines)))


def _split(line: str) -> tuple[str, str, str]:
    """What is before the line's first fence, the fence, and what is after it."""
    if found := _FENCE.search(line):
        fence = found[0].lstrip(" \t>")
        return line[: found.end() - len(fence)], fence, line[found.end() :].rstrip()
    return line, "", ""


def _label(info: str) -> tuple[str, str]:
    """The label after an opening fence, and any code that shares its line."""
    if _CODE.match(info.lstrip()):
        return "", info.strip()
    label = _LABEL.match(info)
    assert label
    rest = info[label.end() :].strip()
    return label[1].lower(), rest if _CODE.match(rest) else ""


def _unindent(lines: Sequence[str], margin: str) -> list[str]:
    if all(line.startswith(margin) or not line.strip("> \t") for line in lines):
        return [line[len(margin) :] for line in lines]
    return list(lines)
