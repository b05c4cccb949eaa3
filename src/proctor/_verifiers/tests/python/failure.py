"""Says which check failed, with its expected and actual values."""

import ast
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from proctor._core.grade import Failure, Grade
from proctor._core.text import clip
from proctor._verifiers.tests.python.syntax import statements

_SHOWN_CHARACTERS = 1000


def explained(grade: Grade, failure: Failure) -> Grade:
    is_plain = grade.message.startswith("AssertionError")
    message = f"Failed: {failure.test}" if is_plain else grade.message
    return replace(grade, message=message, failure=failure)


def failure_of(
    statement: ast.stmt, values: Sequence[str] = (), variables: Mapping[str, str] | None = None
) -> Failure:
    """`values` are both sides of an equality, or the one result that was checked."""
    test = _source(ast.Assert(statement.test) if isinstance(statement, ast.Assert) else statement)
    # In a loop the statement alone does not say which input it was.
    if variables and not isinstance(statement, ast.With):
        test += clip(f"  # with {', '.join(map(' = '.join, variables.items()))}", _SHOWN_CHARACTERS)
    if len(values) < 2:
        return Failure(test, None, *values)
    return Failure(test, *(values if _expects_first(statement) else reversed(values)))


@functools.lru_cache(maxsize=1024)
def statement_at(tests: str, line: int) -> ast.stmt | None:
    """The innermost one on that line."""
    statement = None
    block = list[ast.AST](statements(tests))
    while block:
        node = block.pop()
        if isinstance(node, ast.stmt):
            if not node.lineno <= line <= (node.end_lineno or 0):
                continue
            statement = node
        block += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return statement


def _expects_first(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(ast.Compare(left, _, [right])) | ast.Expr(ast.Call(_, [left, right, *_])):
            return isinstance(right, ast.Call) and not isinstance(left, ast.Call)
    return False


def _source(node: ast.stmt) -> str:
    try:
        return clip(ast.unparse(node), _SHOWN_CHARACTERS)
    # An integer too long to print, or an expression too deep to walk.
    except (ValueError, RecursionError):
        return f"line {getattr(node, 'lineno', '?')} of the tests"
