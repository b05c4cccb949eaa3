"""Bringing one run to its end."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from proctor._core.errors import ProctorError
from proctor._core.grade import Grading
from proctor._core.model import Model, Sampling
from proctor._core.record import Record, RunInfo, Sample
from proctor._core.task import Task
from proctor._graders.judged import JudgedGrading
from proctor._results.attest.envelope import FILE_NAME, write_envelope
from proctor._results.text.progress import Narrator
from proctor._runs import broken
from proctor._runs.asking import Asker
from proctor._runs.pipeline import Pipeline
from proctor._runs.result import Run, open_run
from proctor._store import Store, read_record
from proctor._tasks.prompt import request_of
from proctor._verifiers.rubric import answer_key


class Tools(NamedTuple):
    grading: Grading
    judge: Model | None
    narrator: Narrator
    key: Path | None


class ActiveRun:
    """A run that this process has the right to write."""

    def __init__(
        self,
        tools: Tools,
        store: Store,
        info: RunInfo,
        tasks: Mapping[int, Task],
        stored: Record | None,
    ) -> None:
        self._tools, self.store, self._stored = tools, store, stored
        self._tasks = {
            task.id: replace(task, fail_fast=True) if info.grading.fail_fast else task
            for task in tasks.values()
        }
        self.samples = list(stored.samples) if stored else []
        self.info = info
        if stored:
            kept: tuple[str, ...] = ("id", "created", "energy_joules", "broken_tasks")
            kept += ("name",) * (info.name is None)
            self.info = replace(info, **{name: getattr(stored.info, name) for name in kept})
            judge = info.grading.judge or stored.info.grading.judge
            self.info = replace(self.info, grading=replace(info.grading, judge=judge))
        self._asks_judge_again = False
        store.save_tasks(tasks)
        if stored and not _grades_alike(stored.info, self.info):
            self.forget_grades()

    def save_prompts(self, sampling: Sampling) -> None:
        known = self._stored.prompts if self._stored else {}
        new = (task for task in self._tasks.values() if task.project and task.id not in known)
        self.store.save_prompts((task.id, request_of(task, sampling)) for task in new)

    def forget_grades(self, *, judgements_too: bool = False) -> None:
        self._asks_judge_again = judgements_too
        if self._stored and (judge := self._stored.info.grading.judge):
            paid = (
                (answer_key(self._tasks[sample.task_id], grade), grade.judgement)
                for sample in map(self.store.whole, self.samples)
                for attempt in sample.attempts
                if (grade := attempt.grade) and grade.judgement and not grade.verdict.is_error
            )
            self.store.save_judgements(judge, paid)
        self.store.forget_grades()
        self.samples = [sample.ungraded() for sample in self.samples]

    def work(self, ungraded: Sequence[Sample], asker: Asker | None = None, asks: int = 0) -> bool:
        """Asks for and grades what is missing. False when the run was complete as it stood."""
        if self._stored and self._stored.info == self.info and not ungraded and not asks:
            return False
        # Until the new one is written, an envelope would describe another state of the run.
        (self.store.folder / FILE_NAME).unlink(missing_ok=True)
        self.save_info()
        with ExitStack() as stack:
            grading, total = self._tools.grading, len(ungraded) + asks
            if judge := self.info.grading.judge:
                known = {} if self._asks_judge_again else self.store.judgements(judge)
                grading = JudgedGrading(grading, self._tools.judge, known)
                stack.callback(grading.close)
            count = stack.enter_context(self._tools.narrator.counting(self.info.model.id, total))
            Pipeline(self.store, self._tasks, grading, asker, count).run(ungraded)
        return True

    def save_info(self, **changes: Any) -> None:
        self.info = replace(self.info, **changes)
        self.store.save_info(self.info)
        self.store.commit()

    def finish(self, *, changed: bool) -> Run:
        folder, key = self.store.folder, self._tools.key
        if not changed and not key and (run := open_run(folder))._envelope:
            return run
        record = read_record(folder)
        found = broken.broken_tasks(record)
        if found or self.info.broken_tasks:
            self.store.save_grades(broken.unscored(record, found))
            self.save_info(broken_tasks=found)
            record = read_record(folder)
        try:
            return Run(folder, record, write_envelope(folder, record, key))
        except OSError as error:
            raise ProctorError(
                f"Cannot write {folder / FILE_NAME}: {error.strerror}. "
                "The run is saved, and once this is fixed the same command finishes it."
            ) from error


def needs_grade(sample: Sample) -> bool:
    return not (sample.unfinished or (sample.grade and not sample.grade.verdict.is_error))


def _grades_alike(before: RunInfo, now: RunInfo) -> bool:
    """A toolchain that only new tasks need changes no earlier verdict. A new plugin may."""
    old, new = before.environment.toolchains, now.environment.toolchains
    plugins = {name for name in (*old, *new) if name.endswith(" plugin")}
    same_tools = all(old.get(name) == new.get(name) for name in old.keys() & new.keys() | plugins)
    return same_tools and _grader_of(before) == _grader_of(now)


def _grader_of(info: RunInfo) -> tuple[object, ...]:
    return replace(info.grading, sandbox=info.environment.confinement.backend), info.proctor_version
