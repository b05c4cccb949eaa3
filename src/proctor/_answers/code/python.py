"""Reading replies with Python's own parser, and fitting them into a task's starter."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from proctor._answers.code.parser import Answer, Item, provided, used
from proctor._answers.code.python_imports import solution_modules, taken_from
from proctor._answers.code.python_names import FUNCTIONS, names_in
from proctor._answers.code.python_statements import (
    BUILTINS,
    Statement,
    parse,
    shift,
    split_statements,
)
from proctor._answers.code.starter import given, split_prompt
from proctor._answers.reply import Block
from proctor._core.python_source import is_code
from proctor._core.task import Task

_LABEL = re.compile(r"py(?:thon)?[\d.]*|pypy3?|code|.*\.py")
_READS = re.compile(r"\binput\b|\bstdin\b|\bopen\(0|\bread\(0|\bfileinput\b")
_WRITES = re.compile(r"print\b|\bstdout\b|\bwrite\(")
_PLACEHOLDER = re.compile(r"\n[ \t]+(?:pass|\.\.\.|raise NotImplementedError\b.*)\Z")
_SIGNATURE = re.compile(r"^([ \t]*)(?:async )?def \w+", re.MULTILINE)
_FIRST_INDENT = re.compile(r":[ \t]*(?:#.*)?\n+([ \t]+)\S")

_split_once = lru_cache(maxsize=512)(split_statements)


class PythonParser:
    def __init__(self, task: Task) -> None:
        # Calls go to a method of this class, if there is one.
        holder = {"Solution"} if task.calls or task.cases_are_calls else set()
        self.tested = _missing(_split_once(task.tests or "")) | _imported(task) | holder
        self._has_input = bool(task.packed) or any(case.input for case in task.cases)
        self._entry = set(re.findall(r"\w+", task.entry_point or ""))
        self._is_prompt = not task.starter
        starter = task.starter or split_prompt(task.prompt, is_code, self.owns)[1]
        self._given = _split_once(starter.rstrip() + "\n")
        # The function that the starter leaves open, inside its class if it has one.
        self._opening = self._class_head = ""
        last = _PLACEHOLDER.sub("", self._given[-1].text.rstrip()) + "\n" if self._given else ""
        if (signatures := list(_SIGNATURE.finditer(last))) and _is_open(self._given[-1].node):
            signature = signatures[-1 if last.lstrip().startswith("class") else 0]
            rest = last[signature.end() :]
            self._given, self._opening, self._margin = self._given[:-1], last, signature[1]
            self._class_head = last[: signature.start()] if self._margin else ""
            self._parameters = set(re.findall(r"[(,]\s*\**(\w+)", rest.partition(":\n")[0]))
            indent = _FIRST_INDENT.search(rest)
            self._body_margin = indent[1] if indent else self._margin + "    "

    def owns(self, label: str) -> bool:
        return bool(_LABEL.fullmatch(label))

    def parses(self, code: str) -> bool:
        return parse(code) is not None

    def is_code(self, block: Block) -> bool:
        return not block.label or self.parses(block.code)

    def read(self, blocks: Sequence[Block]) -> list[list[Item]]:
        """Without a usage example's import of the answer from a file that does not exist."""
        defined: set[str] = set()
        read: list[list[Item]] = [[] for _ in blocks]
        for block, items in zip(blocks, read, strict=True):
            statements = split_statements(block.code, all_code=block.closed)
            for item in _outside_a_body(self._with_methods(statements)):
                module = _module(item)
                if module is None or module in sys.stdlib_module_names or not item.names & defined:
                    items.append(item)
                if item.defines:
                    defined |= {*item.defines, "*"}
        return read

    def as_body(self, block: Block, targets: Set[str]) -> tuple[int, list[Item]] | None:
        if not self._opening:
            return None
        statements = split_statements(block.code)
        if statements and statements[0].broken and not block.code[0].isspace():
            # Servers trim the white space that a reply starts with.
            retried = split_statements(self._body_margin + block.code)
            statements = retried if retried and retried[0].node else statements
        body = list(takewhile(lambda s: s.margin == statements[0].margin, statements))
        if body and not body[0].margin:
            ends = (at + 1 for at, s in enumerate(body) if isinstance(s.node, ast.Return))
            body = body[: next(ends, len(body))]
        returns = any(statement.returns for statement in body)
        rank = 2 * returns + bool(_missing(body) & self._parameters)
        calls = not returns and any(s.calls & targets for s in body)
        if not rank or calls or any(s.defines & targets for s in _outside_a_body(body)):
            return None
        return rank, [*_joined(self._opening, body, self._body_margin), *statements[len(body) :]]

    def likeness(self, items: Sequence[Item], defined: Set[str]) -> tuple[bool, ...]:
        text = "".join(item.text for item in items)
        runs = any(item.broken or item.kind in ("statement", "demo") for item in items)
        # A program that was cut off before it could print is the final answer all the same.
        writes = bool(_WRITES.search(text)) or (items[-1].broken and len(items) > 1)
        reads = self._has_input and bool(_READS.search(text))
        return runs, writes, reads, _missing(items) <= BUILTINS or "*" in provided(items)

    def assemble(self, answer: Answer, block: Block) -> str:
        """What later blocks supply comes straight after the imports."""
        imports = list(takewhile(lambda item: item.kind == "import", answer.own))
        items = [*answer.earlier, *imports, *answer.later, *answer.own[len(imports) :]]
        helpers = {name for item in self._given for name in item.defines}
        items = [item for item in items if not (item.is_stub and item.defines & helpers)]
        repeated = {item.text.strip() for item in items if item.kind == "import"}
        first = given(self._given, items, self.tested, self._entry, sparingly=self._is_prompt)
        first = [item for item in first if item.text.strip() not in repeated]
        futures = {item: None for item in (*first, *items) if _module(item) == "__future__"}
        parts = (futures, *([i for i in part if i not in futures] for part in (first, items)))
        texts = ("".join(item.text for item in part).strip("\n") for part in parts)
        return "\n\n\n".join(filter(None, texts)) + "\n"

    def _with_methods(self, block: list[Statement]) -> list[Statement]:
        """Puts methods that a reply gives without their class back into the starter's."""
        if not self._class_head or not (methods := list(filter(_is_method, block))):
            return block
        others = [statement for statement in block if not _is_method(statement)]
        imports = list(takewhile(lambda s: s.kind == "import", others))
        holder = _joined(self._class_head, methods, self._margin)
        return [*imports, *holder, *others[len(imports) :]]


