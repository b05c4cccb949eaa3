"""Clues to the language of a task that names none: a name or an extension, and its rule."""

import re
from collections.abc import Iterator

from proctor._answers.markup import is_drawing, is_page
from proctor._answers.reply import Block, code_blocks, final_answer
from proctor._core.task import Task
from proctor._tasks.checks import runs_code

Clues = Iterator[tuple[str, str]]

_SHELLS = frozenset({"bash", "sh", "shell", "zsh"})
_PLAIN = frozenset({"", "text", "txt", "plain", "plaintext"})
_MARKUP = frozenset({"html", "xml", "svg"})
_PATH = re.compile(r"[\w./-]+")
_NOT_A_FILE = re.compile(r"//|www\.|(?:node|vue|next|nuxt|react|three|d3|p5|express|chart)\.js$")
_UNMISTAKABLE = re.compile(
    r"\b(?:python|javascript|typescript|java|rust|golang|bash|c\+\+|c#|php|ruby|lua|perl)(?!\w)"
)
_NAMED = re.compile(r"\b(?:in|using|a) ([A-Z][\w+#]*)|\b([A-Z][\w+#]*) (?:function|program|script)")


def reply_clues(task: Task, reply: str) -> Clues:
    """Best first. The last one suits any task."""
    if task.match == "chrf":
        yield "text", "match"
    answer = final_answer(reply)
    blocks = sorted(code_blocks(answer), key=_weight, reverse=True)
    for label in dict.fromkeys(map(_language, blocks)):
        if label not in _PLAIN:
            yield label, "fence label"
    yield from _file_names(task.prompt)
    yield from _file_names(answer)
    if is_page(answer):
        yield "html", "page"
    if is_drawing(answer):
        yield "svg", "page"
    if runs_code(task):
        yield from _named_languages(task.prompt)
    yield "python" if runs_code(task) else "text", "default"


def task_clues(task: Task) -> Clues:
    """Those that are strong enough to insist on a toolchain before there is a reply."""
    if task.match == "chrf":
        yield "text", "match"
    if runs_code(task):
        yield from _file_names(task.prompt)
        yield from _named_languages(task.prompt)


def prompt_mentions(task: Task) -> Clues:
    """Weaker than `task_clues`: a fence's label, or a language's name anywhere."""
    labels = [block.label for block in code_blocks(task.prompt)]
    for name in (*labels, *_UNMISTAKABLE.findall(task.prompt.lower())):
        yield name, "prompt"


def _weight(block: Block) -> tuple[bool, bool, int]:
    """A page outranks its scripts, and any code outranks the commands that run it."""
    page = block.label == "html" and is_page(block.code)
    return page, block.label not in _SHELLS, len(block.code)


def _language(block: Block) -> str:
    if block.label in _MARKUP and block.code.lstrip().startswith(("<svg", "<?xml")):
        return "svg" if is_drawing(block.code) else block.label
    return block.label


def _file_names(text: str) -> Clues:
    paths = (path.rstrip(".") for path in _PATH.findall(text.lower()))
    parts = (path.rpartition(".") for path in paths if not _NOT_A_FILE.match(path))
    for extension in dict.fromkeys(extension for stem, _, extension in parts if stem):
        if extension not in _PLAIN:
            yield f".{extension}", "file name"


def _named_languages(prompt: str) -> Clues:
    for found in _NAMED.finditer(prompt):
        yield (found[1] or found[2]).lower(), "prompt"
