"""What a fix's tests need that nobody could guess: its new names, and its exact texts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

from proctor._core.project import Tree
from proctor._core.root import Root
from proctor._core.task import Task
from proctor._core.text import decode
from proctor._mining.history import NOT_THE_PRODUCT, SOURCE
from proctor._trees.patches import paths_in
from proctor._trees.trees import is_text, read_some, read_tree
from proctor._verifiers.project.files import ProjectFiles
from proctor._verifiers.project.runners import runner_for

DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|static|pub(?:\(\w+\))?|declare)\s+)*"
    r"(?:def|class|func|function|fn|type|struct|enum|trait|interface)\b(?: (?:\(.*?\) )?(\w+))?"
)
_COMMENT = re.compile(r"\s*(#|//|/?\*|\"\"\")")
_IMPORT = re.compile(r"\s*(import|from|use) |.*\brequire\(")
_NAME = re.compile(r"[A-Za-z_]\w+")
# A field or a variable that is set, or an option that is read.
_ATTRIBUTE = r"^\s*(\w+[ .])*{0}\b(?!\.)|(?i:opt|config|setting|kwarg)\w*(\W{{1,3}}|\.get\(.){0}\b"
_DECLARING = r"\s*(?:(?:pub|export|var|const|static|let) )*"
_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1).){12,300}?)\1""")
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%[-+#.\d]*\w|\\.")
_SHORTEST_TEXT = 12
_MOST_LISTED = 12
_LONGEST_HEAD = 20


def with_needs(prompt: str, task: Task) -> str:
    files = read_tree(task.files)
    old = decode(b"\n".join(files[path] for path in files if path.endswith(SOURCE)))
    tests = "\n".join(filter(is_code, added_tests(task).split("\n")))
    parts = [prompt]
    for title, found in (
        ("The tests use these new names", _signatures(prompt, task, old, tests)),
        ("The tests expect these texts", _texts(f"{prompt}\n{old}", task, tests)),
    ):
        if listed := [f"- {each}" for each in dict.fromkeys(found)][:_MOST_LISTED]:
            parts.append("\n".join([f"{title}:", *listed]))
    return "\n\n".join(parts)


def is_code(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


def added_source(task: Task) -> Iterator[tuple[str, list[str]]]:
    tests = set(_inline_tests(task))
    for part in re.split(r"(?m)^(?=diff --git )", task.reference or ""):
        if (path := "".join(paths_in(part))).endswith(SOURCE):
            added = re.findall(r"(?m)^\+(?!\+\+ )(.*)", part)
            yield path, [line for line in added if line not in tests]


def added_tests(task: Task) -> str:
    assert task.project
    hidden = read_tree(task.project.hidden)
    before, new = read_some(task.files or Tree(), hidden), set((task.reference or "").split("\n"))
    added = [line for line in _inline_tests(task) if f"+{line}" in new]
    for path in filter(lambda path: is_text(hidden[path]), hidden):
        old = set(decode(before.get(path, b"")).split("\n"))
        added += [line for line in decode(hidden[path]).split("\n") if line not in old]
    return "\n".join(added)


@lru_cache(maxsize=8)
def _inline_tests(task: Task) -> list[str]:
    """The lines of those that the fix wrote or changed."""
    if not (task.project and task.project.tests_in_reference):
        return []
    inline = ProjectFiles(task, runner_for(task.project), Root()).inline
    return decode(b"\n".join(t for each in inline.values() for t in each.values())).split("\n")


def _signatures(prompt: str, task: Task, old: str, tests: str) -> list[str]:
    wanted = set(_NAME.findall(tests)) - set(_NAME.findall(prompt))
    known = wanted.intersection(re.findall(r"\w+", old))
    removed = map(DEFINITION.match, re.findall(r"(?m)^-(.*)", task.reference or ""))
    rewritten = {each[1] for each in removed if each}
    found = defaultdict[str, list[tuple[int, str]]](list)
    for path, lines in added_source(task):
        for at, line in enumerate(lines):
            if not is_code(line) or _IMPORT.match(line):
                continue
            defined = DEFINITION.match(line)
            for name in (name for name in _NAME.findall(line) if name in wanted):
                # Another type may already have a method of that name.
                is_added = defined and name == defined[1] and name not in rewritten
                if not is_added and name in known:
                    continue
                # A variable of the test's own may share a name with one of the fix's.
                uses = rf"\.{name}\b|[(,{{]\s*{name}\s*[=:]|import.*\b{name}\b"
                is_constant = name[0].isupper() and re.match(rf"{_DECLARING}{name}\b", line)
                is_reached = is_constant or re.search(uses, tests)
                if defined and (is_reached or re.search(rf"\b{name}\s*[(<{{]", tests)):
                    shown = _head(lines[at : at + _LONGEST_HEAD])
                elif is_reached and re.search(_ATTRIBUTE.format(name), line):
                    shown = name
                else:
                    continue
                found[name].append((_rank(name, path, line), f"{path}: `{shown}`"))
    return [min(places, key=itemgetter(0))[1] for places in found.values()]


def _rank(name: str, path: str, line: str) -> int:
    """Lowest where the name is defined. A file that only uses it would mislead the model."""
    if NOT_THE_PRODUCT.search(path):
        return 3
    defined = DEFINITION.match(line)
    constant_or_method = rf"(?!\s){_DECLARING}{name}\b|\s*{name}\([^()]*\)[^(]*{{"
    if (defined and defined[1] == name) or re.match(constant_or_method, line):
        return 0
    return 1 if defined or re.search(rf"\b{name}\s*(=(?!=)|:\s*\S)", line) else 2


def _texts(known: str, task: Task, tests: str) -> Iterator[str]:
    """Such as a message, which the fix writes and a test spells out."""
    expected = [found[2] for found in _STRING.finditer(tests)]
    lines = (line for _, lines in added_source(task) for line in lines)
    code = "\n".join(line for line in lines if is_code(line) and not _IMPORT.match(line))
    for written in (found[2] for found in _STRING.finditer(code)):
        for piece in map(str.strip, _PLACEHOLDER.split(written)):
            shared = (piece if piece in text else text for text in expected)
            text = next((each for each in shared if each in piece), "")
            if len(text) >= _SHORTEST_TEXT and text not in known:
                yield f"`{text}`"


def _head(lines: list[str]) -> str:
    """A definition without its body."""
    text, depth = " ".join(line.strip() for line in lines), 0
    is_python = (
        bool(re.match(r"(async )?(def|class) [^{]*?[(:]", text)) and lines[0].rstrip()[-1] != "{"
    )
    for at, char in enumerate(text):
        depth += (char in "([") - (char in ")]")
        if not depth and char in (":" if is_python else "{;"):
            return text[:at].strip()
    return lines[0].strip()
