"""Preparing code for Node.js."""

import json
import re
from functools import cache

from proctor._harness import HARNESS

_AWAIT = re.compile(
    r"^([ \t]*+)(?:(?:const|let|var) [^=\n]+= |for |(?:[\w.]+\()+)?await\b", re.MULTILINE
)
_MODULE_SYNTAX = re.compile(r"^(?:import[ {*\"']|export[ {])", re.MULTILINE)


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
