"""APPS as MapCoder repackaged it: programs that read stdin, and functions that are called."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from proctor._core.python_source import parse
from proctor._core.task import Calls, Case, Task
from proctor._tasks.benchmarks.python_tasks import from_prose
from proctor._tasks.formats.values import as_id, list_field, shown, text_field

FIELDS = frozenset({"id", "description", "test_list", "starter_code"})

# The results were stored as JSON, which has no tuples.
_TUPLES_AS_LISTS = """\
def listed(value):
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    return [listed(item) for item in value] if isinstance(value, (list, tuple)) else value

def accept(arguments, expected, actual):
    return close(listed(actual), expected)
"""


def task_from_row(row: Mapping[str, Any]) -> Task:
    cases = [_case(case) for case in list_field(row, "test_list", dict)]
    if not cases:
        raise ValueError("'test_list' is empty.")
    task = Task(
        id=as_id(row["id"]),
        prompt=text_field(row, "description").strip(),
        language="python",
        tags=tuple(filter(None, [text_field(row, "difficulty", "")])),
    )
    signature = text_field(row, "starter_code", "").strip()
    return _function(task, signature, cases) if signature else _program(task, cases)


def _case(case: Mapping[str, Any]) -> tuple[str, Any]:
    outputs = list_field(case, "output", object)
    if len(outputs) != 1:
        raise ValueError(f"a case's 'output' should hold one answer, not {shown(outputs)}.")
    # Unlike other fields, it may be blank.
    return str(case.get("input", "")), outputs[0]


def _program(task: Task, cases: list[tuple[str, Any]]) -> Task:
    request = "Reply with a Python program that reads standard input, in one code block."
    has_decimals = any(re.search(r"\d\.\d", str(output)) for _, output in cases)
    return replace(
        from_prose(task, task.prompt),
        prompt=f"{task.prompt}\n\n{request}",
        cases=tuple(Case(text, str(output)) for text, output in cases),
        match="float" if has_decimals else "tokens",
    )


def _function(task: Task, signature: str, cases: list[tuple[str, Any]]) -> Task:
    module = parse(f"{signature} pass")
    function = module.body[-1] if module else None
    if not isinstance(function, ast.FunctionDef):
        raise ValueError(f"'starter_code' should be a function's first line: {shown(signature)}.")
    arguments = _arguments(function, [text for text, _ in cases], task.prompt)
    request = f"Reply with this Python function, in one code block.\n\n```python\n{signature}\n```"
    prose = from_prose(task, task.prompt)
    return replace(
        prose,
        prompt=f"{task.prompt}\n\n{request}",
        starter=f"{prose.starter}{signature}\n",
        entry_point=function.name,
        calls=(Calls("cases", repr(arguments), repr([output for _, output in cases])),),
        oracle=_TUPLES_AS_LISTS,
    )


def _arguments(function: ast.FunctionDef, inputs: list[str], statement: str) -> list[list[Any]]:
    """Each argument was printed on a line of its own, so text lost its quotes."""
    # Lines beyond the number of parameters belong to the first, a text with line breaks.
    calls = [text.rsplit("\n", max(len(function.args.args) - 1, 0)) for text in inputs]
    is_text = [
        _is_text([line for line in column if line is not None])
        or _is_quoted_in(statement, function.name, position)
        for position, column in enumerate(zip_longest(*calls))
    ]
    return [
        [line if text else _literal(line) for line, text in zip(call, is_text, strict=False)]
        for call in calls
    ]


def _is_text(column: list[str]) -> bool:
    """Most values are not literals, or one is digits that no number would be printed as."""
    words = [line for line in column if _literal(line) is line]
    return 2 * len(words) > len(column) or any(word.isdigit() for word in words)


def _is_quoted_in(statement: str, name: str, position: int) -> bool:
    """Whether every example in the statement passes text in that position."""
    starts = re.findall(rf"\b{name}\((?:[^,()\[\]]*,){{{position}}}\s*([\"'\d\[-])", statement)
    return bool(starts) and set(starts) <= {'"', "'"}


def _literal(line: str) -> Any:
    """The value that prints as the line, or else the line."""
    try:
        value = ast.literal_eval(line) if parse(line) else line
    except (SyntaxError, ValueError, TypeError):
        return line
    return value if str(value).replace(" ", "") == line.replace(" ", "") else line
