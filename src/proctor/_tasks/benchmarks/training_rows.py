"""The shapes in which training sets state their tests. Each becomes APPS's `inputs`, `outputs`."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from proctor._core.python_source import NOT_PYTHON, PYTHON_NAMES
from proctor._core.task import Calls, Case, Task
from proctor._harness.python.report import CONTEST
from proctor._tasks.formats.json_file import json_value
from proctor._tasks.formats.values import as_python, as_text, list_field, shown, text_field

# The keys by which a case says what kind it is, and the kinds.
KIND_KEYS = ("type", "testtype")
_STREAMS, _CALLS = ("stdin", "stdin_stdout"), ("functional", "function_call")
# That of APPS's own runner, which verl keeps.
_TOLERANCE = 1e-5

# JSON has no tuples and only text for keys, and some rows wrap each result in a list.
_AS_STORED = """\
def stored(value):
    if isinstance(value, dict):
        return {str(key): stored(item) for key, item in value.items()}
    return [stored(item) for item in value] if isinstance(value, (list, tuple)) else value

def accept(arguments, expected, actual):
    return close(stored(actual), stored(expected)) or close([stored(actual)], stored(expected))
"""


def streams_in(tests: Any) -> dict[str, Any] | None:
    """KodCode has the text of `{'stdin': [...], 'stdout': [...]}` in place of some tests."""
    if isinstance(tests, str) and re.match(r"""\s*\{\s*["']std(in|out)["']\s*:""", tests):
        with suppress(*NOT_PYTHON):
            tests = ast.literal_eval(tests.strip())
        if isinstance(tests, str):
            raise ValueError("'tests' starts like a table of 'stdin' and 'stdout', and is none.")
    if isinstance(tests, Mapping) and tests.keys() == {"stdin", "stdout"}:
        return {"inputs": tests["stdin"], "outputs": tests["stdout"]}
    return None


def is_call(case: Any) -> bool:
    if not isinstance(case, Mapping):
        return False
    kind = next((as_text(case[key]).lower() for key in KIND_KEYS if case.get(key)), None)
    if kind not in (None, *_STREAMS, *_CALLS):
        known = ", ".join((*_STREAMS, *_CALLS))
        raise ValueError(f"a case is of the type {shown(kind)}. The known types are {known}.")
    return kind in _CALLS or (kind is None and bool(case.get("fn_name")))


def table_of_calls(cases: Sequence[Mapping[str, Any]], task: Task) -> dict[str, Any]:
    """The function is named by the cases, by the task, or by its starter."""
    offered = re.findall(r"(?m)^[ \t]*def ([a-zA-Z]\w*)", task.starter)
    own = task.entry_point or (offered[0] if len(offered) == 1 else None)
    names = {case.get("fn_name") or own for case in cases}
    if len(names) != 1 or None in names:
        raise ValueError(
            "its cases are calls, but not of one named function. Give the task an 'entry_point'."
        )
    if not all("input" in case and "output" in case for case in cases):
        raise ValueError("a case that is a call needs an 'input' and an 'output'.")
    inputs, outputs = ([case[key] for case in cases] for key in ("input", "output"))
    return {"fn_name": names.pop(), "inputs": inputs, "outputs": outputs}


def with_inputs(task: Task, row: Mapping[str, Any]) -> Task:
    """The task with the row's inputs as further cases, or as calls."""
    if row.get("assert_case"):
        raise ValueError("'assert_case' is not supported. Write the assertions as 'tests'.")
    inputs, outputs = list_field(row, "inputs", object), list_field(row, "outputs", object)
    if len(inputs) != len(outputs):
        raise ValueError(f"there are {len(inputs)} inputs and {len(outputs)} outputs.")
    task = replace(task, language=task.language or "python")
    name = text_field(row, "fn_name", "")
    if not (name and inputs):
        cases = (*task.cases, *map(Case, map(_text, inputs), map(_text, outputs)))
        is_stated = task.match or task.checker or task.tolerance != Task.tolerance
        return replace(task, cases=cases, tolerance=task.tolerance if is_stated else _TOLERANCE)
    if task.language not in PYTHON_NAMES:
        raise ValueError(f"'fn_name' needs a Python task, and this one is in {task.language}.")
    if all(isinstance(each, str) for each in inputs):
        # Each argument is a line of JSON, and each result is JSON too.
        inputs = [list(map(json_value, text.strip().split("\n"))) for text in inputs]
        outputs = [json_value(each) if isinstance(each, str) else each for each in outputs]
    if not all(isinstance(each, list) for each in inputs):
        raise ValueError("with 'fn_name', each input is a list of arguments, or lines of JSON.")
    inputs = [[*map(_with_integer_keys, each[:1]), *each[1:]] for each in inputs]
    calls = (*task.calls, Calls("cases", as_python(inputs), as_python(outputs)))
    # Their starters name `List` and its kin, which the sets' own runners import.
    prelude = task.prelude or CONTEST
    return replace(task, entry_point=name, calls=calls, oracle=_AS_STORED, prelude=prelude)


def _with_integer_keys(argument: Any) -> Any:
    """JSON made text of them. The sets' own runners restore those of the first argument."""
    keys = list(argument) if isinstance(argument, Mapping) else [None]
    if all(isinstance(key, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,99}", key) for key in keys):
        return {int(key): value for key, value in argument.items()}
    return argument


def _text(value: Any) -> str:
    """Some rows hold a text as the list of its lines."""
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
