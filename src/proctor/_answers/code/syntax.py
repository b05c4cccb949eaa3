"""Splitting source code into its top-level items, with the names that each defines and uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import Item, join
from proctor._answers.code.syntax_tree import descendants, parse, text_of
from proctor._core.text import decode, encode

_NAME_TYPES = frozenset(
    {
        *("identifier", "type_identifier", "field_identifier", "package_identifier"),
        *("namespace_identifier", "shorthand_property_identifier", "word", "variable_name"),
        *("name", "constant", "bareword", "varname", "function"),
        "shorthand_property_identifier_pattern",
    }
)
_PARAMETER_LISTS = frozenset(
    {"formal_parameters", "required_parameter", "method_parameters", "parameters"}
)
_FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function"})
# Nodes that only wrap or group definitions.
_GROUPS = frozenset(
    {
        *("lexical_declaration", "variable_declaration", "declaration_command", "var_spec_list"),
        *("type_declaration", "var_declaration", "const_declaration"),
        *("object_pattern", "array_pattern", "reference_declarator", "parenthesized_declarator"),
        *("variable_name", "variable_list", "const_element", "scalar", "array", "hash"),
    }
)
_DEFINITIONS = ("function", "class", "type")
# Such as `module.exports = ...` or `Stack.prototype.push = ...`.
_SETS_PROPERTY = re.compile(r"\w+(?:\.\w+)+\s*=[^=]")
_QUOTED = re.compile("string|symbol|preproc")
_HOLDS_FUNCTION = re.compile(
    r"\)[^=\n]{0,200}=>|= *(?:async )?\w+ *=>|= *->|\b(?:function|lambda)\b"
)
# What follows the opening brace in an outline, such as `f() { ... }`.
OUTLINE = re.compile(r"(?:\s|\.\.\.|//.*+|/\*.*\*/)*+(?:\}|\Z)")


@dataclass(frozen=True, eq=False, kw_only=True)
class Parsed(Item):
    """A file's items add up to the file."""

    node: Node

    @property
    def code(self) -> str:
        """The item without what stands above it."""
        return text_of(self.node)


def split(code: str, grammar: Grammar) -> list[Parsed]:
    source = encode(code)
    root = parse(source, grammar)
    return _items(root.children, source, 0, len(source), grammar)


def members(item: Parsed, grammar: Grammar) -> tuple[str, list[Parsed]]:
    """A class up to its opening brace, and the items between its braces."""
    body = item.node.child_by_field_name("body")
    if body is None or body.child_count < 2:
        return item.text, []
    source = encode(item.code)
    offset = item.node.start_byte
    start, end = body.start_byte + 1 - offset, body.children[-1].start_byte - offset
    inner = _items(body.children[1:-1], source, start, end, grammar, offset)
    return item.text[: item.text.rindex(item.code)] + decode(source[:start]), inner


def definitions_and_statements(tests: str, grammar: Grammar) -> tuple[str, str]:
    """Of tests without a `main`: what must stand outside a function, and what goes inside."""
    items = split(tests, grammar)
    # In C++, `vector<int> v(n);` parses as a prototype, and a prototype may stand in a function.
    inside = {
        i for i in items if i.kind in ("statement", "variable") or i.node.type == "declaration"
    }
    return join(i for i in items if i not in inside), join(i for i in items if i in inside)


def _items(
    nodes: list[Node], source: bytes, start: int, end: int, grammar: Grammar, offset: int = 0
) -> list[Parsed]:
    """`offset` is where `source` begins in the nodes' file."""
    heads = [n for n in nodes if n.is_named and not _is_remark(n)]
    heads = heads or nodes[-1:]
    items = []
    for node, following in zip(heads, [*heads[1:], None], strict=False):
        stop = end
        if following is not None:
            # It keeps a semicolon after it, and the rest of its line.
            gap = source[node.end_byte - offset : following.start_byte - offset]
            line = gap.partition(b"\n")[0]
            stop = node.end_byte - offset + (0 if b"/*" in line or b"#[" in line else len(line))
        items.append(_item(node, decode(source[start:stop]), grammar))
        start = stop
    return items


