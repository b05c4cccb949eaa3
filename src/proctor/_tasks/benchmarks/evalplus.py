"""The rows of HumanEval+ and MBPP+. They hold inputs only: the reference gives the answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from proctor._core.task import Calls, Task
from proctor._tasks.benchmarks import humaneval, mbpp, mbpp_plus
from proctor._tasks.formats.values import as_id, list_field, shown, text_field

FIELDS = frozenset({"task_id", "prompt", "entry_point", "base_input", "plus_input"})

# EvalPlus's limits.
_CALL_SECONDS = 4.0
_MEMORY_MB = 4096

_ANY_ROOT = """\
def accept(arguments, expected, actual):
    value = sum(factor * float(actual) ** power for power, factor in enumerate(arguments[0]))
    return close(value, 0.0)
"""
_ORACLES = {"HumanEval/32": _ANY_ROOT, **mbpp_plus.ORACLES}


def task_from_row(row: Mapping[str, Any]) -> Task:
    task = _mbpp_task(row) if "assertion" in row else humaneval.untested_task(row)
    if not task.reference:
        raise ValueError("'canonical_solution' is missing, and the right answers come from it.")
    tolerance = row.get("atol") or Task.tolerance
    if not isinstance(tolerance, int | float):
        raise ValueError(f"'atol' should be a number, not {shown(tolerance)}.")
    inputs = {name: list_field(row, f"{name}_input", list) for name in ("base", "plus")}
    if not any(inputs.values()):
        raise ValueError("'base_input' and 'plus_input' are both empty.")
    return replace(
        task,
        calls=tuple(
            Calls(name, repr(mbpp_plus.with_types(task.id, calls)))
            for name, calls in inputs.items()
        ),
        tolerance=float(tolerance),
        oracle=_ORACLES.get(task.id),
        timeout=_CALL_SECONDS,
        memory=_MEMORY_MB,
    )


def _mbpp_task(row: Mapping[str, Any]) -> Task:
    """The prompt is a docstring that holds the statement and then one assertion."""
    docstring = text_field(row, "prompt").strip().removeprefix('"""').removesuffix('"""')
    statement, _, example = docstring.strip().rpartition("\n")
    return replace(
        mbpp.untested_task(as_id(row["task_id"]), statement, example),
        entry_point=text_field(row, "entry_point"),
        reference=text_field(row, "canonical_solution", ""),
    )
