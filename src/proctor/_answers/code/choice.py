"""Choosing the block of a reply that holds its answer, in any language."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from proctor._answers.code.fragments import without_fragments
from proctor._answers.code.parser import Answer, Item, Parser, join, names_in_text, provided
from proctor._answers.code.slice import function_answer, program_answer
from proctor._answers.reply import Block, code_blocks, final_answer
from proctor._core.grade import Candidate
from proctor._core.task import Task
from proctor._tasks.checks import output_check

# A shell block that only says how to start the answer.
_LAUNCH = re.compile(r"(?:\s*+#.*\n)*+\s*+(?:\$ |chmod |(?:[^|\n]*\| *)?(?:\./|(?:ba)?sh +)\w)")


class _Source:
    """Blocks in which the answer may lie."""

    def __init__(self, place: str, blocks: list[Block], parser: Parser) -> None:
        self.place, self.blocks, self.parser = place, blocks, parser

    @cached_property
    def items(self) -> list[list[Item]]:
        return without_fragments(self.blocks, self.parser.read(self.blocks))

    def candidate(self, rule: str, home: int, answer: Answer) -> Candidate:
        code = self.parser.assemble(answer, self.blocks[home])
        return Candidate(code, f"{rule}, in {self.place}")


def extract(task: Task, reply: str, parser: Parser) -> Candidate | None:
    """A whole program, with the starter's imports and helpers. None if the reply has no code."""
    sources = list(_sources(final_answer(reply), parser))
    # An entry point may be written as `Solution().solve`.
    targets = names_in_text(task.entry_point or "") or parser.tested
    if output_check(task):
        return _program(sources, targets)
    return _definition(sources, targets) or _body(sources, targets) or _last_code(sources, targets)


def _sources(answer: str, parser: Parser) -> Iterator[_Source]:
    """Most likely first."""
    blocks = code_blocks(answer)
    blocks = [block for block in blocks if not _LAUNCH.match(block.code)] or blocks
    labelled = any(parser.owns(block.label) for block in blocks)
    bare = {b for b in blocks if not b.label and (not labelled or parser.is_code(b))}
    yield _Source("block", [b for b in blocks if b in bare or parser.owns(b.label)], parser)
    others = [b for b in blocks if b.label and not parser.owns(b.label) and parser.is_code(b)]
    yield _Source("block with another label", others, parser)
    yield _Source("unfenced code", [Block("", answer + "\n", closed=False)], parser)


def _definition(sources: Sequence[_Source], targets: Set[str]) -> Candidate | None:
    """The last block that defines what is tested. An echo of the prompt does not count."""
    for source in sources:
        for as_method in (False, True):
            found = [
                (at, item.defines & targets or item.defines)
                for at, block in enumerate(source.items)
                for item in block
                if (item.methods if as_method else item.defines) & targets and not item.is_stub
            ]
            if found:
                home, answers = found[-1][0], {name for _, names in found for name in names}
                answer = function_answer(source.items, home, answers, source.parser.tested)
                return source.candidate("last definition", home, answer)
    return None


def _body(sources: Sequence[_Source], targets: Set[str]) -> Candidate | None:
    """The block that best continues the starter's open function."""
    for source in sources:
        bodies = (source.parser.as_body(block, targets) for block in source.blocks)
        if ranked := [(body[0], at, body[1]) for at, body in enumerate(bodies) if body]:
            _, home, items = max(ranked)
            blocks = [*source.items[:home], items, *source.items[home + 1 :]]
            answers = provided(items) & targets or next(iter(items)).defines
            answer = function_answer(blocks, home, answers, source.parser.tested)
            return source.candidate("function body", home, answer)
    return None


def _last_code(sources: Sequence[_Source], targets: Set[str]) -> Candidate | None:
    """Code that defines nothing under test: a variable, an alias, or a function misnamed."""
    for source in (source for source in sources if any(source.items)):
        *_, home = max(
            (bool(provided(items) & targets), any(i.defines for i in items), bool(items), at)
            for at, items in enumerate(source.items)
        )
        items = source.items[home]
        answer = function_answer(source.items, home, set(), {*source.parser.tested, *targets})
        if not any(answer):
            answer = Answer([], [item for item in items if item.defines] or items, [])
        return source.candidate("last code", home, answer)
    return None


def _program(sources: Sequence[_Source], targets: Set[str]) -> Candidate | None:
    """The last block that is most like a whole program. Its top-level code is the answer."""
    for source in (source for source in sources if any(source.items)):
        parser, defined = source.parser, provided(i for items in source.items for i in items)
        runs, *_, home = max(
            (*parser.likeness(items, defined), at) for at, items in enumerate(source.items) if items
        )
        block, items = source.blocks[home], source.items[home]
        is_part = not runs or any(item.returns for item in items)
        if is_part and (body := parser.as_body(block, targets)):
            return source.candidate("function body", int(home), Answer([], body[1], []))
        answer = program_answer(source.items, home, parser.tested)
        if block.closed and not parser.parses(block.code) and join(items) != block.code:
            answer = Answer([], [Item(text=block.code)], [])  # Prose in a fence is a mistake.
        return source.candidate("whole program", home, answer)
    return None