def _is_remark(node: Node) -> bool:
    return node.type.endswith("comment") or node.type == "attribute_item"


def _item(node: Node, text: str, grammar: Grammar) -> Parsed:
    inner = node.child_by_field_name("declaration") or node
    if grammar.kinds.get(node.type) == "wrapper" and node.named_children:
        inner = node.named_children[-1]
    kind, code = _kind(inner, grammar), text_of(node)
    names = set(_defined(inner) if kind in (*_DEFINITIONS, "variable") else ())
    if kind == "variable" and _holds_function(inner):
        kind = "function"
    elif kind == "variable" and _declarator(inner, "function_declarator"):
        kind, names = "type", set()  # A prototype defines nothing.
    methods = _methods(inner, grammar) if kind in ("class", "type") else set()
    if kind == "function" and (inner.child_by_field_name("receiver") or not names):
        kind, names, methods = "type", set(), names  # A method or an operator.
    rules = grammar.patterns.items()
    kind = next((k for k, rule in rules if re.match(rule, code) or re.match(rule, text)), kind)
    is_defined = kind in _DEFINITIONS or (kind == "variable" and _HOLDS_FUNCTION.search(code))
    _, brace, end = code.rpartition("{")
    is_stub = bool(brace and OUTLINE.match(end)) and code.count("{") <= 1 + bool(methods)
    if grammar.block_end != "}":
        is_stub = _kind(inner, grammar) == "function" and not inner.child_by_field_name("body")
    calls = set() if kind == "header" else _free_names(node) - names
    # A macro or a string can name a helper too.
    quoted = _quoted_words(node) if is_defined else set()
    return Parsed(
        text=text,
        node=node,
        kind=kind,
        names=names,
        defines=names | methods if is_defined else set(),
        methods=methods,
        uses=calls | quoted,
        calls=calls,
        broken=node.has_error,
        is_stub=is_stub,
        returns=code.startswith(("return", "}")),
        anchored=kind in ("header", "import", "class", "type")
        or (kind == "statement" and (node.has_error or bool(_SETS_PROPERTY.match(code)))),
        interacts=(grammar.main or "main") in names,
    )


def _kind(node: Node, grammar: Grammar) -> str:
    return grammar.kinds.get(node.type, "statement")


def _methods(node: Node, grammar: Grammar) -> set[str]:
    """Of a class, or of the classes in a namespace."""
    body = node.child_by_field_name("body")
    inside = body.named_children if body else []
    if _kind(node, grammar) == "type":
        bodies = (n.child_by_field_name("body") for n in inside if _kind(n, grammar) == "class")
        inside = [*inside, *(member for each in bodies if each for member in each.named_children)]
    return {name for n in inside if _kind(n, grammar) == "function" for name in _defined(n)}


def _defined(node: Node) -> Iterator[str]:
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type in _NAME_TYPES and not node.named_child_count:
            yield text_of(node)
        elif node.type.startswith("assignment"):
            stack += node.named_children[:1]
        elif node.type in _GROUPS:
            stack += node.named_children
        elif node.type != "qualified_identifier":
            stack += node.children_by_field_name("name") + node.children_by_field_name("declarator")


def _holds_function(node: Node) -> bool:
    values = (child.child_by_field_name("value") for child in node.named_children)
    return any(value and value.type in _FUNCTION_VALUES for value in values)


def _declarator(node: Node | None, wanted: str) -> Node | None:
    while node and node.type != wanted:
        node = node.child_by_field_name("declarator")
    return node


def _free_names(node: Node) -> set[str]:
    """Roughly: the identifiers in it that it does not declare as variables or parameters."""
    seen: set[str] = set()
    local: set[str] = set()
    for each in descendants(node):
        if each.type in _NAME_TYPES:
            seen.add(text_of(each))
        elif each.type == "variable_declarator":
            local.update(_defined(each))
        elif each.type in _PARAMETER_LISTS:
            local.update(text_of(c) for c in each.named_children if c.type == "identifier")
    return seen - local


def _quoted_words(node: Node) -> set[str]:
    texts = (n for n in descendants(node) if not n.named_child_count and _QUOTED.search(n.type))
    return {word for each in texts for word in re.findall(r"\w+", text_of(each))}
