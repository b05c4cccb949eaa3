"""Writing a run. One process at a time may."""

import hashlib
import json
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from proctor._cache import blobs
from proctor._core.errors import InputError, ProctorError
from proctor._core.grade import Grade
from proctor._core.model import Reply
from proctor._core.record import Record, RunInfo, Sample, Step, Summary
from proctor._core.serial import from_json, to_json
from proctor._core.task import Origin, Task
from proctor._store import database
from proctor._store.reader import read_if_begun, read_sample

_LOCK_NAME = ".lock"
# A grade costs nothing to make again, so grades are committed in batches.
_COMMIT_SECONDS = 0.5


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    # SQLite's own lock is portable, and the system drops it when its holder dies.
    with closing(sqlite3.connect(folder / _LOCK_NAME, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(f"Another Proctor is at work in {folder}") from None
        yield


class Store:
    """Safe from several threads. What is saved lasts once `commit` has returned."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._positions: dict[str, int] = {}
        self._copies: list[Path] = []
        self._lock, self._committed = threading.RLock(), time.monotonic()
        with self._writing(), ExitStack() as stack:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
            self._database = stack.enter_context(closing(database.connect(folder, create=True)))
            database.migrate(self._database)
            self._held = stack.pop_all()

    def read(self) -> Record | None:
        return read_if_begun(self.folder)

    def whole(self, sample: Summary) -> Sample:
        if isinstance(sample, Sample):
            return sample
        key = self._positions[sample.task_id], sample.task_id, sample.index
        with self._lock:
            return read_sample(self._database, self.folder, *key)[0]

    def clear(self) -> None:
        with self._writing():
            for table in ("steps", "samples", "prompts", "tasks", "origins", "run"):
                self._database.execute(f"DELETE FROM {table}")

    def save_tasks(self, tasks: Mapping[int, Task]) -> None:
        """By their position in the suite."""
        self._positions = {task.id: position for position, task in tasks.items()}
        with self._writing():
            self._database.executemany(
                "INSERT OR IGNORE INTO tasks VALUES (?, ?)",
                ((position, to_json(task)) for position, task in tasks.items()),
            )

    def save_prompts(self, prompts: Iterable[tuple[str, str]]) -> None:
        """Each after its task's id."""
        rows = ((self._positions[task_id], to_json(text)) for task_id, text in prompts)
        with self._writing():
            self._database.executemany("INSERT OR IGNORE INTO prompts VALUES (?, ?)", rows)

    def save_blobs(self, names: Iterable[str], origins: Mapping[str, Origin]) -> None:
        """Copies them from the cache, or notes where they come from."""
        with self._writing():
            for name in names:
                copy = self.folder / database.BLOBS / name
                if name in origins:
                    row = name, to_json(origins[name])
                    self._database.execute("INSERT OR REPLACE INTO origins VALUES (?, ?)", row)
                elif not copy.exists():
                    copy.parent.mkdir(exist_ok=True)
                    shutil.copyfile(blobs.path_of(name), draft := copy.with_suffix(".part"))
                    self._copies.append(draft.replace(copy))

    def save_judgements(self, judge: str, replies: Iterable[tuple[str, Reply]]) -> None:
        """Each after the key of the answer that it is about."""
        rows = [(to_json(judge), answer, to_json(reply)) for answer, reply in replies]
        with self._writing():
            self._database.executemany("INSERT OR REPLACE INTO judgements VALUES (?, ?, ?)", rows)

    def judgements(self, judge: str) -> dict[str, Reply]:
        query = "SELECT answer, reply FROM judgements WHERE judge = ?"
        rows = self._database.execute(query, (to_json(judge),))
        return {answer: from_json(Reply, json.loads(reply)) for answer, reply in rows}

    def task_positions(self) -> list[int]:
        return [row[0] for row in self._database.execute("SELECT position FROM tasks ORDER BY 1")]

    def save_info(self, info: RunInfo) -> None:
        with self._writing():
            self._database.execute("DELETE FROM run")
            self._database.execute("INSERT INTO run VALUES (?)", (to_json(info),))

    def save_samples(self, samples: Iterable[tuple[int, Sample]]) -> None:
        """Each with its position in the input."""
        for position, sample in samples:
            for number in range(len(sample.attempts)):
                self.save_step(sample, number, position)

    def save_step(self, sample: Sample, number: int, position: int = 0) -> None:
        """Without its grade."""
        key, step = (self._positions[sample.task_id], sample.index), sample.attempts[number]
        with self._writing():
            if not number:
                head = (*key, position, sample.form, to_json(sample.extra), sample.attempts_allowed)
                self._database.execute("REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?)", head)
            self.save_call(sample, number, step)

    def save_call(self, sample: Summary, number: int, step: Step) -> None:
        """An attempt, counted from 0, or an agent's step, counted from 1."""
        key = self._positions[sample.task_id], sample.index, number
        texts = to_json(step.told), to_json(step.reply), to_json(step.results)
        with self._writing():
            self._database.execute(
                "REPLACE INTO steps VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)", (*key, *texts)
            )

    def forget_trajectory(self, sample: Summary) -> None:
        key = self._positions[sample.task_id], sample.index
        with self._writing():
            self._database.execute("DELETE FROM steps WHERE task=? AND draw=? AND number>0", key)

    def save_grade(self, sample: Summary, grade: Grade) -> None:
        """For the sample's deciding attempt."""
        change = (
            "UPDATE steps SET grade = ?, screenshot = ? WHERE task = ? AND draw = ? AND number = ?"
        )
        key = self._positions[sample.task_id], sample.index, sample.deciding
        text = to_json(vars(grade) | {"screenshot": None})
        with self._writing():
            screenshot = self._keep(grade.screenshot) if grade.screenshot else None
            self._database.execute(change, (text, screenshot, *key))
            if grade.judgement or time.monotonic() - self._committed > _COMMIT_SECONDS:
                self.commit()

    def forget_grades(self, task_ids: Iterable[str]) -> None:
        change = "UPDATE steps SET grade = NULL, screenshot = NULL WHERE task = ?"
        with self._writing():
            self._database.executemany(change, ((self._positions[id],) for id in task_ids))

    def commit(self) -> None:
        with self._writing():
            self._database.commit()
            self._committed = time.monotonic()

    def close(self) -> None:
        """A run that never got a sample leaves nothing behind."""
        with self._lock, self._held, suppress(sqlite3.Error, OSError):
            self._database.rollback()
            if not self._database.execute("SELECT 1 FROM samples LIMIT 1").fetchone():
                self._held.close()
                for path in (
                    self.folder / database.FILE_NAME,
                    self.folder / _LOCK_NAME,
                    *self._copies,
                ):
                    path.unlink()
                if self._copies:
                    (self.folder / database.BLOBS).rmdir()
                self.folder.rmdir()

    def _keep(self, screenshot: bytes) -> str:
        path = (
            self.folder
            / database.SCREENSHOTS
            / f"{hashlib.sha256(screenshot).hexdigest()[:32]}.png"
        )
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(screenshot)
        return path.name

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            if database.is_damage(error):
                raise database.damaged(self.folder, error) from None
            cause = getattr(error, "strerror", None) or error
            raise ProctorError(
                f"Cannot write the run in {self.folder}: {cause}. "
                "What was saved is safe, and once this is fixed the same command resumes."
            ) from error
