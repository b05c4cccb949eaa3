"""Taking a reply apart: its final answer, and that answer's code blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from proctor._answers.fences import Fenced, Fences
from proctor._answers.reasoning import final_answer

__all__ = ["Block", "code_blocks", "final_answer"]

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
    fences, at, prose = Fences(answer), 0, 0
    if first := fences.unopened():
        yield _block(first, "")
        at = first.end
    while at < len(fences.lines):
        if opening := fences.opening(at):
            found = fences.block(opening)
            yield _block(found, "\n".join([*fences.lines[prose:at], opening.before]))
            at = prose = found.end
        else:
            at += 1


def _block(found: Fenced, lead: str) -> Block:
    return Block(found.label, "\n".join(found.lines).rstrip() + "\n", found.closed, lead)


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
