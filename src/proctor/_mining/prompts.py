"""A fair prompt: it says enough, names what the tests need, and does not give the fix away."""

import re
from collections.abc import Iterator

from proctor._core.project import Tree
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._core.text import clip, decode, encode
from proctor._mining.history import SOURCE
from proctor._trees.patches import paths_in
from proctor._trees.trees import is_text, read_some, read_tree
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners import runner_for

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
_COMMENT = re.compile(r"\s*(#|//|/?\*|\"\"\")")
_IMPORT = re.compile(r"\s*(import|from|use) |.*\brequire\(")
_NAME = re.compile(r"[A-Za-z_]\w+")
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|static|pub(?:\(\w+\))?|declare)\s+)*"
    r"(?:def|class|func|function|fn|type|struct|enum|trait|interface)\b"
)
# A field or a variable that is set, or an option that is read.
_ATTRIBUTE = r"^\s*(\w+[ .])*{0}\b(?!\.)|(?i:opt|config|setting|kwarg)\w*(\W{{1,2}}|\.get\(.){0}\b"
_MOST_NAMES, _SHOWN_CHARACTERS = 12, 12_000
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
    code = (line for _, lines in _added_source(task) for line in lines if _is_code(line))
    bodies = ("".join(line.split()).rstrip(";{:") for line in code if not _DEFINITION.match(line))
    bodies = (re.sub(r"^return|^[\w.]+:?=(?!=)", "", line) for line in bodies)
    telling = (
        line for line in bodies if len(line) >= _TELLING_CHARACTERS and re.search(r"\W", line)
    )
    reveals = any(line in said for line in telling) or bool(re.search(r"(?m)^@@ -\d", prompt))
    return [VAGUE] * is_vague + [REVEALING] * reveals


def with_signatures(prompt: str, task: Task) -> str:
    found = list(dict.fromkeys(_signatures(prompt, task)))[:_MOST_NAMES]
    listed = "\n".join(f"- {each}" for each in found)
    return f"{prompt}\n\nThe tests use these new names:\n{listed}" if found else prompt


def request_to_rewrite(message: str, task: Task) -> str:
    patch, tests = (
        clip(text, _SHOWN_CHARACTERS) for text in (task.reference or "", _added_tests(task))
    )
    return _REWRITE.format(message=message, patch=patch, tests=encode(tests).decode())


def _signatures(prompt: str, task: Task) -> Iterator[str]:
    files = read_tree(task.files)
    old = decode(b"\n".join(files[path] for path in files if path.endswith(SOURCE)))
    tests = "\n".join(filter(_is_code, _added_tests(task).split("\n")))
    wanted = set(_NAME.findall(tests)) - set(_NAME.findall(prompt))
    for path, lines in _added_source(task):
        for at, line in enumerate(lines):
            is_own = _is_code(line) and not _IMPORT.match(line)
            names = [name for name in _NAME.findall(line) if is_own and name in wanted]
            for name in (name for name in names if not re.search(rf"\b{name}\b", old)):
                # A variable of the test's own may share a name with one of the fix's.
                is_reached = re.search(
                    rf"\.{name}\b|[(,{{]\s*{name}\s*[=:]|import.*\b{name}\b", tests
                )
                if _DEFINITION.match(line) and (
                    is_reached or re.search(rf"\b{name}\s*[(<{{]", tests)
                ):
                    yield f"{path}: `{_head(lines[at:])}`"
                elif is_reached and re.search(_ATTRIBUTE.format(name), line):
                    yield f"{path}: `{name}`"
                else:
                    continue
                wanted.discard(name)


def _head(lines: list[str]) -> str:
    """A definition without its body."""
    text, depth = " ".join(line.strip() for line in lines[:20]), 0
    is_python = (
        bool(re.match(r"(async )?(def|class) [^{]*?[(:]", text)) and lines[0].rstrip()[-1] != "{"
    )
    for at, char in enumerate(text):
        depth += (char in "([") - (char in ")]")
        if not depth and char in (":" if is_python else "{;"):
            return text[:at].strip()
    return lines[0].strip()


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


def _added_source(task: Task) -> Iterator[tuple[str, list[str]]]:
    tests = set(_inline_tests(task))
    for part in re.split(r"(?m)^(?=diff --git )", task.reference or ""):
        if (path := "".join(paths_in(part))).endswith(SOURCE):
            added = re.findall(r"(?m)^\+(?!\+\+ )(.*)", part)
            yield path, [line for line in added if line not in tests]


def _inline_tests(task: Task) -> list[str]:
    """The lines of those that the fix wrote or changed."""
    if not (task.project and task.project.tests_in_reference):
        return []
    inline = ProjectFiles(task, runner_for(task.project), Root()).inline
    return decode(b"\n".join(t for each in inline.values() for t in each.values())).split("\n")


def _added_tests(task: Task) -> str:
    assert task.project
    hidden = read_tree(task.project.hidden)
    before, new = read_some(task.files or Tree(), hidden), set((task.reference or "").split("\n"))
    added = [line for line in _inline_tests(task) if f"+{line}" in new]
    for path in filter(lambda path: is_text(hidden[path]), hidden):
        old = set(decode(before.get(path, b"")).split("\n"))
        added += [line for line in decode(hidden[path]).split("\n") if line not in old]
    return "\n".join(added)
