"""`--field`: reading a data set whose columns have other names."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from proctor._core.errors import InputError
from proctor._core.python_source import NOT_PYTHON
from proctor._tasks.formats.json_file import json_value
from proctor._tasks.formats.values import as_text, fields_of, key_of, shown

FieldsOption = Mapping[str, str | Iterable[str]] | Iterable[str] | None
# Each of our keys with a column, in the order given.
Fields = tuple[tuple[str, str], ...]

_EXAMPLE = "Example input:\n```\n{input}\n```\nOutput:\n```\n{output}\n```"
# open-r1's checkers take the expected output before the program's.
_SWAPPED_COLUMN = "generated_checker"
_SWAP = 'import sys; sys.argv[2:] = "expected", "output"; exec(compile({!r}, "checker.py", "exec"))'


def parse_fields(given: FieldsOption) -> Fields:
    if not given:
        return ()
    from proctor._tasks.native.tasks import KEYS

    if isinstance(given, Mapping):
        given = [f"{k}={c}" for k, v in given.items() for c in ([v] if isinstance(v, str) else v)]
    pairs = []
    for text in [given] if isinstance(given, str) else given:
        ours, equals, theirs = text.partition("=")
        if not equals or key_of(ours) not in KEYS:
            raise InputError(
                f"--field takes one of a task's keys and then a column, as in prompt=question, "
                f"not {shown(text)}. The keys are {', '.join(sorted(KEYS))}."
            )
        pairs.append((key_of(ours), theirs.strip()))
    return tuple(pairs)


def renamed(row: Any, fields: Fields) -> dict[str, Any]:
    """Raises ValueError. Of the other columns, only those that are a task's keys stay."""
    from proctor._tasks.native.tasks import KEYS

    columns = fields_of(row)
    taken = {name for ours, theirs in fields for name in (ours, key_of(theirs))}
    task = {name: value for name, value in columns.items() if name in KEYS - taken}
    for ours, theirs in fields:
        value = _column(columns, theirs) if theirs else None
        if value is None or value in ("", [], {}):
            continue
        if ours == "cases":
            value = _cases(value)
        elif ours == "checker" and key_of(theirs) == _SWAPPED_COLUMN:
            value = _SWAP.format(value)
        elif ours == "prompt" and _is_examples(value):
            value = "\n\n".join(map(_EXAMPLE.format_map, value)).replace("\r\n", "\n")
        elif ours == "tags":
            value = _tags(value)
        task[ours] = _joined(ours, task[ours], value) if ours in task else value
    return task | ({"tags": _tags(task["tags"])} if task.get("tags") else {})


def _column(columns: Mapping[str, Any], name: str) -> Any:
    """A dot leads into a column that holds a mapping, a list of them, or JSON text of either."""
    if key_of(name) in columns:
        return columns[key_of(name)]
    outer, _, inner = name.partition(".")
    if key_of(outer) not in columns:
        known = ", ".join(list(columns)[:30])
        raise ValueError(f"there is no column {shown(name)}. The columns are {known}.")
    value = columns[key_of(outer)]
    value = json_value(value) if value and type(value) is str else value
    if isinstance(value, list):
        return "\n".join(as_text(_column(fields_of(each), inner) or "") for each in value)
    return value and _column(fields_of(value), inner)


def _cases(value: Any) -> Any:
    """CodeContests has a list of inputs beside a list of outputs."""
    if not (isinstance(value, Mapping) and isinstance(value.get("input"), list)):
        return value
    if not isinstance(value.get("output"), list) or len(value["input"]) != len(value["output"]):
        raise ValueError("the lists 'input' and 'output' differ in length.")
    return [{"input": a, "output": b} for a, b in zip(value["input"], value["output"], strict=True)]


def _is_examples(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, Mapping) and each.keys() == {"input", "output"} for each in value
    )


def _tags(value: Any) -> Any:
    """TACO has the text of a Python list."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(*NOT_PYTHON):
            return ast.literal_eval(value)
    return value if isinstance(value, list) else as_text(value).split(",")


def _joined(key: str, first: Any, second: Any) -> Any:
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    if isinstance(first, str) and isinstance(second, str) and key != "cases":
        return f"{first}\n\n{second}"
    raise ValueError(f"the columns for '{key}' cannot be joined. They must be lists, or texts.")