def _missing(items: Iterable[Item]) -> set[str]:
    parsed = [item for item in items if isinstance(item, Statement) and item.node]
    return used(parsed) - provided(parsed) - {name for item in parsed for name in item.globals}


def _imported(task: Task) -> set[str]:
    """What the tests take from the solution's module."""
    if not re.search(r"\bimport\b", task.tests or "") or not (tree := parse(task.tests or "")):
        return set()
    nodes = list(ast.walk(tree))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return taken_from(nodes, solution_modules(imports, task.entry_point, task.prompt))


def _outside_a_body(block: Sequence[Statement]) -> list[Statement]:
    """What is indented like a bare `return` is in a function's body, and defines no answer."""
    inside = {s.margin for s in block if s.margin and s.returns}
    return [replace(s, defines=set(), methods=set()) if s.margin in inside else s for s in block]


def _is_open(node: ast.stmt | None) -> bool:
    """Whether it ends in a function whose body is still to be written."""
    node = node.body[-1] if isinstance(node, ast.ClassDef) else node
    return node is None or (isinstance(node, FUNCTIONS) and not names_in(node.body).returns)


def _joined(head: str, statements: Sequence[Statement], margin: str) -> list[Statement]:
    return split_statements(head + shift("".join(s.text for s in statements), "", margin))


def _is_method(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, FUNCTIONS) and [arg.arg for arg in node.args.args[:1]] == ["self"]


def _module(item: Item) -> str | None:
    node = item.node if isinstance(item, Statement) else None
    return (node.module or "").partition(".")[0] if isinstance(node, ast.ImportFrom) else None
