"""Works out, once for each task, which names its tests take from where."""

import ast
import bisect
import builtins
import collections
import copy
import decimal
import fractions
import functools
import heapq
import itertools
import math
import re
import statistics
import sys
from collections.abc import Iterator
from itertools import accumulate

from proctor._answers.code.python_imports import Import, modules_of, solution_modules, taken_from
from proctor._answers.code.starter import python_starter
from proctor._harness.python.plan import Plan
from proctor._harness.python.report import CONTEST
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.tests.python.runner import asserts_as_main, runner_of, with_calls
from proctor._verifiers.tests.python.syntax import (
    Function,
    bound_by,
    global_names,
    is_unwritten,
    nodes_of,
    statements,
    words,
)

_BUILTINS = frozenset({*vars(builtins), "__file__", "exit", "quit"})
# Honest code replaces these to capture or feed a program, and `super` works by its name.
_UNPROTECTED = frozenset({"print", "input", "open", "super"})
# What tests check with and forget to import, beside the standard library's modules.
_LIBRARY = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    **{name: f"import {name}" for name in ("numpy", "pandas", "pytest")},
    **{name: f"from pytest import {name}" for name in ("approx", "raises")},
    **{name: f"from numpy import {name}" for name in ("allclose", "array_equal")},
    **{name: f"from unittest.mock import {name}" for name in ("Mock", "MagicMock", "patch")},
    "mock": "from unittest import mock",
    "TestCase": "from unittest import TestCase",
    "isclose": "from math import isclose",
}
# Modules whose names tests use bare, as the author's own solution had imported them.
_BARE = (
    collections,
    itertools,
    functools,
    fractions,
    decimal,
    copy,
    heapq,
    bisect,
    statistics,
    math,
)


@functools.lru_cache(maxsize=1024)
def plan_tests(check: TestsCheck) -> Plan:
    source = with_calls(check.source, check.entry_point)
    nodes = nodes_of(source)
    imports = [node for node in nodes if isinstance(node, Import)]
    used, own = global_names(source)
    free, asked = used - own, asked_for(check)
    modules = solution_modules(imports, check.entry_point, check.prompt)
    from_solution = [node for node in imports if modules.intersection(modules_of(node))]
    own -= {name for node in from_solution for name in bound_by(node)}
    libraries = _libraries(check, free - asked, source)
    helpers, fixed = _helpers(check, free, asked)
    defaults = [*libraries, *helpers]
    given = {name for node in defaults for name in bound_by(node)}
    free |= global_names("\n".join(map(ast.unparse, helpers)))[0]
    wanted = free - given - (_BUILTINS - asked) | taken_from(nodes, modules)
    fixed |= {name for node in libraries for name in bound_by(node)} - _mentioned(check)
    # Where nothing else is under test, the task is to write a builtin anew.
    fixed |= (_BUILTINS - asked - _UNPROTECTED) if wanted else set()
    local = {name for node in nodes for name in bound_by(node)}
    runner = runner_of(source)
    return Plan(
        source=source,
        runner=runner,
        as_main=runner == "script" or asserts_as_main(source),
        wanted=sorted(wanted),
        own=sorted(own or words(source)),
        required=check.entry_point if check.entry_point in used & _BUILTINS else None,
        modules=sorted(modules),
        defaults=_listed(defaults),
        protected=sorted(name for name in fixed & used - local if not name.startswith("__")),
        imports=_listed(
            [*libraries, *(n for n in _sure_imports(source) if _is_foreign(n, modules))]
        ),
        prelude=check.prelude,
        test_ends=list(accumulate(check.test_lines)),
    )


def _listed(nodes: list[ast.stmt]) -> list[tuple[list[str], str]]:
    return [(list(bound_by(node)), ast.unparse(node)) for node in nodes]


