"""What the choice of an answer needs from a language's parser."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from proctor._answers.reply import Block


@dataclass(frozen=True, eq=False, kw_only=True)
class Item:
    """A top-level statement or definition."""

    # With the comments above it.
    text: str
    # header, import, function, class, type, variable, statement, or demo whatever it calls.
    kind: str = "statement"
    # All that it binds. A star import binds "*".
    names: Set[str] = frozenset()
    # The functions and types that it would answer for.
    defines: Set[str] = frozenset()
    methods: Set[str] = frozenset()
    # These three look inside functions too.
    uses: Set[str] = frozenset()
    calls: Set[str] = frozenset()
    changes: Set[str] = frozenset()
    # The built-in names that it gives to variables.
    shadows: Set[str] = frozenset()
    # Equal for two versions of one function.
    signature: object = None
    broken: bool = False
    # A definition without its body, as in an echo of the prompt.
    is_stub: bool = False
    # Whether it returns, outside any function of its own.
    returns: bool = False
    # Whether it can matter without being named, as an operator does.
    anchored: bool = False
    # Whether it uses the console or starts the program.
    interacts: bool = False
    # Whether it only prints or asserts.
    shows: bool = False


class Answer(NamedTuple):
    """The items that are kept of one block, and those that it needs of the others."""

    earlier: list[Item]
    own: list[Item]
    later: list[Item]


class Parser(Protocol):
    """Reads the replies to one task."""

    @property
    def tested(self) -> Set[str]:
        """The names that the tests may take from the answer."""

    def owns(self, label: str) -> bool: ...

    def parses(self, code: str) -> bool: ...

    def is_code(self, block: Block) -> bool:
        """For a block whose label does not say so."""

    def read(self, blocks: Sequence[Block]) -> list[list[Item]]: ...

    def as_body(self, block: Block, targets: Set[str]) -> tuple[int, list[Item]] | None:
        """How well the block continues the starter's open function, and the two together."""

    def likeness(self, items: Sequence[Item], defined: Set[str]) -> tuple[bool, ...]:
        """To a whole program, starting with whether it runs. Some block defines `defined`."""

    def assemble(self, answer: Answer, block: Block) -> str:
        """One file, with the starter's imports and helpers."""


def names_in_text(text: str) -> set[str]:
    """All that could be a name in some language, such as `even?`, `is.even` or `is-even`."""
    return {
        name
        for form in (r"\w++[?!]?", r"\w+", r"[\w.]+", r"[\w-]+")
        for name in re.findall(form, text)
    }


def provided(items: Iterable[Item]) -> set[str]:
    return {name for item in items for name in (*item.names, *item.defines)}


def used(items: Iterable[Item]) -> set[str]:
    return {name for item in items for name in item.uses}


def join(items: Iterable[Item]) -> str:
    """The items' code, ending with a line break unless it is empty."""
    code = "".join(item.text for item in items).strip("\n").rstrip()
    return code and code + "\n"
