"""Finding a file's path in the ways that models write one."""

import posixpath
import re
from collections.abc import Container

from proctor._answers.edits.kinds import EditError, Order
from proctor._trees.trees import check_path

_LONGEST_LINE = 1200
_WORD = r"[\w./\\@~+()\[\]$-]"
_PATH = re.compile(rf"(?:[A-Za-z]:)?{_WORD}*[./]{_WORD}*\w|[A-Z]\w+file|LICENSE|README")
_BEFORE = re.compile(
    r"(?:\W+ |\d+[.)] |step \d+[.:] )*"
    r"(?:(?:the|new|updated?|modif(?:y|ied)|fixed|final|full|create|add|edit)\s+)*"
    r"(?:(?:file ?(?:name|path)?|path)(?: \d+)?(?::\s*|\s+))?",
    re.IGNORECASE,
)
_AFTER = re.compile(r"(?: \([^()]*\)| [-=\u2013\u2014]+(?: .*)?)?[:. ]*$")
_TAG = re.compile(r"<\w+ (?:path|name)=[\"']([^\"']+)[\"']>|<(?:file|path)\w*>(.+)</\w+>")
_COMMENT = re.compile(r"\s*(?:#|//|--|;|%|/\*+|<!--)\s*(.*?)\s*(?:\*/|-->)?\s*")
_EXAMPLE = re.compile(r"(?i)\b(?:example|try|usage|use it|verify|test|run|demo)\b(?![_.]\w)")
_ORDER = re.compile(
    r"(?:[#-]+ |\d+[.)] )*(?:"
    r"(?:delete|remove)d?:? (?:the )?(?:file:? )?(?P<gone>\S+?)(?: file)?"
    r"|(?P<noted>\S+) \((?:delete|remove)d?\)"
    r"|(?:rename|move)d?:? (?:the )?(?:file:? )?(?P<old>\S+) (?:to|->|\u2192) (?P<new>\S+?))[.:]?",
    re.IGNORECASE,
)


def name_alone(line: str, known: Container[str] = ()) -> str | None:
    """The path that a line holds, with nothing but markup and words such as `File:` around it."""
    if len(line) > _LONGEST_LINE:
        return None
    if line.strip() in known:
        return line.strip()
    if tag := _TAG.fullmatch(line.strip()):
        return tag[1] or tag[2]
    text = _AFTER.sub("", _plain(line), count=1)
    before = _BEFORE.match(text)
    text = text[before.end() if before else 0 :].strip("\"'")
    return text if text in known or _is_path(text) else None


def name_in_comment(line: str) -> str | None:
    found = _COMMENT.fullmatch(line) if len(line) <= 200 else None
    return name_alone(found[1]) if found and not found[1].startswith("!") else None


def read_info(info: str) -> tuple[str, str | None]:
    """The label and the path after a fence, as in `python title="a.py"` or `python:a.py`."""
    words = re.findall(r"[^\s:=\"'{},]+", info[:_LONGEST_LINE])
    name = next((word for word in words if _is_path(word) and word[0] != "."), None)
    return (words[0].lower().strip(".") if words and words[0] != name else ""), name


def mentions(line: str) -> tuple[str, ...]:
    """Some scripts have no spaces, so markup and their punctuation end a word too."""
    text = line[-_LONGEST_LINE:].replace("\\_", "_")
    words = re.split(r"[\s*`\u3000-\u303f\uff00-\uff20]", text)
    return tuple(
        dict.fromkeys(filter(_is_path, (w.strip("\"'(),:;!?").rstrip(".") for w in words)))
    )


def announces_example(line: str) -> bool:
    return bool(_EXAMPLE.search(line[-_LONGEST_LINE:]))


def order_in(line: str) -> Order | None:
    found = _ORDER.fullmatch(_plain(line)) if len(line) <= _LONGEST_LINE else None
    if not found or not _is_path(old := found["gone"] or found["noted"] or found["old"]):
        return None
    return Order(old, found["new"]) if _is_path(found["new"] or old) else None


def tidied(name: str) -> str:
    """Raises EditError for a path that leaves the folder."""
    path = posixpath.normpath(name.replace("\\", "/"))
    try:
        check_path(path)
    except ValueError as error:
        raise EditError(f"{error}. Give each path from the project's root.") from None
    return path


def _plain(line: str) -> str:
    return re.sub(r"[*`]", "", line).replace("\\_", "_").strip()


def _is_path(text: str) -> bool:
    is_other = re.fullmatch(r"[\d.]+|e\.g|i\.e", text) or text.count("(") != text.count(")")
    return len(text) <= 300 and bool(_PATH.fullmatch(text)) and not is_other
