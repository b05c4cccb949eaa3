"""The scan that stands in for a sandbox under `--sandbox none`. It stops accidents, not attacks."""

import ast
import re
from collections.abc import Iterator

from proctor._core.python_source import parse

_UNSAFE = re.compile(
    r"(_?subprocess|_posixsubprocess|_?socket|urllib|_?multiprocessing|_?ctypes)(\..*)?"
    r"|(os|posix)\.(system|popen|fork\w*|exec\w+|spawn\w+|posix_spawn\w*)"
)
_IMPORTERS = ("__import__", "import_module")


def unsafe_use(code: str) -> str | None:
    """The first module or function that the code must not use unconfined."""
    nodes = list(ast.walk(tree)) if (tree := parse(code)) else []
    return next((name for name in _names(nodes) if _UNSAFE.fullmatch(name)), None)


def _names(nodes: list[ast.AST]) -> Iterator[str]:
    aliases: dict[str, str] = {}
    starred = []
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            aliases |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            starred += [node.module for alias in node.names if alias.name == "*"]
    for node in nodes:
        if isinstance(node, ast.Attribute) and (owner := _module(node.value, aliases)) == "os":
            yield f"{owner}.{node.attr}"
        elif isinstance(node, ast.Call):
            yield from _called(node, aliases)
            if isinstance(node.func, ast.Name):
                yield from (f"{module}.{node.func.id}" for module in starred)


def _called(call: ast.Call, aliases: dict[str, str]) -> Iterator[str]:
    match call:
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
            yield f"{_module(owner, aliases)}.{name}"
        case _:
            yield _module(call, aliases)


def _module(node: ast.expr, aliases: dict[str, str]) -> str:
    """The module that an expression names or imports, or an empty string."""
    match node:
        case ast.Name(name):
            return aliases.get(name, name)
        case ast.Call(ast.Name(f) | ast.Attribute(attr=f), [ast.Constant(str(name)), *_]):
            return name if f in _IMPORTERS else ""
    return ""
