"""Reading a run, which may come from a stranger. It changes nothing in the folder."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from proctor._core.errors import InputError
from proctor._core.grade import Grade
from proctor._core.message import Part
from proctor._core.model import Reply
from proctor._core.record import Record, RunInfo, Sample, Step
from proctor._core.serial import from_json
from proctor._core.task import Task
from proctor._store import database

# How much of a run is kept in memory whole. Of its other samples, only summaries are.
WHOLE_CHARACTERS = 32 << 20
_SAMPLE = "SELECT form, extra, attempts_allowed FROM samples WHERE task = ? AND draw = ?"
_STEPS = """
    SELECT told, reply, grade, screenshot FROM steps
    WHERE task = ? AND draw = ? ORDER BY number LIMIT ?
"""
_TRAJECTORY = """
    SELECT told, reply, results FROM steps
    WHERE task = ? AND draw = ? AND number >= ? ORDER BY number
"""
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
    with _opened(folder) as connection:
        return _read(connection, folder) if database.format_version(connection) else None


def read_sample(
    connection: sqlite3.Connection, folder: Path, position: int, task_id: str, index: int
) -> tuple[Sample, int]:
    """With its size. `position` is its task's."""
    with _reading(folder):
        if (head := connection.execute(_SAMPLE, (position, index)).fetchone()) is None:
            raise InputError(f"The run in {folder} was replaced while it was being read")
        form, extra, allowed = head
        rows = connection.execute(_STEPS, (position, index, allowed)).fetchall()
        steps = [_step(folder, *row) for row in rows]
        sample = Sample(
            task_id, index, form, steps[0].reply, steps[0].grade, json.loads(extra), allowed
        )
        if sample.reply.steps:
            taken = connection.execute(_TRAJECTORY, (position, index, allowed)).fetchall()
            sample = replace(sample, trajectory=tuple(_agent_step(*row) for row in taken))
            rows += taken
    images = (each.grade.screenshot for each in steps if each.grade)
    size = sum(len(part or "") for part in (extra, *chain(*rows), *images))
    return sample.with_attempts(steps) if allowed > 1 else sample, size


@contextmanager
def _opened(folder: Path) -> Iterator[sqlite3.Connection]:
    with _reading(folder), closing(database.connect(folder, create=False)) as connection:
        # One transaction gives one moment's view of a run that is still being written.
        connection.execute("BEGIN")
        database.read_as_latest(connection)
        yield connection


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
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
    order = "SELECT task, draw FROM samples ORDER BY position, task, draw"
    for task, draw in connection.execute(order).fetchall():
        sample, size = read_sample(connection, folder, task, tasks[task].id, draw)
        room -= size
        samples.append(sample if room > 0 else sample.summary())
    prompts = connection.execute("SELECT * FROM prompts ORDER BY 1").fetchall()
    origins = connection.execute("SELECT * FROM origins").fetchall()
    return Record(
        from_json(RunInfo, json.loads(info[0])),
        {task.id: task for task in tasks.values()},
        tuple(samples),
        prompts={tasks[position].id: json.loads(text) for position, text in prompts},
        origins={blob: json.loads(origin) for blob, origin in origins},
        fetch=partial(_fetch, folder.absolute(), {task.id: at for at, task in tasks.items()}),
    )


def _fetch(folder: Path, positions: Mapping[str, int], task_id: str, index: int) -> Sample:
    with _opened(folder) as connection:
        return read_sample(connection, folder, positions[task_id], task_id, index)[0]


def _step(folder: Path, told: str, reply: str, grade: str | None, screenshot: str | None) -> Step:
    graded = _grade(grade, screenshot, folder) if grade else None
    return Step(from_json(Reply, json.loads(reply)), graded, json.loads(told))


def _agent_step(told: str, reply: str, results: str | None) -> Step:
    parts = tuple(from_json(Part, part) for part in json.loads(results or "[]"))
    return Step(from_json(Reply, json.loads(reply)), None, json.loads(told), parts)


def _grade(stored: str, screenshot: str | None, folder: Path) -> Grade:
    grade = from_json(Grade, json.loads(stored) | {"screenshot": None})
    return replace(grade, screenshot=_screenshot(folder, screenshot)) if screenshot else grade


def _screenshot(folder: Path, name: str) -> bytes | None:
    path = folder.resolve() / database.SCREENSHOTS / name
    is_own_file = _SCREENSHOT_NAME.fullmatch(name) and path.resolve() == path and path.is_file()
    return path.read_bytes() if is_own_file else None