def asked_for(check: TestsCheck) -> set[str]:
    """The names that are the solution's to define, whatever else has them."""
    defined = (node for node in statements(check.reference) if not isinstance(node, Import))
    asked = {name for node in defined for name in bound_by(node)}
    asked |= {name for node in _starter(check) if is_unwritten(node) for name in bound_by(node)}
    asked |= words(check.entry_point)
    return asked or {a or b for a, b in re.findall(r"(\w+)\(|`(\w+)`", check.prompt)}


def _mentioned(check: TestsCheck) -> set[str]:
    """A prompt may ask for a variable called `queue`."""
    return set() if check.reference or check.starter else words(python_starter(check.prompt)[0])


def _starter(check: TestsCheck) -> list[ast.stmt]:
    prelude = statements(check.prelude if check.prelude != CONTEST else "")
    return [*prelude, *statements(check.starter or python_starter(check.prompt)[1])]


def _libraries(check: TestsCheck, free: set[str], source: str) -> list[ast.stmt]:
    """Imports that the tests leave to the reference or the prompt, or forget."""
    known = (n for n in (*statements(check.reference), *_starter(check)) if isinstance(n, Import))
    lacking = free - _BUILTINS
    found: list[ast.stmt] = [n for n in known if lacking and {*free, "*"} & set(bound_by(n))]
    supplied = {name for node in (*found, *_starter(check)) for name in bound_by(node)}
    for name in sorted(lacking - supplied):
        if name in sys.stdlib_module_names and f"{name}." in source:
            found += statements(f"import {name}")
        elif name in _LIBRARY or (check.entry_point and hasattr(math, name)):
            statement = _LIBRARY.get(name, f"from math import {name}")
            if statement.startswith("import") or name not in _mentioned(check):
                found += statements(statement)
        # Something else must be under test, and no model can be expected to guess this name.
        elif name not in words(check.prompt) and asked_for(check) & words(source):
            homes = (module for module in _BARE if name in getattr(module, "__all__", vars(module)))
            if home := next(homes, None):
                found += statements(f"from {home.__name__} import {name}")
    return found


def _helpers(check: TestsCheck, free: set[str], asked: set[str]) -> tuple[list[ast.stmt], set[str]]:
    """The prompt's code, if the tests use it, and the names in it that no solution may replace."""
    starter, entry = _starter(check), words(check.entry_point)
    kinds = Function | ast.ClassDef | Import | ast.Assign | ast.AnnAssign
    helpers = [node for node in starter if isinstance(node, kinds) and not is_unwritten(node)]
    names = {name for node in helpers if not isinstance(node, Import) for name in bound_by(node)}
    # A prompt that has already written what is tested asks for its code to be changed.
    if not free & names or entry & names or not free - names - _BUILTINS:
        return [], set()
    changing = words(python_starter(check.prompt)[0]) if not check.starter else set()
    if check.reference:
        rewritten = set(map(ast.dump, statements(check.reference))) - set(map(ast.dump, helpers))
        reference = (node for node in statements(check.reference) if ast.dump(node) in rewritten)
        changing = {name for node in reference for name in bound_by(node)} & asked
    fixed = {node.name for node in helpers if isinstance(node, Function | ast.ClassDef)}
    return [n for n in helpers if changing.isdisjoint(bound_by(n))], fixed - changing


def _sure_imports(source: str) -> Iterator[ast.stmt]:
    """Not those that are optional, or of a module that the tests make themselves."""
    pending = (
        [] if re.search(r"sys\.(path|modules)|\.py['\"]", source) else statements(source)[::-1]
    )
    while pending:
        node = pending.pop()
        if isinstance(node, Function | ast.ClassDef) and "skip" not in source.lower():
            pending += node.body[::-1]
        elif isinstance(node, Import):
            yield node


def _is_foreign(node: ast.stmt, modules: set[str]) -> bool:
    names = modules_of(node) if isinstance(node, Import) else []
    return modules.isdisjoint(names) and "__future__" not in names
