"""Reading a run, which may come from a stranger. It changes nothing in the folder."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from proctor._core.errors import InputError
from proctor._core.grade import Grade
from proctor._core.model import Reply
from proctor._core.record import Record, RunInfo, Sample, Step
from proctor._core.serial import from_json
from proctor._core.task import Task
from proctor._store import database

# How much of a run is kept in memory whole. The rest of its samples are abridged.
WHOLE_CHARACTERS = 32 << 20
_RETRIES = """
    SELECT reply, grade, screenshot, told FROM retries
    WHERE task = ? AND draw = ? ORDER BY attempt LIMIT ?
"""
_PROMPTS, _ORIGINS = "SELECT * FROM prompts ORDER BY 1", "SELECT * FROM origins"
_NO_TEXTS: dict[str, Any] = {
    **dict.fromkeys(("code", "stdout", "stderr", "diff"), ""),
    **dict.fromkeys(("failure", "screenshot")),
    "details": {},
    "tests": (),
}
_SCREENSHOT_NAME = re.compile(r"[0-9a-f]{32}\.png")


def read_record(folder: str | os.PathLike[str]) -> Record:
    folder = Path(folder)
    if not database.holds_run(folder):
        raise InputError(f"{folder} is not a run: {_why_not(folder)}")
    record = read_if_begun(folder)
    if record is None:
        raise InputError(f"{folder} is not a run: it was stopped before it began, or was emptied")
    return record


def read_if_begun(folder: Path) -> Record | None:
    with _reading(folder), closing(database.connect(folder, create=False)) as connection:
        # One transaction gives one moment's view of a run that is still being written.
        connection.execute("BEGIN")
        return _read(connection, folder) if database.format_version(connection) else None


def read_sample(
    connection: sqlite3.Connection, folder: Path, position: int, sample: Sample
) -> Sample:
    """`position` is its task's."""
    query = "SELECT * FROM samples WHERE task = ? AND draw = ?"
    with _reading(folder):
        if (row := connection.execute(query, (position, sample.index)).fetchone()) is None:
            raise InputError(f"The run in {folder} was replaced while it was being read")
        return _sample(connection, sample.task_id, row, folder)[0]


def abridged(sample: Sample) -> Sample:
    """With all that a summary or a comparison needs."""
    extra = {
        name: value if isinstance(value, bool) else None for name, value in sample.extra.items()
    }
    attempts = list(map(_abridged_attempt, sample.attempts))
    return replace(sample, extra=extra, abridged=True).with_attempts(attempts)


def _abridged_attempt(attempt: Step) -> Step:
    if grade := attempt.grade:
        judgement = grade.judgement and _abridged_reply(grade.judgement)
        grade = replace(grade, **_NO_TEXTS, judgement=judgement)
    return Step(_abridged_reply(attempt.reply), grade)


def _abridged_reply(reply: Reply) -> Reply:
    return replace(reply, text="", reasoning="")


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise database.damaged(folder, error) from None
    except sqlite3.Error as error:
        if database.is_damage(error):
            raise database.damaged(folder, error) from None
        raise InputError(f"Cannot read {folder / database.FILE_NAME}: {error}") from None


def _why_not(folder: Path) -> str:
    if not folder.is_dir():
        return "a run is a folder" if folder.exists() else "there is no such folder"
    inner = sorted(path.parent.name for path in folder.glob(f"*/{database.FILE_NAME}"))
    return f"name one of the runs in it ({', '.join(inner[:5])})" if inner else "it has no run.db"


def _read(connection: sqlite3.Connection, folder: Path) -> Record | None:
    info = connection.execute("SELECT info FROM run").fetchone()
    if info is None:
        return None
    tasks = {
        position: from_json(Task, json.loads(task))
        for position, task in connection.execute("SELECT position, task FROM tasks ORDER BY 1")
    }
    samples, room = [], WHOLE_CHARACTERS
    # Sorted apart from the texts, which SQLite would otherwise copy to sort.
    order = "SELECT rowid, task FROM samples ORDER BY position, task, draw"
    for rowid, task in connection.execute(order).fetchall():
        row = connection.execute("SELECT * FROM samples WHERE rowid = ?", (rowid,)).fetchone()
        sample, size = _sample(connection, tasks[task].id, row, folder)
        room -= size
        samples.append(sample if room > 0 else abridged(sample))
    positions = {task.id: position for position, task in tasks.items()}
    prompts = origins = {}
    if database.format_version(connection) >= 3:
        prompts = {tasks[at].id: json.loads(text) for at, text in connection.execute(_PROMPTS)}
        origins = {blob: json.loads(text) for blob, text in connection.execute(_ORIGINS)}
    return Record(
        from_json(RunInfo, json.loads(info[0])),
        {task.id: task for task in tasks.values()},
        tuple(samples),
        prompts=prompts,
        origins=origins,
        fetch=partial(_fetch, folder.absolute(), positions),
    )


def _fetch(folder: Path, positions: Mapping[str, int], sample: Sample) -> Sample:
    with _reading(folder), closing(database.connect(folder, create=False)) as connection:
        return read_sample(connection, folder, positions[sample.task_id], sample)


def _sample(
    connection: sqlite3.Connection, task_id: str, row: tuple[Any, ...], folder: Path
) -> tuple[Sample, int]:
    """With its size."""
    task, draw, _, form, reply, extra, grade, screenshot, *since_format_2 = row
    [allowed] = since_format_2 or [1]
    first = _attempt(folder, reply, grade, screenshot)
    sample = Sample(task_id, draw, form, first.reply, first.grade, json.loads(extra))
    if allowed > 1:
        retries = connection.execute(_RETRIES, (task, draw, allowed - 1)).fetchall()
        attempts = [first, *(_attempt(folder, *retry) for retry in retries)]
        sample = replace(sample, attempts_allowed=allowed).with_attempts(attempts)
        row = sum(retries, row)
    images = (each.grade.screenshot for each in sample.attempts if each.grade)
    return sample, sum(len(part) for part in (*row, *images) if isinstance(part, str | bytes))


def _attempt(
    folder: Path, reply: str, grade: str | None, screenshot: str | None, told: str = '""'
) -> Step:
    graded = _grade(grade, screenshot, folder) if grade else None
    return Step(from_json(Reply, json.loads(reply)), graded, json.loads(told))


def _grade(stored: str, screenshot: str | None, folder: Path) -> Grade:
    grade = from_json(Grade, json.loads(stored) | {"screenshot": None})
    return replace(grade, screenshot=_screenshot(folder, screenshot)) if screenshot else grade


def _screenshot(folder: Path, name: str) -> bytes | None:
    path = folder.resolve() / database.SCREENSHOTS / name
    is_own_file = _SCREENSHOT_NAME.fullmatch(name) and path.resolve() == path and path.is_file()
    return path.read_bytes() if is_own_file else None
