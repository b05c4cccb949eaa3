"""Whether tests exchange only data with the solution. Where in doubt, the answer is no.

Only then can honest code not tell that it runs apart from them.
"""

import ast
import builtins
import math
import re

from proctor._answers.code.python_imports import Import, modules_of
from proctor._harness.python.plan import Plan
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.tests.python.syntax import (
    Function,
    bound_by,
    global_names,
    is_callee,
    nodes_of,
    statements,
    words,
)

_CHECKING = {"math", "pytest", "unittest"}
_COMPUTING = {"collections", "copy", "functools", "itertools", "random", "re", "string", "typing"}
# By these, tests reach the process that the solution runs in, or look into its objects.
_PROCESS = re.compile(
    r"\b(mock\w*|monkeypatch|cap(sys|fd|log)\w*|tmp_?(path|dir)\w*|recwarn|warns|assert(No)?Logs"
    r"|assertWarns\w*|open|exec|eval|globals|vars|dir|id|(get|set|has)attr|__(?!name|main)\w+__)\b"
)
_PURE = {"abs", "all", "any", "len", "list", "max", "min", "print", "round", "set", "sorted"}
_PURE |= {"bool", "dict", "float", "int", "isclose", "range", "str", "sum", "tuple"}
_READERS = {"len", "list", "print", "set", "sorted", "sum", "tuple"}
_TOOL = re.compile(r"assert\w+|isclose|approx|raises|mark|parametrize|main|TestCase|fail")
_ASSERTION = re.compile(r"assert(True|False|Is(Not)?None|(Not|Almost|List|Count)?Equal)|isclose")
_CALLABLES = {name for name, value in vars(builtins).items() if callable(value)}
_MOST_CALLS = 10_000


def keeps_to_itself(check: TestsCheck, plan: Plan) -> bool:
    """Whether the tests leave the process alone, which a reference's pass cannot show."""
    imported = _imported(nodes_of(plan.source), plan)
    shares_seed = "seed" in words(plan.source) and "random" in (check.reference or "random")
    is_plain = imported <= _CHECKING | _COMPUTING and not _PROCESS.search(plan.source)
    return is_plain and not shares_seed and not check.shared_process and bool(plan.wanted)


def leaves_no_doubt(check: TestsCheck, plan: Plan) -> bool:
    """Whether every argument is plain data, and every result is only compared with such data."""
    body = statements(plan.source)
    nodes = [node for statement in body for node in ast.walk(statement)]
    used, _ = global_names(plan.source)
    # The solution may be meant to read what the tests define.
    defined = {name for node in body if not isinstance(node, Import) for name in bound_by(node)}
    own = {name for name in defined if not name.lower().startswith(("test", "check"))}
    if own - used or own & words(check.prompt) or any("import " not in s for _, s in plan.defaults):
        return False
    sizes = [_size(node) for node in nodes]
    if _imported(nodes, plan) - _CHECKING or math.prod(sizes) > _MOST_CALLS:
        return False
    return _Flow(nodes, set(plan.wanted)).is_data_only()


def _imported(nodes: list[ast.AST], plan: Plan) -> set[str]:
    nodes = [*nodes, *(node for _, text in plan.defaults for node in statements(text))]
    names = {name for node in nodes if isinstance(node, Import) for name in modules_of(node)}
    return {name.partition(".")[0] for name in names - set(plan.modules)}


def _size(node: ast.AST) -> float:
    """How much it multiplies the calls, or the data that each one copies."""
    match node:
        case ast.Call(ast.Name("range"), bounds):
            known = [
                b.value for b in bounds if isinstance(b, ast.Constant) and type(b.value) is int
            ]
            return max(1, *known) if known and len(known) == len(bounds) else math.inf
        case ast.BinOp(ast.List() | ast.Constant(str()), ast.Mult(), times):
            return (
                times.value
                if isinstance(times, ast.Constant) and type(times.value) is int
                else math.inf
            )
    return 1


class _Flow:
    def __init__(self, nodes: list[ast.AST], callees: set[str]) -> None:
        self._nodes = nodes
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._functions = {node.name: node for node in nodes if isinstance(node, Function)}
        self._callees, self._passed = callees, set[ast.AST]()
        for node in nodes:
            match node:
                case ast.Call(ast.Name(name), [given]) if name in self._functions:
                    if is_callee(given, callees) and (taken := self._functions[name].args.args):
                        self._callees = self._callees | {taken[0].arg}
                        self._passed |= set(ast.walk(given))
        self._calls = {
            n for n in nodes if isinstance(n, ast.Call) and is_callee(n.func, self._callees)
        }
        self._passed |= {part for call in self._calls for part in ast.walk(call.func)}
        self._calls -= self._passed
        # The variables that hold results.
        self._held = {
            name
            for node in nodes
            if isinstance(node, ast.Assign) and node.value in self._calls
            for name in bound_by(node)
        }

    def is_data_only(self) -> bool:
        results = [node for node in self._nodes if self._is_result(node)]
        others = (node for node in self._nodes if node not in self._passed)
        return (
            bool(results)
            and all(map(self._is_plain, others))
            and all(map(self._is_compared, results))
        )

    def _is_result(self, node: ast.AST) -> bool:
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        return node in self._calls or (is_read and getattr(node, "id", "") in self._held)

    def _is_plain(self, node: ast.AST) -> bool:
        """Whether it can make nothing but data."""
        parent = self._parents.get(node)
        is_called = isinstance(parent, ast.Call) and parent.func is node
        match node:
            case ast.Name(name, ast.Load()) if name in _PURE or name in self._functions:
                return is_called
            case ast.Name(name, ast.Load()):
                is_error = name.endswith("Error") or name == "Exception"
                return name not in self._callees and (
                    is_error or not (is_called or name in _CALLABLES)
                )
            case ast.Attribute(attr=name):
                return _TOOL.fullmatch(name) is not None
            case ast.GeneratorExp():
                return isinstance(parent, ast.Call) and getattr(parent.func, "id", "") in _PURE
            case ast.ClassDef(name, bases):
                return name.startswith("Test") or "TestCase" in ast.unparse(ast.Tuple(bases))
            case ast.ExceptHandler(name=str()) | ast.withitem(optional_vars=ast.expr()):
                return False
        return not isinstance(node, ast.Lambda | ast.While | ast.AugAssign | ast.Await | ast.Yield)

    def _is_compared(self, node: ast.AST) -> bool:
        parent = self._parents[node]
        beside = (
            each
            for part in ast.iter_child_nodes(parent)
            if part is not node
            for each in ast.walk(part)
        )
        alone = not any(map(self._is_result, beside))
        match parent:
            case ast.Assert() | ast.If() | ast.UnaryOp(ast.Not()) | ast.FormattedValue():
                return True
            case ast.Compare(left, [op], [right]) if alone:
                is_plain = isinstance(right, ast.Constant) or not isinstance(op, ast.Is | ast.IsNot)
                return is_plain and (left is node or not isinstance(op, ast.In | ast.NotIn))
            case ast.Call(ast.Name("abs" | "round")) | ast.BinOp(op=ast.Sub()) | ast.BoolOp():
                return (alone or isinstance(parent, ast.BoolOp)) and self._is_compared(parent)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                return alone and (name in _READERS or _ASSERTION.fullmatch(name) is not None)
            case ast.Assign([ast.Name()]):
                return node in self._calls
        return isinstance(parent, ast.Expr)
