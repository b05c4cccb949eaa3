"""The rows of MBPP, of its sanitized subset, and of MBPP+ in MBPP's format."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from proctor._core.task import Task
from proctor._tasks.benchmarks.python_tasks import from_prose
from proctor._tasks.formats.values import as_id, list_field, text_field

FIELDS = frozenset({"task_id", "code", "test_list"})

# Task 123's reference needs 4 s.
_SECONDS = 15.0
# Three of MBPP+'s tests work out this comparison and never assert it.
_UNASSERTED = "        exact_match = exp == (out is not None)\n"


def task_from_row(row: Mapping[str, Any]) -> Task:
    assertions = list_field(row, "test_list", str)
    if not assertions:
        raise ValueError("'test_list' is empty.")
    statement = text_field(row, "text" if "text" in row else "prompt").strip()
    reference = text_field(row, "code")
    setup = text_field(row, "test_setup_code", "").strip()
    more = text_field(row, "test", "").replace(
        _UNASSERTED, f"{_UNASSERTED}    assert exact_match\n"
    )
    tests = [*list_field(row, "test_imports", str), setup, *assertions, more]
    return replace(
        untested_task(as_id(row["task_id"]), statement, f"{setup}\n{assertions[0]}".strip()),
        entry_point=_entry_point(reference, assertions[0]),
        tests="\n".join(filter(None, tests)) + "\n",
        reference=reference,
        timeout=_SECONDS,
    )


def untested_task(id: str, statement: str, example: str) -> Task:
    """Only the assertions tell the function's name, so the model is shown one as the example."""
    prompt = (
        f"{statement}\nReply with Python code in one code block. It must pass this test:\n\n"
        f"```python\n{example}\n```"
    )
    task = Task(f"Mbpp/{id}" if id.isdecimal() else id, prompt, "python")
    return from_prose(task, f"{statement}\n{example}")


def _entry_point(reference: str, assertion: str) -> str | None:
    defined = re.findall(r"^def\s+(\w+)", reference, re.MULTILINE)
    return next((name for name in re.findall(r"\b(\w+)\s*\(", assertion) if name in defined), None)


def in_test_split(task: Task) -> bool:
    return 11 <= int(task.id.removeprefix("Mbpp/")) <= 510
