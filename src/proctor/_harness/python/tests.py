"""The tests' process. It holds the solution too, or else stubs that call it in another."""

import ast
import builtins
import marshal
import operator
import os
import re
import sys
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import groupby
from types import ModuleType
from typing import Any, NoReturn

from proctor._harness.python import guards, program, rewrite, stubs
from proctor._harness.python.plan import Plan
from proctor._harness.python.report import TESTS_FILE
from proctor._harness.python.results import Results

# What `python` gives a script, and the frames of ours beneath the tests.
_RECURSION_LIMIT = 1000 + 12
_PATCHES = re.compile(r"(?i)patch|mock|builtins|setattr|import \*")


class _HandOver(BaseException):
    """The tests called their runner's `main`, whose work is done here."""


class Tests:
    def __init__(
        self, plan: Plan, solution: str | None, results: Results, *, probing: bool
    ) -> None:
        self.results, self.plan = results, plan
        self._solution, self.has_started = solution, False
        try:
            self._tree = ast.parse(plan.source, TESTS_FILE)
            if probing:
                self._probe()
        except Exception as error:
            results.broken(error)
        for name in results.words & {"unittest", "pytest"} & sys.modules.keys():
            vars(sys.modules[name])["main"] = _hand_over
        self._tools = guards.Tools(results.words)

    def execute(self) -> ModuleType:
        """Runs the solution and then the tests' top level. Returns what a runner may collect."""
        plan, self.has_started = self.plan, True
        given = {"__name__": "solution"}
        program.supply(given, plan.defaults if plan.protected else ())
        given = {n: vars(builtins)[n] for n in vars(builtins).keys() & plan.protected} | given
        module = self._load_solution()
        patched = bool(_PATCHES.search(plan.source))
        trusted = guards.trusted_values(plan.protected, given, vars(module), patched=patched)
        names = vars(self._importing(module) if plan.modules else module)
        names.update({rewrite.TRUSTED + name: value for name, value in trusted.items()})
        names.update({rewrite.GUARD: self._guard, rewrite.HOLDS: self._holds})
        try:
            if plan.test_ends and plan.runner == "script":
                self._run_each(names, trusted)
            else:
                exec(rewrite.compile_tests(self._tree, plan, trusted), names)
        except BaseException as stop:
            if not (isinstance(stop, _HandOver) or self.results.is_own_exit(stop)):
                raise
        # Not the solution's own tests, fixtures or marks.
        collectable = ModuleType(names["__name__"])
        vars(collectable).update({n: names[n] for n in (*plan.own, "__file__") if n in names})
        return collectable

    def conclude(self) -> NoReturn:
        self.check_tools()
        self.results.conclude()

    def check_tools(self) -> None:
        if name := self._tools.replaced():
            self.results.end("runtime_error", f"The solution replaced {name}")

    def _run_each(self, names: dict[str, Any], trusted: dict[str, Any]) -> None:
        """A list's tests share one module. An item that asserts nothing only sets others up."""
        place = partial(bisect_left, self.plan.test_ends)
        for number, group in groupby(self._tree.body, lambda node: place(node.lineno)):
            item = ast.Module(list(group), [])
            is_test = "assert" in ast.dump(item).lower()
            try:
                exec(rewrite.compile_tests(item, self.plan, trusted), names)
            except Exception as error:
                self.results.failed(number, error)
            if is_test:
                self.results.passed(number)

    def _probe(self) -> None:
        """An empty solution must not hide, by failing first, what else the tests lack."""
        compile(self._tree, TESTS_FILE, "exec", dont_inherit=True)
        sys.path.insert(0, os.getcwd())
        for _, statement in self.plan.imports:
            exec(statement, {})
        self._tree.body = [
            statement
            for statement in self._tree.body
            if not (isinstance(statement, ast.ImportFrom) and statement.module in self.plan.modules)
        ]

    def _load_solution(self) -> ModuleType:
        if self._solution is None:
            module = stubs.remote_solution(self.plan.wanted, self.plan.prelude, self.results)
        else:
            module = program.load_solution(self._solution, self.plan.prelude, self.plan.required)
            self.check_tools()
        program.supply(vars(module), self.plan.defaults)
        return module

    def _importing(self, solution: ModuleType) -> ModuleType:
        """A module of the tests' own, which still finds the names that it does not import."""
        for dotted in self.plan.modules:
            parts = dotted.split(".")
            sys.modules.update({".".join(parts[: n + 1]): solution for n in range(len(parts))})
        module = program.new_module(TESTS_FILE.removesuffix(".py"), TESTS_FILE)
        free = {*self.plan.wanted, *(name for bound, _ in self.plan.defaults for name in bound)}
        vars(module).update({name: vars(solution)[name] for name in vars(solution).keys() & free})
        return module

    def _guard(self, value: Any) -> Any:
        if guards.equals_anything(value, self.results.words):
            self.results.end("wrong_answer", "A value of the solution's equals anything at all")
        return value

    def _holds(self, comparison: str, left: Any, right: Any) -> bool:
        held = bool(getattr(operator, comparison)(self._guard(left), self._guard(right)))
        self.results.compared = () if held else (left, right)
        return held


def _hand_over(*arguments: object, **options: object) -> NoReturn:
    raise _HandOver


def run_with(runner: Callable[[Tests], object], payload: bytes) -> NoReturn:
    fields, solution, proof, probing = marshal.loads(payload)
    plan = Plan(*fields)
    sys.argv[:] = [TESTS_FILE]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    tests = Tests(plan, solution, Results(plan.source, proof, probing=probing), probing=probing)
    try:
        runner(tests)
    except BaseException as error:
        tests.results.failed(None, error)
    tests.conclude()


def main(payload: bytes) -> None:
    run_with(Tests.execute, payload)
