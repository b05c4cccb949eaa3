"""Parsing with tree-sitter, in time that grows no faster than the source."""

import pkgutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, lru_cache

from tree_sitter import Language, Node, Parser

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.outline import is_balanced
from proctor._core.errors import SetupError
from proctor._core.text import decode, encode

# On some junk, such as one token repeated, the parser's time is quadratic or worse, and it cannot
# be interrupted. So a source past this size is first tried in a process that can be.
_SAFE_BYTES = 8192
# Several times what real code takes.
_BASE_SECONDS, _SECONDS_PER_MB = 0.25, 4


def parse(source: bytes, grammar: Grammar) -> Node:
    """Of a source that takes too long, only the first line or so is parsed."""
    if len(source) > _SAFE_BYTES and not _is_tractable(source, grammar.loader):
        source = source[:80]
    return Parser(_language(grammar.loader)).parse(source).root_node


def parses(code: str, grammar: Grammar) -> bool:
    if not grammar.loader:
        return is_balanced(code, grammar)
    return not parse(encode(code), grammar).has_error


def text_of(node: Node) -> str:
    return decode(node.text or b"")


def descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(node.named_children))


@cache
def _language(loader: str) -> Language:
    try:
        return Language(pkgutil.resolve_name(loader)())
    except ImportError as error:
        package = loader.partition(":")[0].replace("_", "-")
        raise SetupError(f"A grammar is missing. To install it: pip install {package}") from error


@lru_cache(maxsize=8)
def _is_tractable(source: bytes, loader: str) -> bool:
    trial = (sys.executable, "-P", "-m", __name__, loader)
    return subprocess.run(trial, input=source, capture_output=True).returncode >= 0


def _try_to_parse(source: bytes, loader: str) -> None:
    parser = Parser(_language(loader))
    signal.setitimer(signal.ITIMER_PROF, _BASE_SECONDS + _SECONDS_PER_MB * len(source) / 2**20)
    parser.parse(source)


if __name__ == "__main__":
    _try_to_parse(sys.stdin.buffer.read(), sys.argv[1])
