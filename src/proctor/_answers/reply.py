"""Taking a reply apart: its final answer, and that answer's code blocks.

A CommonMark parser is no help here: the fences that matter are the ones that break its rules.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from proctor._answers.literals import Literals
from proctor._answers.reasoning import final_answer

__all__ = ["Block", "code_blocks", "final_answer"]

_FENCE = re.compile(r"`{3,}|^[ \t>]*~{3,}")
# What may stand before a fence in a list or a quotation.
_CONTAINER = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?")
_LABEL = re.compile(r"[ {.]*([\w+#.-]*)")
_CODE = re.compile(r"(?:def|class|import|from|function|package|return|#include) |[\w.]+\(")
_STRAY_LABEL = re.compile(
    r"(?:python3?|(?:java|type)script|java|cpp|csharp|rust|go|bash|html|php|ruby|lua|perl|sql)\n"
)
_COMMENT = re.compile(r"\s*(?:#|//|\*)")
_SENTENCE = re.compile(r"(?![ \t]).*(?:[:.!?*]|[A-Za-z] [A-Za-z]+)")
_TAGS = (
    ("[PYTHON]", "[/PYTHON]"),
    ("[BEGIN]", "[DONE]"),
    ("<solution>", "</solution>"),
    ("<answer>", "</answer>"),
)


@dataclass(frozen=True)
class Block:
    # In lower case, and empty when there is none.
    label: str
    code: str
    # Without a fence at both ends, it may hold prose as well.
    closed: bool = True
    # The prose since the block before it.
    lead: str = ""


def code_blocks(answer: str) -> list[Block]:
    """The blocks that hold anything, in order. Each one's code ends with a newline."""
    blocks = [block for block in _fenced(answer) if block.code.strip()]
    return blocks or _wrapped(answer)


def _fenced(answer: str) -> Iterator[Block]:
    lines, literals = answer.split("\n"), Literals(answer)
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))

    def in_literal(at: int, code: str) -> bool:
        return literals.open_after(offsets[at], offsets[at] + len(code))

    at = prose = 0
    if (end := _lone_closing_fence(lines)) is not None:
        code = "\n".join([*lines[:end], lines[end].rstrip("` ")]).rstrip()
        yield Block("", code + "\n", closed=False)
        at = end + 1
    while at < len(lines):
        before, fence, after = _split(lines[at])
        at += 1
        contained = _CONTAINER.fullmatch(before)
        label, first = _label(after.partition(fence or "`")[0])
        if fence and fence in after:
            if first:
                yield Block(label, first + "\n")
        elif fence and (contained or " " not in after.strip()):
            lead = "\n".join([*lines[prose : at - 1], before])
            body, at, closed = _read_body(lines, at, fence, in_literal)
            prose = at
            margin = re.sub(r"[^\s>]", " ", before) if contained else ""
            code = "\n".join(([first] if first else []) + _unindent(body, margin))
            if not label and (stray := _STRAY_LABEL.match(code)):
                label, code = stray[0].strip(), code[stray.end() :]
            yield Block(label, code.rstrip() + "\n", closed, lead)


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


def _lone_closing_fence(lines: list[str]) -> int | None:
    """Where the first block ends, if the prompt held its opening fence."""
    fences = [(at, parts) for at, parts in enumerate(map(_split, lines)) if parts[1]]
    if not fences:
        return None
    at, (before, fence, after) = fences[0]
    unpaired = len(fences) % 2 or fences[1][1][2]
    above = "\n".join([*lines[:at], before]).rstrip().rpartition("\n")[2]
    is_code = above.strip("> ") and not _SENTENCE.fullmatch(above) and not _COMMENT.match(above)
    return at if unpaired and is_code and fence[0] == "`" and not after else None


def _read_body(
    lines: list[str], start: int, opening: str, in_literal: Callable[[int, str], bool]
) -> tuple[list[str], int, bool]:
    """A block's lines, the number of the line to go on from, and whether a fence closed it."""
    for at in range(start, len(lines)):
        before, fence, after = _split(lines[at])
        if in_literal(at, before) or not fence.startswith(opening):
            continue
        if not _CONTAINER.fullmatch(before) or "*" in before:
            if not after and not _COMMENT.match(before):
                return [*lines[start:at], before], at + 1, True
        elif after[:1].isalpha():
            return lines[start:at], at, False  # The next block opens.
        else:
            return lines[start:at], at + 1, True
    return lines[start:], len(lines), False


def _unindent(lines: list[str], margin: str) -> list[str]:
    if all(line.startswith(margin) or not line.strip("> \t") for line in lines):
        return [line[len(margin) :] for line in lines]
    return lines


def _wrapped(answer: str) -> list[Block]:
    """Code between the tags that some models use in place of fences."""
    if inline := re.fullmatch(r"\s*`([^`]+)`", answer):
        return [Block("", inline[1].rstrip() + "\n")]
    for opening, closing in _TAGS:
        start, end = answer.find(opening), answer.rfind(closing)
        if 0 <= start < end and answer[:start].rpartition("\n")[2].strip() == "":
            code = answer[start + len(opening) : end].strip("\n").rstrip()
            return [Block("", code + "\n", closed=False)] if code else []
    return []
