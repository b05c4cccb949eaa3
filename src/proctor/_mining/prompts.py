"""A fair prompt: it says enough, and does not give the fix away."""

import re

from proctor._core.task import Task
from proctor._core.text import clip, encode
from proctor._mining.needs import DEFINITION, added_source, added_tests, is_code

VAGUE, REVEALING, BY_A_MODEL = "vague-prompt", "prompt-reveals-fix", "model-written-prompt"

_TRAILER = re.compile(
    r"""(?imx) ^[\ \t]*(?:
        (?:[\w-]+-(?:by|to|id|on|url)|cc|refs?|fixes|closes|resolves|see-also|link|bug):\s*\S.*
      | (?:(?:fix|close|resolve|ref)\w*\ +(?:[\w/.-]*\#\d+|https?://\S+)[,.\ ]*)+
      | \(cherry\ picked\ from.* | -{3,} | .{0,3}Generated\ with\ .*
    )$ | \ *\(\#\d+\)(?=\ *$)"""
)
_FILLER = re.compile(
    r"(?i)(fix|add|updat|test|bug|issue|chang|improv|feat|chore|refactor|minor|wip|clean|misc)\w*"
    r"|the|an?|to|of|for|in|and|some|small|with|\d+"
)
_FEWEST_WORDS = 4
_TELLING_CHARACTERS = 14
_SHOWN_CHARACTERS = 12_000
_REWRITE = """\
Write the bug report or feature request that this change resolves, as a user of the project would \
have written it beforehand. Say what was done, what happened and what should happen. Give every \
detail of behaviour that the tests check. Do not say how to mend it, and do not mention the change \
or its tests. Answer with the report alone.

The commit's message:
{message}

Its change to the source:
{patch}

The lines that it adds to the tests:
{tests}"""


def without_trailers(message: str) -> str:
    lines = (line.rstrip() for line in _TRAILER.sub("", message.replace("\r", "")).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def flags_of(prompt: str, task: Task) -> list[str]:
    words = [word for word in re.findall(r"[^\W_]\w*", prompt) if not _FILLER.fullmatch(word)]
    # Scripts without spaces say more in one run of letters.
    is_vague = len(words) + sum(not char.isascii() for char in prompt) // 2 < _FEWEST_WORDS
    said = "".join(prompt.split())
    code = (line for _, lines in added_source(task) for line in lines if is_code(line))
    bodies = ("".join(line.split()).rstrip(";{:") for line in code if not DEFINITION.match(line))
    bodies = (re.sub(r"^return|^[\w.]+:?=(?!=)", "", line) for line in bodies)
    telling = (
        line for line in bodies if len(line) >= _TELLING_CHARACTERS and re.search(r"[^\w.]", line)
    )
    reveals = any(line in said for line in telling) or bool(re.search(r"(?m)^@@ -\d", prompt))
    return [VAGUE] * is_vague + [REVEALING] * reveals


def request_to_rewrite(message: str, task: Task) -> str:
    patch, tests = (
        clip(text, _SHOWN_CHARACTERS) for text in (task.reference or "", added_tests(task))
    )
    return _REWRITE.format(message=message, patch=patch, tests=encode(tests).decode())
