"""Recognising tests that are a table: calls on literals, compared with literals."""

import ast
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, SimpleNamespace
from typing import Any

from proctor._core.python_source import NOT_PYTHON, parse, parsing
from proctor._core.text import decode, encode
from proctor._harness.python.plan import Plan
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.tests.python.plan import plan_tests
from proctor._verifiers.tests.python.syntax import descendants, is_callee, nodes_of

_CONSTRUCTORS = {"complex", "dict", "float", "frozenset", "list", "range", "set", "tuple"}
_DISPLAYS = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp)
_MATH = ("import math", "from math import isclose")


class UndecidedError(Exception):
    """Only the plain run can tell."""


def _in_order(make: Callable[..., object]) -> Callable[..., object]:
    def made(*values: object, **options: object) -> object:
        # A set's order depends on its process.
        if any(isinstance(value, set | frozenset) for value in values):
            raise UndecidedError
        return make(*values, **options)

    return made


# All that an assertion may call in Proctor's own process. None can take long on a short result.
_FUNCTIONS: dict[str, Any] = {
    **{each.__name__: each for each in (abs, bool, float, frozenset, len, set, math.isclose)},
    **{each.__name__: _in_order(each) for each in (list, sorted, tuple)},
    "math": SimpleNamespace(isclose=math.isclose),
}


@dataclass(frozen=True)
class Assertion:
    # Its line and column.
    place: tuple[int, int]
    # Gives whether it holds, and for an equality both sides.
    code: CodeType

    def evaluate(self, result: Any) -> tuple[Any, ...]:
        values: tuple[Any, ...] = eval(self.code, {"__builtins__": _FUNCTIONS, "result": result})
        return values


@dataclass
class Table:
    source: str
    assertions: list[Assertion]
    # For the solution's process. It defines `calls`, which yields a function for each call.
    program: str
    # The most CPU time that a passing solution has taken.
    slowest_pass: float = 0.0
    # The hash of a report that passed. Most right solutions write the very same one.
    passing_report: bytes = b""

    @functools.cached_property
    def compiled(self) -> CodeType | str:
        """Source where it may hold a set, whose order would change on the way."""
        with parsing():
            return (
                self.program if "{" in self.program else compile(self.program, "<string>", "exec")
            )

    def statement(self, assertion: Assertion) -> ast.Assert:
        asserts = (node for node in nodes_of(self.source) if isinstance(node, ast.Assert))
        return next(node for node in asserts if (node.lineno, node.col_offset) == assertion.place)


@functools.lru_cache(maxsize=1024)
def read_table(check: TestsCheck) -> Table | None:
    plan = plan_tests(check)
    given = {name for bound, text in plan.defaults if text not in _MATH for name in bound}
    if check.shared_process or plan.runner != "script" or given & _FUNCTIONS.keys():
        return None
    try:
        return _Reader(plan).read()
    except (UndecidedError, *NOT_PYTHON):
        return None


class _Reader(ast.NodeTransformer):
    """Puts `result` in the place of the call that each assertion makes."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._callees = plan, set(plan.wanted)
        self._imported: list[str] = []
        self._calls: list[str] = []
        self._lines = encode(plan.source).splitlines(keepends=True)

    def read(self) -> Table:
        # A tree of its own, as visiting rewrites it.
        tree = parse(self._plan.source)
        body, alias = self._significant(tree.body if tree else []), ""
        match body:
            case [
                ast.FunctionDef(
                    name, ast.arguments([], [given], None, [], [], None, []), inner, []
                ),
                ast.Expr(ast.Call(ast.Name(called), [function], [])),
            ] if name == called and is_callee(function, self._callees):
                body, alias = self._significant(inner), f"{given.arg}={ast.unparse(function)}"
                self._callees.add(given.arg)
        if not (assertions := list(map(self._assertion, body))):
            raise UndecidedError
        lines = [*self._imported, *(f"yield lambda: {call}" for call in self._calls)]
        return Table(self._plan.source, assertions, "\n    ".join([f"def calls({alias}):", *lines]))

    def _significant(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [statement for statement in body if not self._is_idle(statement)]

    def _is_idle(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant() | ast.Name("print")):
                return True
            case ast.Assert(ast.Constant(True)):
                return True
            case ast.Assign([ast.Name("METADATA")], value):
                return isinstance(ast.literal_eval(value), dict)
            case ast.ImportFrom(module, names) if module in self._plan.modules:
                self._imported += [alias.name for alias in names if alias.name != "*"]
                return not any(alias.asname for alias in names)
        return (
            isinstance(statement, ast.Import | ast.ImportFrom) and ast.unparse(statement) in _MATH
        )

    def _assertion(self, node: ast.stmt) -> Assertion:
        if not isinstance(node, ast.Assert):
            raise UndecidedError
        before = len(self._calls)
        parts = [test := self.visit(node.test)]
        if len(self._calls) != before + 1:
            raise UndecidedError
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is):
            parts += [test.left, *test.comparators]
        values = ast.Expression(ast.copy_location(ast.Tuple(parts, ast.Load()), node))
        with parsing():
            return Assertion((node.lineno, node.col_offset), compile(values, "table", "eval"))

    def _text(self, node: ast.expr) -> str:
        """As `ast.get_source_segment`, which would split the source anew each time."""
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return decode(b"".join(lines)[node.col_offset :])

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant():
                return node
            case ast.Call(function) if is_callee(function, self._callees) and self._is_closed(node):
                self._calls.append(self._text(node))
                return ast.copy_location(ast.Name("result", ast.Load()), node)
            case ast.Name(name) if name in _FUNCTIONS and name not in self._callees:
                return node
            case ast.Attribute(ast.Name("math"), "isclose"):
                return node
            case ast.BinOp() if _is_arithmetic(node):
                return node
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [right]) if not _is_singleton(right):
                raise UndecidedError
            case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Call()]):
                raise UndecidedError
            case ast.BinOp(op=ast.Sub()) | ast.Compare(_, [_]) | ast.Call():
                pass
            case ast.expr() if not isinstance(node, _DISPLAYS):
                raise UndecidedError
        return self.generic_visit(node)

    def _is_closed(self, call: ast.Call) -> bool:
        """Whether the solution's process can work its arguments out alone."""
        inner = descendants([*call.args, *call.keywords])
        kinds = (*_DISPLAYS, ast.BinOp, ast.Call, ast.Name)
        names = {node.id for node in inner if isinstance(node, ast.Name)}
        is_plain = all(isinstance(node, kinds) for node in inner if isinstance(node, ast.expr))
        return is_plain and names <= self._callees | _CONSTRUCTORS


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bool | None)


def _is_arithmetic(node: ast.AST) -> bool:
    """On numbers alone. A product with a list could fill Proctor's memory."""
    return all(
        type(each.value) in (int, float)
        if isinstance(each, ast.Constant)
        else isinstance(
            each, ast.BinOp | ast.UnaryOp | ast.Mult | ast.Div | ast.Add | ast.Sub | ast.USub
        )
        for each in ast.walk(node)
    )
