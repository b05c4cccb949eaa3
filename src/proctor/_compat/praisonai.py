"""What PraisonAI Bench's flags mean for a suite, and its one file of results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proctor._core.task import Suite, Task
from proctor._results.export.exports import csv_lines, json_array
from proctor._runs.result import Run
from proctor._tasks.load import load_suite
from proctor._tasks.suite import suite_of


def suite_for(file: str, prompt: str | None, *, own_models: bool, checked: bool) -> Suite:
    suite = load_suite(file) if prompt is None else suite_of("prompt", [Task("test", prompt)])
    tasks = [task if own_models else replace(task, model=None) for task in suite.tasks]
    if not checked:
        tasks = [Task(t.id, t.prompt, "text", model=t.model, messages=t.messages) for t in tasks]
        suite = replace(suite, info=suite_of(suite.info.id, tasks).info)
    return replace(suite, tasks=tuple(tasks))


def write_results(runs: Sequence[Run], output: Path | None, form: str | None) -> Path:
    """One file for all the runs, whose rows are those of `export`."""
    form = form or ("csv" if output and output.suffix.lower() == ".csv" else "json")
    path = output or runs[0].path / f"results.{form}"
    texts = (csv_lines if form == "csv" else json_array)(*(run._record for run in runs))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(texts)
    return path
