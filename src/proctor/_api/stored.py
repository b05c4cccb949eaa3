"""Finding the stored runs that a user names."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.record import Record
from proctor._results.compare.baseline import read_baseline
from proctor._results.harbor import trial_files
from proctor._results.text.listing import listing_row
from proctor._runs.result import Run
from proctor._store import read_record
from proctor._store.database import FILE_NAME, holds_run

RunOrPath = Run | str | os.PathLike[str]


def path_of(run: RunOrPath) -> Path:
    return run.path if isinstance(run, Run) else Path(run)


def read_runs(runs: Iterable[RunOrPath], *, or_exports: bool = False) -> list[tuple[str, Record]]:
    """Each run's folder name and record. A folder that holds runs stands for all of them."""
    paths = []
    for path in map(path_of, runs):
        inner = [] if holds_run(path) else sorted(filter(holds_run, path.glob("*")))
        paths += inner or [path]
    return [(path.resolve().name, _read(path, or_exports)) for path in paths]


def _read(path: Path, or_export: bool) -> Record:
    # A pipe counts as a file, for `<(git show main:baseline.jsonl)`.
    is_file = not path.is_dir() and (path.exists() or path.suffix.lower() == ".jsonl")
    is_export = or_export and is_file and path.name != FILE_NAME
    is_harbors = or_export and path.is_dir() and not holds_run(path) and trial_files(path)
    return read_baseline(path) if is_export or is_harbors else read_record(path)


def list_runs(folder: Path) -> tuple[list[dict[str, Any]], list[str]]:
    """A row for each run at any depth, newest first, and why any others cannot be read."""
    rows, problems = [], []
    for path in sorted(found.parent for found in folder.rglob(FILE_NAME)):
        try:
            rows.append(listing_row(path, read_record(path)))
        except InputError as error:
            problems.append(str(error))
        except (TypeError, ValueError, AttributeError) as error:
            problems.append(f"The run in {path} is malformed: {error}")
    return sorted(rows, key=lambda row: row["created"], reverse=True), problems
