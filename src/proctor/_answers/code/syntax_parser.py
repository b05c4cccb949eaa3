"""Reading replies with tree-sitter, and fitting them into a task's starter."""

import re
from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import replace
from functools import cached_property

from proctor._answers.code import outline
from proctor._answers.code.broken import functions_in, regrouped
from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import Answer, Item, join, names_in_text, provided, used
from proctor._answers.code.prose import NOT_CODE, code_in
from proctor._answers.code.starter import given, split_prompt
from proctor._answers.code.syntax import split
from proctor._answers.code.syntax_classes import in_class
from proctor._answers.code.syntax_tree import parses
from proctor._answers.reply import Block
from proctor._core.task import Task
from proctor._tasks.checks import output_check

_IMPORTED = re.compile(r"\b(\w+)\s*+(?:[;,}]|from\b)")
_EMPTY_END = r"{}(?P<end>(?:\s|\.\.\.|(?://|#|--).*+|/\*.*\*/)*+(?:{}\s*+;?\s*+)+)\Z"
_TOP = ("header", "import")


class SyntaxParser:
    def __init__(
        self, task: Task, labels: Collection[str], grammar: Grammar, fit: Callable[[str, str], str]
    ) -> None:
        self._labels, self._grammar, self._fit = labels, grammar, fit
        self._is_prompt = not task.starter
        starter = task.starter or split_prompt(task.prompt, self._is_starter, self.owns)[1]
        self._task = task = replace(task, starter=starter)
        own = {name for item in self._split(task.tests or "") for name in item.names}
        self.tested = names_in_text(task.tests or "") - own - {grammar.main}
        self._starter = self._split(completed(task, "", grammar)) if task.starter else []

    def owns(self, label: str) -> bool:
        return label in self._labels

    def parses(self, code: str) -> bool:
        return parses(code, self._grammar)

    def is_code(self, block: Block) -> bool:
        if block.label and block.label not in NOT_CODE and self.parses(block.code):
            return True
        return any(item.defines for item in self._split(block.code))

    def read(self, blocks: Sequence[Block]) -> list[list[Item]]:
        return [regrouped(self._split(self._closed(code_in(block)))) for block in blocks]

    def as_body(self, block: Block, targets: Set[str]) -> tuple[int, list[Item]] | None:
        """Code that defines a function under another name is an answer, if a wrong one."""
        if not self._is_open:
            return None
        items = self._split(code := code_in(block))
        first = next((item for item in items if item.kind not in _TOP), None)
        is_inside = code.startswith((" ", "\t")) or any(item.returns for item in items)
        if first is None or (first.defines and not is_inside):
            return None
        body = join(items)
        return len(body), regrouped(self._split(completed(self._opened, body, self._grammar)))

    def likeness(self, items: Sequence[Item], defined: Set[str]) -> tuple[bool, ...]:
        if self._grammar.main:
            return (self._grammar.main in provided(items),)
        # A block that leans on another is a usage example, if a whole program stands beside it.
        runs = any(item.kind in ("statement", "demo") for item in items)
        return runs, runs and not (used(items) - provided(items)) & defined

    def assemble(self, answer: Answer, block: Block) -> str:
        task, grammar, is_program = self._task, self._grammar, bool(output_check(self._task))
        entry = {task.entry_point} if task.entry_point else set()
        borrowed = _without(provided(answer.own), [*answer.earlier, *answer.later])
        items = [*answer.own, *borrowed]
        taken = {*provided(items), *entry, grammar.main}
        spare = [item for item in self._starter if not provided([item]) & taken]
        first = given(spare, items, self.tested, entry, sparingly=self._is_prompt or is_program)
        code = _merged(answer.own, [*first, *borrowed])
        if "class" in grammar.kinds.values() and not is_program:
            starter = split(completed(task, "", grammar), grammar)
            code = in_class(code, starter, task.tests or "", entry or self.tested, grammar)
        return self._fit(code, block.code)

    @cached_property
    def _opened(self) -> Task:
        """The task, with its starter cut inside the last function if that is written empty."""
        starter, end = self._task.starter, self._grammar.block_end
        opening = r"\{" if end == "}" else r"\)"
        empty = re.search(_EMPTY_END.format(opening, re.escape(end)), starter[-500:])
        if empty and self.parses(starter):
            return replace(self._task, starter=starter.removesuffix(empty["end"]))
        return self._task

    @cached_property
    def _is_open(self) -> bool:
        return not self.parses(self._opened.starter)

    def _is_starter(self, text: str) -> bool:
        """Prose can parse, as commands, but defines nothing."""
        items = self._split(completed(Task("", "", starter=text), "", self._grammar))
        return any(item.defines for item in items) and not any(item.broken for item in items)

    def _split(self, code: str) -> Sequence[Item]:
        return (split if self._grammar.loader else outline.split)(code, self._grammar)

    def _closed(self, code: str) -> str:
        """Where the task supplies the closing braces, a reply may leave them out."""
        task = self._task
        if task.closing and task.entry_point in functions_in(code):
            endings = _endings(self._grammar)[: len(task.closing.split()) + 1]
            return next((code + end for end in endings if self.parses(code + end)), code)
        return code


def completed(task: Task, body: str, grammar: Grammar) -> str:
    """The starter and a body, with the blocks that the starter left open."""
    head = task.starter if task.starter.endswith("\n") else task.starter + "\n"
    for ending in _endings(grammar):
        # No further than the starter's own braces, or it would mend the body's.
        if parses(head + body + ending, grammar) or parses(head + ending, grammar):
            return head + body + ending
    return head + body + task.closing


def _endings(grammar: Grammar) -> tuple[str, ...]:
    end = grammar.block_end
    return "", f"\n{end}\n", f"\n    {end}\n{end}\n"


def _without(defined: Set[str], items: Sequence[Item]) -> list[Item]:
    """A compiler refuses a second definition."""
    return [i for i in items if not i.names & defined and not (i.methods and i.methods <= defined)]


def _merged(own: Sequence[Item], extra: Sequence[Item]) -> str:
    """The answer, with further imports before its own and further definitions after those."""
    if not extra:
        return join(own)
    first = next((at for at, item in enumerate(own) if item.kind == "function"), len(own))
    head = max((at + 1 for at in range(first) if own[at].kind == "import"), default=0)
    seen = {key for item in own if item.kind == "import" for key in _imported(item)}
    imports = []
    for item in (item for item in extra if item.kind == "import"):
        if not (keys := _imported(item)) <= seen:
            imports.append(join([item]))
            seen |= keys
    headers = [item for item in own if item.kind == "header"]
    parts = [
        join(headers or [item for item in extra if item.kind == "header"][:1]),
        *imports,
        join(item for item in own[:head] if item.kind != "header"),
        *(join([item]) for item in extra if item.kind not in _TOP),
        join(item for item in own[head:] if item.kind != "header"),
    ]
    return "".join(parts)


def _imported(item: Item) -> set[str]:
    """The names that an import binds, which some languages refuse to bind twice."""
    code = getattr(item, "code", item.text).strip()
    return set(_IMPORTED.findall(code)) or {code}
