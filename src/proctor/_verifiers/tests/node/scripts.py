"""Preparing code for Node.js."""

import json
import re
from functools import cache

from proctor._answers.code.grammar import Grammar
from proctor._answers.code.parser import join
from proctor._answers.code.syntax import split
from proctor._answers.code.syntax_parser import completed
from proctor._core.task import Task
from proctor._tasks.checks import TestsCheck
from proctor._verifiers.harness import HARNESS

_AWAIT = re.compile(
    r"^([ \t]*+)(?:(?:const|let|var) [^=\n]+= |for |(?:[\w.]+\()+)?await\b", re.MULTILINE
)
_MODULE_SYNTAX = re.compile(r"^(?:import[ {*\"']|export[ {])", re.MULTILINE)
_OWN_IMPORT = re.compile(r"^import (?!type )([^;\"']+) from [\"']\.[^\"']*[\"']", re.MULTILINE)


def awaits_at_top(code: str) -> bool:
    indents = _AWAIT.findall(code)
    return "" in indents or (bool(indents) and "async" not in code)


def is_module(code: str) -> bool:
    return awaits_at_top(code) or _MODULE_SYNTAX.search(code) is not None


def manifest(module: bool) -> dict[str, str]:
    return {"package.json": json.dumps({"type": "module" if module else "commonjs"})}


@cache
def resource(name: str) -> str:
    return (HARNESS / "node" / name).read_text(encoding="utf-8")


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
