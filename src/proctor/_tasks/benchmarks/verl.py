"""verl's ground truth for code, which is APPS's and TACO's `inputs` and `outputs`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from proctor._core.python_source import PYTHON_NAMES
from proctor._core.task import Calls, Case, Task
from proctor._tasks.formats.json_file import json_value
from proctor._tasks.formats.values import as_python, as_text, list_field, text_field

# JSON has no tuples and only text for keys, and some rows wrap each result in a list.
_AS_STORED = """\
def stored(value):
    if isinstance(value, dict):
        return {str(key): stored(item) for key, item in value.items()}
    return [stored(item) for item in value] if isinstance(value, (list, tuple)) else value

def accept(arguments, expected, actual):
    return close(stored(actual), stored(expected)) or close([stored(actual)], stored(expected))
"""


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
        return replace(
            task, cases=(*task.cases, *map(Case, map(_text, inputs), map(_text, outputs)))
        )
    if task.language not in PYTHON_NAMES:
        raise ValueError(f"'fn_name' needs a Python task, and this one is in {task.language}.")
    if all(isinstance(each, str) for each in inputs):
        # Each argument is a line of JSON, and each result is JSON too.
        inputs = [list(map(json_value, text.strip().split("\n"))) for text in inputs]
        outputs = [json_value(each) if isinstance(each, str) else each for each in outputs]
    if not all(isinstance(each, list) for each in inputs):
        raise ValueError("with 'fn_name', each input is a list of arguments, or lines of JSON.")
    calls = Calls("cases", as_python(inputs), as_python(outputs))
    return replace(task, entry_point=name, calls=(*task.calls, calls), oracle=_AS_STORED)


def _text(value: Any) -> str:
    """Some rows hold a text as the list of its lines."""
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
