"""The module-level names that a piece of Python reads and writes."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Names:
    # A star import binds "*".
    binds: set[str] = field(default_factory=set)
    # Whether it returns or yields, outside any function of its own.
    returns: bool = False
    # The rest look inside functions too.
    uses: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)


def names_in(nodes: Iterable[ast.AST]) -> Names:
    """Raises RecursionError for scopes that are nested absurdly deep."""
    names = Names()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            (names.uses if isinstance(node.ctx, ast.Load) else names.binds).add(node.id)
        elif isinstance(node, (*DEFINITIONS, ast.Lambda, *_COMPREHENSIONS)):
            _add_free_names(node, names)
        elif isinstance(node, ast.Global):
            names.globals.update(node.names)
        elif not isinstance(node, ast.Constant):
            _note(node, names)
            pending += ast.iter_child_nodes(node)
    return names


def _add_free_names(node: ast.AST, outer: Names) -> None:
    if isinstance(node, DEFINITIONS):
        outer.binds.add(node.name)
        # `@area.register` adds to `area`.
        for decorator in node.decorator_list:
            if isinstance(getattr(decorator, "func", decorator), ast.Attribute):
                outer.changes.update(_owner(decorator))
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        # In `def f(memo=memo)`, the default is the module's.
        defaults = [*node.args.defaults, *node.args.kw_defaults]
        outer.uses.update(default.id for default in defaults if isinstance(default, ast.Name))
    inner = names_in(ast.iter_child_nodes(node))
    # A class's own names are not visible in its methods.
    hidden = set() if isinstance(node, ast.ClassDef) else inner.binds - inner.globals
    outer.globals |= inner.globals
    outer.uses |= inner.uses - hidden
    outer.calls |= inner.calls - hidden
    outer.changes |= inner.changes - hidden


def _note(node: ast.AST, names: Names) -> None:
    match node:
        case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            names.binds.add(name)
        case ast.Return() | ast.Yield() | ast.YieldFrom():
            names.returns = True
        case ast.alias():
            names.binds.add(node.asname or node.name.partition(".")[0])
        case ast.AugAssign(target=ast.Name(id=name)):
            names.uses.add(name)
        case ast.Call(func=ast.Name(id=name)):
            names.calls.add(name)
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            names.changes.update(_owner(node))
        case ast.Expr(value=ast.Call(func=ast.Attribute())):
            names.changes.update(_owner(node.value))


def _owner(node: ast.AST) -> list[str]:
    """The `a` of `a.b[c]()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return [node.id] if isinstance(node, ast.Name) else []
