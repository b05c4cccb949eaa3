"""Small questions about a piece of Python."""

import ast
import functools
import re
import symtable
from collections.abc import Container, Iterable, Iterator

from proctor._answers.code.python_imports import Import
from proctor._core.python_source import NOT_PYTHON, parse, parsing

Function = ast.FunctionDef | ast.AsyncFunctionDef


@functools.lru_cache(maxsize=64)
def statements(source: str | None) -> list[ast.stmt]:
    """Shared, so never changed. It may end with a bare signature. Empty if it does not parse."""
    tree = source and (parse(source) or parse(source.rstrip() + " ..."))
    return tree.body if tree else []


@functools.lru_cache(maxsize=64)
def nodes_of(source: str) -> list[ast.AST]:
    return descendants(statements(source))


def descendants(roots: Iterable[ast.AST]) -> list[ast.AST]:
    """As `ast.walk`, without the constants, which are most of a test."""
    nodes = list(roots)
    for node in nodes:
        for part in vars(node).values():
            for each in part if type(part) is list else (part,):
                if isinstance(each, ast.AST) and type(each) not in (ast.Constant, ast.Load):
                    nodes.append(each)
    return nodes


def words(text: str | None) -> set[str]:
    return set(re.findall(r"\w+", text or ""))


def global_names(source: str) -> tuple[set[str], set[str]]:
    """The module-level names that the source reads, and those that it binds."""
    try:
        with parsing():
            top = symtable.symtable(source, "tests", "exec")
    except NOT_PYTHON:
        return set(), set()
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    used = set()
    pending = [top]
    while pending:
        table = pending.pop()
        pending += table.get_children()
        symbols = [s for s in table.get_symbols() if table is top or s.is_global()]
        used |= {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    return used, bound


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that this node itself binds."""
    match node:
        case ast.Import(names) | ast.ImportFrom(names=names):
            yield from (alias.asname or alias.name.partition(".")[0] for alias in names)
        case ast.Assign(targets):
            yield from (n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name))
        case ast.AnnAssign(ast.Name(name)) | ast.Name(name, ast.Store() | ast.Del()):
            yield name
        case _ if isinstance(bound := getattr(node, "name", None) or getattr(node, "arg", 0), str):
            yield from [] if isinstance(node, ast.keyword | ast.alias) else [bound]


def is_callee(node: ast.expr, names: Container[str]) -> bool:
    """Whether it is one of these functions, or a method of the class that contests ask for."""
    match node:
        # A class's objects may compare with data in a way of their own.
        case ast.Name(name) if not name[0].isupper() or "_" in name:
            return name in names
        case ast.Attribute(ast.Call(ast.Name("Solution"), [], [])):
            return "Solution" in names
    return False


def is_unwritten(node: ast.stmt) -> bool:
    """Whether it is a function whose body is left to the model, or a class with one."""
    if isinstance(node, ast.ClassDef):
        return any(map(is_unwritten, node.body))
    return isinstance(node, Function) and all(
        isinstance(statement, ast.Pass | Import)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or (isinstance(statement, ast.Raise) and "NotImplemented" in ast.unparse(statement))
        for statement in node.body
    )
