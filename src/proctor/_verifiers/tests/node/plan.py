"""Works out, once for each task, what its JavaScript tests need and whether they can run apart."""

import functools
import re
from dataclasses import dataclass

from tree_sitter import Node

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import join
from proctor._answers.code.syntax import split
from proctor._answers.code.syntax_parser import completed
from proctor._answers.code.syntax_tree import descendants, parse, text_of
from proctor._core.project import RunnerName
from proctor._core.task import Task
from proctor._core.text import decode, encode
from proctor._languages.node_source import awaits_at_top
from proctor._tasks.checks import TestsCheck

_PROTECTED = {
    "assert",
    "console",
    "process",
    "require",
    "JSON",
    "Math",
    "Object",
    "Array",
    "Number",
}
# Tests written for mocha use these without importing them.
_RUNNER = {"describe", "it", "test", "before", "after", "beforeEach", "afterEach"}
_GLOBALS = {*_PROTECTED, "String", "Boolean", "BigInt", "Map", "Set", "NaN", "Infinity", "parseInt"}
_GLOBALS |= {"Error", "TypeError", "RangeError", "SyntaxError", "parseFloat", "isNaN", "exports"}
_PACKAGE = re.compile(
    r"""(?:^import [^;"']*|^(?:const|let|var) .*require\()["'](?!\.)([^"']+)""", re.M
)
_OWN_IMPORT = re.compile(r"^import (?!type )([^;\"']+) from [\"']\.[^\"']*[\"']", re.MULTILINE)
_EXTENDED = re.compile(r"\b(?:test|it|describe)\.(?:each|concurrent)\b")
_AWAITS = re.compile(r"\basync\b|\.(?:then|catch)\(|\A\w+\(\)\Z")
# By these, tests reach the process that the solution runs in, or hand it their own objects.
_PROCESS = re.compile(
    r"\b(mock|process|global\w*|prototype|Date|set(Timeout|Interval|Immediate)|freeze|isFrozen)\b"
    r"|(console|Math)\.\w+ *=[^=]"
)
_LITERALS = {"array", "object", "pair", "property_identifier", "unary_expression", "arguments"}
_LITERALS |= {"number", "string", "string_fragment", "escape_sequence", "true", "false", "null"}
_LITERALS |= {"undefined", "comment"}


@dataclass(frozen=True)
class Plan:
    # Each promise that the top level starts is tracked.
    source: str
    # The names that the tests may take from the solution, and their own at the top level.
    wanted: list[str]
    own: list[str]
    protected: list[str]
    packages: list[str]
    from_runner: list[str]
    uses_runner: bool
    # Which of jest and vitest can run them, best first. Empty for tests that need neither.
    frameworks: tuple[RunnerName, ...]
    keeps_to_itself: bool
    leaves_no_doubt: bool


@functools.lru_cache(maxsize=256)
def plan_tests(check: TestsCheck, language: Grammar) -> Plan:
    tests = tests_of(check, language)
    root = parse(encode(tests), language)
    items = split(tests, language)
    imported = {
        name for item in items if re.search(r"require\(.\.", item.code) for name in item.names
    }
    nodes = list(descendants(root))
    declared = {text_of(node) for node in nodes if _declares(node)} - imported
    free = {text_of(node) for node in nodes if node.type == "identifier"} - declared | imported
    asked = {check.entry_point} if check.entry_point else set(re.findall(r"(\w+)\(", check.prompt))
    asked |= {name for item in split(check.reference or "", language) for name in item.names}
    from_runner = _RUNNER & free - asked - imported
    uses_runner = bool(from_runner) or "node:test" in tests
    wanted = free - from_runner - (_GLOBALS - asked)
    packages = _PACKAGE.findall(tests)
    is_plain = all(re.fullmatch(r"(node:)?(assert|test)(/strict)?", name) for name in packages)
    own = {name for item in items for name in item.names} - imported
    used = {text_of(n) for n in nodes if n.type == "identifier" and not _declares(n)}
    frameworks = _frameworks(tests, free - asked - imported, bool(from_runner))
    return Plan(
        source=tests if uses_runner else _tracked(tests, root),
        wanted=sorted(wanted),
        own=sorted(own),
        protected=sorted(_PROTECTED - asked | from_runner | {"assert", "require"}),
        packages=packages,
        from_runner=sorted(from_runner),
        uses_runner=uses_runner,
        frameworks=frameworks,
        keeps_to_itself=is_plain
        and not (frameworks or check.shared_process or _PROCESS.search(tests)),
        # The solution may be meant to use what the tests define and never use themselves.
        leaves_no_doubt=_is_table(nodes, wanted) and own <= used,
    )


