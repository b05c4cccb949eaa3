"""HumanEval's rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from proctor._core.python_source import is_code
from proctor._core.task import Task
from proctor._tasks.benchmarks.python_tasks import from_prose, from_signature
from proctor._tasks.formats.values import as_id, shown, text_field

FIELDS = frozenset({"task_id", "test"})


def task_from_row(row: Mapping[str, Any]) -> Task:
    task, tests = untested_task(row), text_field(row, "test")
    # The rows only define `check`, and leave it to the harness to call.
    if "def check(" in tests and "\ncheck(" not in tests:
        tests = f"{tests.rstrip()}\n\n\ncheck({task.entry_point})\n"
    return replace(task, tests=tests)


def untested_task(row: Mapping[str, Any]) -> Task:
    language = text_field(row, "language", "python")
    if not language.strip().lower().startswith("py"):
        raise ValueError(
            f"HumanEval's format is for Python. For {shown(language)}, rename 'test' to 'tests'."
        )
    entry_point = text_field(row, "entry_point").strip()
    if not entry_point.isidentifier():
        raise ValueError(f"'entry_point' should be a function's name, not {shown(entry_point)}.")
    prompt, body = text_field(row, "prompt"), text_field(row, "canonical_solution", "")
    task = Task(as_id(row["task_id"]), prompt, "python", entry_point=entry_point)
    is_body = body.lstrip("\n").startswith((" ", "\t"))
    if is_code(prompt) or (is_body and is_code(prompt + body)):
        task = from_signature(task)
    elif is_body:
        raise ValueError(
            "'prompt' is not valid Python, so 'canonical_solution' cannot continue it."
        )
    else:
        task = from_prose(task, prompt)
    return replace(task, reference=task.starter + body if body else None)
