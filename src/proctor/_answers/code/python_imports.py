"""How Python tests import the solution."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence

Import = ast.Import | ast.ImportFrom


def modules_of(node: Import) -> list[str]:
    return [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module or ""]


def solution_modules(imports: Iterable[Import], entry_point: str | None, prompt: str) -> set[str]:
    """The author's file may have any name. The prompt or the entry point gives it away."""
    found = set()
    for node in imports:
        bound = [a.asname or a.name for a in node.names] if isinstance(node, ast.ImportFrom) else []
        for module in modules_of(node):
            name = module.rpartition(".")[2]
            if name == "solution" or entry_point in bound or re.search(rf"\b{name}\.py\b", prompt):
                found.add(module)
    return {m for m in found if m and m.partition(".")[0] not in sys.stdlib_module_names}


def taken_from(nodes: Sequence[ast.AST], modules: set[str]) -> set[str]:
    """The names that the code imports from these modules, or reaches through one."""
    froms = (n for n in nodes if isinstance(n, ast.ImportFrom) and n.module in modules)
    aliases = (a for n in nodes if isinstance(n, ast.Import) for a in n.names if a.name in modules)
    known_as = modules | {alias.asname for alias in aliases if alias.asname}
    dotted = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name))
    named = {alias.name for node in froms for alias in node.names} - {"*"}
    return named | {n.attr for n in dotted if ast.unparse(n.value) in known_as}