def _frameworks(tests: str, free: set[str], uses_globals: bool) -> tuple[RunnerName, ...]:
    if "vi" in free or re.search(r"""(?:from|import|require\() ?["']vitest["'/]""", tests):
        return ("vitest",)
    if "jest" in free or "@jest/globals" in tests:
        return ("jest",)
    if "expect" in free:
        # Only vitest's `expect` also has chai's style.
        return ("vitest",) if re.search(r"\)\s*(?:\.not)?\.to\.", tests) else ("jest", "vitest")
    is_extended = bool({"beforeAll", "afterAll"} & free or _EXTENDED.search(tests))
    return ("jest", "vitest") if uses_globals and is_extended else ()


def _declares(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type not in (
        "identifier",
        "shorthand_property_identifier_pattern",
        "type_identifier",
    ):
        return False
    holders = re.search(r"pattern|parameter|import|catch_clause", parent.type)
    places = (parent.child_by_field_name(field) for field in ("name", "parameter"))
    is_loop = parent.type == "for_in_statement" and parent.child_by_field_name("left") == node
    return bool(holders) or is_loop or node in places


def _tracked(tests: str, root: Node) -> str:
    source = encode(tests)
    for statement in reversed(root.named_children):
        text = text_of(statement.children[0]) if statement.type == "expression_statement" else ""
        if _AWAITS.search(text) and not awaits_at_top(text):
            start, end = statement.children[0].byte_range
            source = b"%s;__track(%s)%s" % (source[:start], source[start:end], source[end:])
    return decode(source)


def _is_table(nodes: list[Node], wanted: set[str]) -> bool:
    """Whether the solution is only called on literals, and its results compared with literals."""
    uses = [node for node in nodes if node.type == "identifier" and not _declares(node)]
    aliases = {
        node: text_of(node.parent.children[0])
        for node in uses
        if text_of(node) in wanted and node.parent and node.parent.type == "variable_declarator"
    }
    callees = wanted | set(aliases.values())
    calls = [node.parent for node in uses if text_of(node) in callees and node not in aliases]
    return bool(calls) and all(map(_is_compared, calls))


def _is_compared(call: Node | None) -> bool:
    if call is None or call.type != "call_expression" or not _is_literal(call.children[-1]):
        return False
    parent = call.parent
    if (
        parent
        and parent.type == "binary_expression"
        and text_of(parent.children[1]) in ("===", "!==")
    ):
        return all(_is_literal(side) for side in parent.named_children if side != call)
    if parent is None or parent.type != "arguments" or parent.parent is None:
        return False
    others = (argument for argument in parent.named_children if argument != call)
    return "assert" in text_of(parent.parent.children[0]) and all(map(_is_literal, others))


def _is_literal(node: Node) -> bool:
    return all(each.type in _LITERALS for each in descendants(node))


def tests_of(check: TestsCheck, language: Grammar) -> str:
    """The tests, with the starter's helpers that they call, which a solution may not replace."""
    tests = _OWN_IMPORT.sub(_as_require, check.source)
    if not (check.starter and check.entry_point):
        return tests
    words = set(re.findall(r"\w+", tests))
    taken = {check.entry_point} | {name for item in split(tests, language) for name in item.names}
    starter = split(completed(Task("", "", starter=check.starter), "", language), language)
    helpers = [item for item in starter if item.names and not item.names & taken]
    return f"{join(helpers)};{tests}" if any(item.names & words for item in helpers) else tests


def _as_require(found: re.Match[str]) -> str:
    """To tests, every relative path is the solution."""
    binding = found[1].strip()
    if binding.startswith("{"):
        binding = re.sub(r"\btype \w+,?", "", binding)
        return f'const {binding.replace(" as ", ": ")} = require(".")'
    if binding.startswith("*"):
        return f'const {binding.split()[-1]} = require(".")'
    return f'const {binding} = require(".").default ?? require(".").{binding} ?? require(".")'
