"""Small changes to a program, found by what all tree-sitter grammars have in common."""

import random
import re
from collections.abc import Container, Iterator

from tree_sitter import Node

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.syntax_tree import descendants, parse, text_of
from proctor._core.text import decode, encode

_OPERATORS = {
    "<": "<= >",
    "<=": "< >=",
    ">": ">= <",
    ">=": "> <=",
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "~=": "==",
    "<>": "=",
    "eq": "ne",
    "ne": "eq",
    "-lt": "-le -gt",
    "-le": "-lt -ge",
    "-gt": "-ge -lt",
    "-ge": "-gt -le",
    "-eq": "-ne",
    "-ne": "-eq",
    "&&": "||",
    "||": "&&",
    "and": "or",
    "or": "and",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "//": "*",
    "%": "*",
    "**": "*",
    "+=": "-=",
    "-=": "+=",
    "*=": "+=",
    "/=": "*=",
    "//=": "*=",
    "%=": "*=",
    "<<": ">>",
    ">>": "<<",
    "&": "|",
    "|": "&",
    "^": "|",
}
_OPPOSITES = {"true": "false", "false": "true"}
_LITERAL = re.compile(r"int|number|float|real|literal|true|false|bool")
_BLOCK = re.compile(
    r"block|compound_statement|statement_list|body|do_group|^(?:then|else|do|chunk|module|program)$"
)
# In Bash, these hold their commands with no block around them.
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item")
_DROPPABLE = re.compile(
    r"(?:expression|assignment|return|break|continue|raise|throw|inc|dec|echo)_statement"
    r"|(?:operator_|variable_)?assignment|(?:function_)?call|command|return|break|next"
    r"|(?:if|unless)_modifier"
)
# Changing these changes nothing that runs, or where output goes.
_INERT = re.compile(r"comment|redirect|^type$|type_annotation")
# Where a block may not be empty.
_NO_OPS = {"tree_sitter_python:language": "pass", "tree_sitter_bash:language": ":"}


def mutants(
    code: str, grammar: str, most: int, *, given: str = "", lines: Container[int] | None = None
) -> list[str]:
    """The same for the same code. A start that the task gives the model is left alone.

    With `lines`, which count from 0, only what begins on one of them is changed.
    """
    source = encode(code)
    first = len(encode(given)) if code.startswith(given) else 0
    root = parse(source, Grammar(grammar, {}, {}, "", ""))
    changes = {
        (node.start_byte, node.end_byte, text): None
        for node, text in _changes(root, _NO_OPS.get(grammar, ""))
        if node.start_byte >= first and (lines is None or node.start_point[0] in lines)
    }
    order = random.Random(source).sample(list(changes), len(changes))
    return [
        decode(source[:start] + encode(text) + source[end:])
        for start, end, text in sorted(order[:most])
    ]


def _changes(root: Node, no_op: str) -> Iterator[tuple[Node, str]]:
    inert_until = 0
    for node in descendants(root):
        if _INERT.search(node.type):
            inert_until = max(inert_until, node.end_byte)
        if node.start_byte < inert_until:
            continue
        if not node.named_child_count and _LITERAL.search(node.type):
            yield from ((node, other) for other in _other_constants(text_of(node)))
        if _BLOCK.search(node.type):
            yield from ((each, no_op) for each in node.named_children if _is_droppable(each))
        elif node.type in _BRANCHES:
            yield from ((each, no_op) for each in node.named_children if each.type == "command")
        children = node.children
        for left, middle, right in zip(children, children[1:], children[2:], strict=False):
            if left.is_named and right.is_named and _is_symbol(middle):
                others = _OPERATORS.get(text_of(middle).lower(), "").split()
                yield from ((middle, other) for other in others)


def _is_symbol(node: Node) -> bool:
    return not node.child_count and (
        not node.is_named or bool(re.search("operator|keyword", node.type))
    )


def _other_constants(text: str) -> list[str]:
    if opposite := _OPPOSITES.get(text.lower()):
        return [
            opposite.upper() if text.isupper() else opposite.title() if text.istitle() else opposite
        ]
    if not (number := re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.[0-9]*)?", text)):
        return []
    whole = int(number[1])
    return [f"{other}{number[2] or ''}" for other in (whole + 1, whole - 1) if other >= 0]


def _is_droppable(node: Node) -> bool:
    is_docstring = [child.type for child in node.children] in (["string"], ["string", ";"])
    return bool(_DROPPABLE.fullmatch(node.type)) and not is_docstring
