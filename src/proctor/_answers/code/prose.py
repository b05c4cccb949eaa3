"""Telling code from prose by the look of its lines, where the parser cannot."""

import re
from collections.abc import Collection

from proctor._answers.reply import Block, code_blocks, final_answer
from proctor._core.grade import Candidate

NOT_CODE = frozenset({"text", "txt", "plaintext", "output", "console", "json", "markdown", "md"})
_PROSE = re.compile(r"(?:[-*] |\d+\. |\*\*)|[A-Z][a-z']*[,.:!]?(?: [^=]*)?$")
_CODE = re.compile(
    r"[ \t]+\S|//|/\*|#[!\[]|#(?:include|define|pragma)\b|.*[;{})]\s*(?://.*)?$|\w+=|\w+[.(]\S"
    r"|(?:package|import|export|return|const|let|var|echo|printf|read|set|for|while|if|awk) "
    r"|(?:def|function|sub|local|use|require|puts|print) |(?:fi|done|esac|end)\b|<\?php"
    r"|[\w.$]+ (?:=|<-) |(?i:select|from|where|having|limit|(?:order|group) by|join) |WITH "
)


def code_in(block: Block) -> str:
    """Without both its fences or a label: from the first line that looks like code to the last."""
    if block.closed or block.label:
        return block.code
    lines = re.split(r"(?m)^.*```", block.code, maxsplit=1)[0].split("\n")
    code = [at for at, line in enumerate(lines) if _CODE.match(line) and not _is_prose(line)]
    return "\n".join(lines[code[0] : code[-1] + 1]) + "\n" if code else ""


def _is_prose(line: str) -> bool:
    return not line.rstrip().endswith((";", "{")) and _PROSE.match(line) is not None


def last_large_block(reply: str, labels: Collection[str]) -> Candidate | None:
    """With no grammar, only its size tells an answer from a usage example."""
    answer = final_answer(reply)
    blocks = code_blocks(answer) or [Block("", answer, closed=False)]
    chosen = (
        [block for block in blocks if block.label in labels]
        or [block for block in blocks if not block.label]
        or [block for block in blocks if block.label not in NOT_CODE]
    )
    codes = list(filter(None, map(code_in, chosen)))
    least = max(map(len, codes), default=0) / 2
    return next((Candidate(c, "last block") for c in reversed(codes) if len(c) >= least), None)
